"""The signal fit's toys beside pyhf's, its far tail, and its whole run. All data are simulated."""

import logging
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import rcwidgets as rc
from benchmarks.measure import command_cost, cpu_seconds, print_table
from rcwidgets.data.events import reference_score, simulate_events
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.toys.experiments import draw, ratios
from rcwidgets.stats.toys.significance import Tilts, tail_chance

X = np.linspace(0, 1, 20)
BACKGROUND = 60 * np.exp(-2.5 * X)
SIGNAL = 6 * np.exp(-0.5 * ((X - 0.6) / 0.1) ** 2)
SHIFTS = np.column_stack([0.08 / (k + 1) * np.cos(np.pi * k * X) for k in range(6)])
MODEL = Model.of(BACKGROUND, SIGNAL, SHIFTS)


def pyhf_model(pyhf: Any) -> Any:
    modifiers = [
        {
            "name": f"shift_{k}",
            "type": "histosys",
            "data": {"hi_data": list(BACKGROUND * (1 + shift)), "lo_data": list(BACKGROUND * (1 - shift))},
        }
        for k, shift in enumerate(SHIFTS.T)
    ]
    samples = [
        {
            "name": "signal",
            "data": list(SIGNAL),
            "modifiers": [{"name": "mu", "type": "normfactor", "data": None}],
        },
        {"name": "background", "data": list(BACKGROUND), "modifiers": modifiers},
    ]
    return pyhf.Model({"channels": [{"name": "events", "samples": samples}]})


def against_pyhf() -> None:
    """A toy is one draw, one fit at the tested strength and one free fit."""
    import pyhf

    logging.getLogger("pyhf").setLevel(logging.ERROR)
    theirs, rng = pyhf_model(pyhf), np.random.default_rng(0)
    config = theirs.config
    start = config.suggested_init(), config.suggested_bounds(), config.suggested_fixed()

    def their_toys() -> tuple[np.ndarray, np.ndarray]:
        data = [
            np.r_[counts, config.auxdata] for counts in draw(MODEL, 0, 1.0, 200, np.random.default_rng(1))
        ]
        found = [
            pyhf.infer.test_statistics.tmu_tilde(1.0, d, theirs, *start, return_fitted_pars=True)
            for d in data
        ]
        return np.array([ratio for ratio, _ in found]), np.array(
            [fits[1][config.poi_index] for _, fits in found]
        )

    slow, (their_ratios, their_strengths) = cpu_seconds(their_toys)
    fast, _ = cpu_seconds(lambda: ratios(MODEL, draw(MODEL, 0, 1.0, 100_000, rng), 0, 1.0), repeats=3)
    same = draw(MODEL, 0, 1.0, 200, np.random.default_rng(1))
    row = {
        "pyhf, ms": slow / 200 * 1e3,
        "rcwidgets, ms": fast / 100_000 * 1e3,
        "times faster": (slow / 200) / (fast / 100_000),
        "largest gap in ratio": np.abs(ratios(MODEL, same, 0, 1.0) - their_ratios).max(),
        "in strength": np.abs(MODEL.fit(same).strength[:, 0] - their_strengths).max(),
    }
    print_table("One toy of 20 bins and 6 nuisance parameters", [row])


def far_tail() -> None:
    rng = np.random.default_rng(0)

    def tilted() -> Any:
        counts, log_weights = Tilts.towards(MODEL, [0], np.array([1.5, 3, 4, 5])).draw(MODEL, 20_000, rng)
        return tail_chance(ratios(MODEL, counts, 0, 0.0), log_weights, 16.0)

    def plain() -> Any:
        thrown = np.concatenate([ratios(MODEL, draw(MODEL, 0, 0.0, 100_000, rng), 0, 0.0) for _ in range(40)])
        return tail_chance(thrown, np.zeros(len(thrown)), 16.0)

    rows = []
    for name, work in (("20,000 tilted", tilted), ("4,000,000 plain", plain)):
        seconds, chance = cpu_seconds(work)
        rows.append({"toys": name, "p": chance.p, "error, %": 100 * chance.relative_error, "CPU s": seconds})
    print_table("The local p-value of a likelihood ratio of 16 (asymptotically 4σ)", rows)


def scored(size: int, n_universes: int = 0) -> pd.DataFrame:
    events = simulate_events(size // 10, size, seed=5)
    table = events[["sample", "weight", "energy", "true_energy", "distance"]].assign(
        score=reference_score(events)
    )
    tilt = np.column_stack([np.ones(len(table)), np.tanh(table["energy"] - 0.7), table["score"]])
    factors = np.exp(tilt @ np.random.default_rng(0).normal(0, 0.05, (3, n_universes)))
    varied = pd.DataFrame(factors * table[["weight"]].to_numpy()).add_prefix("weight_multisim_")
    return pd.concat([table, varied], axis=1)


def whole_runs() -> None:
    small, large, universes = scored(20_000), scored(2_000_000), scored(100_000, 200)
    cases = {
        "20,000 simulated events, strength": (small, {}),
        "2,000,000, strength": (large, {}),
        "2,000,000, oscillation, 100 bins": (
            large,
            {"signal_model": "oscillation", "bins": 100, "n_toys": 100},
        ),
        "100,000 with 200 weight columns, strength": (universes, {}),
    }
    rc.signal_fit(small, n_toys=0)  # imports are not timed
    rows = []
    for name, (table, settings) in cases.items():
        quick, _ = cpu_seconds(lambda t=table, s=settings: rc.signal_fit(t, **s | {"n_toys": 0}))
        whole, result = cpu_seconds(lambda t=table, s=settings: rc.signal_fit(t, n_jobs=1, **s))
        rows.append({"table": name, "asymptotic": quick, "with toys": whole, "toys": result.toys.n_thrown})
    print_table("From a DataFrame, in CPU seconds", rows)


def reports() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scored(20_000).to_csv(path := Path(folder, "events.csv"), index=False)
        commands = {"built-in oscillation search": [], "a file of 20,000 simulated events": [str(path)]}
        rows = [
            {"report": name, "wall s": seconds, "GB": memory}
            for name, data in commands.items()
            for seconds, memory in [command_cost("report", "signal-fit", *data, "--out", f"{folder}/report")]
        ]
    print_table("From the command line, with default settings", rows)


def main(data: Path | None) -> None:
    ratios(MODEL, BACKGROUND, 0, 0.0)  # compile first
    reports()  # first, because a child's peak memory starts from this process's
    against_pyhf()
    far_tail()
    whole_runs()
