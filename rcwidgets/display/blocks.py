"""What a section is made of. All text here is plain: it is escaped when it is rendered."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Unicode sets these noncharacters aside for internal use, so they cannot clash with a user's text.
STRONG_ON, STRONG_OFF = "\ufdd0", "\ufdd1"

Tone = Literal["good", "warning", "muted"]


def strong(text: object) -> str:
    """Mark part of a sentence, such as a variable's name, to be shown bold."""
    return f"{STRONG_ON}{text}{STRONG_OFF}"


def unmarked(text: str) -> str:
    return text.replace(STRONG_ON, "").replace(STRONG_OFF, "")


def listed(items: Iterable[object], most: int = 6) -> str:
    """`a, b and c`, cut short after `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else "".join(words)


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 row`, `2,000 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@dataclass(frozen=True)
class Text:
    """A paragraph: `lead` for the answer, `warning` for what must not be missed, `aside` for fine print."""

    text: str
    style: Literal["body", "lead", "warning", "aside"] = "body"


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Cards:
    """A row of key figures, as (value, label) pairs."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    caption: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Column name to the heading shown for it."""
    formats: Mapping[str, str] = field(default_factory=dict)
    """Column name to a format specification such as `.1%`. Other floats show three significant digits."""
    bars: Mapping[str, float] = field(default_factory=dict)
    """Columns drawn as bars, each with the value that fills the cell."""
    badges: Mapping[str, Mapping[str, Tone]] = field(default_factory=dict)
    """Columns drawn as labels, each with the tone of its values."""
    links: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Columns drawn as links, each with the relative path that its values lead to."""
    max_rows: int = 30


@dataclass(frozen=True)
class Plot:
    """A figure, drawn only when it is shown. `draw` uses stored numbers: it never fits, shows or saves."""

    draw: Callable[[], "Figure"]
    caption: str


Block = Text | Heading | Bullets | Cards | Table | Plot
View = Callable[..., Iterable[Block]]
"""From a result to the blocks of one section."""


@dataclass(frozen=True)
class Section:
    """A heading in the report and a tab in the explorer. Its blocks are built only when it is shown."""

    title: str
    blocks: Callable[[], Iterable[Block]]
