"""From a scan of the likelihood ratio, and its critical values, to regions and expected limits."""

import numpy as np
from scipy.special import chdtri, log_ndtr, ndtr, ndtri

from rcwidgets.core.facts import Facts

BANDS = np.array([-2.0, -1.0, 0.0, 1.0, 2.0])
"""The expected limit is given at these standard deviations of the background."""

TIE = 1e-4
"""Likelihood ratios closer than this are equal: the same counts, fitted twice."""


class Surface(Facts):
    """Arrays by position and grid point. Strengths rise along each row, from zero."""

    strengths: np.ndarray
    ratio: np.ndarray | None
    """-2 ln L above the best fit's, for the observed counts."""
    distance: np.ndarray
    """The root of the ratio for counts that equal the background: the strength, in standard errors."""
    ceiling: float


class Region(Facts):
    """Arrays by position."""

    margin: np.ndarray
    """How far inside the region the position's best strength is, in the root of the ratio."""
    low: np.ndarray
    high: np.ndarray

    @property
    def allowed(self) -> np.ndarray:
        return self.margin >= 0


class Limits(Facts):
    level: float
    region: Region | None
    expected: np.ndarray
    """The upper limit if there is no signal, by band and position."""


def chi2_critical(level: float, n_positions: int) -> float:
    """Wilks' critical value, for one parameter or two."""
    return float(chdtri(1 if n_positions == 1 else 2, 1 - level))


def asymptotic_critical(surface: Surface, level: float) -> np.ndarray:
    """For a strength alone, Feldman and Cousins' value for a Gaussian that is bounded at zero.

    At distance r, P(q ≤ c) = Φ(√c) + Φ(√c) - 1 up to c = r², and Φ(√c) + Φ((c + r²) / 2r) - 1 beyond.
    """
    r = np.maximum(surface.distance, 1e-9)
    wilks = np.full_like(r, chi2_critical(level, len(r)))
    if len(r) > 1:
        return wilks
    low, high = np.full_like(r, ndtri(level)), np.sqrt(wilks)
    for _ in range(30):
        root = (low + high) / 2
        covers = ndtr(root) + ndtr(np.where(root <= r, root, (root**2 + r**2) / (2 * r))) - 1 >= level
        low, high = np.where(covers, low, root), np.where(covers, root, high)
    return high**2


def asymptotic_limits(surface: Surface, level: float) -> Limits:
    # A background z standard errors high gives q = (r - z)² above its best fit, or r² - 2rz if z < 0.
    r, z = surface.distance, BANDS[:, None, None]
    banded = np.where(z < 0, r * (r - 2 * z), np.maximum(r - z, 0) ** 2)
    return limits(surface, level, asymptotic_critical(surface, level), banded)


def cls_limits(surface: Surface, level: float) -> Limits:
    """Upper limits at each position by CLs, from the asymptotic distribution of the one-sided ratio q̃.

    The formulae are those of Cowan, Cranmer, Gross and Vitells (2011).
    """
    r = np.maximum(surface.distance, 1e-9)

    def upper(z: np.ndarray) -> np.ndarray:
        """`z` is how far the counts lie below the tested signal, in standard errors."""
        margins = log_ndtr(-z) - log_ndtr(r - z) - np.log1p(-level)
        ends = [span(*row)[1] for row in zip(surface.strengths, margins, strict=True)]
        return np.minimum(np.where(margins[:, -1] >= 0, np.inf, ends), surface.ceiling)

    region = None
    if surface.ratio is not None:
        best = surface.ratio.argmin(axis=1, keepdims=True)
        q = (surface.ratio - np.take_along_axis(surface.ratio, best, 1)) * (np.arange(r.shape[1]) > best)
        high = upper(np.where(q <= r**2, np.sqrt(q), (q + r**2) / (2 * r)))
        region = Region(margin=np.ones(len(r)), low=np.zeros(len(r)), high=high)
    return Limits(level=level, region=region, expected=np.array([upper(r - band) for band in BANDS]))


def limits(surface: Surface, level: float, critical: np.ndarray, banded: np.ndarray) -> Limits:
    """`banded` is the ratio without a signal at each band, taken as zero below the best fit."""
    region = None if surface.ratio is None else accepted(surface, surface.ratio, critical)
    expected = np.array([accepted(surface, ratio, critical).high for ratio in banded])
    return Limits(level=level, region=region, expected=np.maximum.accumulate(expected))


def accepted(surface: Surface, ratio: np.ndarray, critical: np.ndarray) -> Region:
    """At each position, the outermost strengths whose ratio is within the critical value."""
    margins = np.sqrt(critical + TIE) - np.sqrt(ratio)
    physical = surface.strengths <= surface.ceiling * (1 + 1e-9)
    low, high = np.array([span(*row) for row in zip(surface.strengths, margins, strict=True)]).T
    high = np.where(margins[:, -1] >= 0, np.inf, high)
    return Region(
        margin=np.where(physical, margins, -np.inf).max(axis=1),
        low=np.minimum(low, surface.ceiling),
        high=np.minimum(high, surface.ceiling),
    )


def span(grid: np.ndarray, margins: np.ndarray) -> tuple[float, float]:
    """Where the margin first and last crosses zero. If it never reaches zero, (0, 0)."""
    inside = np.flatnonzero(margins >= 0)
    if not len(inside):
        return 0.0, 0.0

    def edge(inner: int, outer: int) -> float:
        if not 0 <= outer < len(grid):
            return float(grid[inner])
        # With few counts the data may tie with the critical value, which tells nothing of where that ends.
        share = 1.0 if margins[inner] < TIE else margins[inner] / (margins[inner] - margins[outer])
        return float(grid[inner] + share * (grid[outer] - grid[inner]))

    return edge(inside[0], inside[0] - 1), edge(inside[-1], inside[-1] + 1)
