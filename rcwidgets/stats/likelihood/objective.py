"""The likelihood's value, gradient and curvature, compiled.

The parameters `x` are the pulls, then the number of signal events. Values are -2 ln L above that of a
model that matches every count. The factors for the simulation's noise are profiled in closed form.
"""

from typing import NamedTuple

import numpy as np

from rcwidgets.stats.likelihood.expectation import (
    Terms,
    Work,
    bend,
    compiled,
    fill_slopes,
    fill_yields,
    inlined,
    new_work,
)

_FLOOR = 1e-30  # keeps the logarithm finite where nothing is expected

CENTRE, PRECISION, COUNT, LOW, HIGH, FOLDED = range(6)
"""The columns of `Constraints.pulls`."""
_SLOPE, _CURVATURE = -1, -2
"""The last rows of `Scratch.sums`: of each bin's term in its mean."""


class Constraints(NamedTuple):
    poisson: bool
    pulls: np.ndarray
    group: np.ndarray
    """By sample and bin."""
    noise: np.ndarray
    """By position, group and bin: the variance of the group's factor."""
    gains: np.ndarray
    """By group and bin: the centre of that factor."""
    variance: np.ndarray
    """By position, power of the signal events, and bin: the variance that no pull changes."""
    wall: np.ndarray
    """By bin: the softness of the wall that keeps the mean of an empty bin from going below zero."""


class Scratch(NamedTuple):
    work: Work
    sums: np.ndarray
    """By group and bin: the yield."""
    gains: np.ndarray
    """By group and bin: the fitted factor."""
    system: np.ndarray
    """The Hessian's lower triangle, and under it the gradient."""


@compiled
def new_scratch(terms: Terms, constraints: Constraints) -> Scratch:
    (n_groups, n_bins), size = constraints.gains.shape, len(constraints.pulls) + 1
    sums, gains = np.empty((n_groups + 2, n_bins)), np.empty((n_groups, n_bins))
    return Scratch(new_work(terms, size - 1), sums, gains, np.empty((size + 1, size)))


@compiled
def _bin_term(
    count: float, mean: float, variance: float, wall: float, poisson: bool
) -> tuple[float, float, float]:
    """One bin's value, and its slope and curvature in `mean`.

    For Poisson counts, the true mean t is `mean` within a Gaussian of `variance`, and is profiled:
    t² + (variance - mean) t = count × variance.
    """
    if not poisson:
        return (mean - count) ** 2 / variance, 2 * (mean - count) / variance, 2 / variance
    gap = mean - variance
    if count == 0:
        if gap >= wall:
            return mean + gap, 2.0, 0.0
        variance += wall
        return mean * mean / variance + wall, 2 * mean / variance, 2 / variance
    true = mean
    if variance > 0:
        root = np.sqrt(gap * gap + 4 * count * variance)
        true = (gap + root) / 2 if gap > 0 else 2 * count * variance / (root - gap)
    if not true > 0:
        return np.inf, 0.0, 0.0
    ratio = count / true
    value = 2 * (true - count + count * np.log(ratio)) + variance * (1 - ratio) ** 2
    return value, 2 * (1 - ratio), 2 * ratio / (true + ratio * variance)


@compiled
def _constraint(pull: float, centre: float, precision: float, count: float) -> tuple[float, float, float]:
    """One pull's value, slope and curvature."""
    if count == 0:
        return precision * (pull - centre) ** 2, 2 * precision * (pull - centre), 2 * precision
    root = np.sqrt(count)
    value, slope, curvature = _bin_term(max(count + root * centre, 0.0), count + root * pull, 0.0, 0.0, True)
    return value, slope * root, curvature * count


