"""Figures of the systematic errors."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rcwidgets.display.figures import BLUE, FAINT, GREY, INK, ORANGE, legend, new_figure, shortened
from rcwidgets.stats.systematics import multisim_precision, unisim_precision
from rcwidgets.studies.signal_fit.answer import Answer

_COLORS = {"unisim": BLUE, "multisim": ORANGE}
_USUAL_PARAMETERS, _USUAL_RUNS = 10, 100
"""Stand in for a method that the table lacks."""


def pulls(answer: Answer) -> Figure:
    table = answer.fit.pulls.head(12)
    figure, (left, right) = new_figure(1, 2, height=0.9 + 0.27 * len(table), sharey=True)
    rows = np.arange(len(table))
    left.axvspan(-1, 1, color=FAINT, lw=0)
    left.errorbar(table.get("pull", 0 * rows), rows, xerr=table["error"], fmt="o", ms=4, color=INK)
    left.set_yticks(rows, [shortened(name) for name in table["systematic"]])
    left.set(xlabel="Pull", ylim=(len(table) - 0.5, -0.5))
    right.barh(rows, table["impact"], height=0.6, color=BLUE)
    right.axvline(0, color=GREY, lw=0.8)
    right.set_xlabel(f"Effect on {answer.strength.label}")
    right.xaxis.set_major_locator(MaxNLocator(5))
    return figure


def covariances(answer: Answer) -> Figure:
    methods, table = answer.fit.methods, answer.fit.yields
    figure, (errors, *panels) = new_figure(
        1, 1 + len(methods), height=2.7, width_ratios=[1.6] + [1] * len(methods)
    )
    edges, background = np.arange(len(table) + 1) + 0.5, table["background"].where(table["background"] > 0)
    for method, panel in zip(methods, panels, strict=True):
        sizes = np.sqrt(np.diag(method.covariance))
        errors.stairs(
            sizes / background, edges, baseline=None, color=_COLORS[method.name], lw=1.5, label=method.name
        )
        correlation = method.covariance / np.maximum(np.outer(sizes, sizes), 1e-300)
        image = panel.imshow(correlation, cmap="RdBu", vmin=-1, vmax=1, extent=edges[[0, -1, -1, 0]])
        panel.set(title=f"Correlation, {method.name}", xlabel="Bin")
        panel.grid(False)
        panel.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    errors.stairs(
        table["simulation_error"] / background,
        edges,
        baseline=None,
        color=GREY,
        ls=":",
        label="simulation noise",
    )
    errors.set(title="Relative error", xlabel="Bin", ylim=(0, 1.4 * errors.get_ylim()[1]))
    errors.yaxis.set_major_formatter(PercentFormatter(1, 0 if errors.get_ylim()[1] > 0.1 else None))
    for axes in (errors, *panels):
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    legend(errors, ncols=2, loc="upper left")
    figure.colorbar(image, shrink=0.7, ticks=[-1, 0, 1])
    return figure


def method_precision(answer: Answer) -> Figure:
    figure, axes = new_figure(height=2.8)
    methods = {method.name: method for method in answer.fit.methods}
    n_parameters = methods["unisim"].n_parameters if "unisim" in methods else _USUAL_PARAMETERS
    n_runs = methods["multisim"].n_runs if "multisim" in methods else _USUAL_RUNS
    noise = np.geomspace(0.003, 3, 100)
    axes.plot(
        noise, unisim_precision(noise, n_parameters), color=BLUE, label=f"Unisim of {n_parameters} parameters"
    )
    axes.plot(noise, multisim_precision(noise, n_runs), color=ORANGE, label=f"Multisim of {n_runs} runs")
    variance = np.trace(answer.fit.methods[0].covariance)
    own = np.sqrt((answer.fit.yields["simulation_error"] ** 2).sum() / variance) if variance else 0
    if noise[0] < own < noise[-1]:
        axes.axvline(own, color=INK, lw=1, ls="--", label="As many events as the nominal run")
    axes.set(xscale="log", yscale="log", xlim=noise[[0, -1]], ylabel="Relative error of a bin's variance")
    axes.set_xlabel("Noise of all the runs' events together, over the systematic error")
    legend(axes, loc="upper left", bbox_to_anchor=(1.01, 1))
    return figure
