"""Inputs that give the outcome away. The data cannot tell whether such a one is the cause or a leak."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import gammaln

from rcwidgets.core.facts import Leak
from rcwidgets.display.blocks import listed
from rcwidgets.io.words import cell_text
from rcwidgets.table.encoding import Features, Input

_SAMPLE = 64
_RANGE = "beyond a limit"
_Mark = tuple[np.ndarray, str, float]
"""Some rows, the words for them, and the logarithm of how many such sets there were to choose from."""


def find_leaks(
    features: Features, outcomes: pd.DataFrame, units: np.ndarray, groups: np.ndarray, least_share: float
) -> dict[str, Leak]:
    """An outcome is a measurement, or 1 for the class of interest and 0 for the other.

    `units` are counted, and `groups` are what is independent. Each numbers the rows from 0. Flags that each
    mark a part of the class count only if together they mark `least_share` of it.
    """
    leaks: dict[str, Leak] = {}
    starts = np.searchsorted(features.owner, np.arange(len(features.inputs) + 1))
    n_tries = len(features.inputs) * outcomes.shape[1]
    for name, outcome in outcomes.items():
        rows, y = np.flatnonzero(outcome.notna()), outcome.dropna().to_numpy()
        is_binary, found, marked = bool(np.isin(y, (0, 1)).all()), [], np.zeros(len(y), bool)
        if is_binary and min(y.sum(), (1 - y).sum()) < 2:
            continue
        worth_a_look = (_may_mark if is_binary else _may_follow)(features.matrix, rows, y)
        for number in np.unique(features.owner[worth_a_look | (features.is_level & is_binary)]):
            one, x = features.inputs[number], features.matrix[rows, starts[number] : starts[number + 1]]
            if not is_binary and _follows(x[:, 0], y):
                found.append(Leak(variable=one.name))
            elif is_binary and (mark := _marking(one, x, y == 1, units[rows], groups[rows], n_tries)):
                found.append(mark[0])
                marked |= mark[1]
        if not is_binary or marked[y == 1].mean() >= least_share:
            leaks = {leak.variable: leak.model_copy(update={"outcome": name}) for leak in found} | leaks
    return {name: leaks[name] for name in features.variables if name in leaks}


def _may_mark(matrix: np.ndarray, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The terms with many ties in a few rows of one class, or with most of one outside the other's range."""
    classes = [rows[y == label] for label in (0, 1)]
    samples = [
        np.sort(np.nan_to_num(matrix[c[:: len(c) // _SAMPLE + 1]], nan=np.inf), axis=0) for c in classes
    ]
    found = np.zeros(matrix.shape[1], bool)
    for own, other in (samples, samples[::-1]):
        low, high = own[len(own) // 30], np.where(np.isinf(own), -np.inf, own).max(axis=0)
        found |= (own[1:] == own[:-1]).mean(axis=0) >= 0.25
        found |= ((other < low) | (other > high)).mean(axis=0) >= 0.7
        found |= (other > own[-1 - len(own) // 30]).mean(axis=0) >= 0.7
    return found


def _may_follow(matrix: np.ndarray, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    order = rows[np.unique(y, return_index=True)[1]]
    steps = np.diff(matrix[order[:: len(order) // _SAMPLE + 1]], axis=0)
    return ~(steps < 0).any(axis=0) | ~(steps > 0).any(axis=0)


def _follows(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether x is a measured outcome in other units: a monotone function of it."""
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    steps = np.diff(x[np.argsort(y)])[np.diff(np.sort(y)) > 0]
    return bool(((steps >= 0).all() or (steps <= 0).all()) and np.count_nonzero(steps) >= 20)


def _marking(
    one: Input, x: np.ndarray, y: np.ndarray, units: np.ndarray, groups: np.ndarray, n_tries: int
) -> tuple[Leak, np.ndarray] | None:
    """The first set of rows that holds next to nothing but the class of interest, beyond chance."""

    def count(rows: np.ndarray, among: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(among[rows])))

    for inside, where, log_choices in _level_marks(one, x, y) if one.levels else _number_marks(x[:, 0], y):
        if not inside.any() or not _is_pure((inside & ~y).sum(), inside.sum(), y.mean()):
            continue
        n_inside, n_positive = count(inside & y, units), count(y, units)
        n_groups, rate = count(inside, groups), n_positive / (units.max() + 1)
        log_p = np.log(n_tries) + log_choices + (n_groups - count(inside & ~y, groups) / 2) * np.log(rate)
        if _is_whole(inside, y):
            log_p += (groups.max() + 1 - n_groups) * np.log1p(-min(rate, 0.99))
        if log_p < np.log(0.01) and n_inside >= n_positive / 20:
            leak = Leak(
                variable=one.name,
                where=where,
                inside=(n_inside, count(inside, units)),
                outside=(n_positive - n_inside, count(np.ones(len(y), bool), units) - count(inside, units)),
                log_p=log_p,
                is_range=where == _RANGE,
            )
            return leak, inside
    return None


def _is_pure(others: np.ndarray, rows: np.ndarray, rate: float) -> np.ndarray:
    """One row of the other class is allowed where chance would give nine, and 2% of what it would give."""
    expected = rows * (1 - rate)
    return others <= np.maximum(expected >= 9, expected / 50)


def _is_whole(inside: np.ndarray, y: np.ndarray, one_in: int = 50) -> bool:
    """Whether the rows are the class, but for one in fifty of the rarer class's number."""
    rarer = min(y.sum(), (~y).sum())
    return bool((inside != y).sum() <= max(rarer >= 10, rarer / one_in))


def _pure_values(codes: np.ndarray, y: np.ndarray, fewest: int) -> np.ndarray:
    rows = np.bincount(codes)
    return (rows >= fewest) & _is_pure(np.bincount(codes, ~y), rows, y.mean())


def _log_choices(chosen: np.ndarray) -> float:
    return float(gammaln(len(chosen) + 1) - gammaln(chosen.sum() + 1) - gammaln((~chosen).sum() + 1))


def _level_marks(one: Input, x: np.ndarray, y: np.ndarray) -> Iterator[_Mark]:
    codes = x[:, 0].astype(int) if len(one.known) == 2 else x.argmax(axis=1)
    pure = _pure_values(codes, y, 1)
    names = listed((one.known[level] for level in np.flatnonzero(pure)), most=4)
    yield pure[codes], f"at {'level' if pure.sum() == 1 else 'levels'} {names}", _log_choices(pure)


def _number_marks(x: np.ndarray, y: np.ndarray) -> Iterator[_Mark]:
    values, codes = np.unique(x, return_inverse=True)
    good, failed = (np.bincount(codes[rows], minlength=len(values)) for rows in (~y, y))

    def at(value: float) -> str:
        return "when empty" if np.isnan(value) else f"at {cell_text(value)}"

    if good.max() >= 0.98 * good.sum():  # a flag or a bin, or what is measured only after a failure
        usual = values[good.argmax()]
        where = "when filled in" if np.isnan(usual) else f"when not {cell_text(usual)}"
        yield codes != good.argmax(), at(values[1 - good.argmax()]) if len(values) == 2 else where, 1
    if _is_whole(stuck := codes == failed.argmax(), y):
        yield stuck, at(values[failed.argmax()]), 1
    pure = _pure_values(codes, y, 3)
    is_code = np.count_nonzero(good >= 3) <= 4 and len(values) <= 30 and _is_whole(pure[codes], y)
    # Event weights, say: each class has its own list of values, and the two lists interleave.
    recurring = good + failed >= 3
    is_list = (
        np.count_nonzero(np.diff(pure[recurring])) >= 4
        and np.mean((good * failed > 0)[recurring] & ~pure[recurring]) < 0.1
        and failed[pure].sum() > y.sum() / 2
        and good[pure.argmax() : -pure[::-1].argmax() or None].sum() > good.sum() / 5
    )
    if is_code or is_list:
        names = listed(map(cell_text, values[pure]), most=3)
        yield pure[codes], f"at {names}", _log_choices(pure[recurring])
    yield from _range_mark(x, y, values, good, failed)


def _range_mark(
    x: np.ndarray, y: np.ndarray, values: np.ndarray, good: np.ndarray, failed: np.ndarray
) -> Iterator[_Mark]:
    """The best range, or all but the best range: the stretch of values with the greatest running sum."""
    known = ~np.isnan(x)
    if min(known[y].mean(), known[~y].mean()) < 0.9:
        return
    for sign in (1, -1):
        sums = np.append(0, np.cumsum(sign * (failed - good)[~np.isnan(values)]))
        end = int((sums - np.minimum.accumulate(sums)).argmax())
        start = int(sums[: max(end, 1)].argmin())
        low, high = values[start], values[end - 1]
        inside = (((x >= low) & (x <= high)) == (sign > 0)) & known
        if _is_whole(inside[known], y[known], one_in=100):
            yield inside, _RANGE, np.log(2 * len(x))
