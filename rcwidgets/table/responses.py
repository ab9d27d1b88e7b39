"""Many columns to a matrix of responses: binary, continuous or mixed, and partly unlabelled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.io.dataset import Entry, Notes
from rcwidgets.table.outcomes import has_outcome

FEWEST_OF_A_CLASS, FEWEST_LABELS = 10, 30
_MOST_CLASSES = 20


@dataclass(frozen=True)
class Responses:
    names: tuple[str, ...]
    rows: np.ndarray
    """Positions of the table's rows that have some label."""
    values: np.ndarray
    """Those rows by responses, with NaN where unlabelled. A binary response is 0 or 1."""
    binary: np.ndarray
    left_out: tuple[str, ...]
    """Responses with too few labels to judge an input by."""


def read_responses(frame: pd.DataFrame, columns: Sequence[str], notes: Notes) -> Responses:
    usable: dict[str, np.ndarray] = {}
    left_out: list[Entry] = []
    for column in columns:
        for name, values in _encode(
            column, frame[column].where(has_outcome(frame[column], notes)), notes
        ).items():
            if reason := _shortfall(values):
                left_out.append(Entry(name, "not used as a response", reason))
            else:
                usable[name] = values
    if not usable:
        raise InputError(
            f"No response can be used. {left_out[0].column!r} has {left_out[0].reason}. "
            "Check `targets`, or add labelled rows."
        )
    matrix = np.column_stack(list(usable.values()))
    rows = np.flatnonzero(~np.isnan(matrix).all(axis=1))
    if lost := len(frame) - len(rows):
        notes.add("(rows)", "left out", f"{lost:,} without a value of any response")
    binary = np.array([_is_binary(values) for values in usable.values()])
    notes.audit += left_out
    names = tuple(entry.column for entry in left_out)
    return Responses(tuple(usable), rows, matrix[rows], binary, names)


def _encode(name: str, column: pd.Series, notes: Notes) -> dict[str, np.ndarray]:
    """Which of two values becomes 1 does not matter: neither the AUC nor the loss depends on it."""
    if pd.api.types.is_numeric_dtype(column):
        column = pd.Series(column.to_numpy(dtype=float, na_value=np.nan))
    codes, levels = pd.factorize(column, sort=True)
    if len(levels) <= 2:
        return {name: np.where(codes < 0, np.nan, codes)}
    if pd.api.types.is_numeric_dtype(column):
        return {name: _compressed(name, column.to_numpy(), notes)}
    if len(levels) > _MOST_CLASSES:
        raise InputError(
            f"Response {name!r} holds {len(levels):,} distinct values that are not numbers, such as "
            f"{str(levels[0])!r}. Leave it out of `targets`, or recode it to at most {_MOST_CLASSES} classes."
        )
    notes.add(name, "split into responses", f"one for each of its {len(levels)} classes")
    return {f"{name} = {level}": np.where(codes < 0, np.nan, codes == c) for c, level in enumerate(levels)}


def _compressed(name: str, values: np.ndarray, notes: Notes) -> np.ndarray:
    """Where a few rows hold most of the variance, R² is too noisy to protect a response: take an asinh."""
    centred = values - np.nanmedian(values)
    away = np.sort(np.abs(centred[np.abs(centred) > 0]))
    squares = (away / away[-1]) ** 2
    if len(away) < FEWEST_LABELS or squares[-(len(away) // 100 + 1) :].sum() < 0.5 * squares.sum():
        return values
    notes.add(name, "scored on an asinh scale", "1% of its rows hold most of its variance")
    return np.arcsinh(centred / np.median(away))


def _is_binary(values: np.ndarray) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def _shortfall(values: np.ndarray) -> str:
    known = values[~np.isnan(values)]
    if len(known) < FEWEST_LABELS:
        return f"{len(known)} labelled rows, where {FEWEST_LABELS} are needed"
    if known.min() == known.max():
        return "the same value in every row"
    if _is_binary(known) and (rarer := int(min(known.sum(), len(known) - known.sum()))) < FEWEST_OF_A_CLASS:
        return f"{rarer} rows of its rarer class, where {FEWEST_OF_A_CLASS} are needed"
    return ""
