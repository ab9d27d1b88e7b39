"""The rows of a text file below its header, through pandas' C parser."""

import csv
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.io.dataset import Notes, number_block, number_columns
from rcwidgets.io.layout import Layout, Row
from rcwidgets.io.margins import row_numbers
from rcwidgets.io.numerals import Decimal

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_CELLS_AT_ONCE = 20_000_000
_GAPS = ["", "NA", "NaN", "nan"]
"""As R, MATLAB and NumPy write them. Known to the parser, they keep a column on the fast path."""
_PLAIN = re.compile(r"[+-]?(?!0\d)\d*[.,]?\d*([eE][+-]?\d+)?|" + "|".join(_GAPS))


def split_lines(lines: Iterable[bytes], separator: str) -> Any:
    texts = (line.decode() for line in lines)
    if separator == " ":
        texts = (text.replace("\t", " ").strip() + "\n" for text in texts)
    return csv.reader(texts, delimiter=separator, skipinitialspace=True)


def open_quote(row: int) -> InputError:
    return InputError(f"A quotation mark in row {row} is never closed. Remove it, or export the file again.")


@dataclass(frozen=True)
class Parser:
    data: bytes
    """A row of `width` fields, which tells pandas the width even if the next is short, then the body."""
    width: int
    separator: str
    decimal: Decimal
    layout: Layout

    def body(self, sample: list[Row]) -> pd.DataFrame:
        """Columns of plain numbers as numbers, all others as text, and the file's row numbers as index."""
        text = {j for row in sample[:3] for j, cell in enumerate(row) if not _PLAIN.fullmatch(cell)}
        gaps = {j: [""] if j in text else _GAPS for j in range(self.width)}
        body = self._parse(dtype=dict.fromkeys(text, "str"), na_values=gaps)
        if again := sorted(self._misread(body) - text):
            texts = self._parse(dtype="str", na_values=[""], usecols=again)
            body = pd.concat([body.drop(columns=again), texts], axis=1).sort_index(axis=1)
        body.index = pd.RangeIndex(len(body)) + self.layout.first + 1
        return body

    def _parse(self, **options: Any) -> pd.DataFrame:
        try:
            with pd.read_csv(
                io.BytesIO(self.data),
                sep=r"\s+" if self.separator == " " else self.separator,
                header=0,
                names=range(self.width),
                index_col=False,
                decimal="," if self.decimal == "comma" else ".",
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                chunksize=_CELLS_AT_ONCE // self.width,
                **options,
            ) as chunks:
                body = pd.concat(chunks, ignore_index=True)
        except pd.errors.ParserError as error:
            if found := re.search(r"fields in line (\d+)", str(error)):
                raise self._too_long(self.layout.first + int(found[1]) - 1) from None
            if found := re.search(r"inside string starting at row (\d+)", str(error)):
                raise open_quote(self.layout.first + int(found[1])) from None
            raise InputError(f"The file cannot be parsed ({error}). Export it again.") from None
        return body.copy()  # the copy joins the columns into blocks

    def _misread(self, body: pd.DataFrame) -> set[int]:
        """Columns that lose something unless they are read as text: NA among words, or zeros in 007."""
        worded = np.flatnonzero(~number_columns(body)).tolist()
        mixed = {j for j in worded if (column := body[j]).dtype != "str" or column.hasnans}
        edge = re.escape(self.separator).encode()
        code = re.compile(rb'0(?<![^%b\n" \t]0)\d+"? *(?:[%b\n\t]|\Z)' % (edge, edge))
        numeric = np.flatnonzero(number_columns(body))
        numbers = number_block(body.iloc[:1000], numeric)
        is_whole = ~(numbers > np.floor(numbers)).any(axis=0)
        if is_whole.any() and code.search(self.data):
            return mixed | set(numeric[is_whole].tolist())
        return mixed | set(numeric[(np.abs(numbers) >= 2**53).any(axis=0) & is_whole].tolist())

    def _too_long(self, row: int) -> InputError:
        return InputError(
            f"Row {row} has more fields than the header has names. A value there probably holds one of the "
            f"separating {SEPARATORS[self.separator]}: put it in quotes. If the header is elsewhere, set "
            "`header_row`. Of files that were joined, the one with most columns must come first."
        )

    def check_rows(self, kept: pd.DataFrame, names: Row, notes: Notes) -> None:
        """A row with a field too many or too few has its values under the wrong names."""
        n_names, first = len(names) or self.width, self.layout.first
        if len(long := kept.index[kept.iloc[:, n_names:].notna().any(axis=1)]):
            raise self._too_long(long[0])
        for _, column in kept.select_dtypes("str").items() if n_names > 2 and self.separator != " " else ():
            for number, cell in column[column.str.contains("\n", regex=False)].items():
                if cell.count(self.separator) == (n_names - 1) * cell.count("\n"):  # it has swallowed rows
                    raise open_quote(number)
        last = max((j for j, name in enumerate(self.layout.names) if name), default=n_names - 1)
        if not len(gaps := kept.index[kept.iloc[:, last].isna()]):
            return
        records = islice(split_lines(io.BytesIO(self.data), self.separator), 1, gaps[-1] - first + 1)
        try:
            lengths = np.array([len(record) for record in records])
        except csv.Error:
            raise InputError("A cell holds over 131,072 characters. Check the quotation marks.") from None
        short = gaps[lengths[gaps - first - 1] <= last].tolist()
        if short and self.separator == " ":
            raise InputError(
                f"There are too few values in {row_numbers(short)}, and spaces do not show which are "
                "missing. Write NA in the gaps, or save the table with commas or tabs."
            )
        if short:
            sentence = f"There are fewer fields than names in {row_numbers(short)}."
            notes.warn("(rows)", "filled up", f"{sentence} The last cells were taken as empty.")
