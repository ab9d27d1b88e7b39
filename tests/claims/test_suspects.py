"""Power and false suspects on simulated truth. benchmarks/bench_suspects.py has the long versions."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import rcwidgets as rc
from rcwidgets.data import pitfalls
from rcwidgets.data.planted import planted_table
from rcwidgets.display.html import section_html


def study(frame, **settings):
    """The verdicts do not depend on the splits, so two are enough."""
    return rc.root_cause(frame, **{"target": "fail", "n_splits": 2, "models": "rvm"} | settings)


def supported(frame, **settings):
    return study(frame, **settings).with_verdict("supported")


def noise(n=1500, p=20, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.standard_normal((n, p))).add_prefix("x"), rng


def drawn(rng, log_odds):
    return rng.random(len(log_odds)) < expit(log_odds)


def test_a_table_sorted_by_its_outcome_loses_little():
    counts = []
    for seed in range(5):
        frame = planted_table(n_columns=200, seed=seed).frame
        counts.append([len(supported(rows)) for rows in (frame, frame.sort_values("fail", kind="stable"))])
    assert np.sum(counts, axis=0)[1] >= np.sum(counts, axis=0)[0] - 3


def test_a_single_cause_is_found():
    frame, factor = planted_table(n_columns=400, weights=(1,))
    assert [factor[name] for name in supported(frame)] == [0]


def test_the_nulls_do_fool_a_test_that_ignores_drift_and_lots():
    assert supported(pitfalls.drifting_rows(0), row_order=False)
    assert supported(pitfalls.clustered_lots(0, shuffled=True).drop(columns="lot"))


def test_nothing_supported_comes_with_the_effect_that_would_have_shown():
    frame, rng = noise()
    frame["fail"] = rng.permutation(1500) < 100
    shift = study(frame).verdicts.detectable_shift
    hits = [supported(frame.assign(x0=rng.standard_normal(1500) + shift * frame["fail"])) for _ in range(25)]
    assert 0.6 <= np.mean(["x0" in names for names in hits]) <= 0.96


def test_a_pair_that_fails_together_is_named():
    result = study(pitfalls.corner_fault(0), models=["lasso", "trees"])
    assert set(result.tables["suspects"]["variable"][:2]) == {"x1", "x2"}
    assert result.tables["pairs"]["rate_both"].tolist() == [pytest.approx(0.25, abs=0.07)]
    assert "act together" in result._repr_html_()


def test_trees_that_beat_the_lines_are_traced_to_their_pair():
    frame, rng = noise(p=8)
    frame["fail"] = drawn(rng, 4.0 * (frame["x0"] * frame["x1"] > 0) - 3.5)
    page = study(frame, models=["lasso", "trees"], n_splits=8)._repr_html_()
    assert "The trees clearly beat the linear models. The pair" in page
    assert set(supported(frame, models="trees")) == {"x0", "x1"}


def test_a_fault_in_the_spread_of_a_skewed_input_is_found_on_either_side():
    frame, rng = noise()
    frame["fail"] = rng.random(1500) < 0.1
    frame["x3"] = np.exp(frame["x3"] * np.where(frame["fail"], 4, 1))
    result = study(frame)
    assert result.tables["suspects"].loc[0, ["variable", "verdict", "direction"]].tolist() == [
        "x3",
        "supported",
        "either side",
    ]
    assert result.tables["performance"]["auc_mean"][0] > 0.75


def test_too_high_and_too_low_do_not_cancel():
    frame, rng = noise()
    frame["width"] = frame[["x0", "x1", "x2", "x3"]].sum(axis=1) + rng.standard_normal(1500)
    result = study(frame, target="width", spec_low=-4, spec_high=4)
    assert set(result.with_verdict("supported")) == {"x0", "x1", "x2", "x3"}
    assert result.tables["performance"]["auc_mean"][0] > 0.9


def test_a_bad_chamber_wins_and_rare_levels_do_not():
    frame, rng = noise()
    frame["chamber"] = rng.choice(list("ABCD"), 1500)
    frame["operator"] = [f"op{number}" for number in rng.integers(0, 90, 1500)]
    frame["fail"] = drawn(rng, 1.5 * (frame["chamber"] == "B") - 3)
    result = study(frame, models=["nb_backward", "lasso"], n_splits=10)
    assert result.with_verdict("supported") == ["chamber"]
    shares = result.tables["ranking"].set_index("variable")["lasso"]
    assert shares["operator"] < 50 < shares["chamber"]
    assert result.tables["suspects"]["where"][0] == "at level B"


@pytest.mark.parametrize("values", ["varied", "constant"])
def test_an_empty_cell_can_be_the_signal(values):
    frame, rng = noise()
    frame["x5"] = frame["x5"] if values == "varied" else 1.0
    frame.loc[rng.random(1500) < 0.1, "x5"] = np.nan
    frame["fail"] = drawn(rng, 2.0 * frame["x5"].isna() - 3)
    top = study(frame).tables["suspects"].iloc[0]
    assert (top["variable"], top["verdict"]) == ("x5", "supported")
    assert "empty" in top["where"]


def test_centring_within_a_tool_uncovers_the_cause_and_clears_the_bystander():
    frame, rng = noise()
    tool = rng.integers(0, 6, 1500)
    frame["fail"] = drawn(rng, frame["x0"] + 0.5 * tool - 4)
    frame = frame.assign(
        x0=frame["x0"] + 40 * rng.standard_normal(6)[tool], x1=frame["x1"] + 3 * tool, tool=tool
    )
    assert supported(frame, center_within="tool") == ["x0"]


def test_a_shared_trend_follows_time_whatever_the_order_of_the_file():
    frame, rng = noise()
    clock = np.linspace(-1.7, 1.7, 1500)
    frame = frame.assign(x0=frame["x0"] + clock, x1=0.3 * frame["x1"] + clock)
    frame["fail"] = drawn(rng, frame["x0"] + clock - 3.5)
    frame["day"] = pd.date_range("2026-01-01", periods=1500, freq="h")
    result = study(frame.sample(frac=1, random_state=0), cluster_threshold=0.95)
    assert (result.with_verdict("supported"), result.with_verdict("follows time")) == (["x0"], ["x1"])
    assert result.tables["past"]["auc"][0] > 0.5 + 2 * result.tables["past"]["auc_error"][0]


def test_two_groups_that_stand_in_for_each_other_do_not_both_vanish():
    for seed in range(6):
        frame, rng = noise(seed=seed)
        hidden = rng.standard_normal(1500)
        frame[["x0", "x1"]] = 0.55 * frame[["x0", "x1"]] + hidden[:, None]
        frame["fail"] = drawn(rng, 0.75 * hidden - 3)
        assert set(supported(frame)) & {"x0", "x1"}


def test_leaks_are_left_out_and_a_perfect_measurement_is_tried_both_ways():
    frame, rng = noise()
    fail = drawn(rng, 1.5 * frame["x0"] - 3)
    leaks = {
        "row": np.arange(1500),
        "serial_no": rng.choice(10**7, 1500, replace=False),
        "bin": np.where(fail, rng.integers(2, 6, 1500), 1),
        "disposition": np.where(fail, "scrap", "ship"),
        "rework_minutes": np.where(fail, rng.random(1500), np.nan),
    }
    frame = frame.assign(fail=fail, leakage=rng.random(1500) + 2 * fail, **leaks)
    result = study(frame)
    assert not set(leaks) & set(result.setup.variables)
    assert set(leaks) <= set(result.tables["audit"]["column"])
    assert result.with_verdict("supported") == ["leakage"]
    assert result.with_verdict("supported", "second_look_suspects") == ["x0"]
    assert "Without it, the best AUC" in "".join(map(section_html, result.sections()))
    assert "bin" in study(frame, keep="bin").setup.variables


def test_the_target_in_other_units_is_a_leak():
    frame, rng = noise()
    frame["mm"] = frame["x0"] + rng.standard_normal(1500)
    assert supported(frame.assign(inches=frame["mm"] / 25.4), target="mm", spec_high=2) == ["x0"]


def test_the_built_in_line_gives_up_its_three_causes():
    result = rc.root_cause(n_splits=2)
    assert set(result.with_verdict("supported")) == {"bake_temperature", "etch_pressure", "chamber"}
    assert (result.with_verdict("follows time"), result.setup.lot) == (["filter_age"], "lot_id")
