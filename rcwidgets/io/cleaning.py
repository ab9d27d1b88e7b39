"""From the cells of any source to a table with unique names and columns of one type each."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Settings
from rcwidgets.io.dataset import Notes, number_block, number_columns
from rcwidgets.io.dates import numbered_dates
from rcwidgets.io.markers import Markers
from rcwidgets.io.numerals import Decimal, decimal_mark, numeral
from rcwidgets.io.text_columns import Conventions, settled


@dataclass(frozen=True)
class RawTable:
    names: list[str]
    """As written: some may be blank or repeated, and there may be fewer than columns."""
    body: pd.DataFrame
    decimal: Decimal | None = None
    """The decimal mark, if the file has shown it."""
    habit: Decimal | None = None
    """The decimal mark that usually goes with the file's separator."""
    is_typed: bool = False
    """Whether the source tells text from numbers."""


def clean_table(raw: RawTable, settings: Settings, notes: Notes) -> pd.DataFrame:
    if raw.body.empty:
        raise InputError("The table has no rows of data. Export it again, or check `header_row` and `sheet`.")
    frame = _named(raw.body.reset_index(drop=True), raw.names, notes)
    decimal = settings.decimal or raw.decimal or _shown_decimal(frame)
    conventions = Conventions(settings, decimal, raw.habit, raw.is_typed)
    typed = {
        j: _typed(frame.columns[j], frame.iloc[:, j], conventions, notes)
        for j, dtype in enumerate(frame.dtypes)
        if not (isinstance(dtype, np.dtype) and dtype.kind in "biufM")
    }
    frame = _replaced(frame, typed)
    return _replaced(frame, _mended_numbers(frame, conventions, notes))


def _named(body: pd.DataFrame, written: list[str], notes: Notes) -> pd.DataFrame:
    """Give each column a name of its own. Drop those with neither name nor cells, and exact repeats."""
    written = [" ".join(name.split()) if "\n" in name else name for name in written]
    written += [""] * (body.shape[1] - len(written))
    taken, counts = set(written), Counter(written)
    names: dict[int, str] = {}
    namesakes: dict[str, list[int]] = {}
    for j, name in enumerate(written[: body.shape[1]]):
        if name and counts[name] == 1:
            names[j] = name
            continue
        column = body.iloc[:, j]
        if not name:
            if column.notna().any():
                names[j] = _unused(f"column {j + 1}", taken)
                if len(counts) > 1:
                    notes.add(names[j], "named", "it had no name")
            continue
        earlier = namesakes.setdefault(name, [])
        if any(column.equals(body.iloc[:, k]) for k in earlier[:10]):
            notes.add(name, "copy left out", f"column {j + 1} has the same name and the same values")
            continue
        names[j] = _unused(name, taken, len(earlier) + 1) if earlier else name
        if earlier:
            notes.add(names[j], "renamed", f"column {j + 1} has the name of an earlier one, and other values")
            notes.gather("Repeated column names were numbered: {}.", names[j])
        earlier.append(j)
    kept = body if len(names) == body.shape[1] else body.iloc[:, list(names)]
    return kept.set_axis(pd.Index(list(names.values()), dtype="str"), axis=1)


def _unused(stem: str, taken: set[str], number: int = 1) -> str:
    while (name := f"{stem} ({number})" if number > 1 else stem) in taken:
        number += 1
    taken.add(name)
    return name


def _shown_decimal(frame: pd.DataFrame) -> Decimal | None:
    """What the numbers that are stored as text show."""
    texts = frame.iloc[:: len(frame) // 200 + 1, ~number_columns(frame)].iloc[:, :200]
    return decimal_mark(
        numeral(cell.strip()) for cell in texts.to_numpy(object).flat if isinstance(cell, str)
    )


def _typed(name: str, column: pd.Series, conventions: Conventions, notes: Notes) -> Any:
    dtype = column.dtype
    if dtype.kind in "biuf":  # nullable, sparse or from Arrow
        if column.hasnans or dtype.kind == "f":
            return column.to_numpy(dtype=float, na_value=np.nan)
        return column.to_numpy(dtype=bool if dtype.kind == "b" else f"{dtype.kind}8")
    if dtype.kind == "m":
        notes.add(name, "read as seconds", "a duration")
        return column.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
    if isinstance(dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if isinstance(dtype, pd.DatetimeTZDtype):
        return column.dt.tz_convert(None)
    return settled(name, column, conventions, notes)


def _mended_numbers(frame: pd.DataFrame, conventions: Conventions, notes: Notes) -> dict[int, Any]:
    """The columns of numbers that hold markers or dates. One pass over all of them finds the few."""
    positions = np.flatnonzero(number_columns(frame))
    block = number_block(frame, positions)
    low, high = np.fmin.reduce(block, axis=0), np.fmax.reduce(block, axis=0)
    numerals = map(numeral, conventions.settings.na_values)
    markers = Markers(number.value(conventions.decimal) for number in numerals if number)
    marked = markers.may_be_in(low, high)
    mended: dict[int, Any] = {}
    for k in np.flatnonzero(marked | (low > 1e4)):
        j, name = int(positions[k]), frame.columns[positions[k]]
        if marked[k] and (values := markers.emptied(name, block[:, k], notes)) is not None:
            mended[j] = values
        elif dates := numbered_dates(name, block[:, k], low[k], high[k]):
            mended[j] = dates[0]
            notes.add(name, "read as dates", dates[1])
    return mended


def _replaced(frame: pd.DataFrame, columns: dict[int, Any]) -> pd.DataFrame:
    """Assigning the columns one by one would take time that grows with the square of their number."""
    if not columns:
        return frame
    kept = np.setdiff1d(np.arange(frame.shape[1]), list(columns))
    joined = pd.concat([frame.iloc[:, kept], pd.DataFrame(columns)], axis=1, ignore_index=True)
    return joined.iloc[:, np.argsort([*kept, *columns])].set_axis(frame.columns, axis=1)
