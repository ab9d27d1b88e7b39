"""Numbers as people write them: 1.234,5 or (12) or 7.5 % or <0.05 or 3.1 ± 0.2."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from rcwidgets.io.units import UNIT

Decimal = Literal["point", "comma"]
_TYPOGRAPHY = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u2212\u2013\u00a0\u202f\u2009\u2019", "--   '"
)
_ERROR = r"(?: ?(?:±|\+/?-) ?\d[\d.,]*(?:[eE][+-]?\d+| ?%)?|\(\d+\))?"
_JOINED_UNIT = re.compile(rf"{UNIT}|[pnukMG]|[^\0-\x7f]*")
"""Without a space or a decimal mark, any other letters make a code, such as 12B."""
_NUMERAL = re.compile(
    r"['~]?(?P<bound>[<>≤≥]=?)? ?(?P<bracket>\()?(?P<sign>[+-])?(?P<money>[€$£¥])? ?(?P<inner>-)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<power>[eE][+-]?\d+|[dD][+-]\d+)?(?P<minus>-)?"
    rf"{_ERROR}(?:(?P<gap> )?(?P<unit>deg [CF]|\([A-Z]\)|[A-Za-z%*$\x80-\uffff](?<!±)[^\s()±',;|]{{0,11}}))?"
    rf"{_ERROR}(?(bracket)\))'?",
    re.ASCII,
)
_INFINITY = re.compile(r"([+-]?)(inf|infinity|∞)", re.IGNORECASE)
_WITH_POINT = re.compile(  # the third form is India's 1,23,456
    r"(?:\d+|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+"
)
_WITH_COMMA = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?|,\d+")
_POINT_DIGITS, _COMMA_DIGITS = str.maketrans("", "", ",' "), str.maketrans(",", ".", ".' ")


class Numeral(NamedTuple):
    point: float | None
    """The value if the decimal mark is a point; None if it cannot be."""
    comma: float | None
    unit: str = ""
    is_bound: bool = False

    @property
    def is_ambiguous(self) -> bool:
        return self.point is not None and self.comma is not None and self.point != self.comma

    @property
    def mark(self) -> Decimal | None:
        """The decimal mark that it shows. If it is ambiguous, the one that it holds: a point in 1.234."""
        if self.point is None or self.comma is None:
            return "comma" if self.point is None else "point"
        return None if self.point == self.comma else "point" if abs(self.point) < abs(self.comma) else "comma"

    def value(self, decimal: Decimal | None) -> float:
        first, second = (self.comma, self.point) if decimal == "comma" else (self.point, self.comma)
        return next(value for value in (first, second) if value is not None)


def numeral(text: str) -> Numeral | None:
    """The ways to read a cell as a number, if there are any."""
    if len(text) > 64:
        return None
    if not text.isascii():
        text = text.translate(_TYPOGRAPHY)
    if not (match := _NUMERAL.fullmatch(text)):
        if not (match := _INFINITY.fullmatch(text)):
            return None
        infinity = -math.inf if match[1] == "-" else math.inf
        return Numeral(infinity, infinity)
    digits, power = match["digits"], "e" + (match["power"] or "e0")[1:]
    if not (match["gap"] or _JOINED_UNIT.fullmatch(match["unit"] or "")) and digits.isdecimal():
        return None
    sign = "-" if match["sign"] == "-" or match["inner"] or match["minus"] or match["bracket"] else ""
    point = comma = None
    if _WITH_POINT.fullmatch(digits) and not (match["power"] and "," in digits):
        point = float(sign + digits.translate(_POINT_DIGITS) + power)
    if _WITH_COMMA.fullmatch(digits) and not (match["power"] and "." in digits):
        comma = float(sign + digits.translate(_COMMA_DIGITS) + power)
    if point is None and comma is None:
        return None
    return Numeral(point, comma, match["money"] or match["unit"] or "", bool(match["bound"]))


def decimal_mark(numerals: Iterable[Numeral | None]) -> Decimal | None:
    """The mark used by most of the numerals that can be read in one way only.

    One mistyped 20,12 must not turn a thousand cells like 20.123 into thousands, so it takes a tenth as many.
    """
    counts = Counter((each.mark, each.is_ambiguous) for each in numerals if each)
    lead = counts["point", False] - counts["comma", False]
    if lead > counts["comma", True] / 10:
        return "point"
    return "comma" if -lead > counts["point", True] / 10 else None
