"""Dates as people write them. Where the column does not tell day from month, nothing is guessed."""

import re
from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.io.words import cell_text, is_status

_YEAR = r"(?:19|20|21)\d\d"
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|ju[nl]|aug|sep|o[ck]t|nov|de[cz])"
_MONTH += r"(?:r?uary?|ch|il|[eityz]|ust|t?ember|ober)?\.?"
_GERMAN = {"mär": "mar", "mai": "may", "okt": "oct", "dez": "dec"}
_DAYS = (
    rf"{_YEAR}(?:[-/年]|\. ?)(?:\d\d?|{_MONTH})(?:[-/月]|\. ?)\d\d?[日.]?",
    rf"{_YEAR}[01]\d[0-3]\d(?=[T _-]\d)",
    rf"\d\d?(?:[-/]|\. ?)\d\d?(?:[-/]|\. ?){_YEAR}",
    rf"(?:\d\d?\.?[-/ ]?{_MONTH}|{_MONTH}[-/ ]\d\d?(?:st|nd|rd|th)?\b)[-/, ]{{0,2}}(?:{_YEAR}|\d\d)",
    r"\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d",  # without its zeros, 1.2.24 is more likely a version
)
_DATE = re.compile(
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{'|'.join(_DAYS)})(?:(?:T|,? +|[:_-])"
    r"(?P<clock>\d\d?[:.]\d\d(?:[:.]\d\d)?|[0-2]\d(?:[0-5]\d){2})(?:[.,](?P<fraction>\d+))?"
    r"\s?(?P<half>[AP]M)? ?(?:Z|UTC|[A-Z]{2,3}T)?(?P<offset>[+-]\d\d(?::?\d\d)?)?)?$",
    re.IGNORECASE,
)
_ISO = re.compile(rf"{_YEAR}-\d\d-\d\d(.\d\d:|$)")
_CERTAIN = ("%Y %m %d", "%Y %b %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y")
_ORDERS = {"day-first": "%d %m %y", "month-first": "%m %d %y", "year-first": "%y %m %d"}
_SORTS_AS_TEXT = re.compile(r"0000[-/ ]?(W00|Q0)|0000[-/]00|00:00")
_DATED_NAME = re.compile(r"(\b|_)(date|datum|datetime|timestamp|epoch)(\b|_)|^(time|day)$", re.IGNORECASE)


def is_date(text: str) -> bool:
    return _DATE.match(text) is not None


