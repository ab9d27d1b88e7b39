"""The look of every figure, and its way into a page."""

import base64
import io
import threading
import warnings
from collections.abc import Callable
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogFormatter, NullFormatter

BLUE, ORANGE, GREEN, PURPLE, GOLD, SKY = "#2563a8", "#d1541f", "#1f8a70", "#8a56ac", "#c79a12", "#56a7d8"
INK, GREY, FAINT = "#1f2933", "#7b8794", "#e4e7eb"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, GOLD, SKY, "#c2477f", GREY)

_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "font.size": 8.5,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "savefig.dpi": 150,
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "rcwidgets",
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
}
_NOT_IN_XML = bytes(set(range(32)) - set(b"\t\n\r"))
_STYLE_LOCK = threading.Lock()  # matplotlib's settings are global, and the explorer draws from threads


def new_figure(rows: int = 1, columns: int = 1, height: float = 3.0, **options: Any) -> tuple[Figure, Any]:
    """A page-wide figure and its axes. Give dense scatters `rasterized=True` to keep the page small."""
    figure = Figure(figsize=(8.4, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def legend(axes: Axes, **options: Any) -> None:
    """A legend that keeps labels with a leading underscore, which matplotlib would hide."""
    artists: list[Any] = [*axes.lines, *axes.patches, *axes.collections, *axes.containers]
    named = [a for a in artists if (text := str(a.get_label())) and not text.startswith(_UNNAMED)]
    axes.legend(named, [artist.get_label() for artist in named], **options)


_UNNAMED = ("_child", "_container", "_nolegend_")


def shortened(name: str, most: int = 36) -> str:
    """A name that fits beside an axis, keeping both ends."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-(most // 2 - 1) :]}"


def figure_uri(draw: Callable[[], Figure]) -> str:
    """Draw in the house style, whatever the user's matplotlibrc says, and return an SVG `data:` address."""
    with _STYLE_LOCK, style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = draw()
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            if isinstance(axis.get_major_formatter(), LogFormatter):  # its labels are math text
                axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
                axis.set_minor_formatter(NullFormatter())
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    drawing = svg.getvalue().translate(None, _NOT_IN_XML)  # one in a label would blank the whole figure
    return "data:image/svg+xml;base64," + base64.b64encode(drawing).decode()
