"""Numbers that are not measurements: counters, identifiers and the numbers of tools."""

import numpy as np
import pandas as pd

from rcwidgets.io.dataset import number_block, number_columns
from rcwidgets.stats.clustering import centred, is_erratic, is_flat, variance_between
from rcwidgets.table.grouping import lot_codes

_MOST_NUMBERED_LEVELS = 100


def whole_numbers(frame: pd.DataFrame) -> list[str]:
    positions = np.flatnonzero(number_columns(frame) & (frame.dtypes != np.dtype(bool)))
    for rows in (frame.head(50), frame):  # the first rows rule out most columns
        block = number_block(rows, positions)
        positions = positions[~(np.abs(block - np.rint(block)) > 0).any(axis=0)]
    return frame.columns[positions].tolist()


def counter_reason(column: pd.Series, outcomes: np.ndarray) -> str | None:
    """Why a column of whole numbers only counts or names the rows, if it does. `outcomes` are centred."""
    values = column.to_numpy(dtype=float, na_value=np.nan)
    outcomes, values = outcomes[:, ~np.isnan(values)], values[~np.isnan(values)]
    if len(values) < max(10, len(column) / 2) or len(pd.unique(values)) < len(values):
        return None
    if abs(np.sign(np.diff(values)).mean()) > 0.8 or np.ptp(values) == len(values) - 1:
        return "a row counter"
    # Serial numbers spread evenly, and have nothing to do with the outcome.
    rank = np.argsort(np.argsort(values))
    gap = np.abs((values - values.min()) / np.ptp(values) - rank / (len(values) - 1)).max()
    is_tied = variance_between(outcomes, rank * 5 // len(values))[1].min() < 0.01
    is_serial = len(values) >= 100 and gap < 1.6 / np.sqrt(len(values)) and not is_tied
    return "an identifier: a different whole number in every row" if is_serial else None


def is_numbered_category(column: pd.Series, outcomes: np.ndarray, groups: np.ndarray, n_tried: int) -> bool:
    """Whether the outcome jumps about from one whole number to the next, as it does between tools."""
    known = np.flatnonzero(column.notna())
    if not 3 <= column.nunique() <= min(_MOST_NUMBERED_LEVELS, len(known) / 10):
        return False
    levels = lot_codes(column.iloc[known])
    # One row of each group and level: the others are no further evidence.
    first = np.unique(groups[known] * len(column) + levels, return_index=True)[1]
    levels, x = levels[first], outcomes[:, known[first]]
    sizes = np.bincount(levels)
    is_even = (len(sizes) < 9 or is_flat(sizes)) and sizes.min() >= 3 and np.median(sizes) >= sizes.mean() / 2
    return bool(is_even and is_erratic(centred(x), levels, 0.01 / n_tried / len(x)).any())
