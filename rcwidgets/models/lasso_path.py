"""L1 logistic or linear regression along a path of penalties, for many folds at once.

The objective is the weighted mean log loss, or half the squared error, plus `penalty * sum|coef|`, with a
free intercept. Variables are
the contiguous float32 rows of `x`, and a fold is a row of weights, so no fold copies the data. Each solve
takes proximal Newton steps: coordinate descent on the Gram matrix of a small working set.

The kernels call each other and stay in one file, because numba's cache misses edits to other files.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.special import logit

STEP = 0.01 ** (1 / 39)
"""The ratio of successive penalties: 40 of them span two decades."""
_MOST_PENALTIES = 79
_FOLD_TOLERANCE, _FINAL_TOLERANCE = 1e-2, 1e-4  # violation of the optimality conditions, over the penalty
_PATIENCE = 4
_CHEAP_SIZE = 12  # a path with fewer variables than this costs little, so it goes on past a local minimum

# No "ninf" among the fast-math flags: infinity marks the penalties that a fold never reached.
kernel = njit(
    cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz", "arcp", "nnan"}, error_model="numpy"
)


class LassoFit(NamedTuple):
    coef: np.ndarray
    intercept: float
    penalty: float


def fit_lasso(
    x: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    folds: np.ndarray | None = None,
    penalty: float | None = None,
    linear: bool = False,
) -> LassoFit:
    """Fit at `penalty`, or else at the median of the penalties that the cross-validations choose.

    `x` is terms by rows and standardised; `folds` has one row of fold numbers for each repeat. With
    `linear`, `y` is a standardised measurement.
    """
    y, weight = y.astype(np.float64), weight / weight.sum()
    top = max(float(np.abs(x @ (weight * (y - weight @ y)).astype(np.float32)).max()), 1e-6)
    grid = top * STEP ** np.arange(_MOST_PENALTIES)
    if penalty is None:
        assert folds is not None
        penalty = float(
            np.median(grid[cross_validate(x, y, weight, folds, grid, linear=linear).argmin(axis=1)])
        )
    if penalty >= top * (1 - 1e-6):
        return LassoFit(np.zeros(len(x)), float(weight @ y if linear else logit(weight @ y)), penalty)
    descent = np.append(grid[grid > penalty][::2], penalty)
    tolerance = np.append(np.full(len(descent) - 1, _FOLD_TOLERANCE), _FINAL_TOLERANCE)
    coef, intercept, _ = _walk(x, y, weight[None], np.zeros((1, len(y))), descent, tolerance, 0, linear)
    return LassoFit(coef[0], float(intercept[0]), penalty)


def cross_validate(
    x: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    folds: np.ndarray,
    grid: np.ndarray,
    stop: bool = True,
    linear: bool = False,
) -> np.ndarray:
    """Held-out loss, repeats by penalties. It is infinite beyond where a repeat stopped."""
    n_folds = int(folds.max()) + 1
    held_out = (folds[:, None, :] == np.arange(n_folds)[:, None]).reshape(-1, len(y))
    train = weight * ~held_out
    train /= np.maximum(train.sum(axis=1, keepdims=True), 1e-300)
    tolerance = np.full(len(grid), _FOLD_TOLERANCE)
    loss = _walk(x, y, train, weight * held_out, grid, tolerance, n_folds if stop else 0, linear)[2]
    return loss.reshape(len(folds), n_folds, -1).sum(axis=1)


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total  # type: ignore[return-value]


@kernel
def _log_loss(y: np.ndarray, weight: np.ndarray, eta: np.ndarray, step: np.ndarray, size: float) -> float:
    total = 0.0
    for i in range(len(y)):
        if weight[i] > 0:
            margin = (eta[i] + size * step[i]) * (2 * y[i] - 1)
            total += weight[i] * (np.log(1 + np.exp(-abs(margin))) + max(-margin, 0.0))
    return total


@kernel
def _descend(gram: np.ndarray, slope: np.ndarray, coef: np.ndarray, penalty: float, limit: float) -> None:
    """Coordinate descent on a quadratic. `slope` is minus its gradient at `coef`; both are updated."""
    for _ in range(2000):
        settled = True
        for a in range(len(coef)):
            old = coef[a]
            excess = abs(slope[a]) - penalty if old == 0 else abs(slope[a] - np.copysign(penalty, old))
            if excess < limit:  # most coordinates are content, and only near copies go on trading weight
                continue
            row = gram[a]
            pull = slope[a] + row[a] * old
            coef[a] = np.copysign(max(abs(pull) - penalty, 0.0), pull) / (row[a] + 1e-10)
            change, settled = np.float32(coef[a] - old), False
            for b in range(len(row)):
                slope[b] -= change * row[b]
        if settled:
            return


@kernel
def _newton_step(
    x: np.ndarray,
    work: np.ndarray,
    slope: np.ndarray,
    residual_sum: float,
    curvature: np.ndarray,
    coef: np.ndarray,
    penalty: float,
    limit: float,
) -> tuple[np.ndarray, float, np.ndarray]:
    """The working set's next coefficients, and the steps of the intercept and of the linear predictor."""
    n, m = x.shape[1], len(work)
    root, total = np.empty(n, np.float32), 1e-30
    for i in range(n):
        root[i] = np.sqrt(curvature[i])
        total += curvature[i]
    # Centring on the curvature-weighted mean takes the intercept out of the quadratic.
    scaled, centre, target = np.empty((m, n), np.float32), np.empty(m, np.float32), np.empty(m)
    for a in range(m):
        row = x[work[a]]
        mean = np.float32(_dot(row, curvature) / total)
        for i in range(n):
            scaled[a, i] = (row[i] - mean) * root[i]
        centre[a], target[a] = mean, coef[work[a]]
        slope[a] -= mean * residual_sum
    if m:
        _descend(np.dot(scaled, scaled.T), slope[:m], target, penalty, limit)
    shift, step = residual_sum / total, np.zeros(n)
    for a in range(m):
        change = target[a] - coef[work[a]]
        if change != 0:
            shift -= change * centre[a]
            row = x[work[a]]
            for i in range(n):
                step[i] += change * row[i]
    for i in range(n):
        step[i] += shift
    return target, shift, step


