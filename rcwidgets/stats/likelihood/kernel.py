"""Newton's method for a binned likelihood, compiled. `model.py` describes the model and wraps this.

The parameters `x` are the pulls, then the number of signal events. Values are -2 ln L above that of a
model that matches every count. A `sample` is (counts per bin, relative shifts per pull and bin, variance
per bin); the signal's counts add up to one.
"""

import numpy as np
from numba import njit

KNEE = 0.2
"""A yield follows its pulls linearly down to this share of itself, then decays so as to stay positive."""

_FLOOR = 1e-30  # keeps the logarithm finite where nothing is expected
_MOST_STEPS = 500
_MOST_HALVINGS = 40

# `work` has a row of slopes of the bins' means for each parameter, and then these rows.
_B, _S, _SLOPE, _CURVATURE = -1, -2, -3, -4

Sample = tuple[np.ndarray, np.ndarray, np.ndarray]

_kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"})


@_kernel
def _response(linear: float, poisson: bool) -> tuple[float, float]:
    """The factor on a yield, and its slope."""
    if linear >= KNEE or not poisson:
        return linear, 1.0
    decay = np.exp(linear / KNEE - 1)
    return KNEE * decay, decay


@_kernel
def _bin_term(count: float, mean: float, variance: float, poisson: bool) -> tuple[float, float, float]:
    """One bin's value, and its slope and curvature in `mean`.

    For Poisson counts, the true mean t is `mean` within a Gaussian of `variance`, and is profiled:
    t² + (variance - mean) t = count × variance.
    """
    if not poisson:
        return (mean - count) ** 2 / variance, 2 * (mean - count) / variance, 2 / variance
    gap = mean - variance
    if count == 0:
        if gap >= 0:
            return mean + gap, 2.0, 0.0
        return mean * mean / variance, 2 * mean / variance, 2 / variance
    true = mean
    if variance > 0:
        root = np.sqrt(gap * gap + 4 * count * variance)
        true = (gap + root) / 2 if gap > 0 else 2 * count * variance / (root - gap)
    ratio = count / true
    value = 2 * (true - count + count * np.log(ratio)) + variance * (1 - ratio) ** 2
    return value, 2 * (1 - ratio), 2 * ratio / (true + ratio * variance)


@_kernel
def _evaluate(
    counts: np.ndarray, background: Sample, signal: Sample, poisson: bool, x: np.ndarray, work: np.ndarray
) -> tuple[float, float, float]:
    """The value at `x`, its slope in the signal, and the steepest slope of a bin. Fills `work`."""
    (b, b_shifts, b_variance), (s, s_shifts, s_variance) = background, signal
    last = len(x) - 1
    events, value, gradient, steepest = x[last], 0.0, 0.0, 0.0
    for i in range(len(counts)):
        work[_B, i] = work[_S, i] = 1.0
    for k in range(last):
        pull = x[k]
        value += pull * pull
        for i in range(len(counts)):
            work[_B, i] += b_shifts[k, i] * pull
            work[_S, i] += s_shifts[k, i] * pull
    for i in range(len(counts)):
        b_factor, b_slope = _response(work[_B, i], poisson)
        s_factor, s_slope = _response(work[_S, i], poisson)
        variance, widening = b_variance[i] + events * events * s_variance[i], 2 * events * s_variance[i]
        if not poisson:
            variance, widening = variance + b[i] + events * s[i] + _FLOOR, widening + s[i]
        mean = b[i] * b_factor + events * s[i] * s_factor + _FLOOR
        term, slope, curvature = _bin_term(counts[i], mean, variance, poisson)
        value, steepest = value + term, min(steepest, slope)
        # Under either statistic, the term's slope in the variance is -slope² / 4.
        gradient += slope * (s[i] * s_factor - slope * widening / 4)
        work[last, i] = s[i] * s_factor - slope * widening / 2
        work[_B, i], work[_S, i] = b[i] * b_slope, s[i] * s_slope
        work[_SLOPE, i], work[_CURVATURE, i] = slope, curvature
    return value, gradient, steepest


@_kernel
def _differentiate(
    background: Sample, signal: Sample, x: np.ndarray, work: np.ndarray, system: np.ndarray
) -> None:
    """Fill `system` with the Hessian's lower triangle, and under it the gradient in the pulls."""
    (b, b_shifts, _), (s, s_shifts, _) = background, signal
    last, n_bins = len(x) - 1, len(b)
    events = x[last]
    for k in range(last + 1):
        if k < last:
            gradient, cross = 2 * x[k], 0.0
            for i in range(n_bins):
                through_signal = work[_S, i] * s_shifts[k, i]
                work[k, i] = work[_B, i] * b_shifts[k, i] + events * through_signal
                gradient += work[_SLOPE, i] * work[k, i]
                cross += work[_SLOPE, i] * through_signal
            system[last + 1, k], system[last, k] = gradient, cross
        for j in range(k + 1):
            total = system[k, j] if j < k == last else 2.0 if j == k < last else 0.0
            for i in range(n_bins):
                total += work[_CURVATURE, i] * work[k, i] * work[j, i]
            system[k, j] = total
    for i in range(n_bins):  # below the knee, the response itself is curved
        b_bend = work[_SLOPE, i] * work[_B, i] * (work[_B, i] < b[i]) / KNEE
        s_bend = work[_SLOPE, i] * work[_S, i] * (work[_S, i] < s[i]) * events / KNEE
        if b_bend + s_bend > 0:
            for k in range(last):
                for j in range(k + 1):
                    system[k, j] += b_bend * b_shifts[k, i] * b_shifts[j, i]
                    system[k, j] += s_bend * s_shifts[k, i] * s_shifts[j, i]


