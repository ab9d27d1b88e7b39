"""The samples' yields at given pulls, and their slopes, compiled.

Both interpolations are HistFactory's: polynomials of sixth degree between θ = -1 and 1, which join a
straight line (for a shape) or an exponential (for a factor) on each side with two continuous derivatives.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from rcwidgets.stats.likelihood.samples import Sample

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"})
inlined = njit(inline="always")

_POWERS = np.arange(1, 7)
_AT_ONE = np.array([_POWERS**0, _POWERS, _POWERS * (_POWERS - 1)])
_JOIN = np.linalg.inv(np.r_[_AT_ONE, _AT_ONE * (-1.0) ** _POWERS])
"""From a factor less one, its slope and its curvature, outwards at each end, to its polynomial."""


class Terms(NamedTuple):
    """Samples as flat arrays. The signal's are per event, and have a further row for each position."""

    n_backgrounds: int
    rows: np.ndarray
    """Yields, shifts and bends, by bin."""
    nominal: np.ndarray
    """By sample: its first row."""
    shapes: np.ndarray
    """By term: the sample, the pull, the first row of shifts, and that of bends or -1."""
    factors: np.ndarray
    """By term: the sample, the pull, the first bin, the end bin, and whether it is log-normal."""
    coefficients: np.ndarray
    """By position and factor: the logarithms of up and down, then the polynomial."""


class Work(NamedTuple):
    """Scratch space for one fit."""

    shaped: np.ndarray
    """By sample and bin: the yield before any factor."""
    scale: np.ndarray
    """The product of the factors on it."""
    logs: np.ndarray
    """By factor: the slope and the curvature of its logarithm."""
    slopes: np.ndarray
    """By parameter and bin: of the bin's mean."""


def packed(backgrounds: Sequence[Sample], signals: Sequence[Sample], events: np.ndarray) -> Terms:
    """`events` is the signal's total at each position."""
    blocks: list[np.ndarray] = []
    nominal, shapes, factors, coefficients, size = [], [], [], [], 0

    def placed(block: np.ndarray) -> int:
        nonlocal size
        blocks.append(block if number < len(backgrounds) else block / events[:, None])
        size += len(blocks[-1])
        return size - len(blocks[-1])

    for number, sample in enumerate((*backgrounds, *signals)):
        nominal.append(placed(sample.yields))
        bent = np.asarray(sample.bends.any(axis=(0, 1)))
        for k in np.flatnonzero(bent | sample.shifts.any(axis=(0, 1))):
            first = placed(sample.shifts[..., k])
            shapes.append((number, k, first, placed(sample.bends[..., k]) if bent[k] else -1))
        for pull, up, down, bins in sample.factors:
            factors.append((number, pull, *bins.indices(sample.yields.shape[1])[:2], down is not None))
            coefficients.append(np.broadcast_to(_polynomial(up, down), (len(events), 8)))
    return Terms(
        len(backgrounds),
        np.ascontiguousarray(np.concatenate(blocks), float),
        np.array(nominal, np.int64),
        np.array(shapes, np.int64).reshape(-1, 4),
        np.array(factors, np.int64).reshape(-1, 5),
        np.array(np.reshape(coefficients, (-1, len(events), 8)).swapaxes(0, 1), order="C"),
    )


def _polynomial(up: float | np.ndarray, down: float | np.ndarray | None) -> np.ndarray:
    if down is None:
        return np.multiply.outer(up - 1, np.eye(8)[2])
    ends = np.stack(np.broadcast_arrays(up, down), -1).astype(float)
    logs = np.log(ends)
    outwards = np.stack([ends - 1, ends * logs, ends * logs**2], -1).reshape(*ends.shape[:-1], 6)
    return np.concatenate([logs, outwards @ _JOIN.T], -1)


@compiled
def new_work(terms: Terms, n_pulls: int) -> Work:
    shape = len(terms.nominal), terms.rows.shape[1]
    logs = np.empty((len(terms.factors), 2))
    return Work(np.empty(shape), np.empty(shape), logs, np.empty((n_pulls + 1, shape[1])))


@compiled
def bend(pull: float) -> tuple[float, float, float]:
    """A smooth |θ|, with its slope and its curvature."""
    square = pull * pull
    if square >= 1:
        return abs(pull), np.sign(pull), 0.0
    return (
        square * (15 + square * (3 * square - 10)) / 8,
        pull * (30 + square * (18 * square - 40)) / 8,
        (30 + square * (90 * square - 120)) / 8,
    )