@kernel
def _solve(
    x: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    strong: np.ndarray,
    penalty: float,
    limit: float,
    coef: np.ndarray,
    eta: np.ndarray,
    residual: np.ndarray,
    linear: bool,
) -> float:
    """Optimise over the `strong` variables, in place. Returns the change of the intercept."""
    curvature = np.empty(len(y), np.float32)
    work, slope = np.empty(len(strong), np.int64), np.empty(len(strong), np.float32)
    moved = 0.0
    for attempt in range(61):
        residual_sum = 0.0
        for i in range(len(y)):
            if linear:
                residual[i], curvature[i] = weight[i] * (y[i] - eta[i]), weight[i]
            else:
                chance = 1 / (1 + np.exp(min(-eta[i], 30.0))) if weight[i] > 0 else 0.0
                residual[i] = weight[i] * (y[i] - chance)
                curvature[i] = weight[i] * max(chance * (1 - chance), 1e-6)
            residual_sum += residual[i]
        m, worst = 0, abs(residual_sum)
        for j in strong:
            pull = _dot(x[j], residual)
            excess = abs(pull - np.sign(coef[j]) * penalty) if coef[j] != 0 else abs(pull) - penalty
            worst = max(worst, excess)
            if coef[j] != 0 or excess > 0:
                work[m], slope[m] = j, pull
                m += 1
        if worst < limit or attempt == 60:
            break
        target, shift, step = _newton_step(
            x, work[:m], slope, residual_sum, curvature, coef, penalty, limit / 1.5
        )
        size, reach, growth = 1.0, 0.0, 0.0
        for i in range(len(y)):
            reach = max(reach, abs(step[i]))
        for a in range(m):
            growth += penalty * (abs(target[a]) - abs(coef[work[a]]))
        # The log loss's curvature changes by at most e over a step of 1, so shorter steps always descend.
        if reach > 1 and not linear:
            before = _log_loss(y, weight, eta, step, 0.0)
            while size * reach > 1 and _log_loss(y, weight, eta, step, size) + size * growth > before:
                size /= 2
        for a in range(m):
            coef[work[a]] = target[a] if size == 1 else (1 - size) * coef[work[a]] + size * target[a]
        for i in range(len(y)):
            eta[i] += size * step[i]
        moved += size * shift
    return moved


