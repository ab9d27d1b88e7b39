"""Without a time column: are the rows in the order of time, or were they sorted by the outcome?"""

from typing import NamedTuple

import numpy as np
import pandas as pd

_MOST_LABELS = 20


class RowOrder(NamedTuple):
    is_time: bool
    is_open: bool = False
    """Whether the data allow the other reading too."""


def read_order(target: pd.Series, y: np.ndarray, matrix: np.ndarray) -> RowOrder:
    """A table that is sorted by its outcome looks like one run for each outcome, one after another."""
    if y.dtype != bool:
        return RowOrder(is_time=not (target.is_monotonic_increasing or target.is_monotonic_decreasing))
    if np.count_nonzero(np.diff(y)) > 2:
        return RowOrder(is_time=True)
    codes, values = pd.factorize(target)
    if len(values) > _MOST_LABELS and (target.is_monotonic_increasing or target.is_monotonic_decreasing):
        return RowOrder(is_time=False)
    in_stretches = len(values) <= _MOST_LABELS and np.count_nonzero(np.diff(codes)) == len(values) - 1
    ranks = pd.DataFrame(matrix[:, :: matrix.shape[1] // 200 + 1]).rank()
    spread = (ranks - ranks.groupby(codes if in_stretches else y).transform("mean")).var()
    steps = ranks.diff() ** 2 / (2 * spread)
    memory = 1 - steps.mean()
    # Inputs that drift carry on across a change in time, and jump where sorting put strangers side by side.
    across = steps.iloc[np.flatnonzero(np.diff(y)) + 1].loc[:, memory > 0.7]
    if across.size >= 10 and across.mean(axis=None) < min(3 * (1 - memory[memory > 0.7]).mean(), 0.4):
        return RowOrder(is_time=True)
    # Two or three blocks are often a normal run and faulty ones, and slow drift is a mark of such runs.
    is_sorted = in_stretches and len(values) >= 4 and not (memory > 0.9).any()
    return RowOrder(is_time=not is_sorted, is_open=True)
