"""Where along one variable the failures concentrate."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

_COST_OF_A_SECOND_CUT = 5.0  # in log likelihood


class RiskRange(NamedTuple):
    direction: str
    """`high`, `low`, `either side` or `middle`."""
    low: float
    high: float
    """The risky values are above `high` or below `low`; for `middle`, they are the rest."""

    def holds(self, x: np.ndarray) -> np.ndarray:
        outside = (x < self.low) | (x > self.high)
        return ~outside & ~np.isnan(x) if self.direction == "middle" else outside


def split_gain(failed: np.ndarray, rows: np.ndarray, all_failed: float, all_rows: float) -> np.ndarray:
    """The log likelihood gained by giving a set of rows its own failure rate; negative if that is lower."""

    def fit(k: np.ndarray | float, n: np.ndarray | float) -> np.ndarray:
        return xlogy(k, k) + xlogy(n - k, n - k) - xlogy(n, n)

    gain = fit(failed, rows) + fit(all_failed - failed, all_rows - rows) - fit(all_failed, all_rows)
    return gain * np.sign(failed * all_rows - rows * all_failed)


def riskiest_range(x: np.ndarray, y: np.ndarray) -> RiskRange:
    """The one or two round cuts that best part failures from good rows. `x` has no empty cells."""
    ordered = np.sort(x)
    cuts = np.concatenate([[-np.inf], _candidate_cuts(ordered, x[y]), [np.inf]])
    rows, failed = np.searchsorted(ordered, cuts), np.searchsorted(np.sort(x[y]), cuts)
    low, high = np.triu_indices(len(cuts), 1)
    between = split_gain(failed[high] - failed[low], rows[high] - rows[low], y.sum(), len(y))
    two_cuts = (low > 0) & (high < len(cuts) - 1)
    gain = np.where(two_cuts, np.abs(between) - _COST_OF_A_SECOND_CUT, -between)
    # The risky rows must be a minority, and hold most of the failures that any range would explain.
    share = (rows[high] - rows[low]) / len(y)
    excess = np.abs(failed[high] - failed[low] - share * y.sum())
    is_fair = (np.where(two_cuts & (between > 0), share, 1 - share) <= max(0.5, 1.2 * y.mean())) & (gain > 0)
    if is_fair.any():
        gain = np.where(is_fair & (excess >= 0.6 * excess[is_fair].max()), gain, -np.inf)
    best = gain.argmax()
    if two_cuts[best]:
        direction = "middle" if between[best] > 0 else "either side"
    else:
        direction = "high" if low[best] == 0 else "low"
    exact = RiskRange(direction, float(cuts[low[best]]), float(cuts[high[best]]))
    for digits in range(2, 13):  # the fewest digits that cost next to nothing
        rounded = RiskRange(direction, *(float(f"{cut:.{digits}g}") for cut in exact[1:]))
        inside = rounded.holds(x)
        on_a_cell = np.isin(rounded[1:], x).any() and len(cuts) < 12  # with few values, name the gap
        kept = split_gain(y[inside].sum(), inside.sum(), y.sum(), len(y))
        if kept >= abs(between[best]) - min(1.5, abs(between[best]) / 10) and not on_a_cell:
            return rounded
    return exact


def _candidate_cuts(ordered: np.ndarray, failures: np.ndarray) -> np.ndarray:
    """The middles of the gaps on both sides of some quantiles of all rows, and of the failures."""
    distinct = np.unique(ordered)
    marks = np.quantile(ordered, np.linspace(0.01, 0.99, 50), method="lower")
    if len(failures):
        marks = np.append(marks, np.quantile(failures, np.linspace(0, 1, 21), method="lower"))
    at = np.searchsorted(distinct, marks)
    at = np.unique(np.append(at, at + 1))
    at = at[(at > 0) & (at < len(distinct))]
    return (distinct[at - 1] + distinct[at]) / 2