@kernel
def _extrapolate(x: np.ndarray, coef: np.ndarray, earlier: np.ndarray, eta: np.ndarray) -> None:
    """Start the next penalty where the path is heading. No coefficient crosses zero."""
    for j in range(len(coef)):
        now = coef[j]
        if now != 0:
            guess = 2 * now - earlier[j]
            coef[j] = guess if guess * now > 0 else 0.0
            change = coef[j] - now
            for i in range(len(eta)):
                eta[i] += change * x[j, i]
        earlier[j] = now


@kernel
def _is_past_its_best(loss: np.ndarray, coef: np.ndarray, now: int) -> bool:
    """Whether one repeat's folds have stopped gaining. Stopping here skips the path's costly tail."""
    best, best_at, first = np.inf, 0, 0.0
    for at in range(now + 1):
        total = 0.0
        for fold in range(len(loss)):
            total += loss[fold, at]
        first = total if at == 0 else first
        if total < best - 2e-4 * first:
            best, best_at = total, at
    size = 0
    for j in range(coef.shape[1]):
        size += coef[0, j] != 0
    return now - best_at >= (_PATIENCE if size >= _CHEAP_SIZE else 4 * _PATIENCE)


@kernel
def _walk(
    x: np.ndarray,
    y: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    grid: np.ndarray,
    tolerance: np.ndarray,
    folds_per_repeat: int,
    linear: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each fold's last coefficients and intercept, and its test loss at each penalty that it reached."""
    n_fits, (p, n) = len(train), x.shape
    coef, earlier, intercept = np.zeros((n_fits, p)), np.zeros((n_fits, p)), np.zeros(n_fits)
    eta, residual = np.zeros((n_fits, n)), np.zeros((n_fits, n), np.float32)
    loss, pull = np.full((n_fits, len(grid)), np.inf), np.zeros((n_fits, p), np.float32)
    alive, pending = np.ones(n_fits, np.bool_), np.ones(n_fits, np.bool_)
    strong, is_strong = np.empty(p, np.int64), np.zeros((n_fits, p), np.bool_)
    for at in range(len(grid)):
        penalty = grid[at]
        limit = max(tolerance[at] * penalty, 2e-7)
        bar = 2 * penalty - grid[max(at - 1, 0)]  # the sequential strong rule
        for fit in range(n_fits):
            pending[fit] = alive[fit]
            if alive[fit]:
                for j in range(p):
                    is_strong[fit, j] = coef[fit, j] != 0 or abs(pull[fit, j]) > bar
                _extrapolate(x, coef[fit], earlier[fit], eta[fit])
        unsettled = True
        while unsettled:
            for fit in range(n_fits):
                if pending[fit]:
                    m = 0
                    for j in range(p):
                        strong[m] = j
                        m += is_strong[fit, j]
                    intercept[fit] += _solve(
                        x,
                        y,
                        train[fit],
                        strong[:m],
                        penalty,
                        limit,
                        coef[fit],
                        eta[fit],
                        residual[fit],
                        linear,
                    )
            for j in range(p):  # one pass over the data checks every fold
                for fit in range(n_fits):
                    if pending[fit]:
                        pull[fit, j] = _dot(x[j], residual[fit])
            unsettled = False
            for fit in range(n_fits):
                missed = False
                for j in range(p if pending[fit] else 0):
                    if abs(pull[fit, j]) > penalty + limit and not is_strong[fit, j]:
                        is_strong[fit, j] = missed = unsettled = True
                pending[fit] = missed
        going = False
        for fit in range(n_fits):
            if alive[fit]:
                going = True
                if linear:
                    loss[fit, at] = np.sum(test[fit] * (y - eta[fit]) ** 2) / 2
                else:
                    loss[fit, at] = _log_loss(y, test[fit], eta[fit], eta[fit], 0.0)
                start = fit + 1 - folds_per_repeat
                closes_repeat = folds_per_repeat > 0 and (fit + 1) % folds_per_repeat == 0
                if closes_repeat and _is_past_its_best(loss[start : fit + 1], coef[start : fit + 1], at):
                    alive[start : fit + 1] = False
        if not going:
            break
    return coef, intercept, loss
