"""What a column of text or of mixed cells really holds: numbers, dates, durations, flags or labels."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Settings
from rcwidgets.io.columns import is_named
from rcwidgets.io.dataset import Notes
from rcwidgets.io.dates import are_dates, parse_dates
from rcwidgets.io.layout import spread
from rcwidgets.io.numerals import Decimal, Numeral, decimal_mark, numeral
from rcwidgets.io.units import in_one_unit
from rcwidgets.io.words import SHEET_ERROR, cell_text, folded, is_status, quoted

_FRACTION = re.compile(r"-?\d+\.\d+")
_CODE = re.compile(r"(?=.*\d)(?=.*[^\W\d])[\w.-]+|\d+(-\d+)+")
_DURATION = re.compile(r"\d{1,6}:[0-5]\d:[0-5]\d(\.\d+)?", re.ASCII)
_FLAGS = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0, "vrai": 1.0, "faux": 0.0}
_SWAP_MARKS = str.maketrans(",.", ".,")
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
            if all(map(is_status, words)) and (words or not conventions.is_typed):
                if shown := quoted([word for word, _ in words.most_common()]):
                    notes.emptied(name, words.total(), f"not a number: {shown}")
                return values
    return _TextColumn(name, column, conventions, notes).settled()


def _seconds(cell: Any, text: str) -> float:
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    return pd.Timedelta(text).total_seconds() if _DURATION.fullmatch(text) else np.nan


class _TextColumn:
    """Each distinct cell is looked at once."""

    def __init__(self, name: str, column: pd.Series, conventions: Conventions, notes: Notes) -> None:
        self.name, self.conventions, self.notes = name, conventions, notes
        self.is_category = isinstance(column.dtype, pd.CategoricalDtype)
        try:
            codes, distinct = pd.factorize(column)
        except TypeError:  # lists and dicts
            codes, distinct = pd.factorize(column.map(cell_text))
        self.cells = np.fromiter(distinct.tolist(), object)
        self.texts = np.fromiter(map(cell_text, self.cells), object)
        self.counts, keep = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:], self.texts != ""
        if named := {folded(value) for value in conventions.settings.na_values}:
            matches = keep & np.array([folded(text) in named for text in self.texts], bool)
            self._note_emptied(matches, "listed in `na_values`")
            keep &= ~matches
        self.codes = np.append(np.where(keep, np.cumsum(keep) - 1, -1), -1)[codes]
        self.cells, self.texts, self.counts = self.cells[keep], self.texts[keep], self.counts[keep]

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

    def _note_emptied(self, which: np.ndarray, why: str) -> None:
        if which.any():
            shown = quoted(self.texts[which][np.argsort(-self.counts[which], kind="stable")].tolist())
            self.notes.emptied(self.name, self.counts[which].sum(), f"{why}: {shown}")

    def _converted(self, convert: Callable[[Any, str], float], kind: str) -> np.ndarray | None:
        """The column, if `convert` gives a number for every cell but those that say there is none."""
        values = np.full(len(self.texts), np.nan)
        for k, text in enumerate(self.texts):
            values[k] = convert(self.cells[k], text)
            if np.isnan(values[k]) and not is_status(text):
                return None
        if np.isnan(values).all():
            return None
        self._note_emptied(np.isnan(values), f"not {kind}")
        return self._spread(values)

    def _flags(self) -> np.ndarray | None:
        values = self._converted(lambda _, text: _FLAGS.get(text.lower(), np.nan), "true or false")
        return values if values is None or np.isnan(values).any() else values.astype(bool)

    def _durations(self) -> np.ndarray | None:
        if (values := self._converted(_seconds, "a time")) is not None:
            self.notes.add(self.name, "read as seconds", "hours, minutes and seconds")
        return values

    def _dates(self) -> Any:
        if not are_dates(self.texts):
            return None
        try:
            moments, order = parse_dates(self.name, self.texts, self.conventions.settings.date_order)
        except InputError as error:  # it matters only if the column is used; `time_values` then raises it
            self.notes.warn(self.name, "left as text", f"{error} Until then it cannot serve as the time.")
            return self._labels()
        if 2 * moments.count() <= len(moments):
            return None
        example = f"{self.texts[(k := moments.last_valid_index())]!r} is {moments[k]:%Y-%m-%d}"
        self.notes.add(self.name, "read as dates", f"{order}: {example}" if order else example)
        self._note_emptied(moments.isna().to_numpy(), "not a date")
        return moments.reindex(self.codes).to_numpy()

    def _numbers(self) -> np.ndarray | None:
        if not any(map(numeral, spread(self.texts.tolist(), 200))) or self._is_code():
            return None
        values, odd = self._parsed()
        words = np.isnan(values)
        unknown = words.copy()
        unknown[words] = [not is_status(text) for text in self.texts[words]]
        if words.all() or not self._is_measurement(values[~words], unknown):
            return None
        self._note_emptied(words, "not a number")
        self._note_spellings(odd, values)
        if any(re.search(r"\d", text) for text in self.texts[unknown]):
            self.notes.gather("Cells that mix digits and words were taken as empty in {}.", self.name)
        return self._spread(values)

    def _is_code(self) -> bool:
        """007 is a name, unless such cells scatter as measurements do. So are a few digits held as text."""
        if not all(text.isdecimal() or not numeral(text) for text in self.texts):
            return False
        digits = [text for text in self.texts[[isinstance(c, str) for c in self.cells]] if text.isdecimal()]
        if any(len(text) > 15 for text in digits):
            return True
        if not any(text[0] == "0" != text for text in digits):
            return self.conventions.is_typed and len(digits) == len(self.texts) <= 20
        rows = pd.Series(self._spread(pd.to_numeric(self.texts, errors="coerce"))).dropna()
        low, first, third, high = rows.quantile([0, 0.25, 0.75, 1])
        steps, counts = np.sign(rows.diff()), rows.value_counts()
        is_bunched = third - first < 0.35 * (high - low)
        is_uneven = counts.min() == 1 and len(counts) < 0.9 * len(rows)
        is_unsorted = min((steps > 0).mean(), (steps < 0).mean()) > 0.25
        if is_measured := len(counts) > 10 and is_unsorted and (is_bunched or is_uneven):
            self.notes.gather("Whole numbers padded with zeros were read as measurements in {}.", self.name)
        return not is_measured

    def _parsed(self) -> tuple[np.ndarray, dict[int, Numeral]]:
        """The values, NaN for words, and the cells that are more than plain numbers."""
        cells, own = self.cells, None
        if self.conventions.likely_decimal == "comma":
            cells = np.array([c.translate(_SWAP_MARKS) if isinstance(c, str) else c for c in cells], object)
        values = np.array(pd.to_numeric(cells, errors="coerce"), dtype=float)  # what pandas converts at once
        odd = {int(k): number for k in np.flatnonzero(np.isnan(values)) if (number := self._numeral(k))}
        if any(number.mark == "comma" or number.is_ambiguous for number in odd.values()):
            odd = {k: number for k in range(len(values)) if (number := self._numeral(k))}
            own, values[:] = decimal_mark(odd.values()), np.nan
        decimal = self.conventions.settings.decimal or own
        for k, number in odd.items():
            values[k] = number.value(decimal or (self._assumed(k, number) if number.is_ambiguous else None))
        if self.conventions.settings.decimal is None:
            self._mend_changed_mark(values, odd)
        if any(number.unit for number in odd.values()):
            units = [odd[k].unit if k in odd else "" for k in range(len(values))]
            written = pd.DataFrame({"value": values, "unit": units, "count": self.counts})
            is_wanted = not is_named(self.name, self.conventions.settings.exclude)
            values = in_one_unit(self.name, written, is_wanted, self.notes).to_numpy()
        return values, {k: number for k, number in odd.items() if not np.isnan(values[k])}

    def _mend_changed_mark(self, values: np.ndarray, odd: dict[int, Numeral]) -> None:
        """Among cells like 94.472, as after a change of locale, 94,472 is not a thousand times as much.

        Either the others have three decimals too, or none of them comes near a thousand times the smallest.
        """
        large = [k for k, n in odd.items() if n.is_ambiguous and values[k] != n.value(n.mark)]
        rest, small = np.abs(np.delete(values, large)), np.abs(values[large]) / 1000
        if not large or len(rest := rest[np.isfinite(rest)]) < 10:
            return
        is_grouped = any("." in text and "," in text for text in self.texts)
        is_likely = ((rest * 100).round(6) % 1 > 0).mean() > 0.5 or 100 * small.min() > rest.max()
        if is_likely and not is_grouped and rest.min() / 2 < np.median(small) < 2 * rest.max():
            values[large] = [odd[k].value(odd[k].mark) for k in large]
            self.notes.gather("Both a point and a comma were read as the decimal mark in {}.", self.name)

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
        is_rare = self.counts[unknown].sum() <= 0.05 * self.counts.sum()
        is_whole = bool((numbers == np.floor(numbers)).all())
        codes = self.counts[unknown][[bool(_CODE.fullmatch(text)) for text in self.texts[unknown]]].sum()
        if len(numbers) <= 2 or (is_whole and codes > 0.01 * self.counts.sum()):
            return False
        return is_rare or (len(numbers) > 2 * unknown.sum() and (len(numbers) > 10 or not is_whole))

    def _note_spellings(self, odd: dict[int, Numeral], values: np.ndarray) -> None:
        if bounds := [k for k, number in odd.items() if number.is_bound]:
            what = f"{self.counts[bounds].sum():,} such as {self.texts[bounds[0]]!r}"
            self.notes.add(self.name, "cells changed", f"{what} were taken at their bound")
            self.notes.gather("Values written as a bound were taken at that bound in {}.", self.name)
        spelt = [k for k, n in odd.items() if n.is_ambiguous and values[k] != n.point]
        spelt += [k for k, n in odd.items() if not n.is_bound and self.texts[k].strip("+-.0123456789eE")]
        if spelt:
            example = f"{self.texts[spelt[0]]!r} is {values[spelt[0]]:.12g}"
            self.notes.add(self.name, "read as numbers", example)
        elif self.conventions.is_typed and any(isinstance(cell, str) for cell in self.cells):
            self.notes.add(self.name, "read as numbers", "they were stored as text")

    def _labels(self) -> Any:
        """Text. Spellings that differ only in case or spacing become the commonest of them."""
        labels = self.texts.copy()
        errors = np.array([text[0] == "#" and SHEET_ERROR.fullmatch(text) is not None for text in labels])
        self._note_emptied(errors, "a spreadsheet error")
        if len(labels) <= _MOST_LABELS:
            usual: dict[str, str] = {}
            for k in np.argsort(-self.counts, kind="stable"):
                labels[k] = usual.setdefault(folded(labels[k]), labels[k])
            if len(changed := np.flatnonzero(labels != self.texts)):
                example = f"{self.texts[changed[0]]!r} is {labels[changed[0]]!r}"
                count = self.counts[changed].sum()
                self.notes.add(self.name, "spellings merged", f"in {count:,} cells: {example}")
        labels[errors] = None
        return pd.array(labels, dtype="str").take(self.codes, allow_fill=True)
