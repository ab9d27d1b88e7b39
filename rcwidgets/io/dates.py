"""Dates as people write them. Where the column does not tell day from month, nothing is guessed."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.io.words import cell_text, is_status

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
)
_MONTHS = {name[:3]: str(n) for names in _MONTH_NAMES for n, name in enumerate(names.split(), 1)}
_MONTH = rf"(?:{'|'.join([*_MONTHS, 'sept', *' '.join(_MONTH_NAMES).split()])})\.?"
_YEAR = r"(?:19|20|21)\d\d"
_CLOCK = (
    r"(?:(?:T|,? +|[:_])(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s?(?P<half>[AP]M)? ?(?:Z|UTC|[A-Z]{2,3}T)?(?P<offset>[+-]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_SHAPES = [  # each with the orders in which it is written
    (re.compile(_WEEKDAY + shape + _CLOCK, re.IGNORECASE), orders)
    for shape, orders in (
        (
            rf"(?P<a>{_YEAR})(?:[-/年]|\. ?)(?P<b>\d\d?|{_MONTH})(?:[-/月]|\. ?)(?P<c>\d\d?)[日.]?",
            ("year-first",),
        ),
        (rf"(?P<a>\d\d?)\. ?(?P<b>\d\d?)\. ?(?P<c>{_YEAR})", ("day-first", "month-first")),
        (rf"(?P<a>\d\d?)[-/](?P<b>\d\d?)[-/](?P<c>{_YEAR})", ("day-first", "month-first")),
        (rf"(?P<a>\d\d?)\.?[-/ ]?(?P<b>{_MONTH})[-/, ]{{0,2}}(?P<c>{_YEAR}|\d\d)", ("day-first",)),
        (
            rf"(?P<a>{_MONTH})[-/ ](?P<b>\d\d?)(?:st|nd|rd|th)?[-/, ]{{1,2}}(?P<c>{_YEAR}|\d\d)",
            ("month-first",),
        ),
        # Without its zeros, 1.2.24 or 1-2-24 is more likely a version or a position.
        (
            r"(?=\d+/\d+/|\d\d[-.]\d\d[-.])(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<c>\d\d)",
            ("day-first", "month-first", "year-first"),
        ),
    )
]
_ISO = re.compile(rf"{_YEAR}-\d\d-\d\d")
_SORTS_AS_TEXT = re.compile(r"0000[-/ ]?(W00|Q0)|0000[-/]00|00:00")
_DATED_NAME = re.compile(r"(\b|_)(date|datum|datetime|timestamp|epoch)(\b|_)|^time$", re.IGNORECASE)

Written = tuple[re.Match[str], tuple[str, ...]]


def _written(text: str) -> Written | None:
    for shape, orders in _SHAPES:
        if match := shape.fullmatch(text):
            return match, orders
    return None


def is_date(text: str) -> bool:
    return _written(text) is not None


def are_dates(texts: Sequence[str]) -> bool:
    """Whether a column's distinct cells are dates, apart from a few."""
    sample = [text for text in texts[:: len(texts) // 30 + 1] if not is_status(text)]
    return sum(map(is_date, sample)) > 0.8 * len(sample)


def parse_dates(name: str, texts: Sequence[str], order: str | None) -> tuple[pd.DatetimeIndex, str]:
    """The moments, in UTC where an offset is given and NaT where a cell is no date, and the order used."""
    if all(map(_ISO.match, texts)) and not (moments := _from_iso(texts)).hasnans:
        return moments, "year-first"
    written = [_written(text) for text in texts]
    open_ones = [each for each in written if each and len(each[1]) > 1]
    if not open_ones:
        order = next(each[1][0] for each in written if each)
        return _moments(written, order), order
    _refuse_half_converted(name, written)
    readings = {choice: _moments(written, choice) for choice in open_ones[0][1]}
    fewest = min(reading.isna().sum() for reading in readings.values())
    fitting = {choice: reading for choice, reading in readings.items() if reading.isna().sum() == fewest}
    example = next((m[0] for m, _ in open_ones if int(m["a"]) != int(m["b"])), open_ones[0][0][0])
    if any(int(m["a"]) > 12 >= int(m["b"]) for m, orders in open_ones if len(orders) == 2) and any(
        int(m["b"]) > 12 >= int(m["a"]) for m, _ in open_ones
    ):
        raise InputError(f"Column {name!r} has day-first and month-first dates. Write them all in one way.")
    choices = [order] if order in fitting else _plausible(fitting, example)
    if not all(fitting[choice].equals(fitting[choices[0]]) for choice in choices):
        raise InputError(
            f"Column {name!r} has dates such as {example!r}, which can be read in more than one way. "
            f"Set `date_order` to {' or '.join(choices)}."
        )
    return fitting[choices[0]], choices[0]


def _plausible(fitting: dict[str, pd.DatetimeIndex], example: str) -> list[str]:
    """Nobody writes month.day.year, and 31/01/24 is not year-first if that spreads the days over years."""
    spans = {choice: moments.max() - moments.min() for choice, moments in fitting.items()}
    choices = list(fitting)
    if "year-first" in choices and spans["year-first"] > min(spans.values()) + pd.Timedelta(days=365):
        choices.remove("year-first")
    if re.match(r"\d+\.", example) and {"day-first", "month-first"} <= set(choices):
        choices.remove("month-first")
    return choices


def _refuse_half_converted(name: str, written: list[Written | None]) -> None:
    """A spreadsheet set to the other order converts the dates that it can, swapped, and leaves the rest."""
    converted = [int(m["c"]) for m, orders in filter(None, written) if orders == ("year-first",)]
    left = [max(int(m["a"]), int(m["b"])) for m, orders in filter(None, written) if len(orders) > 1]
    if converted and max(converted) <= 12 < min(left):
        raise InputError(
            f"Column {name!r} has real dates up to the 12th of a month and text after it, so a spreadsheet "
            "has probably swapped their day and month. Use the original export."
        )


def _moments(written: list[Written | None], order: str) -> pd.DatetimeIndex:
    return _from_iso(
        [_iso(each[0], order if order in each[1] else each[1][0]) if each else "" for each in written]
    )


def _iso(match: re.Match[str], order: str) -> str:
    year, month, day = match.group(*{"year-first": "abc", "day-first": "cba", "month-first": "cab"}[order])
    if len(year) <= 2:
        year = ("20" if int(year) < 69 else "19") + year.zfill(2)
    hour = int(match["hour"] or 0)
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].upper() == "PM")
    clock = f"{hour:02}:{match['minute'] or '00'}:{(match['second'] or '00').replace(',', '.')}"
    return f"{year}-{_MONTHS.get(month[:3].lower(), month):0>2}-{day:0>2}T{clock}{match['offset'] or ''}"


