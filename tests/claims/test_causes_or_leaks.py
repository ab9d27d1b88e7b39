"""What gives the outcome away is named in the headline, and hides nothing. Nor does the order of the rows."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import rcwidgets as rc
from rcwidgets.data import pitfalls
from rcwidgets.display.html import section_html

SEPARATION = {"target": "fail", "models": "adaboost", "n_trees": 30, "n_leaves": 6, "stability": False}
PRUNING = {"targets": "fail", "depths": 1, "weight_decays": 0.05, "width": 16, "n_steps": 60}


def causes(frame, **settings):
    return rc.root_cause(frame, **{"target": "fail", "n_splits": 2, "models": "rvm"} | settings)


def table(n=2000, seed=0):
    """x0 is the cause."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.standard_normal((n, 8))).add_prefix("x")
    return frame.assign(fail=(frame["x0"] + rng.standard_normal(n) > 1.8).astype(int)), rng


def but_one(fail):
    return fail ^ (np.arange(len(fail)) == 7)


LEAKS = {
    "stuck valve": lambda fail, rng: {"a": np.where(fail, 42.5, rng.normal(42, 2, len(fail)))},
    "bin code": lambda fail, rng: {"a": np.where(but_one(fail), rng.integers(2, 7, len(fail)), 1)},
    "several pass bins": lambda fail, rng: {
        "a": np.where(fail, rng.choice([2, 5], len(fail)), rng.choice([1, 3, 9], len(fail)))
    },
    "disposition": lambda fail, rng: {"a": np.where(but_one(fail), "scrap", "ship")},
    "rework": lambda fail, rng: {"a": np.where(fail, rng.random(len(fail)), np.nan)},
    "failure bins": lambda fail, rng: dict(
        zip("abc", fail * np.eye(3)[rng.integers(0, 3, len(fail))].T, strict=True)
    ),
    "listed weights": lambda fail, rng: {
        "a": rng.integers(1, 12, len(fail)) * np.where(fail, 0.0131, 0.0117)
    },
}


@pytest.mark.parametrize("case", LEAKS)
def test_every_study_names_it_and_goes_on_without_it(case):
    frame, rng = table()
    frame = frame.assign(**(leaks := LEAKS[case](frame["fail"].to_numpy() == 1, rng)))
    results = causes(frame), rc.separation(frame, **SEPARATION), rc.pruning(frame, **PRUNING)
    for result in results:
        assert [leak.variable for leak in result.leaks] == list(leaks)
        assert "either a cause or a leak" in str(result)
        assert all(map(section_html, result.sections()[:2]))
    assert results[0].with_verdict("cause or leak") == list(leaks)
    assert (
        results[0].with_verdict("supported")
        == results[0].with_verdict("supported", "second_look_suspects")
        == ["x0"]
    )
    assert results[1].subjects()[0] == results[2].keep[0] == "x0"
    assert set(leaks) <= set(results[2].prune(frame))


def test_the_tool_of_every_bad_lot_is_in_the_headline():
    rng = np.random.default_rng(0)
    fail = rng.permutation(60) < 12
    frame = table(60)[0].assign(fail=fail, tool=np.where(fail, "C", rng.choice(["A", "B"], 60)))
    result = causes(frame)
    assert str(result).startswith(
        "tool gives fail away, so it is either a cause or a leak. Without it, no other"
    )
    assert "at level C, the failure rate is 100% (12 of 12), against 0% elsewhere" in result._repr_html_()
    assert causes(frame, keep="tool").with_verdict("supported") == ["tool"]
    assert "either a cause or a leak" in str(causes(frame[["tool", "fail"]]))


def test_a_measurement_that_separates_stays_a_suspect_although_one_row_is_wrong():
    frame, rng = table()
    result = causes(frame.assign(gap=rng.random(2000) + 2 * but_one(frame["fail"] == 1)))
    assert result.with_verdict("supported")[0] == "gap"
    assert "as either a cause or a leak would. Without it, the best AUC" in str(result)
    assert result.with_verdict("supported", "second_look_suspects") == ["x0"]


def test_rare_flags_and_strong_causes_are_not_leaks():
    assert not any(causes(pitfalls.rare_flags(seed, 300)).leaks for seed in range(5))
    frame, rng = table()
    frame["x0"] = np.round(10 * frame["x0"])
    assert not causes(frame.assign(fail=(frame["x0"] > 15) | (rng.random(2000) < 0.03))).leaks


