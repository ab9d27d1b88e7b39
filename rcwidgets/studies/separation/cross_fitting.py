"""Cross-fitting: each model at each setting is trained once for every fold, and scores that fold."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rcwidgets.core.errors import Stopped, raise_if_stopped
from rcwidgets.core.monitor import Monitor
from rcwidgets.core.parallel import random_stream, seeded_map
from rcwidgets.studies.separation.learners import learn
from rcwidgets.studies.separation.measures import Measure
from rcwidgets.studies.separation.model import FoldModel
from rcwidgets.studies.separation.scorers import Quantiles, Scorer
from rcwidgets.studies.separation.settings import SeparationSettings
from rcwidgets.studies.separation.training import Fitted, TrainingEvents, TrainingJob

Item = TypeVar("Item")
Out = TypeVar("Out")


class Candidate(NamedTuple):
    model: str
    settings: SeparationSettings
    columns: tuple[tuple[int, ...], ...] | None = None
    """For each fold, the columns to use, if not all."""


class FoldFit(NamedTuple):
    fitted: Fitted
    model: FoldModel
    score: np.ndarray
    """Of the fold's own events, on the common scale."""


@dataclass(frozen=True)
class CrossFitting:
    """The simulation in its folds: all that a worker needs."""

    events: TrainingEvents
    fold: np.ndarray
    settings: SeparationSettings
    stop: Event | None
    """None on a cluster, which cannot be sent one."""

    def train(self, fold: int) -> TrainingEvents:
        return self.events[(self.fold != fold) & (self.events.weight > 0)]

    def test(self, fold: int) -> TrainingEvents:
        return self.events[self.fold == fold]

    def job(self, candidate: Candidate, fold: int) -> TrainingJob:
        """A model's seed depends on its name and the fold, and not on what else is being compared."""
        rng = random_stream(self.settings.seed, zlib.crc32(candidate.model.encode()), fold)
        return TrainingJob(
            candidate.settings, int(rng.integers(2**31 - 1)), partial(raise_if_stopped, self.stop)
        )

    def measure(self, scores: list[np.ndarray]) -> Measure:
        """Of all folds together."""
        pooled = np.empty(len(self.fold))
        pooled[np.argsort(self.fold, kind="stable")] = np.concatenate(scores)
        block = random_stream(self.settings.seed).permutation(self.events.group.max() + 1)[self.events.group]
        return Measure.of(self.events.positive, pooled, self.events.weight, block)

    def map(
        self, work: Callable[["CrossFitting", Item], Out], items: list[Item], monitor: Monitor, label: str
    ) -> Iterator[Out]:
        """`work` on each item, in order. Raises `Stopped` in place of the first that was not finished."""
        for output in seeded_map(
            _attempt, (self, work, items), range(len(items)), self.settings, monitor, label
        ):
            if output is None:
                break
            yield output
        raise_if_stopped(monitor.stop)

    def cross_fit(
        self, candidates: list[Candidate], monitor: Monitor, label: str
    ) -> Iterator[tuple[Candidate, list[FoldFit]]]:
        n_folds = self.settings.n_folds
        items = [(candidate, fold) for candidate in candidates for fold in range(n_folds)]
        fits = []
        for number, fit in enumerate(self.map(_fit_fold, items, monitor, label)):
            fits.append(fit)
            if len(fits) == n_folds:
                yield items[number][0], fits
                fits = []


def _attempt(
    shared: tuple[CrossFitting, Callable[..., Any], list[Any]], index: int, _: np.random.Generator
) -> Any:
    crossing, work, items = shared
    try:
        return work(crossing, items[index])
    except Stopped:
        return None


def _fit_fold(crossing: CrossFitting, item: tuple[Candidate, int]) -> FoldFit:
    candidate, fold = item
    train, test = crossing.train(fold), crossing.test(fold)
    if candidate.columns is not None:
        train, test = (events.with_columns(np.array(candidate.columns[fold])) for events in (train, test))
    fitted = learn(candidate.model, train, crossing.job(candidate, fold))
    return FoldFit(fitted, *on_common_scale(fitted.scorer, test))


def on_common_scale(scorer: Scorer, test: TrainingEvents) -> tuple[FoldModel, np.ndarray]:
    """Scores as the share of unseen signal below them. The order stays, and folds become comparable."""
    raw = scorer.score(test.matrix)
    signal = test.positive & (test.weight > 0)
    scale = Quantiles.of(raw[signal], test.weight[signal])
    return FoldModel(scorer=scorer, scale=scale), scale.share(raw)
