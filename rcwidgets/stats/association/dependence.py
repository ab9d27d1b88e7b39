"""How far drift and lots inflate the variance of a sum of products over rows."""

from functools import lru_cache

import numpy as np
from scipy import fft

from rcwidgets.stats.clustering import unit_sums, within_lot_correlation

_LONG_MEMORY = 5


@lru_cache(maxsize=1)
def _lag_windows(n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The reaches n/4, n/8, ...; which lags of a padded circle each one holds; and the spectra of those."""
    lags = n // 4 // 2 ** np.arange(8)
    size = fft.next_fast_len(n + lags[0], real=True)
    near = np.minimum(np.arange(size), size - np.arange(size)) <= lags[:, None]
    return lags, near, fft.rfft(near).real.copy()


class Drift:
    """What a model's residuals remember from row to row."""

    def __init__(self, residual: np.ndarray, y: np.ndarray) -> None:
        _, near, _ = _lag_windows(len(y))
        own = fft.irfft(np.abs(fft.rfft(residual, near.shape[1])) ** 2, near.shape[1])
        own = near * (own / max(own[0], 1e-300))
        self._y, self._windows = y, fft.rfft(own).real.copy()
        # Each sum's SD for an x without memory.
        self._luck = np.sqrt(2 * np.maximum(np.einsum("ij,ij->i", own, own) - 1, 0) / len(y))

    def factor(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Bartlett's 1 + 2 Σ ρx(k) ρr(k) for each row of `x`, at least 1, and its degrees of freedom.

        Each x first loses what follows the outcome, or a real step would count as its own drift. That pulls
        its long lags below zero, so the largest of the sums over n/4, n/8, ... lags is taken, each less its
        own noise. Where rows come in unmarked lots, the formula finds only 2/3 of the excess over 1, so the
        excess is raised by half.
        """
        y = self._y
        lags, near, spectra = _lag_windows(len(y))
        size = near.shape[1]
        direction = ((y - y.mean()) / np.sqrt(len(y) * y.var())).astype(np.float32)
        own = x - x.mean(axis=1, keepdims=True) - np.outer(x @ direction, direction)
        power = np.abs(fft.rfft(own, size, axis=1)) ** 2
        power[:, 1 : (size + 1) // 2] *= 2  # all but the end frequencies stand for a pair
        power /= np.maximum(power.sum(axis=1, keepdims=True), 1e-30)
        factor = np.maximum((power @ self._windows.T - self._luck).max(axis=1), 1)
        # Satterthwaite's degrees of freedom, from the shortest window that spans x's own memory twice.
        memory = (power @ spectra.T).max(axis=1)
        window = self._windows[np.maximum((lags >= 2 * (memory[:, None] - 1)).sum(axis=1) - 1, 0)]
        variance = ((power * (window - factor[:, None])) ** 2).sum(axis=1) * size / len(y) / 2
        return 1 + 1.5 * (factor - 1), np.clip(2 * factor**2 / np.maximum(variance, 1e-12), 4, 1e9)


def whole_stretch_z(x: np.ndarray, residual: np.ndarray, factor: np.ndarray) -> np.ndarray:
    """The size of each score beside its own sums over stretches of thrice its memory, unless that is short.

    A variance alone misses that two series with a few steps each can take one of them together by chance.
    """
    z = np.full(len(x), np.inf)
    for t in np.flatnonzero(factor > _LONG_MEMORY):
        sums = np.add.reduceat(x[t] * residual, np.arange(0, len(residual), int(3 * factor[t])))
        z[t] = abs(sums.sum()) / max(np.linalg.norm(sums), 1e-12)
    return z


def lot_factor(x: np.ndarray, residual: np.ndarray, lots: np.ndarray) -> np.ndarray:
    """Moulton's 1 + (m - 1) ρx ρr, with m the size of the average row's lot; at least 1."""
    sizes = np.bincount(lots)
    mates = sizes @ (sizes - 1) / len(lots)
    shared = np.maximum(within_lot_correlation(x, lots), 0) * max(within_lot_correlation(residual, lots), 0)
    return 1 + mates * shared


def whole_lot_z(x: np.ndarray, residual: np.ndarray, lots: np.ndarray) -> np.ndarray:
    """The size of each score as a normal deviate, if every lot drew its residual from those of all lots.

    A variance alone misses that a few bad lots can meet a few odd ones by chance. This is the signed root
    of the Chernoff exponent, with the part of the score within lots taken as normal.
    """
    sizes, totals = np.bincount(lots), np.bincount(lots, residual)
    scale = np.sqrt(sizes * (1 + (sizes - 1) * np.maximum(within_lot_correlation(residual, lots), 0)))
    drawn = totals / scale - np.mean(totals / scale)
    counts = np.histogram(drawn, 24)[0]
    support = np.histogram(drawn, 24, weights=drawn)[0][counts > 0] / counts[counts > 0]
    means = unit_sums(x, lots) / sizes
    within = ((x - means[:, lots]) ** 2).sum(axis=1) * np.var(residual - (totals / sizes)[lots])
    z = np.zeros(len(x))
    for t, (weights, score) in enumerate(zip(means * scale, x @ residual, strict=True)):
        tilts = score / (weights @ weights * drawn.var() + within[t] + 1e-12) * np.geomspace(0.1, 4, 16)
        exponents = np.multiply.outer(np.outer(tilts, weights), support)
        top = exponents.max(axis=2)
        chances = np.exp(exponents - top[..., None]) @ (counts[counts > 0] / len(drawn))
        cumulant = (top + np.log(chances)).sum(axis=1) + within[t] * tilts**2 / 2
        z[t] = np.sqrt(2 * max((tilts * score - cumulant).max(), 0))
    return z


def trend_basis(n: int, pieces: int = 6) -> np.ndarray:
    """Rows that span the broken lines over n ordered rows, less the constant."""
    position = np.linspace(0, pieces, n)
    hats = np.maximum(1 - np.abs(position - np.arange(1, pieces + 1)[:, None]), 0)
    return (hats - hats.mean(axis=1, keepdims=True)) / hats.std(axis=1, keepdims=True)
