"""Whether rows that share a label are alike. Each row of `x` is one centred variable."""

import numpy as np
from scipy import sparse
from scipy.special import fdtrc


def centred(x: np.ndarray) -> np.ndarray:
    """An empty cell takes the mean, and a row that differs only by rounding is zero throughout."""
    size = np.fmax.reduce(np.abs(x), axis=-1, keepdims=True)
    x = np.nan_to_num(x - np.nanmean(x, axis=-1, keepdims=True, dtype=float).astype(x.dtype))
    return x * (
        np.abs(x).max(axis=-1, keepdims=True)
        > 100 * np.finfo(x.dtype).eps * np.fmax(size, x.dtype == np.float32)
    )


def standardised(x: np.ndarray) -> np.ndarray:
    x = centred(x)
    deviation = x.std(axis=-1, keepdims=True)
    return np.ascontiguousarray(x / np.where(deviation > 0, deviation, 1))


def without_wild_values(x: np.ndarray) -> np.ndarray:
    """The most extreme value in each 200, at either end, is drawn in towards the next if it lies far out."""
    ordered, last = np.sort(x), np.maximum(np.sum(~np.isnan(x), axis=-1, keepdims=True) - 1, 0)
    k = np.minimum(last // 200 + 1, last // 2)
    low, high = (np.take_along_axis(ordered, place, axis=-1) for place in (k, last - k))
    margin = np.where(high > low, (high - low) / 4, np.inf).astype(x.dtype)
    return np.clip(x, low - margin, high + margin)


def unit_sums(x: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The sum of each row of `x` within each lot, or other unit."""
    members = sparse.csr_array((np.ones(len(units), x.dtype), (units, np.arange(len(units)))))
    return (members @ x.T).T


def unit_means(x: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The same for the mean, over the cells that are not NaN."""
    is_known = ~np.isnan(x)
    with np.errstate(invalid="ignore"):
        return unit_sums(np.where(is_known, x, 0), units) / unit_sums(is_known.astype(x.dtype), units)


def within_lot_correlation(x: np.ndarray, lots: np.ndarray) -> np.ndarray:
    """The correlation between two cells of one lot."""
    sizes, squares = np.bincount(lots), np.maximum((x * x).sum(axis=-1), 1e-30)
    pairs = max(int(sizes @ (sizes - 1)), 1)
    return ((unit_sums(x, lots) ** 2).sum(axis=-1) - squares) / pairs / (squares / len(lots))


def variance_between(x: np.ndarray, lots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The analysis of variance: the share that lies between lots, less what chance gives, and its p-value."""
    sizes, total = np.bincount(lots), np.maximum((x * x).sum(axis=-1, dtype=float), 1e-30)
    between = (unit_sums(x, lots) ** 2 / sizes).sum(axis=-1)
    degrees = len(sizes) - 1, len(lots) - len(sizes)
    within = np.maximum(total - between, 1e-12) / max(degrees[1], 1)
    return 1 - within * (len(lots) - 1) / total, fdtrc(*degrees, between / max(degrees[0], 1) / within)


def is_erratic(x: np.ndarray, levels: np.ndarray, chance: float = 1e-3) -> np.ndarray:
    """Whether the means jump about from one level to the next, as they do along names and not along a scale.

    Neither may a parabola explain most of their differences, nor may neighbours be alike.
    """
    root = np.sqrt(np.bincount(levels))
    scores = unit_sums(x, levels) / root
    curves = np.linalg.qr(root[:, None] * np.vander(np.linspace(-1, 1, len(root)), min(3, len(root) - 1)))[0]
    noise = np.maximum((x * x).sum(axis=-1) - (scores**2).sum(axis=-1), 0) / max(len(levels) - len(root), 1)
    whole, left = (scores**2).sum(axis=-1), ((scores - scores @ curves @ curves.T) ** 2).sum(axis=-1)
    degrees = len(root) - curves.shape[1]
    is_clear = fdtrc(degrees, len(levels) - len(root), left / degrees / np.maximum(noise, 1e-12)) < chance
    excess, alike = whole - len(root) * noise, (scores[..., 1:] * scores[..., :-1]).sum(axis=-1)
    return is_clear & (left - degrees * noise > 0.3 * excess) & (alike < 0.5 * excess)


def is_flat(sizes: np.ndarray) -> bool:
    """Whether levels are about equally common, as names are. A measurement's make a hump or a slope."""
    thirds = [part.mean() for part in np.array_split(sizes, 3)]
    return bool(min(thirds) > 0.5 * max(thirds) and sizes.sum() ** 2 / (sizes @ sizes) > 0.4 * len(sizes))