def are_dates(texts: Sequence[str] | np.ndarray) -> bool:
    """Whether a column's distinct cells are dates, apart from a few."""
    sample = [text for text in texts[:: len(texts) // 30 + 1] if not is_status(text)]
    return sum(map(is_date, sample)) > 0.8 * len(sample)


def _moments(texts: pd.Series, *formats: str) -> pd.Series:
    """Each cell in the first format that fits it, in UTC where it has an offset; or NaT."""
    tried = (pd.to_datetime(texts, format=form, utc=True, errors="coerce") for form in formats)
    return reduce(pd.Series.fillna, (each.dt.as_unit("us") for each in tried)).dt.tz_localize(None)


def parse_dates(name: str, texts: Sequence[str] | np.ndarray, order: str | None) -> tuple[pd.Series, str]:
    """The moments, NaT where a cell is no date, and the order that was used if the dates leave it open."""
    cells = pd.Series(texts, dtype=object)
    if all(map(_ISO.match, texts)) and not (moments := _moments(cells, "ISO8601")).hasnans:
        return moments, ""
    parts = cells.str.extract(_DATE).fillna("").astype("str")
    codes, written = pd.factorize(parts["day"])
    days = pd.Series(written).str.lower().replace(_GERMAN | {r"^(\d{4})(\d\d)": r"\1 \2 "}, regex=True)
    days = days.str.findall(r"\d+|(?<![a-z])[a-z]{3}").str.join(" ")
    clock = parts["clock"].replace({r"\.": ":", r"^(\d\d)(\d\d)": r"\1:\2:", "^$": "00:00"}, regex=True)
    clock += ("." + parts["fraction"]).str.rstrip(".") + " " + parts["half"] + parts["offset"]
    since_midnight = _moments("2000-01-01 " + clock.str.strip(), "mixed") - pd.Timestamp("2000-01-01")
    certain = _moments(days, *_CERTAIN)
    if not (is_open := days.str.fullmatch(r"\d\d? \d\d? \d+")).any():
        return since_midnight + certain.to_numpy()[codes], ""
    tried = {each: _moments(days[is_open], form, form.replace("%y", "%Y")) for each, form in _ORDERS.items()}
    readings = pd.DataFrame({each: certain.fillna(moments) for each, moments in tried.items()})
    order = _order(name, readings, pd.Series(written)[is_open], order)
    # A spreadsheet set to the other order converts the dates that it can, swapped, and leaves the rest.
    if certain.dt.day.max() <= 12 < readings[order][is_open].dt.day.min():
        raise InputError(
            f"Column {name!r} has real dates up to the 12th of a month and text after it, so a spreadsheet "
            "has probably swapped their day and month. Use the original export."
        )
    return since_midnight + readings[order].to_numpy()[codes], order


def _order(name: str, readings: pd.DataFrame, open_cells: pd.Series, wanted: str | None) -> str:
    """Nobody writes month.day.year, and 31/01/24 is not year-first if that spreads the days over years."""
    choices = readings.columns[readings.dropna(how="all").notna().all()].tolist()
    if not choices:
        raise InputError(f"Column {name!r} has day-first and month-first dates. Write them all in one way.")
    if wanted in choices:
        return str(wanted)
    spans = readings[choices].max() - readings[choices].min()
    if "year-first" in choices and spans["year-first"] > spans.min() + pd.Timedelta(days=365):
        choices.remove("year-first")
    if re.match(r"\d+\.", open_cells.iloc[0]) and {"day-first", "month-first"} <= set(choices):
        choices.remove("month-first")
    if (differs := readings[choices].nunique(axis=1) > 1).any():
        raise InputError(
            f"Column {name!r} has dates such as {open_cells[differs.idxmax()]!r}, which can be read in more "
            f"than one way. Set `date_order` to {' or '.join(choices)}."
        )
    return choices[0]


def numbered_dates(name: str, values: np.ndarray, low: float, high: float) -> tuple[pd.Index, str] | None:
    """Dates that were saved as numbers, if both the name and the range (1990 to 2050) say so."""
    if low < 32_874 or not _DATED_NAME.search(name):
        return None
    if high <= 55_153:
        moments = pd.to_datetime(values, unit="D", origin="1899-12-30").round("ms")
        return moments.as_unit("us"), "a spreadsheet's day numbers"
    for form, scale, words in (("%Y%m%d", 1, "yyyymmdd"), ("%Y%m%d%H%M%S", 1e6, "yyyymmddhhmmss")):
        if 19_900_101 <= low / scale <= high / scale <= 20_501_231:
            moments = pd.to_datetime([cell_text(value) for value in values], format=form, errors="coerce")
            return (moments, words) if (moments.isna() == np.isnan(values)).all() else None
    for unit, scale, words in (("s", 1, "seconds since 1970"), ("ms", 1e3, "milliseconds since 1970")):
        if 6.3e8 <= low / scale <= high / scale <= 2.56e9:
            return pd.to_datetime(values, unit=unit).as_unit("us"), words
    return None


def time_values(frame: pd.DataFrame, name: str) -> np.ndarray:
    """Numbers that put the rows in the order of a column of dates or numbers; NaN where it is empty."""
    column = frame[name]
    if column.dtype.kind not in "biufM":
        codes, cells = pd.factorize(column)
        texts = [cell_text(cell) for cell in cells]
        shapes = {re.sub(r"\d", "0", text) for text in texts}
        if are_dates(texts):
            column = parse_dates(name, texts, None)[0].reindex(codes)
        elif len(shapes) == 1 and _SORTS_AS_TEXT.fullmatch(shapes.pop()):
            column = column.rank(method="dense")
        elif other := [text for text in texts if not (text.isascii() and text.isdecimal())]:
            raise InputError(
                f"Column {name!r} holds {other[0]!r}, which is neither a date nor a number, so it cannot put "
                "the rows in order. Write dates like 2024-01-31 14:05, or choose another column."
            )
    if column.dtype.kind == "M":
        column = (column - column.min()) / pd.Timedelta(seconds=1)
    return pd.to_numeric(column).to_numpy(dtype=float, na_value=np.nan)