@inlined
def fill_yields(terms: Terms, position: int, x: np.ndarray, work: Work) -> None:
    rows, shapes, factors, coefficients = terms.rows, terms.shapes, terms.factors, terms.coefficients
    shaped, scale, logs, n_bins = work.shaped, work.scale, work.logs, rows.shape[1]
    for s in range(len(shaped)):
        row = terms.nominal[s] + position * (s >= terms.n_backgrounds)
        for i in range(n_bins):
            shaped[s, i], scale[s, i] = rows[row, i], 1.0
    for t in range(len(shapes)):
        s, pull = shapes[t, 0], x[shapes[t, 1]]
        offset = position * (s >= terms.n_backgrounds)
        row = shapes[t, 2] + offset
        for i in range(n_bins):
            shaped[s, i] += pull * rows[row, i]
        if shapes[t, 3] >= 0:
            row, size = shapes[t, 3] + offset, bend(pull)[0]
            for i in range(n_bins):
                shaped[s, i] += size * rows[row, i]
    for t in range(len(factors)):
        s, pull = factors[t, 0], x[factors[t, 1]]
        if factors[t, 4] and abs(pull) >= 1:
            rate = coefficients[position, t, 0] if pull > 0 else -coefficients[position, t, 1]
            factor, logs[t, 0], logs[t, 1] = np.exp(rate * pull), rate, 0.0
        else:
            factor = slope = curvature = 0.0
            for power in range(6, -1, -1):
                curvature = curvature * pull + 2 * slope
                slope = slope * pull + factor
                factor = factor * pull + (coefficients[position, t, power + 1] if power else 1.0)
            logs[t, 0] = slope / factor
            logs[t, 1] = factors[t, 4] * (curvature / factor - logs[t, 0] ** 2)
        for i in range(factors[t, 2], factors[t, 3]):
            scale[s, i] *= factor


@inlined
def fill_slopes(terms: Terms, position: int, x: np.ndarray, work: Work) -> None:
    """After `fill_yields`, and with any further factors put into `work.scale`. The strength comes last."""
    rows, shapes, factors, n_bins = terms.rows, terms.shapes, terms.factors, terms.rows.shape[1]
    shaped, scale, slopes, last = work.shaped, work.scale, work.slopes, len(x) - 1
    for k in range(last + 1):
        for i in range(n_bins):
            slopes[k, i] = 0.0
    for s in range(terms.n_backgrounds, len(shaped)):
        for i in range(n_bins):
            slopes[last, i] += scale[s, i] * shaped[s, i]
            scale[s, i] *= x[last]
    for t in range(len(shapes)):
        s, k = shapes[t, 0], shapes[t, 1]
        offset = position * (s >= terms.n_backgrounds)
        row = shapes[t, 2] + offset
        for i in range(n_bins):
            slopes[k, i] += scale[s, i] * rows[row, i]
        if shapes[t, 3] >= 0:
            row, size = shapes[t, 3] + offset, bend(x[k])[1]
            for i in range(n_bins):
                slopes[k, i] += size * scale[s, i] * rows[row, i]
    for t in range(len(factors)):
        s, k = factors[t, 0], factors[t, 1]
        for i in range(factors[t, 2], factors[t, 3]):
            slopes[k, i] += work.logs[t, 0] * scale[s, i] * shaped[s, i]


@compiled
def sample_yields(terms: Terms, position: int, events: float, pulls: np.ndarray) -> np.ndarray:
    """By row of pulls, sample and bin."""
    work = new_work(terms, pulls.shape[1])
    found = np.empty((len(pulls), len(terms.nominal), terms.rows.shape[1]))
    for t in range(len(pulls)):
        fill_yields(terms, position, pulls[t], work)
        for s in range(found.shape[1]):
            size = events if s >= terms.n_backgrounds else 1.0
            for i in range(found.shape[2]):
                found[t, s, i] = size * work.scale[s, i] * work.shaped[s, i]
    return found


@compiled
def mean_slopes(terms: Terms, position: int, x: np.ndarray) -> np.ndarray:
    """By parameter and bin."""
    work = new_work(terms, len(x) - 1)
    fill_yields(terms, position, x, work)
    fill_slopes(terms, position, x, work)
    return work.slopes
