"""What a column of text or of mixed cells really holds: numbers, dates, durations, flags or labels."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Settings
from rcwidgets.io.dataset import Notes
from rcwidgets.io.dates import are_dates, parse_dates
from rcwidgets.io.layout import spread
from rcwidgets.io.numerals import UNIT, Decimal, Numeral, decimal_mark, numeral
from rcwidgets.io.words import SHEET_ERROR, cell_text, folded, is_status, quoted

_FRACTION = re.compile(r"-?\d+\.\d+")
_PADDED = re.compile(r"0\d+|\d{16,}")
_CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d])[\w.-]+|\d+(-\d+)+")
_DURATION = re.compile(r"(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_FLAGS = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0, "vrai": 1.0, "faux": 0.0}
_SWAPPED_MARKS = str.maketrans(",.", ".,")
_MOST_LABELS = 1000


@dataclass(frozen=True)
class Conventions:
    """What the whole file and the settings say about reading a cell."""

    settings: Settings
    decimal: Decimal | None
    habit: Decimal | None
    is_typed: bool

    @property
    def likely_decimal(self) -> Decimal:
        return self.decimal or self.habit or "point"


def settled(name: str, column: pd.Series, conventions: Conventions, notes: Notes) -> Any:
    """The column in its true type. A historian's readings with `Bad` among them take a short cut."""
    if column.dtype == "str" and conventions.likely_decimal == "point":
        cells = column.to_numpy(dtype=object, na_value="")
        if any(map(_FRACTION.fullmatch, cells[:20])):
            values = pd.to_numeric(cells, errors="coerce").astype(float)
            words = Counter(filter(None, cells[np.isnan(values)]))
            if words and all(map(is_status, words)):
                shown = quoted([word for word, _ in words.most_common()])
                notes.emptied(name, words.total(), f"not a number: {shown}")
                return values
    return _TextColumn(name, column, conventions, notes).settled()