@_kernel
def _newton_step(system: np.ndarray, least: float, most: float, step: np.ndarray) -> float:
    """Fill `step`, its last entry held between `least` and `most`, and return the fall that it promises.

    The signal comes last in the Cholesky factor, so back substitution finds its step first. Clipping it
    there solves the bounded problem exactly.
    """
    last = len(step) - 1
    least_pivot = 1e-6 * system[last, last] + 1e-100
    for k in range(last + 2):
        for j in range(min(k, last) + 1):
            rest = system[k, j]
            for m in range(j):
                rest -= system[k, m] * system[j, m]
            if j < k:
                system[k, j] = rest / system[j, j]
            else:
                system[k, k] = np.sqrt(max(rest, 1.0) if k < last else max(abs(rest), least_pivot))
    step[last] = min(max(-system[last + 1, last] / system[last, last], least), most)
    moved = system[last, last] * step[last]
    fall = -moved * (system[last + 1, last] + moved / 2)
    for k in range(last - 1, -1, -1):
        rest = -system[last + 1, k]
        fall += rest * rest / 2
        for j in range(k + 1, last + 1):
            rest -= system[j, k] * step[j]
        step[k] = rest / system[k, k]
    return fall


@_kernel
def _minimise(
    counts: np.ndarray,
    background: Sample,
    signal: Sample,
    poisson: bool,
    bounds: tuple[float, float],
    tolerance: float,
    to_beat: float,
    x: np.ndarray,
    scratch: Sample,
) -> float:
    """Move `x` to the minimum and return its value, or NaN. Ends early if `to_beat` is out of reach."""
    (low, high), (system, work, step), last = bounds, scratch, len(x) - 1
    rounding, unexplained = 0.0, 0.0
    for i in range(len(counts)):
        rounding += 4e-15 * counts[i]
        unexplained += counts[i] * (background[0][i] == 0)
    x[last] = min(max(x[last], low, unexplained), high)  # from an empty bin, each step would only double it
    value, fall, halvings = np.inf, np.inf, 0
    for _ in range(_MOST_STEPS):
        trial, gradient, steepest = _evaluate(counts, background, signal, poisson, x, work)
        if not trial <= value + rounding - 1e-4 * fall * 0.5**halvings and value < np.inf:
            halvings += 1
            if halvings > _MOST_HALVINGS:
                return value if fall < 1e-5 else np.nan  # rounding hides a smaller fall
            for k in range(last + 1):
                step[k] /= 2
                x[k] -= step[k]
            continue
        if not trial < np.inf:
            break
        value, halvings, system[last + 1, last] = trial, 0, gradient
        _differentiate(background, signal, x, work, system)
        fall = _newton_step(system, low - x[last], min(high - x[last], 1e3 * (x[last] + 10)), step)
        for k in range(last + 1):
            x[k] += step[k]
        x[last] = min(max(x[last], low), high)
        # While no count is over twice its mean, the parabola is good to well within a factor of two.
        if fall < tolerance or (steepest > -2 and value - 2 * fall - 0.5 > to_beat):
            return value - fall
    return np.nan


@_kernel
def fit_all(
    counts: np.ndarray,
    background: Sample,
    signals: Sample,
    poisson: bool,
    positions: np.ndarray,
    bounds: np.ndarray,
    tolerance: float,
    only_best: bool,
    values: np.ndarray,
    parameters: np.ndarray,
) -> None:
    """Fit each row of `counts` at each of `positions`, each fit starting where the last one ended."""
    size = parameters.shape[2]
    x, scratch = (
        np.empty(size),
        (np.empty((size + 1, size)), np.empty((size + 4, counts.shape[1])), np.empty(size)),
    )
    for t in range(len(counts)):
        best, value = np.inf, np.nan
        for p in range(len(positions)):
            m = positions[p]
            signal, between = (signals[0][m], signals[1][m], signals[2][m]), (bounds[p, 0], bounds[p, 1])
            for _ in range(2):
                if np.isnan(value):  # a first fit, or one after a failure, starts afresh
                    for k in range(size):
                        x[k] = 0.0
                value = _minimise(
                    counts[t], background, signal, poisson, between, tolerance, best, x, scratch
                )
                if not np.isnan(value):
                    break
            if only_best and value < best:
                best = value
            values[t, p] = value
            for k in range(size):
                parameters[t, p, k] = x[k]
