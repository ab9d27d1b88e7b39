"""One network, carried from the smallest penalty to the largest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from threading import Event

import numpy as np

from rcwidgets.models.gated.descent import BATCH, Descent
from rcwidgets.models.gated.network import GatedNetwork
from rcwidgets.models.gated.training_set import TrainingSet

_RATE = 0.01
_FEW_VARIABLES = 32


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...]
    decay: float
    """Weight decay of the later layers, in units of `TrainingSet.noise`."""
    steps: int
    """At each penalty."""


def default_penalties(problem: TrainingSet) -> np.ndarray:
    """From far below what closes a useless input to above what any input can gain, which is a loss of 1."""
    return np.exp(np.arange(np.log(0.03 * problem.noise), np.log(2), np.log(1.5)))


def default_width(problem: TrainingSet) -> int:
    """Responses that share nothing need hidden units of their own."""
    return int(np.clip(32 * np.ceil(problem.y.shape[1] / 16), 64, 256))


def default_steps(problem: TrainingSet) -> int:
    return int(np.clip(4 * len(problem.x) / BATCH, 150, 400))


def walk(
    problem: TrainingSet,
    recipe: Recipe,
    penalties: np.ndarray,
    promising: np.ndarray,
    rng: np.random.Generator,
    stop: Event | None = None,
) -> Iterator[Descent]:
    """The one descent, as it stands after each of the ascending penalties."""
    descent = Descent(problem, _start(problem, recipe, penalties[0], promising, rng, stop), rng, stop)
    for penalty, previous in zip(penalties, [0, *penalties], strict=False):
        # While hardly any gate closes, the next penalty changes little, and steps are at their dearest.
        idle = descent.open.mean() > 0.95 and penalty < 2 * previous and penalty < 0.5 * problem.noise
        if descent.open.any():
            descent.settle(
                float(penalty), recipe.decay * problem.noise, -(-recipe.steps // (4 if idle else 1)), _RATE
            )
        yield descent


def _start(
    problem: TrainingSet,
    recipe: Recipe,
    penalty: float,
    promising: np.ndarray,
    rng: np.random.Generator,
    stop: Event | None,
) -> GatedNetwork:
    """A network trained on the promising variables, with every other gate half open."""
    network = GatedNetwork.random(problem, recipe.hidden, rng)
    if not promising.any():
        return network
    # Their gates are held open, or a pair could close before the network has found what it does.
    part = replace(problem, forced=promising).variables(promising)
    early = Descent(part, GatedNetwork.random(part, recipe.hidden, rng), rng, stop)
    # Long training on few variables finds their fine structure; on many, it only memorises the rows.
    length, rate = (12, 2 * _RATE) if promising.sum() <= _FEW_VARIABLES else (3, _RATE)
    early.settle(float(penalty), recipe.decay * problem.noise, length * recipe.steps, rate)
    network.gates[~promising] = 0.5
    network.weights[0] *= 0.1
    network.weights[0][promising[problem.owner]] = early.network.weights[0]
    network.deeper[:] = early.network.deeper
    return network


def mean_gates(gates: np.ndarray, chosen: int) -> np.ndarray:
    """Each variable's mean gate, from the chosen penalty to the last at which any gate is open."""
    onward = gates[chosen:]
    return onward.sum(axis=0, dtype=float) / max(onward.any(axis=1).sum(), 1)
