"""The pruning study: its path beside lassonet's, its ranking on public data, and the cost of a large table.

lassonet needs torch, which rcwidgets does not: install both to see the ratio. Parts also run alone, as
`python -m benchmarks.bench_pruning PART [FOLDER]`, where PART is path, public, large or seeds.
"""

import sys
import time
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import rcwidgets as rc
from benchmarks.measure import command_cost, cpu_seconds, print_table
from rcwidgets.data.simulated_responses import friedman, many_responses
from rcwidgets.models import GatedNet
from rcwidgets.models.gated import path, scout
from rcwidgets.models.gated.scaling import InputScale
from rcwidgets.models.gated.training_set import TrainingSet


def one_path(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """What lassonet's `path` does: one network through every penalty. Scaling and screening are included."""
    rng, columns = np.random.default_rng(0), np.arange(x.shape[1])
    terms = InputScale.learn(x, columns).apply(x)
    problem = TrainingSet.of(terms, columns, y, np.zeros(y.shape[1], bool), np.zeros(len(columns), bool))
    recipe = path.Recipe((64, 64), 0.005, path.default_steps(problem))
    promising = scout.promising(problem, recipe.hidden, recipe.steps, rng, None)
    stages = path.walk(problem, recipe, path.default_penalties(problem), promising, rng)
    return np.sum([stage.gates() > 0 for stage in stages], axis=0)


def lassonet_path(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    from lassonet import LassoNetRegressor

    x, y = ((a - a.mean(axis=0)) / a.std(axis=0) for a in (x, y))
    history = LassoNetRegressor(verbose=0, random_state=0, torch_seed=0).path(x, y)
    return np.sum([item.selected.numpy() for item in history], axis=0)


def compare_paths(_: Path | None) -> None:
    planted = friedman()
    inputs = planted.frame.drop(columns=list(planted.needs))
    x, y = inputs.to_numpy(), planted.frame[list(planted.needs)].to_numpy()
    methods = {
        "one path": lambda: one_path(x, y),
        "GatedNet.fit: 12 paths to cross-validate, and a last": lambda: -GatedNet().fit(x, y).ranking_,
    }
    if find_spec("lassonet"):
        import lassonet  # noqa: F401  (so that importing torch is not timed)
        import torch

        torch.set_num_threads(1)
        methods["lassonet, one path"] = lambda: lassonet_path(x, y)
    rows = []
    for name, method in methods.items():
        seconds, merit = cpu_seconds(method)
        found = inputs.columns[np.argsort(-merit)[:10]].isin(planted.useful).sum()
        rows.append({"method": name, "CPU s": seconds, "true in top ten": found})
    for row in rows if find_spec("lassonet") else ():
        row["times faster"] = rows[-1]["CPU s"] / row["CPU s"]
    note = "" if find_spec("lassonet") else ". lassonet is not installed"
    print_table(f"Pruning: the Friedman path (simulated, 5,000 x 100){note}", rows)


def judged_by_extra_trees(frame: pd.DataFrame, seed: int) -> dict[str, Any]:
    """Mean AUCs from a model that the study does not use, on a third of the rows that it never sees."""
    train, test = train_test_split(frame, test_size=1 / 3, random_state=seed)
    targets = list(frame.columns[-6:])
    result = rc.pruning(train, targets=targets, seed=seed)

    def mean_auc(columns: list[str]) -> float:
        forest = ExtraTreesRegressor(300, max_features="sqrt", random_state=seed, n_jobs=-1)
        return roc_auc_score(test[targets], forest.fit(train[columns], train[targets]).predict(test[columns]))

    ranked, rng = result.variables, np.random.default_rng(seed)
    tenths = [mean_auc(list(rng.choice(ranked, len(ranked) // 10, replace=False))) for _ in range(10)]
    return {
        "seed": seed,
        "all": mean_auc(ranked),
        "top half": mean_auc(ranked[: len(ranked) // 2]),
        "top tenth": mean_auc(ranked[: len(ranked) // 10]),
        "random tenths": np.mean(tenths),
        "kept": len(result.keep),
        "keep list": mean_auc(result.keep),
    }


def public_data(data: Path | None) -> None:
    if data is None:
        return
    rows = []
    for name in ("scene", "atp1d"):
        frame, start = pd.read_csv(data / f"{name}.csv.gz"), time.perf_counter()
        result = rc.pruning(frame, targets=list(frame.columns[-6:]))
        change = result.lists.set_index("n_variables")["mean_change"]
        total = len(result.variables)
        rows.append(
            {"data": name, "wall s": time.perf_counter() - start, "inputs": total, "kept": result.n_kept}
            | {"top half, %": 100 * change[total // 2], "top tenth, %": 100 * change[total // 10]}
        )
    print_table("Pruning: public data, with the study's own change in mean score", rows)
    scene = pd.read_csv(data / "scene.csv.gz")
    print_table(
        "Pruning: scene, mean AUC of extra trees", [judged_by_extra_trees(scene, seed) for seed in range(3)]
    )


def large_table(_: Path | None) -> None:
    planted = many_responses(20_000, 500, 300)
    with TemporaryDirectory() as folder:
        planted.frame.to_csv(f"{folder}/wide.csv", index=False, float_format="%.5g")
        seconds, memory = command_cost(
            "report", "pruning", f"{folder}/wide.csv", "--targets", "y*", "--out", folder
        )
        keep = set(rc.load(f"{folder}/result.zip").keep)
    row = {"wall s": seconds, "peak GB": memory, "kept": len(keep), "planted": len(planted.useful)}
    row |= {
        "planted and kept": len(keep & planted.useful),
        "lone input kept": planted.needs["y300"][-1] in keep,
    }
    print_table("Pruning: a whole report on 20,000 rows, 500 inputs and 300 responses (simulated)", [row])


def ten_seeds(_: Path | None) -> None:
    rows = []
    for mean, sd in ((0.5, 0.29), (0, 1)):
        first, lengths = 0, []
        for seed in range(10):
            planted = friedman(mean=mean, sd=sd, seed=seed)
            result = rc.pruning(planted.frame, targets="y*", seed=seed)
            first += set(result.variables[:10]) == planted.useful
            lengths.append(f"{len(planted.useful & {*result.keep})}/{len(result.keep)}")
        rows.append({"inputs": f"N({mean}, {sd}²)", "true ten first": first, "true/kept": " ".join(lengths)})
    print_table("Pruning: the Friedman test in ten seeds (simulated)", rows)


def main(data: Path | None) -> None:
    compare_paths(data)
    public_data(data)
    large_table(data)


if __name__ == "__main__":
    parts = {"path": compare_paths, "public": public_data, "large": large_table, "seeds": ten_seeds}
    parts[sys.argv[1]](Path(sys.argv[2]) if len(sys.argv) > 2 else None)
