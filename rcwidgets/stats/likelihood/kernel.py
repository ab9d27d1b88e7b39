"""Newton's method for a binned likelihood, compiled. `model.py` describes the model and wraps this."""

import numpy as np

from rcwidgets.stats.likelihood.expectation import Terms, compiled, inlined
from rcwidgets.stats.likelihood.objective import (
    CENTRE,
    FOLDED,
    HIGH,
    LOW,
    Constraints,
    Scratch,
    differentiate,
    evaluate,
    new_scratch,
)

_MOST_STEPS = 1000
_MOST_HALVINGS = 40
_AT_BOUND = 1e-12


@inlined
def _newton_step(
    system: np.ndarray, held: np.ndarray, least: float, most: float, factor: np.ndarray, step: np.ndarray
) -> float:
    """Fill `step`, its last entry held between `least` and `most`, and return the fall that it promises.

    The signal comes last in the Cholesky factor, so back substitution finds its step first. Clipping it
    there solves the bounded problem exactly. Pulls that are `held` do not move.
    """
    last = len(step) - 1
    for k in range(last + 2):
        for j in range(min(k, last) + 1):
            rest = system[k, j]
            for m in range(j):
                rest -= factor[k, m] * factor[j, m]
            if j < k:
                factor[k, j] = 0.0 if held[j] else rest / factor[j, j]
            else:
                factor[k, k] = np.sqrt(max(rest, 1e-11 * system[k, k] + (1e-9 if k < last else 1e-100)))
    step[last] = min(max(-factor[last + 1, last] / factor[last, last], least), most)
    moved = factor[last, last] * step[last]
    fall = -moved * (factor[last + 1, last] + moved / 2)
    for k in range(last - 1, -1, -1):
        rest = -factor[last + 1, k]
        fall += rest * rest / 2
        for j in range(k + 1, last + 1):
            rest -= factor[j, k] * step[j]
        step[k] = rest / factor[k, k]
    return fall


@inlined
def _blocked(pulls: np.ndarray, k: int, value: float, direction: float) -> bool:
    return (direction < 0 and value <= pulls[k, LOW] + _AT_BOUND) or (
        direction > 0 and value >= pulls[k, HIGH] - _AT_BOUND
    )


@compiled
def _minimise(
    counts: np.ndarray,
    terms: Terms,
    constraints: Constraints,
    position: int,
    bounds: tuple[float, float],
    tolerance: float,
    to_beat: float,
    x: np.ndarray,
    scratch: Scratch,
    solver: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> float:
    """Move `x` to a minimum and return its value, or NaN. Ends early if `to_beat` is out of reach."""
    (low, high), (factor, step, held), pulls, last = bounds, solver, constraints.pulls, len(x) - 1
    rounding, unexplained = 0.0, 0.0
    for i in range(len(counts)):
        rounding += 4e-15 * counts[i]
        background = 0.0
        for s in range(terms.n_backgrounds):
            background += terms.rows[terms.nominal[s], i]
        unexplained += counts[i] * (background == 0)
    x[last] = min(max(x[last], low, unexplained), high)  # from an empty bin, each step would only double it
    value, fall, share, halvings = np.inf, np.inf, 1.0, 0
    for _ in range(_MOST_STEPS):
        trial, steepest = evaluate(counts, terms, constraints, position, x, scratch)
        if not trial <= value + rounding - 0.2 * fall * share and value < np.inf:
            halvings, share = halvings + 1, share / 2
            if halvings > _MOST_HALVINGS:
                return value if fall < 1e-4 else np.nan  # rounding hides a smaller fall
            for k in range(last + 1):
                step[k] /= 2
                x[k] -= step[k]
            continue
        if not trial < np.inf:
            break
        if value - trial < tolerance and fall < 1e-4 and halvings:
            return trial
        value, halvings, share, again = trial, 0, 1.0, True
        differentiate(terms, constraints, position, x, scratch)
        for k in range(last):
            held[k] = _blocked(pulls, k, x[k], -scratch.system[last + 1, k])
        while again:
            most, again = min(high - x[last], 1e3 * (x[last] + 10)), False
            fall = _newton_step(scratch.system, held, low - x[last], most, factor, step)
            for k in range(last):
                if _blocked(pulls, k, x[k], step[k]):
                    held[k] = again = True
        for k in range(last):  # the step ends at the first bound
            if step[k] != 0:
                share = min(share, (pulls[k, HIGH if step[k] > 0 else LOW] - x[k]) / step[k])
        for k in range(last + 1):
            step[k] *= share
            x[k] += step[k]
        x[last] = min(max(x[last], low), high)
        # While no count is over twice its mean, the parabola is good to well within a factor of two.
        if fall < tolerance or (steepest > -2 and value - 2 * fall - 0.5 > to_beat):
            return value - fall
    return np.nan


@compiled
def fit_all(
    counts: np.ndarray,
    terms: Terms,
    constraints: Constraints,
    positions: np.ndarray,
    bounds: np.ndarray,
    tolerance: float,
    only_best: bool,
    values: np.ndarray,
    parameters: np.ndarray,
) -> None:
    """Fit each row of `counts` at each of `positions`, each fit starting where the last one ended.

    A pull whose two sides move the counts alike can have a minimum on each, so its other side is tried too.
    """
    size, pulls, n_bins = parameters.shape[2], constraints.pulls, terms.rows.shape[1]
    x, scratch = np.zeros(size), new_scratch(terms, constraints)
    solver = np.empty((size + 1, size)), np.empty(size), np.zeros(size, np.bool_)
    for t in range(len(counts)):
        best, least, own = np.inf, np.nan, counts[t, :n_bins]
        for k in range(counts.shape[1] - n_bins):  # the experiment's own centres
            if k < len(pulls):
                pulls[k, CENTRE] = counts[t, n_bins + k]
            else:
                constraints.gains[divmod(k - len(pulls), n_bins)] = counts[t, n_bins + k]
        for p in range(len(positions)):
            between, start = (bounds[p, 0], bounds[p, 1]), -1 if np.isnan(least) else -2
            least = np.nan
            for attempt in range(start, size - 1):  # from the last fit, afresh, then each other side
                if attempt == -1:
                    if not np.isnan(least):
                        continue
                    x[size - 1] = 0.0
                    for k in range(size - 1):
                        x[k] = min(max(pulls[k, CENTRE], pulls[k, LOW]), pulls[k, HIGH])
                elif attempt >= 0:
                    if not pulls[attempt, FOLDED] or np.isnan(least):
                        continue
                    other = -np.copysign(max(abs(x[attempt]), 0.7), x[attempt])
                    x[attempt] = min(max(other, pulls[attempt, LOW]), pulls[attempt, HIGH])
                to_beat = best if np.isnan(least) else min(best, least + 1)
                value = _minimise(
                    own,
                    terms,
                    constraints,
                    positions[p],
                    between,
                    tolerance,
                    to_beat,
                    x,
                    scratch,
                    solver,
                )
                if value < least - tolerance or np.isnan(least):
                    least = value
                    for k in range(size):
                        parameters[t, p, k] = x[k]
                for k in range(size):
                    x[k] = parameters[t, p, k]
            values[t, p] = least
            if only_best and least < best:
                best = least