class _TextColumn:
    """Each distinct cell is looked at once."""

    def __init__(self, name: str, column: pd.Series, conventions: Conventions, notes: Notes) -> None:
        self.name, self.conventions, self.notes = name, conventions, notes
        self.is_category = isinstance(column.dtype, pd.CategoricalDtype)
        try:
            codes, distinct = pd.factorize(column)
        except TypeError:  # lists and dicts
            codes, distinct = pd.factorize(column.map(cell_text))
        cells = distinct.tolist()
        texts = [cell_text(cell) for cell in cells]
        keep = np.fromiter(map(bool, texts), bool)
        counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
        if named := {folded(value) for value in conventions.settings.na_values}:
            matches = keep & [folded(text) in named for text in texts]
            self._note_emptied(texts, counts, matches, "listed in `na_values`")
            keep &= ~matches
        self.codes = np.append(np.where(keep, np.cumsum(keep) - 1, -1), -1)[codes]
        self.cells, self.texts = (np.fromiter(items, object)[keep] for items in (cells, texts))
        self.counts = counts[keep]

    def settled(self) -> Any:
        if not len(self.texts):
            return np.full(len(self.codes), np.nan)
        for attempt in () if self.is_category else (self._flags, self._dates, self._durations, self._numbers):
            if (values := attempt()) is not None:
                return values
        return self._labels()

    def _spread(self, values: Any) -> np.ndarray:
        """From a number for each distinct cell to one for each row."""
        return np.append(np.asarray(values, dtype=float), np.nan)[self.codes]

    def _note_emptied(self, texts: Any, counts: np.ndarray, which: np.ndarray, why: str) -> None:
        if which.any():
            common_first = np.flatnonzero(which)[np.argsort(-counts[which], kind="stable")]
            shown = quoted([texts[k] for k in common_first])
            self.notes.emptied(self.name, counts[which].sum(), f"{why}: {shown}")

    def _flags(self) -> np.ndarray | None:
        if len(self.texts) > 10:
            return None
        flags = np.array([_FLAGS.get(text.lower(), np.nan) for text in self.texts])
        if np.isnan(flags).all() or not all(map(is_status, self.texts[np.isnan(flags)])):
            return None
        self._note_emptied(self.texts, self.counts, np.isnan(flags), "neither true nor false")
        values = self._spread(flags)
        if not np.isnan(values).any():
            return values.astype(bool)
        self.notes.add(self.name, "read as numbers", "true is 1 and false is 0")
        return values

    def _dates(self) -> Any:
        if not are_dates(self.texts):
            return None
        settings = self.conventions.settings
        try:
            moments, order = parse_dates(self.name, self.texts, settings.date_order)
        except InputError as error:  # it matters only if the column is used; `time_values` then raises it
            self.notes.warn(self.name, "left as text", f"{error} Until then it cannot serve as the time.")
            return self._labels()
        if 2 * (known := np.flatnonzero(moments.notna())).size <= len(moments):
            return None
        if not isinstance(self.cells[known[0]], str) or order == "year-first":
            self.notes.add(self.name, "read as dates", order)
        else:
            example = f"{self.texts[known[-1]]!r} is {moments[known[-1]]:%Y-%m-%d}"
            self.notes.add(self.name, "read as dates", f"{order}: {example}")
        self._note_emptied(self.texts, self.counts, moments.isna(), "not a date")
        return moments.take(self.codes, fill_value=pd.NaT)

    def _durations(self) -> np.ndarray | None:
        seconds = []
        for cell, text in zip(self.cells, self.texts, strict=True):
            if isinstance(cell, timedelta):
                seconds.append(cell.total_seconds())
            elif match := _DURATION.fullmatch(text):
                seconds.append(3600 * int(match[1]) + 60 * int(match[2]) + float(match[3]))
            elif is_status(text):
                seconds.append(np.nan)
            else:
                return None
        if np.isnan(seconds).all():
            return None
        self.notes.add(self.name, "read as seconds", "hours, minutes and seconds")
        self._note_emptied(self.texts, self.counts, np.isnan(seconds), "not a time")
        return self._spread(seconds)

    def _numbers(self) -> np.ndarray | None:
        if not any(map(numeral, spread(self.texts.tolist(), 200))) or self._is_code():
            return None
        values, odd = self._parsed()
        words = np.isnan(values)
        unknown = words.copy()
        unknown[words] = [not is_status(text) for text in self.texts[words]]
        if words.all() or not self._is_measurement(values[~words], unknown):
            return None
        self._note_emptied(self.texts, self.counts, words, "not a number")
        self._note_spellings(odd, values)
        if any(re.search(r"\d", text) for text in self.texts[unknown]):
            self.notes.gather("Cells that mix digits and words were taken as empty in {}.", self.name)
        return self._spread(values)

    def _is_code(self) -> bool:
        """007 is a name, and so are a few digits that a typed table holds as text."""
        if not all(text.isdecimal() or not numeral(text) for text in self.texts):
            return False
        if any(map(_PADDED.fullmatch, self.texts)) and any(isinstance(cell, str) for cell in self.cells):
            return True
        is_text = all(isinstance(cell, str) and cell.isdecimal() for cell in self.cells)
        return self.conventions.is_typed and is_text and len(self.texts) <= 20

    def _parsed(self) -> tuple[np.ndarray, dict[int, Numeral]]:
        """The values, NaN for words, and the cells that are more than plain numbers."""
        values = self._plain_values()
        odd = {int(k): number for k in np.flatnonzero(np.isnan(values)) if (number := self._numeral(k))}
        own = None
        if any(number.mark == "comma" or number.is_ambiguous for number in odd.values()):
            odd = {k: number for k in range(len(values)) if (number := self._numeral(k))}
            own = decimal_mark(odd.values())
            values[:] = np.nan
        unit = self._unit(odd, self.counts[~np.isnan(values)].sum())
        odd = {k: number for k, number in odd.items() if number.unit in ("", unit)}
        decimal = self.conventions.settings.decimal or own
        for k, number in odd.items():
            values[k] = number.value(decimal or (self._assumed(k, number) if number.is_ambiguous else None))
        return values, odd

    def _plain_values(self) -> np.ndarray:
        """What pandas can convert at once."""
        decimal, cells = self.conventions.likely_decimal, self.cells
        if decimal == "comma":
            cells = [cell.translate(_SWAPPED_MARKS) if isinstance(cell, str) else cell for cell in cells]
        return np.array(pd.to_numeric(cells, errors="coerce"), dtype=float)

    def _unit(self, odd: dict[int, Numeral], n_plain: int) -> str:
        """The one unit that may be dropped. A cell with another is no number, and nor is a label like 2A."""
        units: Counter[str] = Counter()
        for k, number in odd.items():
            units[number.unit] += self.counts[k]
        n_numbers = units.total() + n_plain
        unit = next((u for u, n in units.most_common() if u and (2 * n >= n_numbers or u in "%€$£¥")), "")
        is_doubtful = unit.isalpha() and (len(unit) == 1 or not re.fullmatch(UNIT, unit))
        is_label = is_doubtful and len(self.texts) <= 20 and not any(number.mark for number in odd.values())
        return "" if is_label else unit

    def _numeral(self, k: Any) -> Numeral | None:
        cell = self.cells[k]
        if isinstance(cell, int | float | np.number):
            return Numeral(float(cell), float(cell))
        number = numeral(self.texts[k])
        return number if isinstance(cell, str) or not number else Numeral(number.point, number.point)

    def _assumed(self, k: int, number: Numeral) -> Decimal:
        """How to read 1,234 where its column does not show it: as the file shows, unless habit objects."""
        shown, habit = self.conventions.decimal, self.conventions.habit
        if number.mark == self.conventions.likely_decimal:
            return self.conventions.likely_decimal
        if shown is None or habit == number.mark:
            raise InputError(
                f"Column {self.name!r} holds {self.texts[k]!r}, which is {number.point:.12g} with a decimal "
                f"point and {number.comma:.12g} with a decimal comma. Set `decimal` to point or comma."
            )
        return shown

    def _is_measurement(self, numbers: np.ndarray, unknown: np.ndarray) -> bool:
        """Numbers with some words among them, and not labels of which some are numbers (1, 2, 3A, spare)."""
        if not unknown.any():
            return True
        share = self.counts[unknown].sum() / self.counts.sum()
        is_whole = bool((numbers == np.floor(numbers)).all())
        codes = sum(
            n
            for text, n in zip(self.texts[unknown], self.counts[unknown], strict=True)
            if _CODE.fullmatch(text)
        )
        if len(numbers) <= 2 or (is_whole and codes > 0.01 * self.counts.sum()):
            return False
        return bool(
            share <= 0.05 or (len(numbers) > 2 * unknown.sum() and (len(numbers) > 10 or not is_whole))
        )

    def _note_spellings(self, odd: dict[int, Numeral], values: np.ndarray) -> None:
        bounds = [k for k, number in odd.items() if number.is_bound]
        if bounds:
            what = (
                f"{self.counts[bounds].sum():,} such as {self.texts[bounds[0]]!r} were taken at their bound"
            )
            self.notes.add(self.name, "cells changed", what)
            self.notes.gather(
                "Values written as below or above a bound were taken at the bound in {}.", self.name
            )
        spelt = [
            k for k, n in odd.items() if not n.is_bound and not re.fullmatch(r"[-+\d.eE]+", self.texts[k])
        ]
        spelt = [k for k, n in odd.items() if n.is_ambiguous and values[k] != n.point] + spelt
        if spelt:
            self.notes.add(
                self.name, "read as numbers", f"{self.texts[spelt[0]]!r} is {values[spelt[0]]:.12g}"
            )
        elif self.conventions.is_typed and any(isinstance(cell, str) for cell in self.cells):
            self.notes.add(self.name, "read as numbers", "they were stored as text")

    def _labels(self) -> Any:
        """Text. Spellings that differ only in case or spacing become the commonest of them."""
        labels = self.texts.copy()
        errors = np.array([text[0] == "#" and SHEET_ERROR.fullmatch(text) is not None for text in labels])
        self._note_emptied(self.texts, self.counts, errors, "a spreadsheet error")
        if len(labels) <= _MOST_LABELS:
            usual: dict[str, str] = {}
            for k in np.argsort(-self.counts, kind="stable"):
                labels[k] = usual.setdefault(folded(labels[k]), labels[k])
            if len(changed := np.flatnonzero(labels != self.texts)):
                example = f"{self.texts[changed[0]]!r} is {labels[changed[0]]!r}"
                self.notes.add(
                    self.name, "spellings merged", f"in {self.counts[changed].sum():,} cells: {example}"
                )
        labels[errors] = None
        return pd.array(labels, dtype="str").take(self.codes, allow_fill=True)
