"""Score lists of variables on rows that the ranking never saw."""

from collections.abc import Mapping
from dataclasses import dataclass
from threading import Event

import numpy as np

from rcwidgets.core.errors import raise_if_stopped
from rcwidgets.core.parallel import random_stream
from rcwidgets.models.gated.training_set import TrainingSet
from rcwidgets.stats.clustering import unit_sums
from rcwidgets.stats.paired_scores import paired_scores
from rcwidgets.studies.pruning.check_models import PlainNetwork, Trees
from rcwidgets.studies.pruning.facts import SMALLEST_BASE, Curves, Permutation

_MOST_SHUFFLED_ROWS = 2000
_BETTER_THAN_CHANCE = 2.5
"""Standard errors."""


@dataclass(frozen=True)
class Check:
    train: TrainingSet
    test: TrainingSet
    n_trees: list[int] | None
    """For each response; None if a network does the scoring."""
    depth: int
    seed: int
    stop: Event | None
    lists: tuple[np.ndarray, ...] = ()


def try_list(check: Check, index: int, _: np.random.Generator) -> tuple[np.ndarray, Permutation | None]:
    """The held-out outputs of a model on one list; for the full table, its permutation importance too."""
    wanted = np.isin(np.arange(len(check.train.forced)), check.lists[index])
    test = check.test.variables(wanted)
    # Every list draws the same rows, batches and starting weights, which steadies their comparison.
    rng = random_stream(check.seed, 4)
    model: Trees | PlainNetwork
    if check.n_trees is None:
        model = PlainNetwork(check.train, wanted, check.depth, rng, check.stop)
    else:
        model = Trees(check.train.variables(wanted), check.n_trees, check.seed, check.stop)
    return model.output(test.x), _permutation(model, test, rng, check.stop) if wanted.all() else None


def _permutation(
    model: Trees | PlainNetwork, test: TrainingSet, rng: np.random.Generator, stop: Event | None
) -> Permutation:
    test = test.rows(rng.permutation(len(test.x))[:_MOST_SHUFFLED_ROWS])
    intact, rise, error = test.losses(model.output(test.x)), [], []
    for output in model.shuffled_outputs(test, rng.permutation(len(test.x))):
        raise_if_stopped(stop)
        change = test.losses(output) - intact
        rise.append(change.mean(axis=0))
        error.append(np.linalg.norm(_by_group((change - rise[-1]).T, test), axis=1) / len(change))
    return Permutation(rise=np.array(rise, np.float32), error=np.array(error, np.float32))


@dataclass(frozen=True)
class Scored:
    """One model's score for each response, and the influence on it of each independent group of rows."""

    scores: np.ndarray
    influence: np.ndarray


def score(test: TrainingSet, output: np.ndarray) -> Scored:
    pairs = [
        paired_scores(truth, predicted[None], binary)
        for truth, predicted, binary in zip(test.labels.T, output.T, test.binary, strict=True)
    ]
    scores, influence = map(np.concatenate, zip(*pairs, strict=True))
    return Scored(scores, _by_group(influence, test).astype(np.float32))


def _by_group(influence: np.ndarray, test: TrainingSet) -> np.ndarray:
    """Sums whose squares add up to the variance, although a group's rows err together."""
    groups, members = np.unique(test.group, return_inverse=True)
    return unit_sums(influence, members) * np.sqrt(len(groups) / max(len(groups) - 1, 1))


def gather_curves(by_size: Mapping[int, Scored], binary: np.ndarray) -> Curves:
    sizes = sorted(by_size)
    scores = np.column_stack([by_size[size].scores for size in sizes])
    covariance = np.empty((len(scores), len(sizes), len(sizes)))
    judged, total = np.zeros(len(scores), bool), np.zeros((len(sizes), by_size[sizes[0]].influence.shape[1]))
    for j, chance in enumerate(np.where(binary, 0.5, 0)):
        influence = np.array([by_size[size].influence[j] for size in sizes], float)
        covariance[j] = influence @ influence.T
        judged[j] = (scores[j] - chance > _BETTER_THAN_CHANCE * np.sqrt(np.diag(covariance[j]))).any()
        if judged[j]:
            total += influence / max(scores[j, -1], SMALLEST_BASE)
    total /= max(judged.sum(), 1)
    return Curves(
        sizes=np.array(sizes),
        scores=scores,
        covariance=covariance,
        judged=judged,
        mean_covariance=total @ total.T,
    )
