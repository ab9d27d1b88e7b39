"""Recall and false suspects on simulated truth, beside the paper's rule and the ipss package.

Peer: `pip install ipss`. With `--data`, it also tries real series: see `real_series.py`.
"""

from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import rcwidgets as rc
from benchmarks import real_series
from benchmarks.measure import cpu_seconds, print_table
from benchmarks.verdicts import judged, supported
from rcwidgets.data import pitfalls
from rcwidgets.data.planted import CHAIN_CAUSES, WEIGHTS, chain_table, planted_table

SEEDS = range(5000, 5100)


def study(frame: pd.DataFrame, **settings: Any) -> Any:
    return rc.root_cause(frame, **{"target": "fail", "n_splits": 2, "n_jobs": 1} | settings)


def on_chain(n_rows: int, n_failures: int | None, seeds: Iterable[int]) -> dict:
    """A suspect is false if none of its candidates is a cause."""
    runs, sizes = [], []
    for seed in seeds:
        result = judged(chain_table(n_rows, n_failures, seed), target="fail" if n_failures else "y")
        sets = [set(result.candidates(name)) for name in result.with_verdict("supported")]
        found = [any(cause in names for names in sets) for cause in CHAIN_CAUSES]
        runs.append((np.mean(found), any(names.isdisjoint(CHAIN_CAUSES) for names in sets)))
        sizes += map(len, sets)
    recall, false = np.mean(runs, axis=0)
    return {
        "tables": len(runs),
        "recall": recall,
        "tables_with_a_false": false,
        "median_size": np.median(sizes),
    }


def beside_a_step(seed: int) -> bool:
    """Whether a drifting input is supported beside one that nearly separates a single block of failures."""
    frame = pitfalls.drifting_rows(seed, one_block=True)
    valve = 3 * frame["fail"] + np.random.default_rng(seed).standard_normal(len(frame))
    return supported(frame.assign(valve=valve)) != ["valve"]


def papers_rule(frame: pd.DataFrame, model: str) -> list[str]:
    groups = study(frame, models=[model], n_splits=100, spread=False, rvm_evidence=1).tables["group_ranking"]
    return groups["lead"][groups[model] >= 60].tolist()


def ipss_rule(frame: pd.DataFrame, **options: Any) -> list[str]:
    from ipss import ipss

    inputs = frame.drop(columns="fail")
    found = ipss(inputs.to_numpy(), frame["fail"].to_numpy(), target_fdr=0.1, **options)["selected_features"]
    return list(inputs.columns[list(found)])


def on_planted(
    rule: Callable[[pd.DataFrame], list[str]], seeds: Iterable[int], weights: tuple = WEIGHTS
) -> dict:
    runs, true = [], set(range(len(weights)))
    for seed in seeds:
        frame, factor = planted_table(seed=seed, weights=weights)
        seconds, names = cpu_seconds(partial(rule, frame))
        named = {factor[name] for name in names}
        runs.append((len(named & true) / len(true), len(named - true), bool(named - true), seconds))
    columns = ["recall", "false_per_table", "tables_with_a_false", "cpu_seconds"]
    return {"tables": len(runs)} | dict(zip(columns, np.mean(runs, axis=0), strict=True))


def shuffled_labels(seed: int) -> pd.DataFrame:
    frame = planted_table(seed=seed).frame
    return frame.assign(fail=np.random.default_rng(seed).permutation(frame["fail"]))


NULLS: dict[str, tuple[Callable[[int], pd.DataFrame], dict[str, str]]] = {
    "planted table, shuffled labels": (shuffled_labels, {}),
    "500 lognormal inputs, 30 failures": (pitfalls.lognormal_inputs, {}),
    "500 rare flags, 30 failures": (pitfalls.rare_flags, {}),
    "drifting rows, AR 0.95": (pitfalls.drifting_rows, {}),
    "drifting inputs, failures in one block": (partial(pitfalls.drifting_rows, one_block=True), {}),
    "48 lots of 25, named": (pitfalls.clustered_lots, {"lot": "lot"}),
    "the same, unnamed": (pitfalls.clustered_lots, {}),
    "the same, unnamed, rows shuffled": (partial(pitfalls.clustered_lots, shuffled=True), {}),
    "the same, no lot column": (lambda seed: pitfalls.clustered_lots(seed).drop(columns="lot"), {}),
    "a few odd lots, named": (partial(pitfalls.clustered_lots, shuffled=True, skewed=True), {"lot": "lot"}),
}


def pair_found(seed: int) -> tuple[bool, bool]:
    tables = judged(pitfalls.corner_fault(seed)).tables
    named = any({pair.first, pair.second} == {"x1", "x2"} for pair in tables["pairs"].itertuples())
    return set(tables["suspects"]["variable"][:2]) == {"x1", "x2"}, named


def real_data(folder: Path) -> None:
    rows = []
    for name, target in {
        "secom": "fail",
        "tennessee_fault4": "faulty",
        "tennessee_fault14": "faulty",
    }.items():
        result: Any = rc.root_cause(folder / f"{name}.csv.gz", target=target)
        areas = result.tables["performance"].set_index("model")["auc_mean"]
        first = result.tables["ranking"]["variable"][0]
        rows.append({"data": name, **areas, "first": first, "supported": result.with_verdict("supported")})
    print_table("AUC on public data, default settings", rows)


def main(data: Path | None) -> None:
    study(pitfalls.corner_fault(0))  # loads the kernels
    rules = {
        "rcwidgets verdicts": (supported, SEEDS),
        "LASSO frequency of 60%, 100 splits": (partial(papers_rule, model="lasso"), SEEDS[:5]),
        "RVM frequency of 60%, 100 splits": (partial(papers_rule, model="rvm"), SEEDS[:5]),
        "ipss, FDR 0.1, default selector": (ipss_rule, SEEDS[:2]),
    }
    rows = [
        {"rule": name} | on_planted(*job)
        for name, job in rules.items()
        if "ipss" not in name or find_spec("ipss")
    ]
    rows.append({"rule": "rcwidgets verdicts, a single cause"} | on_planted(supported, SEEDS[:20], (1,)))
    print_table("Simulated 1500 x 1988 table with 100 failures and six causes", rows)
    chains = {"100 failures in 1500 rows": (1500, 100), "measured, 400 rows": (400, None)}
    print_table(
        "Simulated chain table", [{"outcome": name} | on_chain(*size, SEEDS) for name, size in chains.items()]
    )
    rows = [
        {"case": name, "runs_with_a_false": sum(bool(supported(make(seed), **settings)) for seed in SEEDS)}
        for name, (make, settings) in NULLS.items()
    ]
    rows.append(
        {"case": "one block, beside a real step", "runs_with_a_false": sum(map(beside_a_step, SEEDS))}
    )
    print_table(f"Simulated tables without a cause, {len(SEEDS)} runs each", rows)
    first, named = np.sum([pair_found(seed) for seed in SEEDS[:40]], axis=0)
    print_table(
        "A simulated pair among 200 variables", [{"runs": 40, "both_first": first, "pair_named": named}]
    )
    if data is not None:
        real_data(data)
        real_series.main(data)