def kinds(memory, n_kinds=6):
    """Blocks of rows for each kind of defect. Neighbours are alike, and x0 is a little higher in kind 2."""
    rng = np.random.default_rng(0)
    blocks = [
        lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal((400, 12)), axis=0)[200:]
        for _ in range(n_kinds)
    ]
    frame = (
        pd.DataFrame(np.vstack(blocks)).add_prefix("x").assign(fail=np.repeat(list("abcdef"[:n_kinds]), 200))
    )
    return frame.assign(x0=frame["x0"] + 0.6 * (frame["fail"] == "c"))


def test_a_table_sorted_by_its_kinds_of_defect_is_not_a_series():
    result = causes(kinds(0.4), positive="c")
    assert result.tables["suspects"].equals(
        causes(kinds(0.4), positive="c", row_order=False).tables["suspects"]
    )
    assert "x0" in result.with_verdict("supported")
    assert "sorted by" in result._repr_html_()


@pytest.mark.parametrize("n_kinds", [2, 6])
def test_runs_that_drift_stay_safe_and_the_headline_gives_both_readings(n_kinds):
    result = causes(kinds(0.96, n_kinds), positive="b")
    assert result.with_verdict("supported") == []
    assert "If they are sorted by the outcome, the data support x" in str(result)


def test_inputs_that_run_on_across_the_change_leave_one_reading():
    assert "sorted" not in str(causes(pitfalls.drifting_rows(0, one_block=True)))


@pytest.mark.parametrize("name", ["tool_id", "装置"])
def test_an_empty_cell_does_not_erase_a_numbered_category(name):
    frame, rng = table()
    tool = rng.integers(1, 9, 2000)
    frame = frame.assign(fail=rng.random(2000) < np.where(tool % 2, 0.8, 0.2), **{name: tool})
    whole, gappy = frame, frame.assign(**{name: frame[name].mask(frame.index == 3)})
    results = [rc.separation(rows, **SEPARATION) for rows in (whole, gappy)]
    assert [result.tables["performance"]["auc"][0] for result in results] == pytest.approx(
        [0.8, 0.8], abs=0.04
    )
    assert results[1].model.inputs[-1].levels[-8:] == tuple("12345678")
    np.testing.assert_allclose(results[0].model.score(gappy)[4:], results[0].scores["score"][4:])


def test_an_unnamed_event_weight_is_no_input_but_a_parts_weight_is():
    frame, rng = table()
    frame = frame.assign(
        EventWeight=rng.lognormal(-frame["fail"], 0.4), part_weight=rng.normal(70 + frame["fail"], 2)
    )
    result = rc.separation(frame, **SEPARATION)
    assert {"EventWeight", "part_weight"} & set(result.subjects()) == {"part_weight"}
    assert "EventWeight" in result.warnings()[0]


def test_an_excluded_column_is_saved_only_if_carried_or_needed(tmp_path):
    frame, rng = table()
    frame = frame.assign(
        mail=[f"p{k}@example.org" for k in range(2000)], w=1.0, w_flux=1.1, energy=rng.random(2000)
    )
    for carry in ([], ["mail"]):
        result = rc.separation(
            frame, weight="w", exclude=["mail", "energy", "w_flux"], carry=carry, **SEPARATION
        )
        result.save(tmp_path / "result.zip")
        assert (b"example.org" in zipfile.ZipFile(tmp_path / "result.zip").read("manifest.json")) == bool(
            carry
        )
        assert {"energy", "weight_flux"} <= set(result.scores)


@pytest.mark.parametrize("gap", ["n/a", "-", "NULL"])
def test_a_row_marked_as_without_an_outcome_is_not_good(gap):
    frame, rng = table(600)
    labels = np.where(frame["fail"], "FAIL", rng.choice(["PASS", "RETEST"], 600)).astype(object)
    labels[:100] = gap
    frame["fail"] = labels
    result = causes(frame, positive="FAIL")
    assert result.setup.n_rows == len(rc.separation(frame, positive="FAIL", **SEPARATION).scores) == 500
    assert "no outcome, in 100 rows" in result.warnings()[0]
    assert rc.pruning(frame, **PRUNING).responses == ["fail = FAIL", "fail = PASS", "fail = RETEST"]


def test_among_defects_the_commonest_marker_means_no_defect():
    frame, rng = table(600)
    frame["fail"] = np.where(frame["fail"], rng.choice(["scratch", "dent"], 600), "-")
    assert causes(frame, positive="dent").setup.n_rows == 600
