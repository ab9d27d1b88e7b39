"""The events in each bin, by region and sample."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rcwidgets.display.figures import (
    BLUE,
    FAINT,
    GOLD,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    SKY,
    legend,
    new_figure,
    shortened,
)
from rcwidgets.studies.signal_fit.answer import Answer

_COLORS = (SKY, GREEN, GOLD, PURPLE, BLUE, "#c2477f", "#7a5c3e", GREY)
_SIDE_BY_SIDE = 3


def region_rows(answer: Answer) -> list[list[pd.DataFrame]]:
    """Each region's yields, in the rows in which they are drawn."""
    table = answer.fit.yields
    regions = [rows for _, rows in table.groupby("region", sort=False)] if "region" in table else [table]
    return [regions[first : first + _SIDE_BY_SIDE] for first in range(0, len(regions), _SIDE_BY_SIDE)]


def spectrum(answer: Answer, regions: list[pd.DataFrame]) -> Figure:
    """A region's bins side by side, slice after slice, over the excess above the background."""
    widths = np.sqrt([len(table) + 2 for table in regions])
    figure, panels = new_figure(
        2, len(regions), height=4.4, sharex="col", height_ratios=[2, 1], width_ratios=widths, squeeze=False
    )
    stack = _backgrounds(answer)
    for table, (axes, below), width in zip(regions, panels.T, widths / widths.sum(), strict=True):
        _draw(answer, table, stack.loc[table["bin"]], axes, below)
        _label(answer, table, axes, below, max(int(12 * width**1.5), 2))
    panels[0, 0].set_ylabel("Events")
    panels[1, 0].set_ylabel("Above background")
    legend(panels[0, -1], loc="upper left", bbox_to_anchor=(1.01, 1))
    return figure


def _backgrounds(answer: Answer) -> pd.DataFrame:
    """By bin and sample. Beyond the colours, those that matter least in every bin are joined."""
    samples, yields = answer.fit.samples, answer.fit.yields
    if samples is None or samples["sample"][~samples["is_signal"]].nunique() < 2:
        return pd.DataFrame(
            {"Background": yields.get("fitted_background", yields["background"]).to_numpy()}, yields["bin"]
        )
    column = "fitted" if "fitted" in samples else "expected"
    table = samples[~samples["is_signal"]].pivot_table(column, "bin", "sample", "sum", sort=False)
    table = table[table.div(table.sum(axis=1), axis=0).mean().sort_values(ascending=False).index]
    if table.shape[1] <= len(_COLORS):
        return table
    rest = table.iloc[:, len(_COLORS) - 1 :].sum(axis=1).rename("(others)")
    return pd.concat([table.iloc[:, : len(_COLORS) - 1], rest], axis=1)


def _draw(answer: Answer, table: pd.DataFrame, stack: pd.DataFrame, axes: Axes, below: Axes) -> None:
    x, error = table["bin"].to_numpy(), answer.background_errors[table.index]
    edges, background = np.r_[x - 0.5, x[-1] + 0.5], np.zeros(len(x))
    limit = answer.expected_limit if answer.is_sensitive else 1.0
    signal = table.get("fitted_signal", table["signal"] * (limit if np.isfinite(limit) else 1.0))
    for name, color in zip(stack, _COLORS, strict=False):
        top = background + stack[name].to_numpy()
        shade = FAINT if stack.shape[1] == 1 else (color, 0.45)
        axes.stairs(top, edges, baseline=background, fill=True, color=shade, lw=0, label=shortened(name, 20))
        background = top
    axes.stairs(
        background + signal, edges, baseline=background, fill=True, color=ORANGE, alpha=0.75, label="Signal"
    )
    below.stairs(error, edges, baseline=-error, fill=True, color=GREY, alpha=0.25, lw=0)
    below.stairs(signal, edges, baseline=None, color=ORANGE, lw=1.5)
    if "data" in table:
        style = {"yerr": np.sqrt(table["data"].clip(lower=1)), "fmt": "o", "ms": 3, "lw": 1, "color": INK}
        axes.errorbar(x, table["data"], label="Data", **style)
        below.errorbar(x, table["data"] - background, **style)
    axes.set(xlim=edges[[0, -1]], ylim=(0, 1.04 * axes.get_ylim()[1]))
    for panel in (axes, below):
        panel.ticklabel_format(axis="y", scilimits=(-3, 5))


def _label(answer: Answer, table: pd.DataFrame, axes: Axes, below: Axes, n_ticks: int) -> None:
    varying = [
        axis for axis in ("energy", "score") if f"{axis}_low" in table and table[f"{axis}_low"].nunique() > 1
    ]
    slices = table.groupby("score_low")["bin"].min() if len(varying) == 2 else pd.Series()
    if "region" in table:
        axes.set_title(shortened(table["region"].iloc[0], 24), pad=15)
    if not varying:
        below.set_xlabel("Bin")
        below.xaxis.set_major_locator(
            MaxNLocator(2 * n_ticks if n_ticks < 6 else n_ticks, integer=True, min_n_ticks=1)
        )
        return
    shown = table.iloc[:: -(-len(table) // n_ticks)]
    labels = [f"{low:.4g}" if abs(low) >= 1000 else f"{low:.3g}" for low in shown[f"{varying[0]}_low"]]
    below.set_xticks(shown["bin"] - 0.5, labels, fontsize=7.5)
    below.set_xlabel(
        shortened(getattr(answer.settings, varying[0])) + " at the bin's lower edge" * (n_ticks > 6)
    )
    for low, first in slices.items():
        for panel in (axes, below):
            panel.axvline(first - 0.5, color=GREY, lw=0.8)
        text = f" score from {low:.3g}" if len(slices) < n_ticks / 2 else f" {low:.3g}"
        axes.text(first - 0.5, 1.01, text, transform=axes.get_xaxis_transform(), va="bottom")
