import numpy as np
import pandas as pd
import pytest

from rcwidgets.core.errors import InputError
from rcwidgets.table.encoding import Features, encode, learn_inputs

RNG = np.random.default_rng(0)
X = RNG.normal(size=30)


def encoded(frame, categories=()):
    inputs, audit = learn_inputs(frame, categories)
    return Features(inputs, encode(frame, inputs)), audit


def test_terms_follow_the_columns():
    frame = pd.DataFrame(
        {"a": X, "flat": 1.0, "tool": list("CAB") * 10, "y": 0, "b": X > 0, "side": list("LR") * 15, "c": -X}
    )
    features, _ = encoded(frame)
    assert features.variables == ("a", "tool", "b", "side", "c")
    assert features.owner.tolist() == [0, 1, 1, 1, 2, 3, 4]
    assert features.levels == (None, "A", "B", "C", None, "R", None)
    expected = [X, *(frame["tool"] == level for level in "ABC"), X > 0, frame["side"] == "R", -X]
    np.testing.assert_array_equal(features.matrix, np.array(expected, dtype=float).T)
    assert features.matrix.flags.f_contiguous and features.matrix.flags.writeable


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("x", np.full(30, 14.62), "constant at 14.62"),
        ("x", np.where(X > 0, 0.1 + 0.2, 0.3), "constant at 0.3"),
        ("x", [5] * 27 + [np.nan] * 3, "constant at 5, and"),
        ("x", np.full(30, np.inf), "every cell is empty"),
        ("x", ["same"] * 30, "the same in every row"),
        ("x", [f"{k:03}" for k in range(30)], "an identifier"),
        ("x", pd.date_range("2024", periods=30), "a date"),
    ],
)
def test_a_useless_column_is_excluded_with_its_reason(name, cells, reason):
    features, audit = encoded(pd.DataFrame({name: cells, "real": X}))
    assert features.variables == ("real",)
    assert audit[0][:2] == (name, "excluded") and audit[0].reason.startswith(reason)


def test_scale_and_look_do_not_exclude_a_measurement():
    frame = pd.DataFrame(
        {"tiny": X * 1e-12, "offset": 1e9 + X * 1e-3, "age": range(30), "sat_Id": X, "row": [1, 2] * 15}
    )
    features, audit = encoded(frame)
    np.testing.assert_array_equal(features.matrix, frame)
    assert not audit


def test_numbered_tools_are_a_category():
    column = pd.Series([1.0, 2, np.nan] * 10)
    features, _ = encoded(pd.DataFrame({"tool": column}), ["tool"])
    assert features.levels == ("(empty)", "1", "2")


@pytest.mark.parametrize("later", [[2, 1, 7], [2.0, 1.0, 7.0], ["2", " 1", "7"], pd.Categorical([2, 1, 7])])
def test_later_rows_are_encoded_alike_whatever_their_type(later):
    inputs, _ = learn_inputs(pd.DataFrame({"tool": [1.0, 2, np.nan] * 10}), ["tool"])
    assert encode(pd.DataFrame({"tool": later}), inputs).tolist() == [[0, 0, 1], [0, 1, 0], [0, 0, 0]]


def test_infinities_are_gaps_and_the_frame_keeps_them():
    frame = pd.DataFrame({"x": [1, np.inf, 3, np.nan]})
    features, audit = encoded(frame)
    np.testing.assert_array_equal(features.matrix[:, 0], [1, np.nan, 3, np.nan])
    assert audit == [("x", "kept with gaps", "2 of 4 cells are empty")]
    assert frame["x"][1] == np.inf


def test_no_input_left():
    with pytest.raises(InputError, match="No column is left"):
        learn_inputs(pd.DataFrame({"x": [1, 1]}))
