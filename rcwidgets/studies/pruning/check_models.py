"""The conventional models that score a list of variables. Neither has gates."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from threading import Event
from typing import Any

import lightgbm
import numpy as np
from scipy.special import ndtr

from rcwidgets.core.errors import raise_if_stopped
from rcwidgets.models.gated.descent import Descent
from rcwidgets.models.gated.network import GatedNetwork
from rcwidgets.models.gated.path import default_steps, default_width
from rcwidgets.models.gated.training_set import TrainingSet

_DECAYS = (0.6, 0.3, 0.15, 0.07, 0.03, 0.01, 0.003, 0.001)
"""In units of `TrainingSet.noise`."""
_FEWEST_TREES, _MOST_TREES = 30, 200
_BIN_EDGES = ndtr(np.linspace(-2.9, 2.9, 37))
"""Quantiles. Bins of equal counts would be too coarse in the tails, or else too many to be quick."""


class Trees:
    """Boosted trees for each response."""

    def __init__(self, train: TrainingSet, n_trees: list[int], seed: int, stop: Event | None) -> None:
        binned = _binned(train)
        self._boosters = [_boost(train, binned, j, n, seed, stop) for j, n in enumerate(n_trees)]

    def output(self, x: np.ndarray) -> np.ndarray:
        return np.column_stack([_margin(booster, x) for booster in self._boosters])

    def shuffled_outputs(self, test: TrainingSet, order: np.ndarray) -> Iterator[np.ndarray]:
        """The outputs with each variable in turn put in another order."""
        x, intact = test.x.copy(), self.output(test.x)
        splits = np.array([booster.feature_importance() for booster in self._boosters])
        for terms in _terms_of_each(test):
            x[:, terms], output = test.x[order, terms], intact.copy()
            for j in np.flatnonzero(splits[:, terms].any(axis=1)):
                output[:, j] = _margin(self._boosters[j], x)
            x[:, terms] = test.x[:, terms]
            yield output


def in_bins(problem: TrainingSet, train: TrainingSet) -> TrainingSet:
    """The problem with each value replaced by the number of its bin among the training rows."""
    edges = np.quantile(train.x, _BIN_EDGES, axis=0, method="lower")
    # The smallest value is an edge too, so that a flag which is nearly always set keeps its two bins.
    edges = np.vstack([train.x.min(axis=0), edges])
    bins = [np.searchsorted(e, column) for e, column in zip(edges.T, problem.x.T, strict=True)]
    return replace(problem, x=np.column_stack(bins).astype(np.float32))


def count_trees(train: TrainingSet, rng: np.random.Generator, stop: Event | None) -> list[int]:
    """How many trees suit each response. Every list gets the same number, so scores are less noisy."""
    fit, held = _split(train, rng)
    binned, counts = _binned(fit), []
    for j in range(train.y.shape[1]):
        booster, margin, losses = _boost(fit, binned, j, _MOST_TREES, 0, stop), np.zeros_like(held.y), []
        for start in range(0, booster.num_trees(), 10):
            margin[:, j] += _margin(booster, held.x, start_iteration=start, num_iteration=10)
            losses.append(held.losses(margin)[:, j].sum())
        counts.append(max(10 * (int(np.argmin(losses)) + 1), _FEWEST_TREES))
    return counts


class PlainNetwork:
    """One network for all responses. Its weight decay falls for as long as some held rows gain by it."""

    def __init__(
        self, train: TrainingSet, wanted: np.ndarray, depth: int, rng: np.random.Generator, stop: Event | None
    ) -> None:
        start = GatedNetwork.random(train, (default_width(train),) * depth, rng).variables(wanted)
        fit, held = _split(replace(train, forced=wanted).variables(wanted), rng)
        descent = Descent(fit, start, rng, stop)
        best = np.inf
        for decay in _DECAYS:
            descent.settle(decay * fit.noise, decay * fit.noise, default_steps(fit), 0.01)
            loss = held.losses(descent.network.output(held.x)).mean()
            if loss < best:
                best, self._network = loss, deepcopy(descent.network)
            elif loss > 1.005 * best:
                break

    def output(self, x: np.ndarray) -> np.ndarray:
        return self._network.output(x)

    def shuffled_outputs(self, test: TrainingSet, order: np.ndarray) -> Iterator[np.ndarray]:
        first = self._network.first_layer()
        entering = test.x @ first
        for terms in _terms_of_each(test):
            change = test.x[order, terms] - test.x[:, terms]
            yield self._network.activations(entering + change @ first[terms])[-1]


def _split(train: TrainingSet, rng: np.random.Generator) -> tuple[TrainingSet, TrainingSet]:
    held = train.places(rng) % 7 == 3
    return train.rows(~held), train.rows(held)


def _terms_of_each(problem: TrainingSet) -> Iterator[slice]:
    edges = np.searchsorted(problem.owner, np.arange(len(problem.forced) + 1))
    return map(slice, edges[:-1], edges[1:])


def _tree_settings(train: TrainingSet) -> dict[str, Any]:
    n_rows, n_terms = train.x.shape
    return {
        "learning_rate": 0.1,
        "num_leaves": int(np.clip(n_rows // 120, 6, 31)),
        "min_data_in_leaf": int(np.clip(n_rows // 50, 3, 20)),
        "feature_fraction": float(np.clip(12 / n_terms, 0.5, 1)),  # a short list's products need every term
        "lambda_l2": 3,
        "max_bin": len(_BIN_EDGES) + 4,
        "min_data_in_bin": 1,
        "feature_pre_filter": False,
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }


def _binned(train: TrainingSet) -> lightgbm.Dataset:
    return lightgbm.Dataset(train.x, np.zeros(len(train.x)), params=_tree_settings(train)).construct()


def _boost(
    train: TrainingSet, binned: lightgbm.Dataset, response: int, n_trees: int, seed: int, stop: Event | None
) -> lightgbm.Booster:
    rows = np.flatnonzero(train.weight[:, response])
    rows = rows if len(rows) else np.arange(len(train.x))  # a response that is constant here
    labelled = binned.subset(rows.tolist()).construct().set_label(train.y[rows, response])
    objective = "binary" if train.binary[response] else "l2"
    settings = _tree_settings(train) | {"objective": objective, "seed": seed}
    return lightgbm.train(settings, labelled, n_trees, callbacks=[lambda _: raise_if_stopped(stop)])


def _margin(booster: lightgbm.Booster, x: np.ndarray, **trees: Any) -> np.ndarray:
    return np.asarray(booster.predict(x, raw_score=True, num_threads=1, **trees), np.float32)
