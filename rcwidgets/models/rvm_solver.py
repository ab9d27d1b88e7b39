"""The relevance vector machine, with one Gaussian prior for each variable.

It follows Tipping and Faul's sequential maximisation of the marginal likelihood. Under a frozen Laplace
approximation, with C the covariance of the working response, keep A = X C⁻¹ X' and Q = X C⁻¹ t for a pool of
variables. Adding, re-estimating and deleting are then one operation: a change d of prior variance j is

    A -= k A_j A_j',   Q -= k A_j Q_j,   k = d / (1 + d A_jj),

and the posterior mean is variance * Q. The mode is found again after each batch of steps, and the variables
outside the pool are scored only when the pool has little left to offer.

For a measurement the approximation is exact, and the precision of the noise is estimated again at each scan.
A precision of 0 stands for the logistic model.

The kernels call each other and stay in one file, because numba's cache misses edits to other files.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.linalg import solve_triangular

_CANDIDATES = 64
_SMALLEST_GAIN = 5e-4  # in log marginal likelihood
_MOST_ENTRIES = 4  # the approximation moves, so a borderline variable could come and go for ever
_LARGEST_VARIANCE = 1e4

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class RvmFit(NamedTuple):
    coef: np.ndarray
    intercept: float
    variance: np.ndarray
    """Each variable's prior variance, 1 / alpha. Zero switches it off."""


def auto_evidence(n_variables: int) -> float:
    """The best of p useless variables has a q²/s that grows as ln p."""
    return max(1.0, float(np.log(n_variables)))


def fit_rvm(x: np.ndarray, y: np.ndarray, evidence: float | np.ndarray, linear: bool = False) -> RvmFit:
    """Fit standardised float32 terms by rows. A variable enters only while its q²/s exceeds `evidence`."""
    p, y = len(x), y.astype(np.float64)
    coef, variance, entries = np.zeros(p), np.zeros(p), np.zeros(p, np.int64)
    eta = np.full(len(y), y.mean() if linear else np.log(y.mean() / (1 - y.mean())))
    precision = 0.0
    squares, bar = x * x, np.full(p, evidence, float)
    settled = False
    for scan in range(200):
        active = np.flatnonzero(variance)
        pool = np.arange(p)
        if linear:
            noise = np.sum((y - eta) ** 2) / max(len(y) - 1 - len(active), 1) + 1e-4 * y.var() + 1e-12
            settled, precision = settled and abs(noise * precision - 1) < 0.02, 1 / noise
        if p > _CANDIDATES:
            ratio = _evidence_ratios(x, squares, y, eta, active, variance[active], precision)
            ratio[(variance > 0) | (entries >= _MOST_ENTRIES)] = 0
            if settled and _gain_of_adding(ratio[ratio > bar].max(initial=1)) < 2 * _SMALLEST_GAIN:
                break
            best = np.argpartition(-ratio / bar, _CANDIDATES)[:_CANDIDATES]
            pool = np.union1d(active, best[ratio[best] > bar[best] / 2])
        elif settled:
            break
        state = coef[pool], variance[pool], entries[pool]
        settled = not len(pool) or _optimise(
            x[pool], y, eta, *state, bar[pool], 2 + scan // 3, 20 + 15 * scan, precision
        )
        coef[pool], variance[pool], entries[pool] = state
    active = np.flatnonzero(variance)
    return RvmFit(coef, float(np.mean(eta - coef[active] @ x[active])), variance)


def _gain_of_adding(ratio: float) -> float:
    return 0.5 * (ratio - 1 - np.log(ratio))


def _evidence_ratios(
    x: np.ndarray,
    squares: np.ndarray,
    y: np.ndarray,
    eta: np.ndarray,
    active: np.ndarray,
    variance: np.ndarray,
    precision: float,
) -> np.ndarray:
    """q²/s of every variable outside the model, at the mode, in one matrix product."""
    chance = 1 / (1 + np.exp(np.minimum(-eta, 30)))
    curvature, residual = np.maximum(chance * (1 - chance), 1e-8), y - chance
    if precision:
        curvature, residual = np.full(len(y), precision), precision * (y - eta)
    basis = np.vstack([np.ones(len(y)), x[active]])
    weighted = basis * curvature
    root = np.linalg.cholesky(weighted @ basis.T + np.diag(np.append(0, 1 / variance)))
    probes = np.vstack([residual, solve_triangular(root, weighted, lower=True, check_finite=False)])
    products = x @ probes.astype(np.float32).T
    whole = squares @ curvature.astype(np.float32)
    s = whole - np.einsum("ij,ij->i", products[:, 1:], products[:, 1:])
    return products[:, 0] ** 2 / np.maximum(s, 1e-4 * whole + 1e-20)


@kernel
def _change_variance(a: np.ndarray, q: np.ndarray, j: int, change: float, spare: np.ndarray) -> None:
    k, q_j = change / (1 + change * a[j, j]), q[j]
    for r in range(len(q)):
        spare[r] = a[j, r]
    for r in range(len(q)):
        factor = k * spare[r]
        q[r] -= factor * q_j
        row = a[r]
        for c in range(len(q)):
            row[c] -= factor * spare[c]


