"""The score test of a term in a logistic model, with tails that hold for skewed terms and few failures."""

from functools import cached_property

import numpy as np
from numba import njit
from scipy.special import expit, log_ndtr

from rcwidgets.stats.association.dependence import Drift, lot_factor

_RIDGE = 0.1  # a prior SD of about 3 on a standardised coefficient keeps separated classes finite


def log_p_value(z: np.ndarray) -> np.ndarray:
    """The natural logarithm of the two-sided normal tail."""
    return np.log(2) + log_ndtr(-np.abs(z))


class NullModel:
    """The logistic fit of `y` on the rows of `given`, against which further terms are tested."""

    def __init__(self, y: np.ndarray, given: np.ndarray) -> None:
        self.y = y
        design = np.vstack([np.ones(len(y)), given])
        eta = _fit_logistic(design, y)
        self.chance = np.clip(expit(eta), 1e-12, 1 - 1e-12)
        self.deviance = 2 * _log_loss(eta, y)
        self.residual = y - self.chance
        self.separates = bool(eta[y].min() > eta[~y].max())
        """If so, nothing is left to explain, and every further term scores zero."""
        weight = self.chance * (1 - self.chance)
        values, vectors = np.linalg.eigh((design * weight) @ design.T)
        kept = values > 1e-9 * values[-1]
        basis = (vectors[:, kept] / np.sqrt(values[kept])).T @ design  # orthonormal under the weights
        self._basis, self._weight = basis.astype(np.float32), weight.astype(np.float32)
        self._dual = self._basis * self._weight

    @cached_property
    def _drift(self) -> Drift:
        return Drift(self.residual, self.y)

    def rough_z(self, x: np.ndarray) -> np.ndarray:
        """Each row's signed statistic, taking the rows as independent and the tail as normal."""
        if self.separates:
            return np.zeros(len(x))
        residual = self.residual.astype(np.float32)
        products = x @ np.vstack([residual, self._dual]).T
        explained = products[:, 1:]
        whole = _weighted_squares(x, self._weight)
        variance = whole - np.einsum("ij,ij->i", explained, explained)
        score = products[:, 0] - explained @ (self._basis @ residual)
        return np.where(variance > 1e-3 * whole, score / np.sqrt(np.maximum(variance, 1e-12)), 0).astype(
            float
        )

    def adjusted(self, x: np.ndarray) -> np.ndarray:
        """What the given terms leave of each row of `x`."""
        return x - (x @ self._dual.T) @ self._basis

    def tail_z(self, adjusted: np.ndarray) -> np.ndarray:
        """The normal deviate with the same tail as each score, by the saddlepoint approximation."""
        return _saddlepoint(adjusted, self.chance, self.residual)

    def discounted(
        self, z: np.ndarray, adjusted: np.ndarray, clusterings: tuple[np.ndarray, ...], serial: bool
    ) -> np.ndarray:
        """`z`, allowing for rows that are not independent. For rows that simply repeat, this is exact."""
        size = np.abs(z)
        if serial:
            factor, degrees = self._drift.factor(adjusted)
            size = np.sqrt((degrees - 0.5) * np.log1p(z**2 / factor / degrees))  # from Student's t to normal
        for lots in clusterings:
            centred = adjusted - adjusted.mean(axis=1, keepdims=True)
            size = np.minimum(size, np.abs(z) / np.sqrt(lot_factor(centred, self.residual, lots)))
        return np.copysign(size, z)


def _log_loss(eta: np.ndarray, y: np.ndarray) -> float:
    """Written out, because `logaddexp` takes twice as long."""
    return float((np.log1p(np.exp(-np.abs(eta))) + np.maximum(eta, 0) - eta * y).sum())


def _fit_logistic(design: np.ndarray, y: np.ndarray) -> np.ndarray:
    ridge = np.append(0, np.full(len(design) - 1, _RIDGE))
    coef = np.append(np.log(y.mean() / (1 - y.mean())), np.zeros(len(design) - 1))

    def cost(tried: np.ndarray) -> float:
        return _log_loss(tried @ design, y) + ridge @ tried**2 / 2

    best = cost(coef)
    for _ in range(50):
        chance = expit(coef @ design)
        gradient = design @ (y - chance) - ridge * coef
        step = np.linalg.solve(
            (design * (chance * (1 - chance))) @ design.T + np.diag(ridge + 1e-9), gradient
        )
        if step @ gradient < 1e-7:
            break
        while (trial_cost := cost(coef + step)) > best + 1e-9:
            step /= 2
        coef, best = coef + step, trial_cost
    return coef @ design


@njit(cache=True, nogil=True, fastmath=True)
def _weighted_squares(x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    totals = np.empty(len(x), np.float32)
    for t in range(len(x)):
        total = np.float32(0)
        for i in range(len(weight)):
            total += x[t, i] * x[t, i] * weight[i]
        totals[t] = total
    return totals


@njit(cache=True, nogil=True, error_model="numpy")
def _saddlepoint(x: np.ndarray, chance: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """Barndorff-Nielsen's r* for Σ x (y - chance), with each y drawn at its own chance."""
    z = np.zeros(len(x))
    for t in range(len(x)):
        score = variance = expected = 0.0
        for i in range(len(chance)):
            score += x[t, i] * residual[i]
            expected += x[t, i] * chance[i]
            variance += x[t, i] ** 2 * chance[i] * (1 - chance[i])
        z[t] = score / np.sqrt(variance + 1e-12)
        if abs(z[t]) < 1:
            continue
        sign, target = np.sign(score), abs(score) + np.sign(score) * expected
        tilt, low, high = abs(score) / variance, 0.0, np.inf
        slope = curvature = exponent = 0.0
        for attempt in range(60):  # Newton's method on K'(tilt) = score, kept inside a bracket
            cumulant = slope = curvature = 0.0
            for i in range(len(chance)):
                value = sign * x[t, i]
                shrunk = np.exp(-abs(tilt * value))
                one, zero = (
                    chance[i] * (1 if value > 0 else shrunk),
                    (1 - chance[i]) * (shrunk if value > 0 else 1),
                )
                tilted = one / (one + zero)
                cumulant += np.log(one + zero) + max(tilt * value, 0.0)
                slope += value * tilted
                curvature += value * value * tilted * (1 - tilted)
            exponent = tilt * target - cumulant
            if (target - slope) ** 2 < 1e-4 * curvature or attempt == 59:
                break
            low, high = (tilt, high) if slope < target else (low, tilt)
            tilt += (target - slope) / (curvature + 1e-300)
            if not low < tilt < min(high, 4 * low if low > 0 else high):
                tilt = (low + high) / 2 if high < np.inf else 2 * low
        root = np.sqrt(max(2 * exponent, 1e-6))
        # At the edge of the score's range the correction diverges; Chernoff's bound holds there.
        ratio = max(tilt * np.sqrt(curvature) / root, 1 / (2.5066 * root))
        z[t] = sign * max(root + min(np.log(ratio) / root, 1.0), 0.0)
    return z
