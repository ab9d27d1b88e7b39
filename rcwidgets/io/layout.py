"""Find the column names among a file's first rows, which may also hold titles, metadata and units."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, pairwise, repeat

from rcwidgets.core.errors import InputError
from rcwidgets.io.dataset import Notes
from rcwidgets.io.dates import is_date
from rcwidgets.io.numerals import numeral
from rcwidgets.io.units import UNIT
from rcwidgets.io.words import LIMIT, is_status, is_summary, quoted

Row = list[str]
HEAD_ROWS = 500
"""How many rows a reader shows to `find_layout`."""
_UNIT = re.compile(rf"[\[(].*[\])]|-+|(?i:units?:?|a\.u\.)|(?:{UNIT})[23²³]?(?:[/·*].{{1,8}})?")
_PLACEHOLDER = re.compile(r"(?:C|V|Var|Col(?:umn)? ?|Field ?)\d+(?:-[TD])?|[A-Z]{1,2}|")
"""Minitab's C1 and its like, above the real names."""
_DIGIT = re.compile(r"\d")


def is_value(text: str) -> bool:
    """Whether a cell is a number or a date. `400 nm` is not: it could be a name."""
    number = numeral(text)
    return not number.unit[:1].isalpha() if number else is_date(text)


def spread(items: list, most: int) -> list:
    """At most about `most` items, evenly spaced, with the first and the last few among them."""
    return items if len(items) <= most else items[:8] + items[8 : -8 : len(items) // most + 1] + items[-8:]


def _numbers(cells: list[str]) -> list[float]:
    return [number.value(None) for number in map(numeral, cells) if number]


class RowProfile:
    """What the rows of data look like, so that other rows can be told from them."""

    def __init__(self, rows: list[Row]) -> None:
        filled = [len(row) - row.count("") for row in rows]
        start = next(i for i, count in enumerate(filled) if 2 * count > max(filled))
        later = [row for row, count in zip(rows[start + 1 :], filled[start + 1 :], strict=True) if count]
        body = spread(later, 60) or [rows[start]]
        counts = Counter(j for row in body for j, cell in enumerate(row) if cell)
        self.used = spread(sorted(j for j, count in counts.items() if 5 * count > len(body)), 80)
        self.numeric: dict[int, list[str]] = {}
        """Some cells of each column of numbers or dates."""
        self.numbered = set(range(min(self.used, default=0)))
        """The columns that hold no words without a digit: identifiers, numbers, or nothing."""
        for j in self.used:
            cells = [row[j] for row in body if j < len(row) and not is_status(row[j])]
            if (values := list(filter(is_value, cells))) and 2 * len(values) >= len(cells):
                self.numeric[j] = values
            if 2 * len(list(filter(_DIGIT.search, cells))) > len(cells):
                self.numbered.add(j)
        early = Counter(j for row in later[:30] for j, _ in self.cells(row))
        self.always = [j for j in self.used if early[j] > 0.6 * len(later[:30])]
        found = Counter(cell for row in body if self.values(row) for cell in self.cells(row))
        captions = {(j, cell) for j, cell in found if is_summary(cell) or self.is_caption(j, cell)}
        often = (cell for cell, n in found.items() if n > max(1, (cell in captions) * len(body) / 8))
        self.labels = {(j, cell) for j, cell in often if j not in self.numeric}

    def is_caption(self, j: int, cell: str) -> bool:
        return j in self.numbered and not (_DIGIT.search(cell) or is_status(cell))

    def cells(self, row: Row) -> list[tuple[int, str]]:
        return [(j, row[j]) for j in self.used if j < len(row) and row[j]]

    def values(self, row: Row) -> list[str]:
        return [cell for j, cell in self.cells(row) if j in self.numeric and is_value(cell)]

    def words(self, row: Row) -> list[str]:
        """Text where the data have numbers."""
        odd = [cell for j, cell in self.cells(row) if j in self.numeric and not is_value(cell)]
        return [cell for cell in odd if not is_status(cell) or not cell.strip("-")]

    def has_labels(self, row: Row) -> bool:
        """Whether the row shares a category with rows of data."""
        return not self.labels.isdisjoint(self.cells(row))

    def is_full(self, row: Row) -> bool:
        return 2 * len(self.cells(row)) > len(self.used)

    def is_wordy(self, row: Row) -> bool:
        return len(self.words(row)) > len(self.values(row)) + self.has_labels(row)

    def is_outlying(self, row: Row) -> bool:
        """Whether most of the row's numbers are far outside the range of their columns."""
        far = 0
        for j, cell in self.cells(row):
            own, others = _numbers([cell]), _numbers([c for c in self.numeric.get(j, []) if c is not cell])
            if own and len(others) >= 3:
                low, high = min(others), max(others)
                far += abs(own[0] - (low + high) / 2) > 5 * (high - low) > 0
        return far >= 2 and 2 * far > len(self.numeric)

    def n_names(self, row: Row) -> int:
        return len({cell for _, cell in self.cells(row)})

    def is_names(self, row: Row) -> bool:
        return self.is_wordy(row) and 2 * self.n_names(row) > len(self.used)

    def is_units(self, row: Row) -> bool:
        words = self.words(row)
        return 2 * sum(_UNIT.fullmatch(word) is not None for word in words) > len(words)


@dataclass(frozen=True)
class Layout:
    names: Row
    """Empty if no row holds names."""
    first: int
    """How many rows come before the data."""
    profile: RowProfile
    place: str = "no row of names"
    titles: tuple[str, ...] = ()
    """How each row above the names begins. Those of an appended file begin alike."""


def find_layout(rows: list[Row], header_row: int | None, notes: Notes) -> Layout:
    if not any(map(any, rows)):
        raise InputError("The table is empty. Export it again, or choose another file or `sheet`.")
    if header_row and (header_row > len(rows) or not any(rows[header_row - 1])):
        raise InputError(f"`header_row` is {header_row}, and that row is empty. Count the rows from 1.")
    profile = RowProfile(rows[header_row - 1 :] if header_row else rows)
    if header_row == 0:
        return Layout([], 0, profile)
    header = header_row - 1 if header_row else _find_header(rows, profile)
    top = next((i for i, row in enumerate(rows) if profile.is_full(row)), 0) if header is None else header
    _note_rows_above(rows[:top], profile, notes, asked=header_row is not None)
    if header is None:
        sentence = "No row looks like column names, so the columns are called 'column 1' and so on."
        notes.warn("(file)", "no header", f"{sentence} If a row does hold them, set `header_row`.")
        return Layout([], top, profile)
    names = _with_groups(rows[header], rows[header - 1] if header and not header_row else [], profile, notes)
    first = header + 1 + rows_before_data(enumerate(rows[header + 1 :], header + 2), profile, notes)
    titles = tuple(next(filter(None, row)) for row in rows[:header] if any(row))
    return Layout(names, first, profile, f"names in row {header + 1}", titles)


def _find_header(rows: list[Row], profile: RowProfile) -> int | None:
    full = [i for i, row in enumerate(rows) if profile.is_full(row)]
    if not full or not profile.numeric:
        return full[0] if full else next(i for i, row in enumerate(rows) if any(row))
    best, n_data = None, 0
    for i in full[:-1]:
        if profile.is_names(rows[i]):
            best, n_data = (i if best is None or _supplants(rows, i, best, profile) else best), 0
        elif best == i - 1 and _is_under_groups(rows[i], rows[i - 1], profile):
            return i
        elif best is not None and (n_data := n_data + 1) >= 3:
            break
    if best is not None and not (profile.is_units(rows[best]) and _is_numbered(rows[best - 1], profile)):
        return best
    return next((i for i in full[:3] if _is_numbered(rows[i], profile, first=i == full[0])), None)


def _supplants(rows: list[Row], later: int, earlier: int, profile: RowProfile) -> bool:
    """Of two rows of words, the earlier one holds the names unless it looks like a preamble."""
    gain = profile.n_names(rows[later]) - profile.n_names(rows[earlier])
    if profile.is_units(rows[later]) and len(profile.words(rows[later])) <= len(profile.words(rows[earlier])):
        return False
    opening = next(filter(None, rows[earlier]))
    set_apart = not all(map(any, rows[earlier:later])) or opening.startswith("#") or opening.endswith(":")
    has_twins = profile.n_names(rows[earlier]) < sum(map(bool, rows[earlier])) == len(profile.used)
    is_generic = all(map(_PLACEHOLDER.fullmatch, rows[earlier]))
    is_units = earlier > 0 and profile.is_units(rows[earlier]) and profile.is_full(rows[earlier - 1])
    return gain > 0 or (gain == 0 and (set_apart or has_twins or is_generic or is_units))


def _is_under_groups(row: Row, above: Row, profile: RowProfile) -> bool:
    """Whether this row names the columns that the one above leaves blank, if with few distinct names."""
    is_fuller = len(profile.words(row)) > len(profile.words(above))
    return is_fuller and profile.is_wordy(row) and not profile.is_units(row)


def _is_numbered(row: Row, profile: RowProfile, first: bool = True) -> bool:
    """Whether a row with numbers in it is a header all the same, such as one of wavelengths."""
    if not profile.is_full(row):
        return False
    if first and any(word.strip("-") for word in profile.words(row)):
        return True
    if profile.has_labels(row):
        return False
    numbers = _numbers(profile.values(row))
    steps = {(a < b) - (a > b) for a, b in pairwise(numbers)}
    is_axis = len(numbers) >= 3 and steps in ({1}, {-1})
    has_name = any(j not in profile.numeric and not _DIGIT.search(cell) for j, cell in profile.cells(row))
    if is_axis and (has_name or len(numbers) > 4 or row == [str(j) for j in range(len(row))]):
        return True
    return first and (has_name or profile.is_outlying(row))


def _note_rows_above(rows: list[Row], profile: RowProfile, notes: Notes, asked: bool) -> None:
    if texts := [" ".join(filter(None, row)) for row in rows if any(row)]:
        notes.add("(rows)", "left out", f"{len(texts):,} above the table: {quoted(texts, 2)}")
    if not asked and sum(profile.is_full(row) and bool(profile.values(row)) for row in rows) >= 3:
        notes.warnings.append(
            f"The table was taken to start in row {len(rows) + 1}, and rows with numbers above it were left "
            "out. If they belong to it, set `header_row`."
        )


def _with_groups(names: Row, above: Row, profile: RowProfile, notes: Notes) -> Row:
    """Under a row of group names, a name that repeats takes its group's, and so does a blank one."""
    counts = Counter(names)
    is_preamble = any(cell.startswith("#") or cell.endswith(":") for cell in above) or profile.values(above)
    if sum(map(bool, above)) < 2 or is_preamble:
        return names
    joined, group = [], ""
    for name, over in zip(names, chain(above, repeat("")), strict=False):
        group = over or group
        joined.append(f"{group} {name}".strip() if name and counts[name] > 1 else name or over)
    if joined != names:
        notes.add("(file)", "names joined", "repeated or blank names were completed from the row above")
    return joined


def rows_before_data(rows: Iterable[tuple[int, Row]], profile: RowProfile, notes: Notes) -> int:
    """How many of the numbered rows below a header hold units, limits, test numbers or descriptions."""
    above, n_certain = [], 0
    for number, row in rows:
        if profile.has_labels(row) or any(map(is_date, row[:8])):
            break
        j, label = next(((j, cell) for j, cell in enumerate(row) if cell), (0, ""))
        is_caption, is_wordy = profile.is_caption(j, label), profile.is_wordy(row)
        has_gap = not set(profile.always) <= dict(profile.cells(row)).keys()
        is_limit = is_summary(label) or (is_caption and label.lower() in ("high", "low", "upper", "lower"))
        is_limit = is_limit or any(LIMIT.fullmatch(cell.lower()) for cell in row[:3] + row[-3:])
        is_known = is_limit or (is_wordy and profile.is_units(row))
        above.append((number, list(filter(None, row)), is_known))
        is_next = not any(cells for _, cells, _ in above[n_certain:-1])
        if label and (is_known or (is_next and (is_wordy or (is_caption and has_gap)))):
            n_certain = len(above)
        elif (label and not (is_caption or has_gap)) or len(above) > n_certain + 8:  # else limits may follow
            break
    for number, cells, is_known in above[:n_certain]:
        if is_known:
            notes.add("(rows)", "left out", f"row {number} holds units or limits: {quoted(cells)}")
        elif cells:
            what = f"Row {number} ({quoted(cells, 3)}) is unlike the rows of data, and was left out."
            notes.warn("(rows)", "left out", f"{what} If it holds the names, set `header_row` to {number}.")
    return n_certain
