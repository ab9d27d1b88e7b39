import numpy as np
import pandas as pd
import pytest

from rcwidgets.core.errors import InputError
from rcwidgets.io.dataset import Notes
from rcwidgets.table.outcomes import binary_outcome


def outcome(cells, name="result", **options):
    return binary_outcome(pd.DataFrame({name: cells}), name, **options)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        *[("result", *pair) for pair in [("pass", "FAIL"), ("OK", "NOK"), ("ok", "not ok"), ("Good", "Bad")]],
        *[
            ("result", *pair)
            for pair in [(0, 1), (-1, 1), (False, True), ("no", "Yes"), ("P", "F"), ("F", "T")]
        ],
        ("result", "i.O.", "n.i.O."),
        ("Label", "b", "s"),
        ("Pass/Fail", -1, 1),
        ("not_ok", 0, 1),
        ("is_defective", "N", "Y"),
        ("passed", 1, 0),
        ("ok", True, False),
        ("QC passed?", "yes", "no"),
        ("isGood", 1, -1),
        ("in_spec", 1, 0),
        ("passed", "pass", "fail"),
    ],
)
def test_the_failure_is_found_and_stated(name, good, bad):
    found = outcome([good] * 4 + [bad], name, notes=(notes := Notes()))
    assert found.y.tolist() == [False] * 4 + [True]
    assert found.rule == f"{name} is {bad}"
    assert notes.audit[-1].reason.startswith(f"'{bad}' marks a failure")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("result", ["A", "B"]),
        ("result", [1, 2]),
        ("result", ["good", "excellent"]),
        ("size", ["S", "L"]),
        ("result", ["pass", "fail", "rework"]),
        ("result", [1] * 9 + [0]),
        ("pass_fail", [1, 1, 0]),
        ("defect_free", [1, 0]),
        ("no_fault", ["yes", "no"]),
        ("second_pass", [1, 0, 0]),
    ],
)
def test_anything_less_than_certain_is_asked(name, cells):
    with pytest.raises(InputError, match="Set `positive`"):
        outcome(cells, name)
    assert outcome(cells, name, positive=str(cells[-1])).y[-1]


@pytest.mark.parametrize(
    ("cells", "positive"),
    [
        (["FAIL", "fail ", "Failed.", "pass"], "Fail"),
        ([1.0, 1.0, 1.0, 0.0], "true"),
        ([False, False, False, True], "0"),
        (["007", "007", "007", "008"], "7"),
    ],
)
def test_positive_matches_other_spellings(cells, positive):
    assert outcome(cells, positive=positive).y.tolist() == [True, True, True, False]


def test_rows_without_an_outcome_are_left_out():
    found = outcome(["pass", None, "n/a", "FAIL", "pass"], notes=(notes := Notes()))
    assert (found.rows.tolist(), found.y.tolist()) == ([0, 3, 4], [False, True, False])
    assert notes.audit[0] == ("(rows)", "left out", "2 without a value of result")
    assert len(outcome(["NA", "EU", "JP"], positive="EU").rows) == 3


def test_limits():
    found = outcome([1.0, 2.0, np.nan, 5.0, 9.0, np.inf], low=2, high=5)
    assert (found.side.tolist(), found.rule) == ([-1, 0, 0, 1], "result is below 2 or above 5")


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["pass", "pass"], {}, "one class"),
        ([np.nan, np.nan], {}, "is empty"),
        (["pass", "fail"], {"positive": "fial"}, "Did you mean 'fail'"),
        (["pass", "fail"], {"low": 1}, "need a column of numbers"),
        (np.arange(20) / 3, {}, "`spec_low`"),
        ([1, 2], {"high": 3}, "in no row"),
    ],
)
def test_an_unusable_outcome_gets_its_cause(cells, options, message):
    with pytest.raises(InputError, match=message):
        outcome(cells, **options)
