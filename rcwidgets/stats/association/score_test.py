"""The score test of a term, beside a logistic model of failures or a linear model of a measurement."""

from functools import cached_property

import numpy as np
from numba import njit
from scipy.special import expit, log_ndtr

from rcwidgets.stats.association.dependence import Drift, lot_factor, whole_lot_z
from rcwidgets.stats.association.tails import exact_z, saddlepoint_z

_RIDGE = 0.1  # a prior SD of about 3 on a standardised coefficient keeps separated classes finite
_MOST_FOR_EXACT = 15


def log_p_value(z: np.ndarray) -> np.ndarray:
    """The natural logarithm of the two-sided normal tail."""
    return np.log(2) + log_ndtr(-np.abs(z))


def null_model(y: np.ndarray, given: np.ndarray) -> "NullModel":
    """The fit of `y` on the rows of `given`: logistic if `y` is true or false, and otherwise linear."""
    return (LogisticNull if y.dtype == bool else LinearNull)(y, np.vstack([np.ones(len(y)), given]))


class NullModel:
    """A fit against which further terms are tested."""

    deviance: float
    separates = False
    """If so, nothing is left to explain, and every further term scores zero."""

    def __init__(self, y: np.ndarray, design: np.ndarray, residual: np.ndarray, weight: np.ndarray) -> None:
        """`weight` is the variance of each residual."""
        self.y, self.residual, self.weight = y, residual, weight.astype(np.float32)
        self._basis = _orthonormal(design, weight).astype(np.float32)
        self._dual = self._basis * self.weight

    @cached_property
    def drift(self) -> Drift:
        return Drift(self.residual, self.y)

    def rough_z(self, x: np.ndarray) -> np.ndarray:
        """Each row's signed statistic, taking the rows as independent and the tail as normal."""
        if self.separates:
            return np.zeros(len(x))
        residual = self.residual.astype(np.float32)
        products = x @ np.vstack([residual, self._dual]).T
        explained = products[:, 1:]
        whole = _weighted_squares(x, self.weight)
        variance = whole - np.einsum("ij,ij->i", explained, explained)
        score = products[:, 0] - explained @ (self._basis @ residual)
        z = np.where(variance > 1e-3 * whole, score / np.sqrt(np.maximum(variance, 1e-12)), 0)
        return z.astype(float)

    def adjusted(self, x: np.ndarray) -> np.ndarray:
        """What the given terms leave of each row of `x`."""
        return x - (x @ self._dual.T) @ self._basis

    def tail_z(self, adjusted: np.ndarray) -> np.ndarray:
        """The normal deviate with the same tail as each score."""
        raise NotImplementedError

    def discounted(
        self, z: np.ndarray, adjusted: np.ndarray, clusterings: tuple[np.ndarray, ...], serial: bool
    ) -> np.ndarray:
        """`z`, allowing for rows that are not independent. For rows that simply repeat, this is exact."""
        size = np.abs(z)
        if serial:
            factor, degrees = self.drift.factor(adjusted)
            size = np.sqrt((degrees - 0.5) * np.log1p(z**2 / factor / degrees))  # from Student's t to normal
        for lots in clusterings:
            centred = adjusted - adjusted.mean(axis=1, keepdims=True)
            size = np.minimum(size, np.abs(z) / np.sqrt(lot_factor(centred, self.residual, lots)))
        return np.copysign(size, z)


class LogisticNull(NullModel):
    def __init__(self, y: np.ndarray, design: np.ndarray) -> None:
        eta = _fit_logistic(design, y)
        self.chance = np.clip(expit(eta), 1e-12, 1 - 1e-12)
        self.deviance = 2 * _log_loss(eta, y)
        self.separates = bool(eta[y].min() > eta[~y].max())
        self._is_exact = len(design) == 1 and min(y.sum(), (~y).sum()) <= _MOST_FOR_EXACT
        super().__init__(y, design, y - self.chance, self.chance * (1 - self.chance))

    def tail_z(self, adjusted: np.ndarray) -> np.ndarray:
        if self._is_exact:
            return exact_z(adjusted, self.y)
        return saddlepoint_z(adjusted, self.chance, self.residual)


class LinearNull(NullModel):
    def __init__(self, y: np.ndarray, design: np.ndarray) -> None:
        basis = _orthonormal(design, np.ones(len(y)))
        residual = y - (basis @ y) @ basis
        self._degrees = max(len(y) - len(basis), 3)
        self.deviance = float(residual @ residual / y.var())
        self.separates = self.deviance < 1e-5 * len(y)
        residual /= max(np.sqrt(residual @ residual / self._degrees), 1e-12)
        super().__init__(y, design, residual, np.ones(len(y)))

    def rough_z(self, x: np.ndarray) -> np.ndarray:
        """The root of the likelihood ratio, which tells strong terms apart where the score levels off."""
        z = super().rough_z(x)
        return np.copysign(
            np.sqrt(-(self._degrees - 1.5) * np.log1p(-np.minimum(z**2 / self._degrees, 1 - 1e-6))), z
        )

    def tail_z(self, adjusted: np.ndarray) -> np.ndarray:
        """Less where the scatter grows with the term, and where a skewed term meets skewed residuals."""
        residual, squares = self.residual.astype(np.float32), adjusted * adjusted
        total = np.maximum(squares.sum(axis=1), 1e-12)
        left = (residual - adjusted * (adjusted @ residual / total)[:, None]) ** 2
        unevenness = np.einsum("ij,ij->i", squares, left) / total / np.maximum(left.mean(axis=1), 1e-12)
        z = self.rough_z(adjusted) / np.sqrt(np.maximum(unevenness, 1))
        if abs(np.mean(residual**3)) > 0.3 or np.mean(residual**4) > 3.6:
            spiky = (np.abs(z) > 2) & (
                len(residual) * np.einsum("ij,ij->i", squares, squares) > 25 * total**2
            )
            bound = whole_lot_z(adjusted[spiky], self.residual, np.arange(len(residual)))
            z[spiky] = np.clip(z[spiky], -bound, bound)
        return z


def _orthonormal(design: np.ndarray, weight: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh((design * weight) @ design.T)
    kept = values > 1e-9 * values[-1]
    return (vectors[:, kept] / np.sqrt(values[kept])).T @ design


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
