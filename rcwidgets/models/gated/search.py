"""Choose the penalty, depth and weight decay by cross-validation, then walk the path on all rows."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import product
from threading import Event
from typing import Any

import numpy as np

from rcwidgets.core.errors import raise_if_stopped
from rcwidgets.core.monitor import Monitor
from rcwidgets.core.parallel import local_stop, seeded_map
from rcwidgets.core.settings import Settings
from rcwidgets.models.gated import path
from rcwidgets.models.gated.network import GatedNetwork
from rcwidgets.models.gated.scout import promising
from rcwidgets.models.gated.training_set import TrainingSet

_BLOCKS = 30
_RESPONSE_LOSS = 0.01
"""What one response may lose, beyond noise, to a larger penalty. Its best constant has a loss of 1."""


@dataclass(frozen=True)
class Grid:
    """What to try. Where a value is None or empty, the size of the problem decides."""

    penalties: Sequence[float]
    depths: Sequence[int]
    weight_decays: Sequence[float]
    width: int | None
    n_steps: int | None
    n_folds: int

    def recipes(self, problem: TrainingSet) -> list[path.Recipe]:
        width, steps = self.width or path.default_width(problem), self.n_steps or path.default_steps(problem)
        return [
            path.Recipe((width,) * d, decay, steps) for d, decay in product(self.depths, self.weight_decays)
        ]


@dataclass(frozen=True)
class Selection:
    penalties: np.ndarray
    recipes: list[path.Recipe]
    cv_loss: np.ndarray
    """Recipes by penalties. A constant scores 1. NaN where a path ended early."""
    best: int
    """The index of the chosen recipe."""
    chosen: int
    """The index of the chosen penalty."""
    gates: np.ndarray
    """Penalties by variables."""
    importance: np.ndarray
    order: np.ndarray
    """The variables, best first."""
    network: GatedNetwork
    """At the chosen penalty. It reads the open variables only."""

    @property
    def open(self) -> np.ndarray:
        return self.gates[self.chosen] > 0


@dataclass(frozen=True)
class _Work:
    problem: TrainingSet
    fold: np.ndarray
    """Each row's fold. The number after the last fold holds no row, so it stands for the final fit."""
    n_folds: int
    recipes: list[path.Recipe]
    penalties: np.ndarray
    stop: Event | None
    promising: Sequence[np.ndarray] = ()
    best: int = 0
    chosen: int = 0


def select(
    problem: TrainingSet, grid: Grid, rng: np.random.Generator, settings: Settings, monitor: Monitor
) -> Selection:
    def each(task: Callable[..., Any], work: _Work, count: int, label: str, stream: int) -> list[Any]:
        outputs = list(seeded_map(task, work, range(count), settings, monitor, label, stream))
        raise_if_stopped(monitor.stop)
        return outputs

    penalties = np.unique(grid.penalties) if len(grid.penalties) else path.default_penalties(problem)
    recipes, n_folds = grid.recipes(problem), grid.n_folds
    fold = problem.places(rng) % n_folds
    work = _Work(problem, fold, n_folds, recipes, penalties, local_stop(settings, monitor))
    work = replace(work, promising=each(_scout, work, n_folds + 1, "Screening inputs", 1))
    parts = each(_held_out_losses, work, len(recipes) * n_folds, "Cross-validating penalty paths", 2)
    losses = [np.concatenate(parts[i : i + n_folds], axis=1) for i in range(0, len(parts), n_folds)]
    cv_loss = np.array([blocks.sum(axis=1).mean(axis=1) for blocks in losses])
    best = int(np.nanmin(cv_loss, axis=1).argmin())
    chosen, held_back = choose_penalty(losses[best])
    ((gates, lifetime, networks),) = each(_final, replace(work, best=best, chosen=chosen), 1, "Ranking", 3)
    # The final fit may close that response's gate a step before the folds did. Allow for it, if cheap.
    n_open = np.count_nonzero(gates, axis=1)
    if held_back and chosen and n_open[chosen - 1] <= 1.25 * n_open[chosen] + 1:
        chosen -= 1
    importance = path.mean_gates(gates, chosen)
    # The last key is random, so that no tie is settled by a column's place in the table.
    order = np.lexsort(
        (rng.random(len(lifetime)), -gates.sum(axis=0), -lifetime, -importance, ~problem.forced)
    )
    return Selection(penalties, recipes, cv_loss, best, chosen, gates, importance, order, networks[chosen])


def choose_penalty(losses: np.ndarray) -> tuple[int, bool]:
    """The largest penalty within one standard error of the best, short of any that clearly hurts a response.

    `losses` is penalties by blocks of rows by responses; summed over blocks, it is each response's mean loss.
    Returns the penalty's index, and whether a response held it back.
    """

    def excess(worse: np.ndarray, better: np.ndarray, n_errors: float) -> np.ndarray:
        difference = worse - better
        return difference.sum(axis=-2) - n_errors * np.sqrt(losses.shape[1]) * difference.std(axis=-2)

    mean = losses.mean(axis=2, keepdims=True)
    chosen = np.flatnonzero(excess(mean, mean[np.nanargmin(mean.sum(axis=1))], 1) <= 0)[-1]
    harmless = chosen
    while harmless and excess(losses[harmless], losses[:harmless], 4).max() > _RESPONSE_LOSS:
        harmless -= 1
    return int(harmless), bool(harmless < chosen)


def _scout(work: _Work, fold: int, rng: np.random.Generator) -> np.ndarray:
    recipe = work.recipes[-1]
    return promising(work.problem.rows(work.fold != fold), recipe.hidden, recipe.steps, rng, work.stop)


def _held_out_losses(work: _Work, task: int, rng: np.random.Generator) -> np.ndarray:
    """Penalties by blocks of one fold's rows by responses. NaN where the path is far past its best."""
    recipe, fold = divmod(task, work.n_folds)
    train, test = work.problem.rows(work.fold != fold), work.problem.rows(work.fold == fold)
    groups, members = np.unique(test.group, return_inverse=True)
    place = np.argsort(rng.permutation(len(groups)))[members]
    test = test.rows(np.argsort(place, kind="stable"))
    starts = np.unique(np.searchsorted(np.sort(place), np.arange(_BLOCKS) * len(groups) // _BLOCKS))
    losses = np.full((len(work.penalties), len(starts), test.y.shape[1]), np.nan)
    stages = path.walk(train, work.recipes[recipe], work.penalties, work.promising[fold], rng, work.stop)
    best, n_open_at_best = np.inf, 0
    for index, stage in enumerate(stages):
        cells = test.losses(stage.output(test.x, test.owner))
        losses[index] = np.add.reduceat(cells, starts, dtype=float) / len(work.fold)
        loss, n_open = cells.mean(), stage.open.sum()
        if loss < best:
            best, n_open_at_best = loss, n_open
        elif (
            work.penalties[index] > 2 * train.noise
            and n_open <= n_open_at_best
            and loss > best + 0.03 * max(1 - best, 0.3)
        ):
            break
    return losses


def _final(
    work: _Work, _: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, dict[int, GatedNetwork]]:
    stages = path.walk(
        work.problem, work.recipes[work.best], work.penalties, work.promising[-1], rng, work.stop
    )
    gates, networks = [], {}
    for index, stage in enumerate(stages):
        gates.append(stage.gates())
        if index in (work.chosen - 1, work.chosen):
            networks[index] = deepcopy(stage.network)
    return np.array(gates), stage.lifetime, networks
