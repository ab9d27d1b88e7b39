"""A table's columns as a numeric matrix, the same for the rows that train and for later ones."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.facts import Facts
from rcwidgets.display.blocks import listed, strong
from rcwidgets.io.dataset import Entry, Notes, number_block, number_columns
from rcwidgets.io.dates import are_dates
from rcwidgets.io.limits import check_shape
from rcwidgets.io.words import cell_text, folded, quoted

EMPTY, OTHER = "(empty)", "(other)"
_FEWEST_ROWS_PER_LEVEL = 5
_MOST_LEVELS = 100
_LIKE_A_NUMBER = re.compile(r"\W{0,3}\d+([.,]\d|\s|$)|.{1,8}\d[.,]\d")


class Input(Facts):
    """How one column is encoded. A number is one term, and a category has a 0/1 term for each level."""

    name: str
    levels: tuple[str, ...] = ()
    """For a category, the levels that have a term. Of two, one is enough."""
    known: tuple[str, ...] = ()
    """All its levels. Any other value counts as rare."""
    markers: tuple[float, ...] = ()
    """Values such as -999 that lie outside all seen in training. A small file cannot show what they are."""

    @property
    def terms(self) -> list[str]:
        return [f"{self.name} is {level}" for level in self.levels] or [self.name]


@dataclass(frozen=True)
class Features:
    inputs: list[Input]
    matrix: np.ndarray
    """Rows by terms: float64, in the user's units, NaN where a cell is empty."""

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(one.name for one in self.inputs)

    @cached_property
    def owner(self) -> np.ndarray:
        """The variable of each term, ascending."""
        return np.repeat(np.arange(len(self.inputs)), [len(one.levels) or 1 for one in self.inputs])

    @cached_property
    def levels(self) -> tuple[str | None, ...]:
        """The level that each term marks; None for a number."""
        return tuple(level for one in self.inputs for level in one.levels or [None])

    @cached_property
    def is_level(self) -> np.ndarray:
        return np.array([level is not None for level in self.levels])

    def without(self, names: Collection[str]) -> Self:
        kept = np.array([name not in names for name in self.variables])
        if kept.all():
            return self
        inputs = _at_least_one([one for one in self.inputs if one.name not in names])
        return type(self)(inputs, self.matrix[:, kept[self.owner]])


def learn_inputs(frame: pd.DataFrame, categories: Collection[str] = ()) -> tuple[list[Input], list[Entry]]:
    """Every usable column, and the audit. `categories` are numbers that only name things."""
    names = frame.columns.tolist()
    positions = np.flatnonzero(number_columns(frame) & ~frame.columns.isin(list(categories)))
    is_usable, n_empty, entries = _check_numbers(number_block(frame, positions), positions, names)
    inputs = {j: Input(name=names[j]) for j in positions[is_usable].tolist()}
    # A column with one value and some empty cells still tells which cells are empty.
    is_flag = ~is_usable & (np.minimum(n_empty, len(frame) - n_empty) >= _FEWEST_ROWS_PER_LEVEL)
    for j in np.setdiff1d(np.arange(len(names)), positions[~is_flag]).tolist():
        entries[j], category = _category(names[j], frame.iloc[:, j])
        inputs |= {j: category} if category else {}
    return _at_least_one([inputs[j] for j in sorted(inputs)]), [entries[j] for j in sorted(entries)]


