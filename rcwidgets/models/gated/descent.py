"""Adam on the weights, with a proximal step that takes gates to exactly zero."""

from collections.abc import Iterator
from threading import Event

import numpy as np

from rcwidgets.core.errors import raise_if_stopped
from rcwidgets.models.gated.network import GatedNetwork
from rcwidgets.models.gated.training_set import TrainingSet

BATCH = 256
_MOMENTUM, _MEMORY = 0.9, 0.99
_NEGLIGIBLE = 1e-12


class Descent:
    """A network in training. Variables whose gates have closed leave it, and leave its copy of the data."""

    def __init__(
        self, problem: TrainingSet, network: GatedNetwork, rng: np.random.Generator, stop: Event | None = None
    ) -> None:
        self.problem, self.network = problem, network
        self.open = np.ones(len(network.gates), bool)
        """Which of the first variables remain."""
        self.lifetime = np.zeros(len(network.gates), int)
        """The last step at which each was in the network."""
        self._mean, self._square = network.blank(), network.blank()
        self._batches = _batches(len(problem.x), rng)
        self._steps = 0
        self._stop = stop

    def gates(self) -> np.ndarray:
        gates = np.zeros(len(self.open), np.float32)
        gates[self.open] = self.network.gates
        return gates

    def output(self, x: np.ndarray, owner: np.ndarray) -> np.ndarray:
        """The outputs for rows that still hold every variable."""
        return self.network.output(x.compress(self.open[owner], axis=1))

    def settle(self, penalty: float, decay: float, steps: int, rate: float) -> None:
        """Lower the mean loss + penalty (|gates|₁ + |first layer|² / 2) + decay |later layers|² / 2.

        The first layer must pay too: otherwise gates would shrink for free as its weights grew.
        """
        rates = rate * np.minimum(1, 2 * np.linspace(1, 0.03, steps))
        for part in np.array_split(rates, -(-steps // 25)):
            self._advance(penalty, decay, part)

    def _advance(self, penalty: float, decay: float, rates: np.ndarray) -> None:
        """One step at each learning rate; then closed variables leave."""
        network, gradient, shrink = self.network, self.network.blank(), self.network.blank()
        for depth, weights in enumerate(shrink.weights):
            weights[:] = decay if depth else penalty
        for rate in rates.tolist():
            raise_if_stopped(self._stop)
            network.gradient(self.problem.rows(next(self._batches)), gradient)
            gradient.vector += shrink.vector * network.vector
            reach = self._adam(gradient.vector, rate)[: len(network.gates)]
            # The soft threshold, in Adam's metric: a gate rests where its mean gradient equals the penalty.
            network.gates[:] = np.where(
                self.problem.forced, 1, np.maximum(network.gates - reach * penalty, 0)
            )
        for vector in (network.vector, self._mean.vector):  # decayed values would turn subnormal, and slow
            vector[np.abs(vector) < _NEGLIGIBLE] = 0
        self._shed()

    def _adam(self, gradient: np.ndarray, rate: float) -> np.ndarray:
        """Take a step, and return each parameter's step for a unit gradient. Overwrites `gradient`."""
        self._steps += 1
        mean, square = self._mean.vector, self._square.vector
        mean *= _MOMENTUM
        mean += gradient
        gradient *= gradient
        gradient += _NEGLIGIBLE**1.5
        square *= _MEMORY
        square += gradient
        reach = np.sqrt(square, out=gradient)
        np.divide(rate * ((1 - _MEMORY**self._steps) / (1 - _MEMORY)) ** 0.5, reach, out=reach)
        self.network.vector -= (1 - _MOMENTUM) / (1 - _MOMENTUM**self._steps) * mean * reach
        return reach

    def _shed(self) -> None:
        self.lifetime[self.open] = self._steps
        staying = self.network.gates > 0
        if not staying.all():
            self.open[self.open] = staying
            self.problem = self.problem.variables(staying)
            self.network, self._mean, self._square = (
                part.variables(staying) for part in (self.network, self._mean, self._square)
            )


def _batches(n_rows: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from np.array_split(rng.permutation(n_rows), -(-n_rows // BATCH))