def _from_iso(texts: Sequence[str]) -> pd.DatetimeIndex:
    moments = pd.to_datetime(list(texts), format="ISO8601", utc=True, errors="coerce")
    return moments.tz_localize(None).as_unit("us")


def numbered_dates(
    name: str, values: np.ndarray, low: float, high: float
) -> tuple[pd.DatetimeIndex, str] | None:
    """Dates that were saved as numbers, if both the name and the range (1990 to 2050) say so."""
    if low < 32_874 or not _DATED_NAME.search(name):
        return None
    if high <= 55_153:
        moments = pd.to_datetime(values, unit="D", origin="1899-12-30").round("ms")
        return moments.as_unit("us"), "a spreadsheet's day numbers"
    if 19_900_101 <= low <= high <= 20_501_231:
        moments = pd.to_datetime([cell_text(value) for value in values], format="%Y%m%d", errors="coerce")
        return (moments, "yyyymmdd") if (moments.isna() == np.isnan(values)).all() else None
    for unit, scale, words in (("s", 1, "seconds since 1970"), ("ms", 1e3, "milliseconds since 1970")):
        if 6.3e8 <= low / scale <= high / scale <= 2.56e9:
            return pd.to_datetime(values, unit=unit).as_unit("us"), words
    return None


def time_values(frame: pd.DataFrame, name: str) -> np.ndarray:
    """Numbers that put the rows in the order of a column of dates or numbers; NaN where it is empty."""
    column = frame[name]
    if column.dtype.kind == "M":
        return ((column - column.min()) / pd.Timedelta(seconds=1)).to_numpy(dtype=float)
    if column.dtype.kind not in "biuf":
        codes, cells = pd.factorize(column)
        texts = [cell_text(cell) for cell in cells]
        if are_dates(texts):
            moments = parse_dates(name, texts, None)[0].take(codes, fill_value=pd.NaT)
            return time_values(pd.DataFrame({name: moments}), name)
        shapes = {re.sub(r"\d", "0", text) for text in texts}
        if len(shapes) == 1 and _SORTS_AS_TEXT.fullmatch(shapes.pop()):
            return column.rank(method="dense").to_numpy(dtype=float)
        if other := [text for text in texts if not (text.isascii() and text.isdecimal())]:
            raise InputError(
                f"Column {name!r} holds {other[0]!r}, which is neither a date nor a number, so it cannot put "
                "the rows in order. Write dates like 2024-01-31 14:05, or choose another column."
            )
    return pd.to_numeric(column).to_numpy(dtype=float, na_value=np.nan)
