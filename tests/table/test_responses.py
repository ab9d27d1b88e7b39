import numpy as np
import pandas as pd
import pytest

from rcwidgets.core.errors import InputError
from rcwidgets.io.columns import find_columns
from rcwidgets.io.dataset import Notes
from rcwidgets.table.responses import read_responses


def test_a_name_is_never_read_as_a_pattern():
    frame = pd.DataFrame(columns=["y1", "y2", "y[1]", "x"])
    assert find_columns(frame, ["y[1]"], "targets") == ["y[1]"]
    assert find_columns(frame, ["y2", "y?"], "targets") == ["y2", "y1"]
    with pytest.raises(InputError, match="not a column"):
        find_columns(frame, ["y1*x"], "targets")


def test_each_kind_of_column_becomes_responses():
    rows = np.arange(90)
    frame = pd.DataFrame(
        {
            "amount": np.where(rows == 1, np.inf, rows),
            "vote": np.where(rows % 2, "yes", "no"),
            "coded": 1 + rows % 2,
            "flag": pd.array(rows % 3 == 0, "boolean"),
            "grade": np.array(list("abc"))[rows % 3],
            "rare": rows < 4,
            "flat": 7,
        }
    ).mask(pd.Series(rows == 0), axis=0)
    responses = read_responses(frame, list(frame), Notes())
    assert responses.names == ("amount", "vote", "coded", "flag", "grade = a", "grade = b", "grade = c")
    assert responses.binary.tolist() == [False] + [True] * 6
    assert responses.left_out == ("rare", "flat")
    assert responses.rows.tolist() == list(range(1, 90))
    np.testing.assert_array_equal(responses.values[0], [np.nan, 1, 1, 0, 0, 1, 0])


def test_only_a_response_ruled_by_outliers_is_compressed():
    z = np.random.default_rng(0).normal(size=2000)
    responses = read_responses(
        pd.DataFrame({"square": z**2, "revenue": np.exp(3 * z)}), ["square", "revenue"], notes := Notes()
    )
    np.testing.assert_array_equal(responses.values[:, 0], z**2)
    assert np.corrcoef(responses.values[:, 1], z)[0, 1] > 0.9
    assert [entry.column for entry in notes.audit] == ["revenue"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"id{i}" for i in range(50)], "not numbers"),
        ([np.nan] * 50, "0 labelled rows"),
        ([1] * 50, "same value"),
    ],
)
def test_a_useless_response_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        read_responses(pd.DataFrame({"y": cells}), ["y"], Notes())
