"""Text files: decode, find the separator and the decimal mark, and hand the rest to pandas' C parser."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Settings
from rcwidgets.io.cleaning import RawTable
from rcwidgets.io.dataset import Entry, Notes
from rcwidgets.io.dates import is_date
from rcwidgets.io.layout import HEAD_ROWS, Layout, Row, find_layout, is_value, spread
from rcwidgets.io.limits import MOST_COLUMNS, check_shape
from rcwidgets.io.margins import without_margins
from rcwidgets.io.numerals import Decimal, decimal_mark, numeral
from rcwidgets.io.orientation import is_transposed, transposed
from rcwidgets.io.parsing import SEPARATORS, Parser, open_quote, split_lines
from rcwidgets.io.words import cell_text

_NOT_A_TABLE = re.compile(rb'\s*(<(!doctype|html|\?xml|table)|\[?\s*\{\s*"|%PDF)', re.IGNORECASE)
_HABITS: dict[str, Decimal] = {",": "point", ";": "comma"}
_IF_GARBLED = "If names or labels look garbled, set `encoding`, such as shift_jis, gbk, cp1251 or utf-16-le."
_HEAD_BYTES = 1_000_000
_LONGEST_LINE = 400 * MOST_COLUMNS


def read_delimited(raw: bytes, settings: Settings, notes: Notes) -> RawTable:
    data, encoding = _as_utf8(raw, settings.encoding, notes)
    lines = _head(data, settings.header_row or 0)
    separator = _find_separator(lines)
    rows, ends = _split(lines, separator)
    check_shape(data.count(b"\n"), max(map(len, rows), default=0))
    if is_transposed(rows, _tried(io.BytesIO(data), separator), settings, notes):
        turned = transposed(_split(io.BytesIO(data), separator)[0])
        csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(turned)
        rows, ends = _split(lines := _head(data := text.getvalue().encode(), 0), separator)
    layout = _aligned(find_layout(rows, settings.header_row, notes), rows, separator, notes)
    sample = spread([row for row in rows[layout.first :] if any(row)], 60)
    decimal = settings.decimal or decimal_mark(numeral(cell) for row in sample for cell in spread(row, 80))
    form = f"{encoding} text separated by {SEPARATORS[separator]}" + f", decimal {decimal}" * bool(decimal)
    notes.audit.insert(0, Entry("(file)", "read", f"{form}, {layout.place}"))
    start = sum(map(len, lines[: ends[layout.first - 1]])) if layout.first else 0
    width = max(map(len, [layout.names, *rows[layout.first :]]))
    data = b"".join([separator.join(map(str, range(width))).encode(), b"\n", memoryview(data)[start:]])
    habit = _HABITS.get(separator)
    parser = Parser(data, width, separator, decimal or habit or "point", layout)
    names, kept = without_margins(parser.body(sample), layout, notes)
    parser.check_rows(kept, names, notes)
    if not all(name.isprintable() for name in " ".join(names).split()):
        notes.warn("(file)", "odd names", f"The names are not text, so this may be no table. {_IF_GARBLED}")
    return RawTable(names, kept, decimal=decimal, habit=habit)


def _as_utf8(raw: bytes, encoding: str | None, notes: Notes) -> tuple[bytes, str]:
    """The text in UTF-8 with Unix line ends, and the name of the encoding that it had."""
    if encoding is not None:
        try:
            raw = raw.decode(encoding).encode()
        except (LookupError, UnicodeError) as error:
            raise InputError(f"The file cannot be read as {encoding} ({error}). Change `encoding`.") from None
    elif not raw.isascii():
        from bs4 import UnicodeDammit

        decoded = UnicodeDammit(raw, user_encodings=["utf-8", "cp1252", "latin-1"])
        raw, encoding = (decoded.unicode_markup or "").encode(errors="replace"), decoded.original_encoding
        if encoding not in ("utf-8", decoded.detector.sniffed_encoding or "utf-8"):
            taken = str(encoding).replace("cp1252", "Windows-1252")
            notes.warn("(file)", "decoded", f"The file is not Unicode and was read as {taken}. {_IF_GARBLED}")
    if _NOT_A_TABLE.match(raw):
        raise InputError("The file is not a table in a known format. Save it as CSV, Excel or Parquet.")
    if b"\r" in raw:
        raw = raw.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Each appended file has a byte-order mark of its own.
    return raw.replace("\ufeff".encode(), b"") if encoding else raw, encoding or "utf-8"


def _head(data: bytes, header_row: int) -> list[bytes]:
    """The first lines: fewer if they are long."""
    lines: list[bytes] = []
    stream = io.BytesIO(data)
    while len(lines) < header_row + (HEAD_ROWS if stream.tell() < _HEAD_BYTES else 30):
        if not (line := stream.readline(_LONGEST_LINE)):
            break
        if len(line) == _LONGEST_LINE:
            raise InputError(f"A line is longer than any of {MOST_COLUMNS:,} columns. Check the file.")
        lines.append(line)
    return lines


def _split(lines: Iterable[bytes], separator: str) -> tuple[list[Row], list[int]]:
    """The rows, and the number of the line on which each ends."""
    rows, ends = [], []
    reader = split_lines(lines, separator)
    try:
        for record in reader:
            rows.append([cell_text(cell) for cell in record])
            ends.append(reader.line_num)
    except csv.Error:
        raise open_quote(len(rows) + 1) from None
    return rows, ends


def _find_separator(lines: list[bytes]) -> str:
    """The one that sets free most numbers; then the one that gives most rows the same length."""
    scores = {}
    for separator in SEPARATORS:
        rows = [row for row in _tried(spread(lines, 40), separator) if any(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if 2 * widths.total() > len(rows) or (widths and widths.most_common(1)[0][1] >= 5):
            sample = [(spread(row, 40), len(row)) for row in rows]
            values = sum(np.mean([is_value(cell.strip()) for cell in cells]) * n for cells, n in sample)
            scores[separator] = (round(values), widths.most_common(1)[0][1])
    spaces = scores.pop(" ", None)
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or spaces is None:
        return best or (" " if spaces else ",")
    # Dates and labels hold spaces too, and tabs count as spaces, so spaces must win clearly.
    gain_in_values, gain_in_rows = np.subtract(spaces, scores[best])
    is_clear = gain_in_values > spaces[0] / 5 or (gain_in_rows > 0 and best != "\t")
    return " " if is_clear and min(gain_in_values, gain_in_rows) >= 0 else best


def _tried(lines: Iterable[bytes], separator: str) -> Iterator[Row]:
    """Each line on its own, so that the wrong separator cannot open a quotation that swallows the rest."""
    for line in lines:
        if len(line) > 100_000:  # the csv module refuses a longer field
            line = line[:100_000].decode(errors="ignore").encode()
        yield from split_lines([line], separator)


def _aligned(layout: Layout, rows: list[Row], separator: str, notes: Notes) -> Layout:
    """Mend the headers of NumPy, which has a # too many, and of R, which has no name for the row names."""
    names, body = layout.names, [row for row in rows[layout.first : -1] if any(row)]
    if separator not in " \t" or not names or not body:
        return layout
    if names[0] == "#" and all(len(row) < len(names) for row in body):
        return replace(layout, names=names[1:])
    is_one_longer = all(len(row) == len(names) + 1 and row[-1] for row in body)
    if is_one_longer and len({row[0] for row in body}) == len(body) and not is_date(body[0][0]):
        sentence = "The header is one name short, so the first column was taken as row names."
        notes.warn("(file)", "names shifted", sentence)
        return replace(layout, names=["", *names])
    return layout
