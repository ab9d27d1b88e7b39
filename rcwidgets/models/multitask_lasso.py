"""The multi-task lasso, as a linear ranking to set beside the gates'."""

from threading import Event

import numpy as np
from scipy.sparse.linalg import svds

from rcwidgets.core.errors import raise_if_stopped
from rcwidgets.models.gated.training_set import TrainingSet


def lasso_path(
    x: np.ndarray, y: np.ndarray, owner: np.ndarray, penalties: np.ndarray, stop: Event | None = None
) -> np.ndarray:
    """Penalties by variables: the norms |B_v| that minimise |y - xB|² / 2n + penalty Σ |B_v|, by FISTA.

    Unlike scikit-learn's solver it takes groups of terms, and on a tall table a step costs nothing per row.
    """
    n = len(x)
    target = x.T @ y / n
    gram = x.T @ x / n if x.shape[1] <= n else None
    largest = (
        svds(x, 1, v0=np.ones(min(x.shape)), return_singular_vectors=False)[0]
        if min(x.shape) > 2
        else np.linalg.norm(x)
    )
    step = n / float(largest) ** 2
    current, path = np.zeros_like(target), []
    for penalty in penalties:
        ahead = current
        for iteration in range(300):
            raise_if_stopped(stop)
            moved = ahead + step * (target - (x.T @ (x @ ahead) / n if gram is None else gram @ ahead))
            norms = _norms(moved, owner)
            shrunk = np.maximum(norms - step * penalty, 0)
            moved *= (shrunk / np.maximum(norms, 1e-30)).astype(x.dtype)[owner, None]
            settled = np.abs(moved - ahead).max() <= 1e-3 * step * penalty
            ahead, current = moved + iteration / (iteration + 3) * (moved - current), moved
            if settled:
                break
        path.append(shrunk)
    return np.array(path)


def lasso_order(problem: TrainingSet, stop: Event | None = None) -> np.ndarray:
    """The variables by how much of the path they are in the model for; forced ones first."""
    y = np.where(problem.binary, (problem.y - problem.centre) / np.maximum(problem.spread, 1e-9), problem.y)
    known = problem.weight > 0
    y = (y * known / np.maximum(known.mean(axis=0), 1e-9)).astype(np.float32)
    pull = _norms(problem.x.T @ y / len(y), problem.owner)
    if not pull.any():
        return np.argsort(~problem.forced, kind="stable")
    path = lasso_path(problem.x, y, problem.owner, pull.max() * np.geomspace(0.9, 0.003, 25), stop)
    return np.lexsort((-pull, -path.sum(axis=0), -(path > 0).sum(axis=0), ~problem.forced))


def _norms(coefficients: np.ndarray, owner: np.ndarray) -> np.ndarray:
    return np.sqrt(np.bincount(owner, np.vecdot(coefficients, coefficients)))
