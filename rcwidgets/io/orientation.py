"""A table that was saved with a row for each variable. The outcome's name shows it."""

from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from typing import Any

from rcwidgets.core.settings import Settings
from rcwidgets.io.columns import is_named
from rcwidgets.io.dataset import Notes
from rcwidgets.io.layout import Row, is_value
from rcwidgets.io.limits import MOST_COLUMNS
from rcwidgets.io.words import cell_text

_FEWEST_SAMPLES = 10


def is_transposed(head: list[Row], rows: Iterable[Sequence[Any]], settings: Settings, notes: Notes) -> bool:
    """Whether the outcome is named nowhere but in a first column of names, beside its values."""
    wanted = list(filter(None, [getattr(settings, "target", None), *getattr(settings, "targets", ())]))
    names = [row[0] for row in head if sum(map(bool, row)) > _FEWEST_SAMPLES]
    if not wanted or settings.header_row is not None or len(set(names)) < max(2, 0.9 * len(names)):
        return False
    if any(is_named(cell, wanted) for row in head[:30] for cell in row[1:]):
        return False
    found = (row for row in islice(rows, MOST_COLUMNS) if len(row) and is_named(cell_text(row[0]), wanted))
    cells = list(filter(None, map(cell_text, next(found, [])[1:])))
    is_measured = 2 * sum(map(is_value, cells)) > len(cells) and 2 * sum(map(is_value, names)) < len(names)
    if is_outcome := len(cells) >= _FEWEST_SAMPLES and (is_measured or 2 * len(set(cells)) < len(cells)):
        notes.warn("(file)", "transposed", "The outcome names a row, so the table was read transposed.")
    return is_outcome


def transposed(rows: Iterable[Sequence[Any]]) -> list[tuple[Any, ...]]:
    """A title is a row of one cell, and would become a column."""
    return list(zip_longest(*(row for row in rows if len(row) - row.count("") > 1), fillvalue=""))
