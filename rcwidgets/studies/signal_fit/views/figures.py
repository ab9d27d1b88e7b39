"""Figures of the fit, its region and its toys."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rcwidgets.display.figures import BLUE, GREY, INK, ORANGE, legend, new_figure
from rcwidgets.stats.chance import asymptotic_chance
from rcwidgets.stats.confidence import asymptotic_critical, chi2_critical
from rcwidgets.studies.signal_fit.answer import Answer

_BANDS = ((0, 4, 0.16, "Expected limit, ±2σ"), (1, 3, 0.3, "Expected limit, ±1σ"))
_BESIDE = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}


def _position_axis(axes: Axes, answer: Answer) -> None:
    axes.set_ylabel(answer.position.heading)
    axes.set_yscale("log" if answer.is_oscillation else "linear")
    axes.set_ylim(*answer.fit.positions[[0, -1]])


def region(answer: Answer) -> Figure:
    figure, axes = new_figure(height=4.2)
    fit, found = answer.fit, answer.limits.region
    lowest = answer.limits.expected[0][answer.limits.expected[0] > 0].min(initial=answer.expected_limit)
    left = lowest / 3 if answer.is_oscillation else 0.0
    right = (
        1.0 if answer.is_oscillation else 1.2 * np.quantile(answer.limits.expected[4], 0.8, method="lower")
    )
    right = right if np.isfinite(right) else 5 * answer.expected_limit
    if found is not None and answer.excludes_zero and not answer.is_oscillation:
        right = max(right, 1.1 * found.high[np.isfinite(found.high)].max(initial=0))
    expected = np.clip(answer.limits.expected, left, 2 * right)
    for low, high, alpha, label in _BANDS:
        axes.fill_betweenx(
            fit.positions, expected[low], expected[high], color=GREY, alpha=alpha, lw=0, label=label
        )
    axes.plot(expected[2], fit.positions, "--", color=INK, lw=1, label="Expected limit, median")
    if found is not None and fit.best is not None:
        low_edge, high_edge = np.clip([found.low, found.high], left / 2, 2 * right)
        style = {
            "facecolor": (BLUE, 0.3),
            "edgecolor": BLUE,
            "lw": 1.2,
            "label": f"Allowed at {answer.level}",
        }
        axes.fill_betweenx(fit.positions, low_edge, high_edge, where=found.allowed, **style)
        if fit.best.strength > left:
            axes.plot(
                fit.best.strength, fit.positions[fit.position], "*", ms=10, color=ORANGE, label="Best fit"
            )
    axes.set(
        xscale="log" if answer.is_oscillation else "linear", xlim=(left, right), xlabel=answer.strength.label
    )
    _position_axis(axes, answer)
    legend(axes, **_BESIDE)
    return figure


def profile(answer: Answer) -> Figure:
    figure, axes = new_figure(height=3.2)
    surface, expected = answer.fit.surface, answer.limits.expected[:, 0]
    strengths, ends = surface.strengths[0], [*expected, *(interval.high for interval in answer.intervals())]
    right = 1.25 * max(end for end in ends if np.isfinite(end))
    for low, high, alpha, label in _BANDS:
        axes.axvspan(
            expected[low], min(expected[high], right), ymax=0.07, color=GREY, alpha=alpha, lw=0, label=label
        )
    axes.axvline(expected[2], ymax=0.07, color=INK, ls="--", lw=1, label="Expected limit, median")
    critical, label = asymptotic_critical(surface, answer.settings.level)[0], "Critical value, asymptotic"
    if answer.toys and answer.method != "asymptotic":
        critical, label = answer.toys.belt["critical"].to_numpy(), "Critical value, from toys"
    if not answer.is_cls:
        axes.plot(strengths, critical, color=ORANGE, lw=1, label=label)
    if surface.ratio is None:
        axes.plot(strengths, surface.distance[0] ** 2, color=INK, label="If data equal the background")
    else:
        (interval,) = answer.intervals()
        axes.plot(strengths, surface.ratio[0], color=BLUE, label="Data")
        axes.axvspan(
            interval.low,
            min(interval.high, right),
            ymin=0.07,
            color=BLUE,
            alpha=0.12,
            lw=0,
            label=f"Allowed at {answer.level}",
        )
    top = 3.5 * chi2_critical(answer.settings.level, 1)
    axes.set(
        xlim=(0, right),
        ylim=(-0.08 * top, top),
        xlabel=answer.strength.label,
        ylabel="Likelihood ratio, -2 Δln L",
    )
    legend(axes, **_BESIDE)
    return figure


def tail(answer: Answer) -> Figure:
    assert answer.toys is not None
    figure, axes = new_figure(height=3.2)
    ratios = np.linspace(0.1, 26, 100)
    for (search, toys), color in zip(
        answer.toys.tail.groupby("search", sort=False), (BLUE, ORANGE), strict=False
    ):
        length, name = answer.fit.search_length * (search == "global"), str(search).capitalize()
        axes.plot(
            ratios,
            [asymptotic_chance(r, length).p for r in ratios],
            color=color,
            lw=1,
            label=f"{name}, asymptotic",
        )
        toys = toys[toys["p_value"] > 0]
        axes.errorbar(
            toys["ratio"], toys["p_value"], toys["error"], fmt="o", ms=4, color=color, label=f"{name}, toys"
        )
    for sigma in (2, 3, 4, 5):
        chance = asymptotic_chance(sigma**2).p
        axes.axhline(chance, color=GREY, lw=0.6, ls=":")
        axes.text(0.2, chance, f"{sigma}σ", color=GREY, va="bottom")
    if answer.fit.best and 0 < answer.fit.best.discovery < ratios[-1]:
        axes.axvline(answer.fit.best.discovery, color=INK, lw=1, ls="--", label="Data")
    axes.set(
        yscale="log",
        xlim=(0, ratios[-1]),
        xlabel="Likelihood ratio of no signal",
        ylabel="Chance from background alone",
    )
    axes.grid(False)
    legend(axes, **_BESIDE)
    return figure


def coverage(answer: Answer) -> Figure:
    assert answer.toys is not None
    figure, axes = new_figure(height=3.2)
    belt, level = answer.toys.belt, answer.settings.level
    if not answer.is_search:
        shown = belt[belt["strength"] <= 2 * belt["strength"].quantile(0.9)]
        axes.plot(shown["strength"], shown["chi2_coverage"], ".-", lw=0.8, ms=3, color=BLUE)
        axes.axhline(level, color=INK, lw=1, ls="--")
        axes.set(xlabel=f"True {answer.strength.label}", ylabel="Coverage of the chi-square interval")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        return figure
    grid = belt.pivot(index="position", columns="distance", values="chi2_coverage")
    x, y = np.arange(grid.shape[1] + 1) - 0.5, grid.index.to_numpy()
    colors = TwoSlopeNorm(level, min(grid.min(axis=None), 2 * level - 1), 1)
    mesh = axes.pcolormesh(x, np.r_[y[0], (y[1:] + y[:-1]) / 2, y[-1]], grid, cmap="RdBu", norm=colors)
    axes.set_xticks(x[1:] - 0.5, [f"{distance:.3g}" for distance in grid.columns])
    axes.set_xlabel(f"True {answer.strength.label}, in standard errors from zero")
    axes.grid(False)
    _position_axis(axes, answer)
    figure.colorbar(
        mesh,
        label="Coverage of the chi-square region",
        format=PercentFormatter(1, 0 if level < 0.97 else 1),
        ticks=MaxNLocator(5),
    )
    return figure
