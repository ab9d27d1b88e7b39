"""Without a time column: are the rows in the order of time, or were they sorted by the outcome?"""

from typing import NamedTuple

import numpy as np
import pandas as pd


class RowOrder(NamedTuple):
    is_time: bool
    is_open: bool = False
    """Whether the data allow the other reading too."""


def read_order(target: pd.Series, y: np.ndarray, matrix: np.ndarray) -> RowOrder:
    """A table that is sorted by its outcome looks like one run for each outcome, one after another."""
    codes, values = pd.factorize(target)
    changes = np.flatnonzero(np.diff(codes)) + 1
    if len(changes) >= len(values) and np.count_nonzero(np.diff(y)) > 2:
        return RowOrder(is_time=True)
    ranks = pd.DataFrame(matrix[:, :: matrix.shape[1] // 200 + 1]).rank()
    steps = ranks.diff() ** 2 / (2 * (ranks - ranks.groupby(y).transform("mean")).var())
    memory = 1 - steps.mean()
    # Inputs that drift carry on across a change in time, and jump where sorting put strangers side by side.
    across = steps.iloc[np.flatnonzero(np.diff(y)) + 1].loc[:, memory > 0.7]
    if across.size >= 10 and across.mean(axis=None) < min(3 * (1 - memory[memory > 0.7]).mean(), 0.4):
        return RowOrder(is_time=True)
    if len(values) > 20 and (target.is_monotonic_increasing or target.is_monotonic_decreasing):
        return RowOrder(is_time=False)
    is_sorted = 4 <= len(values) == len(changes) + 1 and not (memory > 0.9).any()
    return RowOrder(is_time=not is_sorted, is_open=True)
