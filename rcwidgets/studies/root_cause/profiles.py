"""Binned summaries of one variable against the outcome, in its own units."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rcwidgets.display.blocks import listed
from rcwidgets.io.columns import find_columns
from rcwidgets.io.dataset import Dataset
from rcwidgets.stats.association.risk_range import riskiest_range, split_gain
from rcwidgets.stats.terms import EMPTY
from rcwidgets.studies.root_cause.facts import Profile
from rcwidgets.studies.root_cause.prepare import Cases, PreparedRootCause, prepare
from rcwidgets.studies.root_cause.settings import RootCauseSettings

_TREND_BINS = 40


def profile(prepared: PreparedRootCause, variable: int, kind: int | None = None) -> Profile:
    """`kind` is the kind of term that made the variable a suspect, if one did."""
    cases, features, y = prepared.cases, prepared.cases.features, prepared.cases.y
    columns = np.flatnonzero(features.owner == variable)
    x = features.matrix[:, columns[0]]
    empty, cuts = np.isnan(x), []
    if features.levels[columns[0]] is not None:
        bins, inside, where = _levels(cases, columns)
        direction, x = "level", inside.astype(float)
    else:
        bins = _histogram(x[~empty], y[~empty])
        if kind == EMPTY:
            direction = "empty" if y[empty].mean() > y.mean() else "filled in"
            inside, where = empty == (direction == "empty"), f"when {direction}"
        else:
            risky = riskiest_range(x[~empty], y[~empty])
            cuts = [cut for cut in (risky.low, risky.high) if np.isfinite(cut)]
            direction, inside, where = risky.direction, risky.holds(x), _range_words(prepared, *risky)
    outside = ~inside if kind == EMPTY else ~inside & ~empty
    return Profile(
        variable=features.variables[variable],
        direction=direction,
        where=where,
        cuts=cuts,
        inside=_counts(y, inside),
        outside=_counts(y, outside),
        empty=_counts(y, empty),
        bins=bins,
        trend=_trend(cases, x, "mean" if direction == "level" else "median"),
    )


def profile_in_table(dataset: Dataset, settings: RootCauseSettings, name: str) -> Profile:
    """The profile of a variable for which a result stores none. Only the columns that it needs are read."""
    roles = [settings.target, settings.lot, settings.time, *settings.center_within]
    needed = {name, *find_columns(dataset.frame, filter(None, roles), "target")}
    frame = dataset.frame[[column for column in dataset.frame if column in needed]]
    is_category = name in find_columns(dataset.frame, settings.categories, "categories")
    alone = settings.replace(exclude=[], keep=[name], categories=[name] * is_category, detect=False)
    return profile(prepare(replace(dataset, frame=frame), alone), 0)


def _counts(y: np.ndarray, rows: np.ndarray) -> tuple[int, int]:
    return int(y[rows].sum()), int(rows.sum())


def _range_words(prepared: PreparedRootCause, direction: str, low: float, high: float) -> str:
    words = {
        "high": f"above {high:.12g}",
        "low": f"below {low:.12g}",
        "either side": f"below {low:.12g} or above {high:.12g}",
        "middle": f"from {low:.12g} to {high:.12g}",
    }[direction]
    within = listed(prepared.settings.center_within)
    return f"{words}, counted from the median of its {within}" if within else words


def region_words(cases: Cases, column: int, rows: np.ndarray, above: bool) -> str:
    """How to name one side of a cut, given the rows on it."""
    if (level := cases.features.levels[column]) is not None:
        return level if above else f"not {level}"
    values = cases.features.matrix[rows, column]
    edge = np.nanmin(values) if above else np.nanmax(values)
    spread = np.nanstd(cases.features.matrix[:, column])
    digits = int(np.clip(np.log10(max(abs(edge) / spread, 1)) + 3, 3, 12))
    return f"{edge:.{digits}g} or {'more' if above else 'less'}"


def _levels(cases: Cases, columns: np.ndarray) -> tuple[pd.DataFrame, np.ndarray, str]:
    flags = cases.features.matrix[:, columns].astype(bool)
    names = [str(cases.features.levels[column]) for column in columns]
    if len(columns) == 1:  # the term of a two-level category marks the second level
        flags = np.column_stack([flags, ~flags])
        names.append(cases.features.inputs[cases.features.owner[columns[0]]].known[0])
    rows, failed = flags.sum(axis=0), flags[cases.y].sum(axis=0)
    order = np.argsort(-(failed + 10 * cases.y.mean()) / (rows + 10), kind="stable")  # rare levels shrink
    gain = split_gain(failed[order].cumsum(), rows[order].cumsum(), failed.sum(), rows.sum())
    worst = order[: (gain - 2 * np.arange(len(order)))[:-1].argmax() + 1]
    bins = pd.DataFrame({"level": names, "good": rows - failed, "failed": failed}).iloc[order]
    where = ("at level " if len(worst) == 1 else "at levels ") + listed(
        [names[level] for level in worst], most=4
    )
    return bins.reset_index(drop=True), flags[:, worst].sum(axis=1) > 0, where


def _histogram(x: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    """Values far out in a tail are counted in the end bins, so that they do not flatten the rest."""
    ends = np.array([np.quantile(x[rows], [0.02, 0.98]) for rows in (y, ~y) if rows.any()])
    margin = 0.25 * np.ptp(ends)
    low, high = max(x.min(), ends.min() - margin), min(x.max(), ends.max() + margin)
    edges = np.histogram_bin_edges(x, 30, (low, high) if high > low else None)
    good, failed = (np.histogram(np.clip(x[rows], edges[0], edges[-1]), edges)[0] for rows in (~y, y))
    return pd.DataFrame({"left": edges[:-1], "right": edges[1:], "good": good, "failed": failed})


def _periods(cases: Cases, n_bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's period, and each period's middle. Periods hold equal numbers of rows."""
    n = len(cases.y)
    return np.arange(n) * n_bins // n, cases.position[((np.arange(n_bins) + 0.5) * n / n_bins).astype(int)]


def _trend(cases: Cases, x: np.ndarray, centre: str) -> pd.DataFrame:
    period, position = _periods(cases, min(_TREND_BINS, max(len(x) // 5, 2)))
    good, failed = (pd.Series(np.where(rows, x, np.nan)).groupby(period) for rows in (~cases.y, cases.y))
    table = pd.DataFrame({"position": position, "good": good.agg(centre), "failed": failed.agg(centre)})
    return table if centre == "mean" else table.assign(low=good.quantile(0.1), high=good.quantile(0.9))


def drift_table(cases: Cases) -> pd.DataFrame:
    period, position = _periods(cases, int(np.clip(min(cases.y.sum(), (~cases.y).sum()) // 8, 4, 24)))
    failures = np.bincount(period, cases.y).astype(int)
    return pd.DataFrame({"position": position, "rows": np.bincount(period), "failures": failures})
