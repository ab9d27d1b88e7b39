"""The figures of a root cause report."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from rcwidgets.display.figures import BLUE, GREY, INK, ORANGE, legend, new_figure, shortened
from rcwidgets.stats.metrics import roc_curve
from rcwidgets.studies.root_cause.facts import Profile, Response, Splits
from rcwidgets.studies.root_cause.settings import METRICS, MODELS
from rcwidgets.studies.root_cause.views.words import colour


def profile_figure(profile: Profile, order: str) -> Figure:
    figure, (left, right) = new_figure(1, 2, height=2.5)
    (_level_shares if profile.direction == "level" else _histograms)(left, profile)
    trend = profile.trend
    if "low" in trend:
        right.fill_between(trend["position"], trend["low"], trend["high"], color=BLUE, alpha=0.15, lw=0)
        right.set_title("Medians, and 80% of the good rows")
    else:
        right.set_title(f"Share of rows {shortened(profile.where, 28)}")
        right.yaxis.set_major_formatter(PercentFormatter(1))
    right.plot(trend["position"], trend["good"], color=BLUE)
    right.plot(trend["position"], trend["failed"], "o", color=ORANGE, ms=3.5)
    _time_axis(right, trend["position"], order)
    return figure


def response_figure(response: Response, target: str, order: str) -> Figure:
    figure, (left, right) = new_figure(1, 2, height=2.6)
    bins, trend = response.bins, response.trend
    if "level" in bins:
        bins = bins if len(bins) <= 10 else pd.concat([bins.head(5), bins.tail(5)])
        spans = [bins["middle"] - bins["low"], bins["high"] - bins["middle"]]
        left.errorbar(bins["middle"], range(len(bins)), xerr=spans, fmt="o", color=ORANGE, ms=4)
        left.set_yticks(range(len(bins)), [shortened(level, 24) for level in bins["level"]])
        left.set(xlabel=shortened(target, 50), ylim=(-0.6, len(bins) - 0.4))
    else:
        left.plot(response.points["x"], response.points["y"], ".", color=BLUE, alpha=0.3, ms=3, mew=0)
        left.fill_between(bins["x"], bins["low"], bins["high"], color=ORANGE, alpha=0.15, lw=0)
        left.plot(bins["x"], bins["middle"], "o-", color=ORANGE, ms=3.5)
        left.set(xlabel=shortened(response.variable, 50), ylabel=shortened(target, 30))
    right.plot(trend["position"], trend["y"], color=ORANGE)
    right.set_ylabel(shortened(target, 30), color=ORANGE)
    twin = right.twinx()
    twin.plot(trend["position"], trend["x"], color=BLUE, lw=1)
    twin.set_ylabel(
        shortened(f"share {response.per}" if "level" in bins else response.variable, 30), color=BLUE
    )
    twin.grid(False)
    _time_axis(right, trend["position"], order)
    return figure


def _histograms(axes: Axes, profile: Profile) -> None:
    bins = profile.bins
    edges = np.append(bins["left"], bins["right"].iloc[-1])
    for name, tint in (("good", BLUE), ("failed", ORANGE)):
        shares = bins[name] / max(bins[name].sum(), 1)
        axes.stairs(shares, edges, fill=True, color=tint, alpha=0.2)
        axes.stairs(shares, edges, color=tint, lw=1.3, label=name)
    for cut in profile.cuts:
        if edges[0] <= cut <= edges[-1]:
            axes.axvline(cut, color=INK, lw=0.9, ls="--")
    axes.set(xlabel=shortened(profile.variable, 60), title="Share of each class")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
    legend(axes)


def _level_shares(axes: Axes, profile: Profile) -> None:
    bins = profile.bins.head(8)
    for offset, name, tint in ((-0.2, "good", BLUE), (0.2, "failed", ORANGE)):
        axes.barh(
            np.arange(len(bins)) + offset, bins[name] / profile.bins[name].sum(), 0.38, color=tint, label=name
        )
    axes.set_yticks(range(len(bins)), [shortened(level, 24) for level in bins["level"]])
    axes.invert_yaxis()
    axes.set_title("Share of each class")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend(axes)


def _time_axis(axes: Axes, position: pd.Series, name: str) -> None:
    if pd.api.types.is_datetime64_any_dtype(position):
        locator = AutoDateLocator(minticks=3, maxticks=7)
        axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    axes.set_xlabel(shortened(name, 60))


def distribution_figure(splits: Splits, models: list[str], metrics: tuple[str, str]) -> Figure:
    figure, panels = new_figure(1, 2, height=0.8 + 0.5 * len(models), sharey=True)
    for axes, score, metric in zip(panels, ("loss", "merit"), metrics, strict=True):
        for place, model in enumerate(models):
            values = pd.Series(getattr(splits.fits[model], score)).dropna()
            if values.nunique() > 1:
                violin = axes.violinplot(
                    values, [place], orientation="horizontal", widths=0.8, showextrema=False
                )
                violin["bodies"][0].set(facecolor=colour(model), alpha=0.55)
            axes.vlines(values.quantile([0.25, 0.5, 0.75]), place - 0.2, place + 0.2, INK, lw=[0.7, 1.5, 0.7])
        axes.set_yticks(range(len(models)), [MODELS[model] for model in models])
        axes.set_ylim(len(models) - 0.5, -0.5)
        axes.set_xlabel(f"{METRICS[metric]} ({'lower' if score == 'loss' else 'higher'} is better)")
        axes.locator_params(axis="x", nbins=6)
    return figure


def draw_roc(axes: Axes, curves: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls=":")
    for model, (false, true) in curves.items():
        axes.plot(false, true, color=colour(model), label=MODELS[model])
    axes.set(xlabel="Good rows flagged", ylabel="Failures caught", xlim=(-0.01, 1), ylim=(0, 1.01))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    legend(axes, loc="lower right")


def roc_curves(splits: Splits, models: list[str], rows: slice) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each model's curve over some of the test rows, thinned to a few hundred points."""
    curves = {}
    for model in models:
        scores, labels = splits.fits[model].scores[rows], splits.labels[rows]
        if (scored := np.isfinite(scores)).any():
            false, true, _ = roc_curve(labels[scored], scores[scored])
            at = np.unique(np.searchsorted(false + true, np.linspace(0, 2, 400)).clip(0, len(false) - 1))
            at = np.union1d(at, np.maximum(at - 1, 0))  # both ends of a tie's straight stretch
            curves[model] = false[at], true[at]
    return curves