@kernel
def _linearise(
    x: np.ndarray,
    y: np.ndarray,
    eta: np.ndarray,
    coef: np.ndarray,
    variance: np.ndarray,
    rows: np.ndarray,
    precision: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """A and Q of the variables `rows`; their weighted means; and the intercept's own Newton step."""
    n, m = len(y), len(rows)
    root, residual = np.empty(n, np.float32), np.empty(n, np.float32)
    total, residual_sum = 0.0, 0.0
    for i in range(n):
        if precision:
            root[i], residual[i] = np.sqrt(precision), precision * (y[i] - eta[i])
        else:
            chance = 1 / (1 + np.exp(min(-eta[i], 30.0)))
            root[i], residual[i] = np.sqrt(max(chance * (1 - chance), 1e-8)), y[i] - chance
        total += root[i] * root[i]
        residual_sum += residual[i]
    # The intercept has a flat prior, which amounts to centring on the weighted mean.
    scaled, centre, q, a = np.empty((m, n), np.float32), np.empty(m), np.empty(m), np.empty((m, m))
    for r in range(m):
        row, moment, pull = x[rows[r]], np.float32(0), np.float32(0)
        for i in range(n):
            moment += row[i] * root[i] * root[i]
            pull += row[i] * residual[i]
        mean = np.float32(moment / total)
        for i in range(n):
            scaled[r, i] = (row[i] - mean) * root[i]
        centre[r], q[r] = mean, pull - mean * residual_sum
    if m:
        gram = np.dot(scaled, scaled.T)
        for r in range(m):
            for c in range(m):
                a[r, c] = gram[r, c]
            a[r, r] = a[r, r] * (1 + 2e-6) + 1e-12  # keeps twins positive definite in single precision
            for c in range(m):
                q[r] += a[r, c] * coef[rows[c]]
    spare = np.empty(m)
    for r in range(m):
        if variance[rows[r]] > 0:
            _change_variance(a, q, r, variance[rows[r]], spare)
    return a, q, centre, residual_sum / total


@kernel
def _move(
    x: np.ndarray,
    y: np.ndarray,
    eta: np.ndarray,
    coef: np.ndarray,
    variance: np.ndarray,
    rows: np.ndarray,
    q: np.ndarray,
    centre: np.ndarray,
    shift: float,
    must_land: bool,
) -> float:
    """Step towards the posterior mean, halving while that does not help. Returns the largest move of eta."""
    step, reach = np.zeros(len(y)), 0.0
    for r in range(len(rows)):
        j = rows[r]
        change = variance[j] * q[r] - coef[j]
        if change != 0:
            must_land |= variance[j] == 0  # a deleted variable has to reach zero
            shift -= change * centre[r]
            for i in range(len(y)):
                step[i] += change * x[j, i]
    for i in range(len(y)):
        step[i] += shift
        reach = max(reach, abs(step[i]))
    size, trial, before = 1.0, 0.0, 0.0
    while size * reach > 1 and not must_land:
        cost = 0.0
        for i in range(len(y)):
            margin = (eta[i] + trial * step[i]) * (2 * y[i] - 1)
            cost += np.log(1 + np.exp(-abs(margin))) + max(-margin, 0.0)
        for r in range(len(rows)):
            j = rows[r]
            if variance[j] > 0:
                cost += (coef[j] + trial * (variance[j] * q[r] - coef[j])) ** 2 / (2 * variance[j])
        if trial == 0:
            before = cost
        elif cost <= before:
            break
        else:
            size /= 2
        trial = size
    for r in range(len(rows)):
        j = rows[r]
        coef[j] = (1 - size) * coef[j] + size * variance[j] * q[r]
    for i in range(len(y)):
        eta[i] += size * step[i]
    return reach


@kernel
def _best_step(
    a: np.ndarray, q: np.ndarray, variance: np.ndarray, entries: np.ndarray, evidence: np.ndarray
) -> tuple[int, float]:
    """The variable whose change gains most, and its new variance; -1 if none. Deletions go first."""
    best, best_gain, best_variance = -1, _SMALLEST_GAIN, 0.0
    for j in range(len(q)):
        old = variance[j]
        left = 1 - old * a[j, j]
        if a[j, j] <= 1e-11 or left <= 1e-12:
            continue
        s = a[j, j] / left
        ratio = q[j] * q[j] / (a[j, j] * left)
        if old == 0 and (ratio <= evidence[j] or entries[j] >= _MOST_ENTRIES):
            continue
        new = min(max(ratio - 1, 0.0) / s, _LARGEST_VARIANCE)
        was, now = 1 + old * s, 1 + new * s
        gain = 0.5 * (ratio * (1 / was - 1 / now) - np.log(now / was)) + (1e6 if new == 0 else 0.0)
        if gain > best_gain:
            best, best_gain, best_variance = j, gain, new
    return best, best_variance


@kernel
def _optimise(
    x: np.ndarray,
    y: np.ndarray,
    eta: np.ndarray,
    coef: np.ndarray,
    variance: np.ndarray,
    entries: np.ndarray,
    evidence: np.ndarray,
    n_batches: int,
    batch_size: int,
    precision: float,
) -> bool:
    """Alternate batches of steps with finding the mode, in place. True once a batch changes nothing."""
    everything, active, spare = np.arange(len(x)), np.empty(len(x), np.int64), np.empty(len(x))
    for _ in range(n_batches):
        a, q, centre, shift = _linearise(x, y, eta, coef, variance, everything, precision)
        n_steps = 0
        while n_steps < batch_size:
            j, new = _best_step(a, q, variance, entries, evidence)
            if j < 0:
                break
            entries[j] += variance[j] == 0
            _change_variance(a, q, j, new - variance[j], spare)
            variance[j] = new
            n_steps += 1
        reach = _move(x, y, eta, coef, variance, everything, q, centre, shift, precision > 0)
        m = 0
        for j in range(len(x)):
            active[m] = j
            m += variance[j] > 0
        for _ in range(30):
            if reach < (1.0 if n_steps else 1e-3):  # the error after a Newton step is about its square
                break
            _, q, centre, shift = _linearise(x, y, eta, coef, variance, active[:m], precision)
            reach = _move(x, y, eta, coef, variance, active[:m], q, centre, shift, precision > 0)
        if n_steps == 0:
            return True
    return False
