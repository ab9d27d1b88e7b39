"""Find the inputs that deserve a head start.

Among many useless inputs, a network memorises the noise before it finds an input that only one response
needs, or two that act only together. Correlations with the residuals find both directly.
"""

from threading import Event

import numpy as np

from rcwidgets.core.errors import raise_if_stopped
from rcwidgets.models.gated.descent import Descent
from rcwidgets.models.gated.network import GatedNetwork
from rcwidgets.models.gated.training_set import TrainingSet

_PAIR_BUDGET = 1e12
"""Rows x terms² x responses (counted as 50 at least, to bound memory). Beyond it, rows are sampled."""
_FEWEST_PAIR_ROWS = 500


def promising(
    problem: TrainingSet, hidden: tuple[int, ...], steps: int, rng: np.random.Generator, stop: Event | None
) -> np.ndarray:
    """A mask of the variables that clearly bear on some response, alone or in a pair."""
    found = problem.forced.copy()
    residual = problem.slopes(np.broadcast_to(problem.constant_output, problem.y.shape).astype(np.float32))
    found[problem.owner[_single_terms(problem.x, residual)]] = True
    if found.all():
        return found
    if found.any():
        part = problem.variables(found)
        pilot = Descent(part, GatedNetwork.random(part, hidden, rng), rng, stop)
        pilot.settle(0.1 * problem.noise, 0.01 * problem.noise, 2 * steps, 0.01)
        residual = problem.slopes(pilot.network.output(pilot.problem.x))
        found[problem.owner[_single_terms(problem.x, residual)]] = True
    found[problem.owner[_paired_terms(problem.x, residual, rng, stop)]] = True
    return found


def _threshold(n_tests: float) -> float:
    """A self-normalised sum passes z with probability at most exp(-z² / 2)."""
    return float(np.sqrt(2 * np.log(2 * n_tests)))


def _single_terms(x: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """Terms whose value, or distance from the mean, goes with some response's residual."""
    residual = residual - residual.mean(axis=0)
    passed = np.zeros(x.shape[1], bool)
    for shape in (x, np.abs(x) - np.abs(x).mean(axis=0)):
        sums, variance = shape.T @ residual, (shape**2).T @ residual**2
        passed |= (np.abs(sums) > _threshold(2 * sums.size) * np.sqrt(variance)).any(axis=1)
    return passed


def _paired_terms(
    x: np.ndarray, residual: np.ndarray, rng: np.random.Generator, stop: Event | None
) -> np.ndarray:
    """Terms for which the product of signs with another term goes with some response's residual."""
    n_tests = x.shape[1] ** 2 * residual.shape[1]
    passed = np.zeros(x.shape[1], bool)
    n_rows = int(_PAIR_BUDGET / (x.shape[1] ** 2 * max(residual.shape[1], 50)))
    if n_rows < _FEWEST_PAIR_ROWS:
        return passed
    rows = rng.permutation(len(x))[:n_rows]
    signs = np.sign(x[rows])
    for r in (residual[rows] - residual[rows].mean(axis=0)).T:
        raise_if_stopped(stop)
        # S' diag(r) S as two symmetric products, which BLAS forms in half the time.
        above, below = (signs[side] * np.sqrt(np.abs(r[side, None])) for side in (r > 0, r < 0))
        sums = np.abs(above.T @ above - below.T @ below)
        np.fill_diagonal(sums, 0)
        passed |= sums.max(axis=1) > _threshold(n_tests) * np.linalg.norm(r)
    return passed
