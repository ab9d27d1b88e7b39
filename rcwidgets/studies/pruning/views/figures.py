"""The pruning study's figures, drawn from a result's stored numbers."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator

from rcwidgets.display.blocks import counted
from rcwidgets.display.figures import BLUE, GREEN, GREY, INK, ORANGE, PALETTE, legend, new_figure, shortened
from rcwidgets.studies.pruning.result import PruningResult

_MOST_VECTOR_LINES = 600


def change_figure(result: PruningResult) -> Figure:
    figure, (mean, worst) = new_figure(1, 2, height=3.2)
    lists, curves, settings = result.lists, result.curves, result.settings
    middle, error = lists["mean_change"], lists["mean_error"]
    mean.fill_between(curves.sizes, middle - error, middle + error, color=BLUE, alpha=0.18, linewidth=0)
    mean.plot(curves.sizes, middle, "o-", color=BLUE, markersize=3, label="gates", zorder=3)
    worst.plot(curves.sizes, lists["worst_change"], "o-", color=BLUE, markersize=3, zorder=3)
    for (name, baseline), color in zip(result.baselines.items(), (GREEN, GREY), strict=False):
        change = np.pad(curves.change(baseline.scores)[curves.judged], ((0, 0), (0, 1)))
        sizes = np.append(baseline.sizes, curves.sizes[-1])
        mean.plot(sizes, change.mean(axis=0), ".-", color=color, linewidth=1, label=name)
        worst.plot(sizes, change.min(axis=0), ".-", color=color, linewidth=1)
    limits = settings.tolerance, settings.response_limit
    for axes, title, limit in zip(
        (mean, worst), ("Mean of the responses", "Worst response"), limits, strict=True
    ):
        axes.axhline(-limit, color=ORANGE, linewidth=1, linestyle=":", label="tolerance")
        # Linear near zero, where the decision is made, and logarithmic for the collapse of short lists.
        axes.set_yscale("symlog", linthresh=0.02, linscale=0.7)
        low, high = axes.dataLim.intervaly
        axes.set_ylim(1.25 * min(low, -0.01), 1.25 * max(high, 0.01))
        ticks = np.array([-1, -0.5, -0.2, -0.05, -0.02, -0.01, 0, 0.01, 0.02, 0.05, 0.2, 0.5, 1])
        axes.set_yticks(ticks[(ticks >= axes.get_ylim()[0]) & (ticks <= axes.get_ylim()[1])])
        axes.yaxis.set_major_formatter(
            FuncFormatter(lambda value, _: f"{value:+.0%}".replace("-", "−") if value else "0")
        )
        axes.set_title(title)
        _length_axis(axes, result)
    mean.set_ylabel(f"Change in {result.metric}")
    figure.legend(*mean.get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def curves_figure(result: PruningResult, named: list[int], others: bool) -> Figure:
    figure, axes = new_figure()
    sizes, scores = result.curves.sizes, result.curves.scores
    if others:
        _bundle(axes, sizes, np.delete(scores, named, axis=0), color=GREY, alpha=0.3, linewidth=0.6)
    for j, color in zip(named, PALETTE, strict=False):
        axes.plot(sizes, scores[j], "o-", markersize=3, color=color, label=shortened(result.responses[j], 26))
    axes.set_ylabel(result.metric)
    _length_axis(axes, result)
    legend(axes, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def permutation_figure(result: PruningResult) -> Figure:
    figure, axes = new_figure()
    ranking = result.tables["ranking"]
    for kept, color, label in ((False, GREY, "dropped"), (True, BLUE, "kept")):
        part = ranking[ranking["keep"] == kept]
        axes.scatter(
            part["gate"], part["permutation"], s=14, color=color, alpha=0.75, linewidths=0, label=label
        )
    axes.set(xlabel="Gate", ylabel="Loss when shuffled")
    legend(axes, loc="upper left")
    return figure


def path_figure(result: PruningResult) -> Figure:
    figure, (gates, loss) = new_figure(1, 2, height=3.2, width_ratios=(3, 2))
    path = result.path
    shown = max(int(path.gates.any(axis=1).sum()), path.chosen) + 1
    penalties, lines = path.penalties[:shown], path.gates[:shown].T
    _bundle(gates, penalties, lines[result.n_kept :], color=GREY, alpha=0.5, linewidth=0.6, label="dropped")
    _bundle(gates, penalties, lines[: result.n_kept], color=BLUE, alpha=0.8, linewidth=0.9, label="kept")
    for index, (depth, _, decay) in enumerate(path.recipes.itertuples(index=False)):
        label = f"{counted(depth, 'layer')}, decay {decay:g}"
        loss.plot(
            penalties, path.cv_loss[index, :shown], linewidth=2 if index == path.best else 0.8, label=label
        )
    for axes, name in ((gates, "Gate"), (loss, "Cross-validated loss")):
        axes.axvline(
            path.penalties[path.chosen],
            color=INK,
            linewidth=1,
            linestyle="--",
            label="chosen" if axes is gates else None,
        )
        axes.set(xscale="log", xlabel="Penalty", ylabel=name)
        axes.autoscale_view()
        legend(axes, fontsize=7.5, frameon=True, edgecolor="none")
    return figure


def _bundle(axes: Axes, x: np.ndarray, rows: np.ndarray, **style: object) -> None:
    lines = LineCollection(
        [np.column_stack([x, row]) for row in rows], rasterized=len(rows) > _MOST_VECTOR_LINES
    )
    lines.set(**style)
    axes.add_collection(lines)


def _length_axis(axes: Axes, result: PruningResult) -> None:
    axes.axvline(result.n_kept, color=INK, linewidth=1, linestyle="--", label=f"kept: {result.n_kept:,}")
    axes.set(xscale="log", xlabel="Number of inputs")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if len(result.variables) <= 1000 else (1,)))
