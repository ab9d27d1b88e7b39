"""The verdicts' promises, on enough simulated tables to fail if false suspects ran at three times alpha.

Of 100 tables, 5% gives more than 9 once in 35 sets of seeds, and 15% gives 9 or fewer once in 18.
"""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import rcwidgets as rc
from benchmarks.bench_suspects import beside_a_step, on_chain
from benchmarks.verdicts import judged, supported
from rcwidgets.data import pitfalls
from rcwidgets.data.planted import planted_table

SEEDS, MOST_FALSE = range(100), 9


@pytest.mark.parametrize(("n_rows", "n_failures", "recall"), [(1500, 100, 0.82), (400, None, 0.95)])
def test_in_a_chain_each_suspect_holds_a_cause(n_rows, n_failures, recall):
    found = on_chain(n_rows, n_failures, SEEDS)
    assert found["recall"] >= recall
    assert found["tables_with_a_false"] <= MOST_FALSE / 100
    assert found["median_size"] <= 13


def test_most_planted_factors_are_supported_and_few_others():
    found = []
    for seed in SEEDS:
        frame, factor = planted_table(n_columns=200, seed=seed)
        found.append({factor[name] for name in supported(frame)})
    assert np.mean([len(factors & set(range(6))) / 6 for factors in found]) >= 0.92
    assert sum(max(factors) >= 6 for factors in found) <= MOST_FALSE


def plant(seed, n=1000, p=30):
    """Tags that wander, hold their value for a while, and now and then take a great step."""
    rng = np.random.default_rng(seed)
    news = rng.standard_t(3, (n, p)) + 30 * rng.standard_normal((n, p)) * (rng.random((n, p)) < 0.002)
    tags = lfilter([1], [1, -0.995], news, axis=0) + rng.uniform(0, 3, p) * rng.standard_normal((n, p))
    return (
        pd.DataFrame(tags)
        .add_prefix("tag")
        .mask(rng.random((n, p)) < rng.uniform(-0.5, 0.5, p))
        .ffill()
        .bfill()
    )


def skewed_measurement(seed):
    frame = pd.concat(
        [pitfalls.rare_flags(seed, 40).add_prefix("flag "), pitfalls.lognormal_inputs(seed, 40)], axis=1
    )
    rng = np.random.default_rng([seed, 1])
    return frame.drop(columns="flag fail").assign(fail=rng.poisson(0.3, 1200) * rng.lognormal(size=1200))


def few_failures(seed):
    rng = np.random.default_rng(seed)
    tools = pd.DataFrame(rng.choice(list("ABCD"), (60, 10))).add_prefix("step ")
    return tools.join(pd.DataFrame(rng.lognormal(size=(60, 10))).add_prefix("x")).assign(
        fail=rng.permutation(60) < 5
    )


NULLS = {
    "lognormal": (partial(pitfalls.lognormal_inputs, n_columns=80), {}),
    "rare flags": (partial(pitfalls.rare_flags, n_columns=80), {}),
    "drift": (pitfalls.drifting_rows, {}),
    "one block": (partial(pitfalls.drifting_rows, one_block=True), {}),
    "unnamed lots": (partial(pitfalls.clustered_lots, shuffled=True), {}),
    "lots in order": (lambda seed: pitfalls.clustered_lots(seed).drop(columns="lot"), {}),
    "odd lots": (partial(pitfalls.clustered_lots, shuffled=True, skewed=True), {"lot": "lot"}),
    "measured lots": (partial(pitfalls.clustered_lots, shuffled=True), {"target": "x1", "exclude": "fail"}),
    "a plant, measured": (plant, {"target": "tag0"}),
    "a plant, cut": (
        lambda seed: plant(seed).assign(tag0=lambda f: f["tag0"] > f["tag0"].quantile(0.85)),
        {"target": "tag0"},
    ),
    "skewed measurement": (skewed_measurement, {}),
    "five failures": (few_failures, {}),
    "five kinds": (lambda seed: few_failures(seed).assign(fail=list("abcde") * 12), {}),
}


@pytest.mark.parametrize("case", NULLS)
def test_useless_inputs_are_rarely_supported(case):
    make, settings = NULLS[case]
    assert sum(bool(supported(make(seed), **settings)) for seed in SEEDS) <= MOST_FALSE


def test_beside_a_real_step_drifting_inputs_are_rarely_supported():
    assert sum(map(beside_a_step, SEEDS)) <= MOST_FALSE


def test_a_twin_shows_through_the_drift():
    tables = [plant(seed) for seed in range(20)]
    twins = [frame.assign(y=frame["tag3"] + 0.01 * plant(99)["tag0"]) for frame in tables]
    assert sum("tag3" in supported(frame, target="y") for frame in twins) >= 18


def test_a_delayed_cause_is_one_suspect_with_its_delay():
    found = []
    for seed in range(20):
        frame = plant(seed).assign(time=pd.date_range("2026", periods=1000, freq="10min"))
        result = judged(
            frame.assign(tag0=frame["tag0"] + frame["tag5"].shift(seed + 1).bfill()), target="tag0"
        )
        found.append(
            result.tables["suspects"].query("verdict == 'supported'")[["variable", "delay"]].values.tolist()
        )
    assert sum(lines == [["tag5", seed + 1]] for seed, lines in enumerate(found)) >= 15
    assert "tag5 (3.33 h earlier)" in str(result)


def test_a_longer_delay_is_found_on_request_also_for_failures():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((2000, 10))).add_prefix("x")
    frame = frame.assign(fail=frame["x2"].shift(60) + rng.standard_normal(2000) > 1.8)
    frame["time"] = pd.date_range("2026", periods=2000, freq="2min")
    assert supported(frame) == []
    top = judged(frame, max_delay="3h").tables["suspects"].iloc[0]
    assert top[["variable", "verdict", "delay", "direction"]].tolist() == ["x2", "supported", 60, "high"]


def test_a_run_cut_in_two_is_not_predictable():
    tables = [pitfalls.drifting_rows(seed, one_block=True) for seed in range(8)]
    results = [rc.root_cause(frame, target="fail", n_splits=8, models=["lasso", "trees"]) for frame in tables]
    assert np.mean([result.tables["performance"]["auc_mean"].max() for result in results]) < 0.65
    assert "other stretches of time" in results[0]._repr_html_()


def test_skewed_drifting_causes_are_named_and_not_their_stand_ins():
    found = []
    for seed in range(20):
        frame, rng = plant(seed), np.random.default_rng([seed, 1])
        frame = (frame - frame.mean()) / frame.std()
        frame = frame.assign(tag0=np.exp(frame["tag0"]), echo=frame["tag1"] + 0.4 * rng.standard_normal(1000))
        found.append(
            set(
                supported(
                    frame.assign(y=frame["tag0"] - 1.5 * frame["tag1"] + rng.standard_normal(1000)),
                    target="y",
                )
            )
        )
    assert sum(names == {"tag0", "tag1"} for names in found) >= 16
