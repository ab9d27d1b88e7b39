"""Columns that look like the weights of simulated events. As inputs, they would give the class away."""

import re

import numpy as np
import pandas as pd

# A weight that varies freely looks like any measurement, so here a name must point to it. One that takes
# a list of values for each class, or follows the named weight, is found under any name.
_WEIGHT_NAME = re.compile(r"weight|wgt|wght|gewicht|poids|peso|重み|权重|^w(_|$)", re.IGNORECASE)


def likely_weights(frame: pd.DataFrame, positive: np.ndarray, weight: pd.Series | None) -> list[str]:
    rows = slice(None, None, len(frame) // 20_000 + 1)
    numbers = frame.iloc[rows].select_dtypes("number")
    named = [name for name in numbers if _WEIGHT_NAME.search(name) and numbers[name].nunique() > 1]
    if weight is not None:
        return [name for name in numbers if name in named or _proportional(numbers[name], weight.iloc[rows])]
    return [
        name for name in named if not _is_mass(numbers[name], numbers.drop(columns=named), positive[rows])
    ]


def _is_mass(column: pd.Series, others: pd.DataFrame, positive: np.ndarray) -> bool:
    """A part's weight keeps close to a value well above 1, or follows its size within each class."""
    classes = [rows for rows in (positive, ~positive) if column[rows].std() > 0]
    if len(classes) < 2:
        return False
    is_steady = column.median() > 10 and all(column[rows].std() < column[rows].mean() / 3 for rows in classes)
    with np.errstate(all="ignore"):
        return is_steady or all((others[rows].corrwith(column[rows]).abs() > 0.7).any() for rows in classes)


def _proportional(column: pd.Series, weight: pd.Series) -> bool:
    """Within 10% for nine events in ten, of a weight that itself varies by far more."""
    with np.errstate(all="ignore"):
        scale = np.log(np.abs(weight.to_numpy(dtype=float)))
        ratio = np.log(np.abs(column.to_numpy(dtype=float, na_value=np.nan))) - scale
        spread, own = (np.ptp(np.quantile(values, [0.05, 0.95])) for values in (ratio, scale))
    return bool(spread < min(0.2, own / 10))
