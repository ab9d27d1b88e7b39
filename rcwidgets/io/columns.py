"""Find the columns, sheets and trees that settings name."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from glob import has_magic

import pandas as pd

from rcwidgets.core.errors import InputError, suggestion
from rcwidgets.io.words import folded, quoted

DOUBTS = "rcwidgets_doubts"
"""In a table's `attrs`: what may be wrong with how its file was read. A refusal begins with that."""


def find_column(frame: pd.DataFrame, name: str, setting: str) -> str:
    """The table's own spelling of the column that `setting` calls `name`."""
    if name in frame.columns:
        return name
    if (found := _respelt(frame.columns.tolist(), name, setting)) is None:
        problem = f"`{setting}` names {name!r}, which is not a column. {suggestion(name, frame.columns)}"
        raise InputError(frame.attrs.get(DOUBTS, "") + problem)
    return found


def find_columns(frame: pd.DataFrame, names: Iterable[str], setting: str) -> list[str]:
    """The columns that names, or patterns such as `y_*`, pick. A column's own name is never a pattern."""
    found: list[str] = []
    for name in names:
        is_pattern = name not in frame.columns and has_magic(name)
        matches = [column for column in frame.columns if fnmatchcase(column, name)] if is_pattern else []
        found += matches or [find_column(frame, name, setting)]
    return list(dict.fromkeys(found))


def is_named(column: str, names: Iterable[str]) -> bool:
    """Whether one of a setting's names or patterns means this column."""
    return any(_as_words(column) == _as_words(name) or fnmatchcase(column, name) for name in names)


def find_part(names: list[str], wanted: str, kind: str) -> str:
    """The sheet or tree that the `sheet` setting means, by its name or else by its number."""
    if wanted in names:
        return wanted
    if (found := _respelt(names, wanted, "sheet")) is not None:
        return found
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"`sheet` is {wanted!r}, and the file has no such {kind}. {suggestion(wanted, names)}")


def _as_words(name: str) -> str:
    """`Lot ID`, `lot_id` and `lotId` alike, but not `x1_1` and `x11`. NumPy puts `# ` before a header."""
    return re.sub(r"(?<!\d)[ _]|[ _](?!\d)", "", folded(name).removeprefix("# "))


def _as_number(name: str) -> float | str:
    """papermill and YAML turn `007` into 7 and `400.50` into 400.5."""
    try:
        return float(name)
    except ValueError:
        return name


_LIKENESSES: tuple[Callable[[str], object], ...] = (folded, _as_number, _as_words)


def _respelt(names: list[str], wanted: str, setting: str) -> str | None:
    for likeness in _LIKENESSES:
        key = likeness(wanted)
        matches = [name for name in names if likeness(name) == key]
        if len(matches) > 1:
            raise InputError(
                f"`{setting}` names {wanted!r}, which fits {quoted(matches)}. Spell it as one of them."
            )
        if matches:
            return matches[0]
    return None
