"""The LASSO against adelie and glmnet, and the RVM against fastrvm's core, on simulated 574 x 1988 splits.

Peers: `pip install --no-deps adelie fastrvm` (adelie's pins are needlessly old), and R with glmnet.
"""

import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.measure import cpu_seconds, print_table
from rcwidgets.core.folds import stratified_folds
from rcwidgets.data.planted import WEIGHTS, planted_table
from rcwidgets.models import LassoLogistic, RelevanceVectorClassifier
from rcwidgets.models.binary import standardised_terms
from rcwidgets.models.lasso_path import STEP, cross_validate, fit_lasso
from rcwidgets.stats.metrics import auc
from rcwidgets.stats.resampling import balanced_split, training_side

Timed = tuple[float, np.ndarray]
"""CPU seconds, and the coefficients."""


def folds_of(y: np.ndarray) -> np.ndarray:
    return stratified_folds(y if y.dtype == bool else np.zeros(len(y)), 5, 1, np.random.default_rng(0))


def grid_of(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.abs(X.T @ (y - y.mean())).max() / len(y) * STEP ** np.arange(40)


def our_lasso(X: np.ndarray, y: np.ndarray) -> Timed:
    return cpu_seconds(lambda: LassoLogistic(n_repeats=1, random_state=0).fit(X, y).coef_[0], 5)


def our_regression(X: np.ndarray, y: np.ndarray) -> Timed:
    def fit() -> np.ndarray:
        terms, _, scale = standardised_terms(X)
        return (
            fit_lasso(terms, (y - y.mean()) / y.std(), np.ones(len(y)), folds_of(y), linear=True).coef
            * y.std()
            / scale
        )

    return cpu_seconds(fit, 5)


def our_whole_grid(X: np.ndarray, y: np.ndarray) -> Timed:
    def fit() -> np.ndarray:
        terms, grid, weight = standardised_terms(X)[0], grid_of(X, y), np.full(len(y), 1 / len(y))
        loss = cross_validate(terms, y * 1.0, weight, folds_of(y), grid, stop=False)
        return fit_lasso(terms, y, weight, penalty=grid[loss.argmin()]).coef

    return cpu_seconds(fit, 3)


def adelie_lasso(X: np.ndarray, y: np.ndarray, n_penalties: int = 100) -> Timed:
    import adelie

    def fit() -> np.ndarray:
        matrix, loss = (
            np.asfortranarray(X),
            (adelie.glm.binomial if y.dtype == bool else adelie.glm.gaussian)(y * 1.0),
        )
        options = {"min_ratio": 0.01, "lmda_path_size": n_penalties, "progress_bar": False}
        search = adelie.cv_grpnet(matrix, loss, n_folds=5, seed=0, **options)
        state = adelie.grpnet(matrix, loss, lmda_path=search.lmdas[: search.best_idx + 1], progress_bar=False)
        return state.betas[-1].toarray()[0]

    return cpu_seconds(fit, 2)


def glmnet_lasso(X: np.ndarray, y: np.ndarray, same_grid: bool = False) -> Timed:
    with TemporaryDirectory() as name:
        folder = Path(name)
        X.tofile(folder / "x")
        np.savetxt(folder / "y", y)
        np.savetxt(folder / "folds", folds_of(y)[0] + 1)
        if same_grid:
            np.savetxt(folder / "grid", grid_of(X, y))
        subprocess.run(["Rscript", Path(__file__).with_name("glmnet.R"), folder], check=True)
        seconds, _, *coef = np.loadtxt(folder / "out")
    return seconds, np.array(coef)


def our_rvm(X: np.ndarray, y: np.ndarray) -> Timed:
    return cpu_seconds(lambda: RelevanceVectorClassifier(evidence=1).fit(X, y).coef_[0], 5)


def fastrvm_core(X: np.ndarray, y: np.ndarray) -> Timed:
    from fastrvm import _sparsebayes_bindings as core

    machine = core.SparseBayes(core.Likelihood.Bernoulli, 10_000, True)
    seconds, fit = cpu_seconds(lambda: machine.inference(X, y * 1.0))
    coef = np.zeros(X.shape[1] + 1)
    coef[np.ravel(fit["relevant_idx"]).astype(int)] = np.ravel(fit["mean"])
    return seconds, coef[:-1]


CONTESTS: dict[str, dict[str, Callable[[np.ndarray, np.ndarray], Timed]]] = {
    "LASSO, 5 folds and a refit, each on its own path": {
        "rcwidgets": our_lasso,
        "adelie": adelie_lasso,
        "glmnet": glmnet_lasso,
    },
    "LASSO, all on the same 40 penalties, with no early stop": {
        "rcwidgets": our_whole_grid,
        "adelie": partial(adelie_lasso, n_penalties=40),
        "glmnet": partial(glmnet_lasso, same_grid=True),
    },
    "RVM, evidence 1": {"rcwidgets": our_rvm, "fastrvm": fastrvm_core},
}


def regression() -> None:
    runs = []
    for seed in (101, 102, 103):
        frame, factor = planted_table(2194, 410, seed=seed)
        X, factors = frame.drop(columns="fail").to_numpy(), np.array(list(factor.values()))
        drive = sum(weight * X[:, factors == k].mean(axis=1) for k, weight in enumerate(WEIGHTS))
        y = drive / drive.std() + 0.8 * np.random.default_rng([seed, 1]).standard_normal(len(X))
        X, y = (X - X[:574].mean(axis=0)) / X[:574].std(axis=0), y - y[:574].mean()
        for name, solver in {
            "rcwidgets": our_regression,
            "adelie": adelie_lasso,
            "glmnet": glmnet_lasso,
        }.items():
            seconds, coef = solver(X[:574], y[:574])
            runs.append(
                (
                    name,
                    seconds,
                    1 - np.mean((y[574:] - X[574:] @ coef) ** 2) / np.mean(y[574:] ** 2),
                    np.count_nonzero(coef),
                )
            )
    show("LASSO regression, 5 folds and a refit, each on its own path", runs, "held_out_r2")


def show(title: str, runs: list[tuple], score: str) -> None:
    table = pd.DataFrame(runs, columns=["solver", "cpu_seconds", score, "variables"])
    table = table.groupby("solver", sort=False, as_index=False).mean()
    table["times_ours"] = table["cpu_seconds"] / table["cpu_seconds"][0]
    print_table(f"{title} (mean of 3 simulated tables)", table.to_dict("records"))


def main(data: Path | None) -> None:
    regression()
    for title, solvers in CONTESTS.items():
        runs = []
        for seed in (101, 102, 103):
            frame = planted_table(2194, 410, seed=seed).frame
            y, X = frame.pop("fail").to_numpy() > 0, frame.to_numpy()
            rng = np.random.default_rng(seed)
            train = balanced_split(y, training_side(y, None, 0.7, rng), len(y), rng).train
            X = (X - X[train].mean(axis=0)) / X[train].std(axis=0)
            rest = np.setdiff1d(np.arange(len(y)), train)
            for name, solver in solvers.items():
                seconds, coef = solver(np.ascontiguousarray(X[train]), y[train])
                runs.append((name, seconds, auc(y[rest], X[rest] @ coef), np.count_nonzero(coef)))
        show(title, runs, "held_out_auc")