@inlined
def evaluate(
    counts: np.ndarray, terms: Terms, constraints: Constraints, position: int, x: np.ndarray, scratch: Scratch
) -> tuple[float, float]:
    """The value at `x`, and the steepest slope of a bin."""
    poisson, pulls, group, noise, centres, fixed, wall = constraints
    work, sums, gains, _ = scratch
    events, value, steepest = x[-1], 0.0, 0.0
    for k in range(len(pulls)):
        value += _constraint(x[k], pulls[k, CENTRE], pulls[k, PRECISION], pulls[k, COUNT])[0]
    fill_yields(terms, position, x, work)
    for g in range(len(gains)):
        for i in range(len(counts)):
            sums[g, i], gains[g, i] = 0.0, 1.0
    for s in range(len(group)):
        size = events if s >= terms.n_backgrounds else 1.0
        for i in range(len(counts)):
            sums[group[s, i], i] += size * work.scale[s, i] * work.shaped[s, i]
    for i in range(len(counts)):
        steady = fixed[position, 0, i] + events * (fixed[position, 1, i] + events * fixed[position, 2, i])
        term, slope, curvature, again = 0.0, 0.0, 0.0, True
        while again:  # a group whose factor would be negative is held at zero
            mean, variance, again = _FLOOR, steady, False
            for g in range(len(gains)):
                if gains[g, i] >= 0:
                    mean += centres[g, i] * sums[g, i]
                    variance += noise[position, g, i] * sums[g, i] ** 2
            term, slope, curvature = _bin_term(counts[i], mean, variance, wall[i], poisson)
            for g in range(len(gains)):
                if gains[g, i] >= 0:
                    gains[g, i] = centres[g, i] - noise[position, g, i] * sums[g, i] * slope / 2
                    if gains[g, i] < 0:
                        value, again = value + centres[g, i] ** 2 / noise[position, g, i], True
        value, steepest = value + term, min(steepest, slope)
        sums[_SLOPE, i], sums[_CURVATURE, i] = slope, curvature
    return value, steepest


@inlined
def differentiate(
    terms: Terms, constraints: Constraints, position: int, x: np.ndarray, scratch: Scratch
) -> None:
    """Fill the system after `evaluate`. Its matrix is Gauss and Newton's, with each pull's own bending."""
    _, pulls, group, _, _, fixed, _ = constraints
    work, sums, gains, system = scratch
    slopes, last, n_bins = work.slopes, len(x) - 1, group.shape[1]
    for s in range(len(group)):
        for i in range(n_bins):
            work.scale[s, i] *= max(gains[group[s, i], i], 0.0)
    fill_slopes(terms, position, x, work)
    if not constraints.poisson:  # a term's slope in its variance is -slope² / 4
        for i in range(n_bins):
            widening = fixed[position, 1, i] + 2 * x[last] * fixed[position, 2, i]
            slopes[last, i] -= sums[_SLOPE, i] * widening / 4
    for k in range(last + 1):
        system[k, k] = 0.0
    for t in range(len(terms.shapes)):
        s, k, row = terms.shapes[t, 0], terms.shapes[t, 1], terms.shapes[t, 3]
        if row >= 0 and abs(x[k]) < 1:
            row, total = row + position * (s >= terms.n_backgrounds), 0.0
            for i in range(n_bins):
                total += sums[_SLOPE, i] * work.scale[s, i] * terms.rows[row, i]
            system[k, k] += total * bend(x[k])[2]
    for t in range(len(terms.factors)):
        s, k = terms.factors[t, 0], terms.factors[t, 1]
        for i in range(terms.factors[t, 2], terms.factors[t, 3]):
            system[k, k] += work.logs[t, 1] * sums[_SLOPE, i] * work.scale[s, i] * work.shaped[s, i]
    for k in range(last + 1):
        gradient = own = 0.0
        if k < last:
            _, gradient, own = _constraint(x[k], pulls[k, CENTRE], pulls[k, PRECISION], pulls[k, COUNT])
        own += max(system[k, k], -0.75 * own)  # the matrix stays positive
        for i in range(n_bins):
            gradient += sums[_SLOPE, i] * slopes[k, i]
        system[last + 1, k] = gradient
        for j in range(k + 1):
            total = own if j == k else 0.0
            for i in range(n_bins):
                total += sums[_CURVATURE, i] * slopes[k, i] * slopes[j, i]
            system[k, j] = total


@compiled
def fitted_gains(
    counts: np.ndarray, terms: Terms, constraints: Constraints, position: int, x: np.ndarray
) -> np.ndarray:
    """The noise factors that go with `x`, by group and bin."""
    scratch = new_scratch(terms, constraints)
    evaluate(counts, terms, constraints, position, x, scratch)
    return scratch.gains