def tell_of_lost_numbers(frame: pd.DataFrame, audit: list[Entry], notes: Notes) -> None:
    """A column that is mostly numbers, and is not used as numbers, gets a line in the summary."""
    is_number = dict(zip(frame.columns, number_columns(frame), strict=True))
    flat: list[str] = []
    codes: list[str] = []
    unread: list[str] = []
    for name, action, reason in audit:
        if is_number[name] or reason == "every cell is empty":
            flat += [name] * (action == "excluded")
        elif reason != "a date":
            cells = frame[name].dropna()
            texts = [cell_text(cell) for cell in cells.iloc[:: len(cells) // 200 + 1]]
            is_lost = action == "excluded" or "pooled" in reason
            if is_lost and 2 * sum(bool(_LIKE_A_NUMBER.match(text)) for text in texts) > len(texts):
                is_code = all(text.lstrip("#").isdecimal() for text in texts) or len(set(texts)) == 1
                (codes if is_code else unread).append(f"{strong(name)} ({quoted(texts[:1])})")
    if flat:
        notes.remarks.append(f"Not used, because they are constant or empty: {listed(map(strong, flat))}.")
    if codes:
        notes.remarks.append(f"Taken as codes, and not used as numbers: {listed(codes)}.")
    if unread:
        notes.warnings.append(
            f"These look like numbers, but could not be read or used as such: {listed(unread)}. "
            "Write one number in each cell."
        )


def encode(frame: pd.DataFrame, inputs: list[Input]) -> np.ndarray:
    """Rows by terms, column-major."""
    found = frame.columns.get_indexer([one.name for one in inputs])
    if lacking := [repr(inputs[k].name) for k in np.flatnonzero(found < 0)]:
        raise InputError(f"The table lacks {listed(lacking)}, which the model needs. Add or rename them.")
    starts = np.cumsum([0, *(len(one.levels) or 1 for one in inputs)])
    check_shape(len(frame), int(starts[-1]))
    matrix = np.empty((len(frame), starts[-1]), order="F")
    is_plain = number_columns(frame)[found] & [not one.levels and not one.markers for one in inputs]
    plain = np.flatnonzero(is_plain)
    # Run by run, as slices: an index array would make a copy on the way.
    breaks = np.flatnonzero((np.diff(found[plain]) != 1) | (np.diff(plain) != 1)) + 1
    for run in np.split(plain, breaks) if len(plain) else ():
        block = frame.iloc[:, found[run[0]] : found[run[-1]] + 1]
        matrix[:, starts[run[0]] : starts[run[-1] + 1]] = block.to_numpy(dtype=float, na_value=np.nan)
    for k in np.flatnonzero(~is_plain):
        matrix[:, starts[k] : starts[k + 1]] = _terms(inputs[k], frame.iloc[:, found[k]])
    matrix[np.isinf(matrix)] = np.nan
    return matrix


def numbers(column: pd.Series) -> np.ndarray:
    """A column that must hold numbers, with NaN where it is empty."""
    values = pd.to_numeric(column, errors="coerce")
    if (text := column[values.isna() & column.notna()]).size:
        raise InputError(
            f"Column {column.name!r} should hold numbers, and holds {text.iloc[0]!r}. Correct it, or name "
            "that value in `na_values`."
        )
    return values.to_numpy(dtype=float, na_value=np.nan)


def cell_labels(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number among the distinct cells, and those as text: 7 for 7.0, whatever its type."""
    codes, cells = pd.factorize(column, use_na_sentinel=False)
    return codes, np.array([cell_text(cell) for cell in cells], dtype=object)


def _terms(one: Input, column: pd.Series) -> np.ndarray:
    if not one.levels:
        values = numbers(column)
        return np.where(np.isin(values, one.markers), np.nan, values)[:, None]
    codes, texts = cell_labels(column)
    spelling = {folded(level): level for level in one.known} | {level: level for level in one.known}
    labels = [spelling.get(text or EMPTY) or spelling.get(folded(text), OTHER) for text in texts]
    return (np.array(labels, dtype=object)[:, None] == np.array(one.levels, dtype=object))[codes]


def _at_least_one(inputs: list[Input]) -> list[Input]:
    if not inputs:
        raise InputError(
            "No column is left to use as an input: each is excluded, constant, empty, a date or an "
            "identifier. Add columns of measurements, or shorten `exclude`."
        )
    return inputs


def _check_numbers(
    block: np.ndarray, positions: np.ndarray, names: list[str]
) -> tuple[np.ndarray, np.ndarray, dict[int, Entry]]:
    """Which columns vary, their counts of empty cells, and the audit's lines."""
    n_rows, entries = len(block), {}
    low, high = block.min(axis=0, initial=np.inf), block.max(axis=0, initial=-np.inf)
    n_empty = np.zeros(len(low), int)
    gappy = np.flatnonzero(~np.isfinite(low) | ~np.isfinite(high))
    for some in np.array_split(gappy, len(gappy) * n_rows // 1_000_000 + 1):
        values = block[:, some]
        values[np.isinf(values)] = np.nan
        n_empty[some] = np.isnan(values).sum(axis=0)
        low[some] = np.fmin.reduce(values, axis=0, initial=np.nan)
        high[some] = np.fmax.reduce(values, axis=0, initial=np.nan)
    # Relative, so that the unit does not matter: only rounding in the last two digits is ignored.
    is_usable = high / 2 - low / 2 > 2e-15 * np.maximum(np.abs(low), np.abs(high))
    for k in np.flatnonzero(~is_usable | (n_empty > 0)):
        gaps = f"{n_empty[k]:,} of {n_rows:,} cells are empty"
        if is_usable[k]:
            action, reason = "kept with gaps", gaps
        elif n_empty[k] == n_rows:
            action, reason = "excluded", "every cell is empty"
        else:
            action, reason = "excluded", f"constant at {low[k] + 0:g}" + f", and {gaps}" * bool(n_empty[k])
        entries[positions[k]] = Entry(names[positions[k]], action, reason)
    return is_usable, n_empty, entries


def _category(name: str, column: pd.Series) -> tuple[Entry, Input | None]:
    if column.dtype.kind == "M" or are_dates([cell_text(c) for c in column.dropna().iloc[:50].unique()]):
        return Entry(name, "excluded", "a date"), None
    codes, texts = cell_labels(column)
    counts = pd.Series(np.bincount(codes)).groupby([text or EMPTY for text in texts]).sum()
    if len(counts) == 1:
        return Entry(name, "excluded", "the same in every row" if texts[0] else "every cell is empty"), None
    common = counts[counts >= _FEWEST_ROWS_PER_LEVEL].nlargest(_MOST_LEVELS)
    pooled = len(column) - common.sum()
    known = sorted({*common.index, *[OTHER] * bool(pooled)})
    if pooled > column.count() / 2 or len(known) == 1:
        return Entry(name, "excluded", f"an identifier: {column.nunique():,} values, most of them rare"), None
    rare = f"; rare ones are pooled in {pooled:,} rows" if pooled else ""
    entry = Entry(name, "used as a category", f"{len(known)} levels{rare}")
    return entry, Input(name=name, levels=tuple(known[len(known) == 2 :]), known=tuple(known))