def roc_figure(splits: Splits, decisions: pd.DataFrame, models: list[str], rate: float) -> Figure:
    figure, (left, right) = new_figure(1, 2, height=3.1)
    curves = roc_curves(splits, models, slice(None))
    draw_roc(left, curves)
    right.axhline(rate, color=GREY, lw=0.8, ls=":")
    for model, (false, true) in curves.items():
        steady = true >= 0.03
        caught = true[steady] * rate
        right.plot(true[steady], caught / (caught + false[steady] * (1 - rate)), color=colour(model))
        point = decisions.set_index("model").loc[model]
        left.plot(point["false_alarm_rate"], point["recall"], "o", color=colour(model), mec="white")
        right.plot(point["recall"], point["precision"], "o", color=colour(model), mec="white")
    right.set(xlabel="Failures caught", ylabel="Flags that are right", xlim=(0, 1.01), ylim=(0, None))
    for axis in (right.xaxis, right.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return figure


def drift_figure(drift: pd.DataFrame, time: str, target: str) -> Figure:
    figure, axes = new_figure(height=2.4)
    if "middle" in drift:
        axes.fill_between(drift["position"], drift["low"], drift["high"], color=ORANGE, alpha=0.15, lw=0)
        axes.plot(drift["position"], drift["middle"], "o-", color=ORANGE, ms=4)
        axes.set_ylabel(shortened(target))
        _time_axis(axes, drift["position"], time)
        return figure
    rate = drift["failures"].sum() / drift["rows"].sum()
    half = 1.96 * np.sqrt(rate * (1 - rate) / drift["rows"].mean())
    axes.axhspan(max(rate - half, 0), min(rate + half, 1), color=GREY, alpha=0.15, lw=0)
    axes.plot(drift["position"], drift["failures"] / drift["rows"], "o-", color=ORANGE, ms=4)
    axes.set(ylabel="Failure rate", ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _time_axis(axes, drift["position"], time)
    return figure


def past_figure(past: pd.DataFrame, merit: str) -> Figure:
    figure, axes = new_figure(height=1.0 + 0.36 * len(past))
    rows = np.arange(len(past))
    axes.axvline(0.5 if merit == "auc" else 0, color=GREY, lw=0.8, ls=":")
    axes.plot(past[f"{merit}_random_splits"], rows, "o", color=BLUE, label="random splits", zorder=3)
    axes.errorbar(past[merit], rows, xerr=past[f"{merit}_error"], fmt="s", color=ORANGE, label="later rows")
    axes.set_yticks(rows, past["model"])
    axes.set(xlabel=METRICS[merit], ylim=(len(past) - 0.4, -0.6))
    legend(axes, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return figure


def one_split_figure(splits: Splits, models: list[str]) -> Figure:
    figure, panels = new_figure(1, 2, height=3.1)
    for axes, rows, title in zip(
        panels, (slice(splits.n_test[0]), slice(None)), ("The first split", "All splits"), strict=True
    ):
        draw_roc(axes, roc_curves(splits, models, rows))
        axes.set_title(title)
    return figure


def spectrum_figure(spectrum: pd.DataFrame, selected: pd.DataFrame, models: list[str]) -> Figure:
    """`selected` has a wavelength, whether to mark it, and each model's frequency for every variable."""
    figure, (top, bottom) = new_figure(2, 1, height=4.4, sharex=True, height_ratios=[3, 2])
    top.plot(spectrum["wavelength"], spectrum["intensity"], color=GREY, lw=0.7)
    best = selected.groupby("wavelength")[models].max()
    leads = selected[selected["marked"]]["wavelength"].drop_duplicates()
    heights = spectrum.set_index("wavelength")["intensity"][leads]
    top.plot(leads, heights, "o", color=INK, mec="white", ms=5.5, label="supported", zorder=3)
    for wavelength, height in heights.items():
        label = {"xytext": (-3, 6), "textcoords": "offset points", "ha": "right", "fontsize": 7.5}
        top.annotate(f"{wavelength:g}", (wavelength, height), **label)
    if "planted" in spectrum:
        top.plot(
            spectrum["wavelength"],
            spectrum["intensity"].where(spectrum["planted"]),
            color="C2",
            lw=1.2,
            label="planted species",
        )
    top.set_ylabel("Mean intensity")
    for offset, model in enumerate(models):
        used = best[model][best[model] >= 10]
        bottom.vlines(used.index + 0.8 * offset, 0, used, color=colour(model), lw=1, label=MODELS[model])
    bottom.set(xlabel="Wavelength, nm", ylabel="Selected, %", ylim=(0, 100))
    legend(top, loc="upper left")
    legend(bottom, loc="lower left", bbox_to_anchor=(0, 1), ncols=len(models))
    return figure
