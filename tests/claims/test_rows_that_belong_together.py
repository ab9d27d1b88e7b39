"""Copies, repeats and lots count as one unit in every study, whatever their column is called."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import rcwidgets as rc
from rcwidgets.catalog import TEMPLATES
from rcwidgets.data import pitfalls

SEPARATION = {"target": "fail", "models": "adaboost", "n_trees": 30, "stability": False}
PRUNING = {"depths": 1, "weight_decays": 0.05, "width": 16, "n_steps": 60}


def causes(frame, **settings):
    return rc.root_cause(frame, **{"target": "fail", "n_splits": 2, "models": "rvm"} | settings)


def prepared(template, frame, **values):
    chosen = TEMPLATES[template]
    checked = chosen.settings.parse(values)
    return chosen.stages.prepare(chosen.load(frame, checked), checked)


def noise(rng, n, p):
    return pd.DataFrame(rng.standard_normal((n, p))).add_prefix("x")


REPEATED = {
    "appended": lambda seed: pd.concat([pitfalls.repeated_rows(seed, times=1)] * 2),
    "overlapping": lambda seed: pitfalls.repeated_rows(seed, times=1).iloc[np.arange(420) % 300],
    "five copies": pitfalls.repeated_rows,
    "numbered copies": lambda seed: pitfalls.repeated_rows(seed).assign(n=range(1500)),
    "copies of flags": lambda seed: (pitfalls.repeated_rows(seed).iloc[:, -7:] > 0).astype(int),
    "noisy": lambda seed: pitfalls.repeated_rows(seed, 0.3),
    "very noisy": lambda seed: pitfalls.repeated_rows(seed, 0.7),
    "uneven": lambda seed: pitfalls.repeated_rows(seed, 0.3).sample(frac=0.6, random_state=0),
}


@pytest.mark.parametrize("case", REPEATED)
def test_repeated_noise_supports_nothing_and_predicts_nothing(case):
    results = [causes(REPEATED[case](seed), models=["rvm", "trees"]) for seed in range(10)]
    assert sum(bool(result.with_verdict("supported")) for result in results) <= 2
    assert np.mean([result.tables["performance"]["auc_mean"] for result in results], axis=0).max() < 0.57
    assert "count as" in results[0].warnings()[0]


@settings(max_examples=8)
@given(st.integers(0, 100), st.integers(2, 12))
def test_copies_change_no_verdict(seed, times):
    frame = pitfalls.repeated_rows(seed, times=1)
    frame["x1"] += frame["fail"]
    once, often = (causes(pd.concat([frame] * n)) for n in (1, times))
    assert often.setup.n_failures == 60
    np.testing.assert_allclose(
        often.verdicts.groups["log_p"], once.verdicts.groups["log_p"], rtol=0.1, atol=0.2
    )


def test_copies_inside_lots_count_once_and_the_lots_too():
    frame = pitfalls.clustered_lots(0, shuffled=True)
    setup = causes(pd.concat([frame, frame])).setup
    assert (setup.n_rows, setup.lot, setup.n_lots) == (1200, "lot", 48)


def test_lot_level_inputs_do_not_merge_the_wafers_outcomes():
    rng = np.random.default_rng(0)
    frame = noise(rng, 80, 10).iloc[np.arange(2000) // 25]
    result = causes(frame.assign(fail=frame["x0"] + 2 * rng.standard_normal(2000) > 2))
    assert (result.setup.n_rows, result.with_verdict("supported")) == (2000, ["x0"])


def test_rows_that_meet_by_chance_are_not_copies():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 3, (900, 4))).add_prefix("x")
    result = causes(frame.assign(fail=frame["x0"] + rng.standard_normal(900) > 2))
    assert (result.setup.n_rows, result.warnings()) == (900, [])


def test_a_lot_history_counts_lots():
    results = [causes(pitfalls.lot_history(seed, 300)) for seed in range(5)]
    assert [result.with_verdict("supported") for result in results] == [[]] * 5
    assert "the 20 failures" in str(results[0])
    assert "steps of a lot history" in " ".join(results[0].warnings())


def test_a_bad_tool_shows_in_a_lot_history():
    frame = pitfalls.lot_history(0, 300)
    frame.loc[(frame["fail"] == 1) & (frame["step"] == "S7"), "tool"] = "T7B"
    top = causes(frame).tables["suspects"].iloc[0]
    assert top[["variable", "verdict", "where"]].tolist() == ["tool", "supported", "at level T7B"]


@pytest.mark.parametrize("name", ["lot", "ロット", "tool"])
@pytest.mark.parametrize("numbered", [False, True])
def test_lots_are_found_under_any_name(name, numbered):
    areas = []
    for seed in range(5):
        frame = pitfalls.whole_lots(seed)
        lot = frame.pop("lot")
        result = causes(frame.assign(**{name: lot.str[1:].astype(int) if numbered else lot}), n_splits=10)
        assert (result.setup.lot, result.setup.n_rows) == (name, 16)
        areas.append(result.tables["performance"]["auc_mean"][0])
    assert np.mean(areas) < 0.65


def test_an_excluded_lot_still_keeps_its_rows_together():
    assert causes(pitfalls.whole_lots(0), exclude="lot").setup.lot == "lot"


@pytest.mark.parametrize(("n_tools", "numbered"), [(24, False), (12, True), (4, True)])
def test_one_bad_tool_is_a_suspect_under_any_name_and_no_lot(n_tools, numbered):
    rng = np.random.default_rng(0)
    tool = rng.integers(0, n_tools, 2000)
    frame = noise(rng, 2000, 10) + rng.standard_normal((n_tools, 10))[tool]
    frame = frame.assign(
        lot=tool if numbered else tool.astype(str).astype(object) + "号",
        fail=rng.random(2000) < np.where(tool == 2, 0.4, 0.06),
    )
    top = causes(frame).tables["suspects"].iloc[0]
    assert (top["variable"], top["verdict"], top["where"][:10]) == ("lot", "supported", "at level 2")


def test_a_rounded_measurement_is_no_lot_and_no_category():
    rng = np.random.default_rng(0)
    frame = noise(rng, 2000, 6).add(heat := rng.uniform(-2, 2, 2000), axis=0)
    result = causes(frame.assign(lot_no=np.round(8 * heat), fail=heat + rng.standard_normal(2000) > 1.5))
    assert result.setup.lot is None
    assert result.stored_profile("lot_no").direction == "high"


def test_failures_in_two_lots_are_refused_by_name():
    frame = pitfalls.whole_lots(0, 60)
    with pytest.raises(rc.InputError, match=r"2 of them with failures \(L0"):
        causes(frame.assign(fail=frame["lot"].isin(["L03", "L07"])))


@pytest.mark.parametrize(
    "make", [REPEATED["noisy"], lambda seed: pitfalls.whole_lots(seed, 60)], ids=["repeats", "lots"]
)
def test_separation_keeps_them_in_one_fold_and_its_model_remembers(make, tmp_path):
    results = [rc.separation(make(seed), **SEPARATION) for seed in range(6)]
    scores = pd.concat([result.tables["performance"] for result in results])
    assert abs(scores["auc"].mean() - 0.5) < 0.05
    assert scores["auc_error"].min() > 0.025  # as rows, they would give under 0.02
    frame, result = make(0), results[0]
    result.model.save(tmp_path / "model.zip")
    again = rc.load_model(tmp_path / "model.zip").score(frame[::-1])
    np.testing.assert_allclose(again[::-1], result.scores["score"])


def customers(seed):
    """Five rows for each customer, of whom only x0 and x1 say anything."""
    rng = np.random.default_rng(seed)
    who = rng.permutation(3000) % 600
    own = noise(rng, 600, 20)
    risk = own["x0"] + own["x1"] + 1.2 * rng.standard_normal(600)
    frame = own.iloc[who].reset_index(drop=True) + 0.1 * noise(rng, 3000, 20)
    return frame.assign(顧客=who + 1, y=(risk > 0).to_numpy()[who])


def test_pruning_quotes_the_score_of_new_customers():
    result, fresh = rc.pruning(customers(0), targets="y", tolerance=0.02, **PRUNING), customers(1)
    best = roc_auc_score(fresh["y"], fresh["x0"] + fresh["x1"])
    assert result.tables["responses"]["kept_score"][0] < best + 0.04
    assert {"x0", "x1"} <= set(result.keep) and len(result.keep) <= 6
    assert "顧客" in result.unjudged and "顧客" in result.warnings()[0]


@pytest.mark.parametrize("named", [False, True])
def test_drifting_rows_are_split_by_time_in_pruning_and_separation(named):
    frame = pitfalls.drifting_rows(0).assign(day=pd.date_range("2026", periods=1200, freq="h"))
    frame, time = frame.sample(frac=1, random_state=0), {"time": "day"} if named else {}
    held = prepared("pruning", frame, targets="fail", **time).held
    assert frame["day"][held].min() > frame["day"][~held].max()
    blind = rc.separation(frame.drop(columns="day"), **SEPARATION).tables["performance"]["auc"][0]
    assert rc.separation(frame, **SEPARATION, **time).tables["performance"]["auc"][0] < 0.65 < blind


def test_too_few_lots_for_pruning():
    with pytest.raises(rc.InputError, match="only 5 lots"):
        rc.pruning(pitfalls.whole_lots(0, 5), targets="fail", lot="lot")


@pytest.mark.parametrize("seed", range(3))
def test_lots_of_any_size_show_by_their_jumps_and_a_cause_still_does(seed):
    rng = np.random.default_rng(seed)
    lot = np.repeat(np.arange(40), rng.integers(10, 40, 40))
    frame = noise(rng, len(lot), 30) + rng.standard_normal((40, 30))[lot]
    frame["fail"] = frame["x3"] + rng.standard_normal(40)[lot] + rng.standard_normal(len(lot)) > 2
    result = causes(frame)
    assert result.with_verdict("supported") == ["x3"]
    assert any(f"taken as {n} lots" in result._repr_html_() for n in range(37, 44))


def test_drifting_inputs_are_not_cut_into_lots():
    for seed in range(5):
        assert "jump together" not in causes(pitfalls.drifting_rows(seed))._repr_html_()


def test_a_mostly_empty_column_is_no_lot():
    rng = np.random.default_rng(0)
    frame = noise(rng, 1200, 10)
    has_third = rng.random(1200) < 0.02
    frame = frame.add(2.0 * has_third, axis=0).assign(
        charge=np.where(has_third, rng.choice([-1, 1], 1200), np.nan),
        fail=has_third | (rng.random(1200) < 0.3),
    )
    assert prepared("root-cause", frame, target="fail").setup.lot is None


def test_a_lot_that_fails_in_several_ways_keeps_every_kind():
    rng = np.random.default_rng(0)
    lot = np.repeat(np.arange(60), 10)
    frame = (noise(rng, 600, 10) + rng.standard_normal((60, 10))[lot]).assign(lot=[f"L{n}" for n in lot])
    kind = np.where(np.arange(600) % 10 < 7, "scratch", "stain")
    result = causes(frame.assign(fail=np.where(rng.random(60)[lot] < 0.3, kind, "PASS")))
    assert result.tables["pareto"]["kind"].tolist() == ["scratch", "stain"]
    assert result.with_verdict("supported") == []
