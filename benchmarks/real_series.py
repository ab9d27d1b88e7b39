"""The verdicts on real inputs: with outcomes that they cannot explain, with twins, and with planted delays.

It needs plant_export, secom and the four Tennessee tables (.csv.gz), whose first 960 rows have no fault.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import rcwidgets as rc
from benchmarks.measure import print_table
from benchmarks.verdicts import judged, supported
from rcwidgets.core.settings import Settings
from rcwidgets.io.reading import read_table

N_RUNS = 100


def read(folder: Path, name: str) -> pd.DataFrame:
    return read_table(folder / f"{name}.csv.gz", Settings()).frame


def continuous(frame: pd.DataFrame) -> list[str]:
    numbers = frame.select_dtypes("number")
    return numbers.columns[(numbers.nunique() > 200) & (numbers.count() > 0.9 * len(frame))].tolist()


def unrelated(frame: pd.DataFrame, how: str, seed: int) -> bool:
    """One half of the rows as inputs; as the outcome, a column of the other half, backwards."""
    rng, half = np.random.default_rng(seed), len(frame) // 2
    inputs, other = (frame[:half], frame[-half:])[:: 1 if seed % 2 else -1]
    y = other[rng.choice(continuous(other))].ffill().bfill().to_numpy()[::-1]
    limit = np.quantile(y, 0.88, method="lower")
    if how == "measured" or np.sum(y > limit) < 10:
        return bool(supported(inputs.assign(y=y), target="y"))
    return bool(
        supported(
            inputs.assign(y=y if how == "limit" else y > limit),
            target="y",
            **{"spec_high": limit} if how == "limit" else {},
        )
    )


def twins(plant: pd.DataFrame) -> list[bool]:
    """For each tag that others track (|r| above .9, and above .8 in differences): is one a candidate?"""
    tags = plant[continuous(plant)]
    are_twins = (
        (tags.corr().abs() > 0.9) & (tags.diff().corr().abs() > 0.8) & ~np.eye(tags.shape[1], dtype=bool)
    )
    named = []
    for tag in tags.columns[are_twins.any()]:
        result = judged(plant, target=tag)
        found = [one for name in result.with_verdict("supported") for one in result.candidates(name)]
        named.append(are_twins[tag].reindex(found + result.with_verdict("cause or leak")).eq(True).any())
    return named


def delay_found(plant: pd.DataFrame, seed: int) -> bool:
    """The outcome is one tag, 1 to 30 rows later, plus as much of a tag from the other half, backwards."""
    rng, half = np.random.default_rng(seed), len(plant) // 2
    inputs, other = (plant[:half], plant[-half:])[:: 1 if seed % 2 else -1]
    tag, delay = rng.choice(continuous(inputs)), int(rng.integers(1, 31))
    cause, noise = (
        inputs[tag].ffill().bfill().shift(delay).bfill(),
        other[rng.choice(continuous(other))].ffill().bfill(),
    )
    result = judged(inputs.assign(y=cause / cause.std() + noise.to_numpy()[::-1] / noise.std()), target="y")
    lines = result.tables["suspects"].query("verdict == 'supported'").itertuples()
    return any(tag in result.candidates(line.variable) and abs(line.delay - delay) <= 1 for line in lines)


def planted(frame: pd.DataFrame, is_measured: bool, seed: int) -> tuple[float, bool]:
    """Three real columns decide, each up to a ceiling: the share found, and whether a suspect holds none."""
    rng = np.random.default_rng(seed)
    x = frame[rng.choice(continuous(frame), 3, replace=False)].ffill().bfill()
    x = (2.5 * (x - x.median()) / (x.quantile(0.9) - x.quantile(0.1))).clip(-4, 4)
    y = x @ [1, -0.8, 0.6] + rng.standard_normal(len(x))
    result = judged(frame.assign(y=y if is_measured else y > y.quantile(0.9)), target="y")
    sets = [set(result.candidates(name)) for name in result.with_verdict("supported")]
    return np.mean([any(name in one for one in sets) for name in x]), any(one.isdisjoint(x) for one in sets)


def cut_in_two(run: pd.DataFrame, seed: int) -> float:
    """The headline AUC of a stretch of a fault-free run, whose later rows are called failures."""
    rng = np.random.default_rng(seed)
    rows = run[rng.integers(0, 160) :][:800].drop(columns="faulty")
    rows = rows.assign(fail=np.arange(800) >= rng.integers(300, 500))
    result = rc.root_cause(rows, target="fail", n_splits=10, models=["lasso", "rvm", "trees"], seed=seed)
    return result.tables["performance"]["auc_mean"].max()


def main(folder: Path) -> None:
    plant, secom = read(folder, "plant_export"), read(folder, "secom")
    rows = [
        {
            "inputs": name,
            "outcome": how,
            "runs_with_a_suspect": sum(unrelated(frame, how, 5000 + k) for k in range(N_RUNS)),
        }
        for name, frame in {"plant": plant, "SECOM": secom.drop(columns="fail")}.items()
        for how in ("measured", "limit", "cut")
    ]
    print_table(f"Real inputs with an unrelated real outcome, {N_RUNS} runs each", rows)
    rows = []
    for name, frame in {"plant": plant, "SECOM": secom.drop(columns="fail")}.items():
        for is_measured in (True, False):
            recall, false = np.mean(
                [planted(frame, is_measured, 5000 + k) for k in range(N_RUNS // 2)], axis=0
            )
            rows.append(
                {"inputs": name, "measured": is_measured, "recall": recall, "tables_with_a_false": false}
            )
    print_table(f"Three causes planted in real inputs, {N_RUNS // 2} runs each", rows)
    named, delays = twins(plant), sum(delay_found(plant, 5000 + k) for k in range(N_RUNS))
    print_table(
        "The plant's tags", [{"twins": len(named), "named": sum(named), "delays": N_RUNS, "found": delays}]
    )
    runs = [read(folder, f"tennessee_fault{number}")[:960] for number in (4, 5, 10, 14)]
    areas = pd.Series([cut_in_two(runs[k % 4], 5000 + k) for k in range(N_RUNS)])
    print_table(
        "A fault-free run cut in two",
        [{"runs": N_RUNS, "mean_auc": areas.mean(), "under_0.65": sum(areas < 0.65)}],
    )
