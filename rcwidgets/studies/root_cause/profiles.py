"""Binned summaries of one variable against the failures, in its own units."""

import numpy as np
import pandas as pd

from rcwidgets.display.blocks import listed
from rcwidgets.stats.association.risk_range import riskiest_range, split_gain
from rcwidgets.stats.association.series import shifted
from rcwidgets.stats.terms import EMPTY
from rcwidgets.studies.root_cause.cases import TOO_HIGH, TOO_LOW, Cases
from rcwidgets.studies.root_cause.facts import Profile
from rcwidgets.studies.root_cause.prepare import PreparedRootCause

_TREND_BINS = 40
_CLEAR_GAIN = 4.5  # in log likelihood: about what the best of many cuts gains by chance


def profiles(
    prepared: PreparedRootCause, variable: int, term_kind: int | None = None, delay: int = 0, kind: str = ""
) -> list[Profile]:
    """One for the kind of failure, or for each limit. `term_kind` is what made the variable a suspect."""
    cases = prepared.cases
    if cases.is_measured:
        return []
    kinds = [TOO_HIGH, TOO_LOW] if cases.side.any() else [kind]
    found = [_profile(prepared, variable, term_kind, delay, one) for one in kinds]
    return [one for one in found if one.is_clear] or found[:1]


def delayed_terms(cases: Cases, variable: int, delay: int) -> np.ndarray:
    """Cases by the variable's terms, as they were `delay` rows before."""
    columns = cases.features.matrix.T[cases.features.owner == variable]
    return np.column_stack([shifted(column, delay, np.nan) for column in columns])


def level_flags(cases: Cases, variable: int, terms: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Cases by levels, and the levels. The one term of a two-level category marks the second."""
    one = cases.features.inputs[variable]
    return np.column_stack([terms < 1, terms > 0]) if len(one.known) == 2 else terms > 0, list(one.known)


def _profile(
    prepared: PreparedRootCause, variable: int, term_kind: int | None, delay: int, kind: str
) -> Profile:
    cases = prepared.cases
    rows, y = cases.contrast(kind)
    terms = delayed_terms(cases, variable, delay)[rows]
    x, cuts = terms[:, 0], []
    empty = np.isnan(x)
    if cases.features.inputs[variable].levels:
        bins, inside, where = _levels(*level_flags(cases, variable, terms), y)
        direction, x = "level", inside.astype(float)
    elif len(np.unique(x[~empty])) < 2 or not y[~empty].any() or term_kind == EMPTY:
        bins = _histogram(x[~empty], y[~empty]) if not empty.all() else _histogram(np.zeros(len(y)), y)
        direction = "empty" if empty[y].mean() > empty.mean() else "filled in"
        inside, where = empty == (direction == "empty"), f"when {direction}"
    else:
        bins, risky = _histogram(x[~empty], y[~empty]), riskiest_range(x[~empty], y[~empty])
        cuts = [cut for cut in (risky.low, risky.high) if np.isfinite(cut)]
        direction, inside, where = risky.direction, risky.holds(x), _range_words(prepared, *risky)
    outside = ~inside & ~empty if cuts else ~inside
    gain = split_gain(y[inside].sum(), inside.sum(), y[inside | outside].sum(), (inside | outside).sum())
    return Profile(
        variable=cases.features.variables[variable],
        direction=direction,
        where=where,
        cuts=cuts,
        inside=_counts(y, inside),
        outside=_counts(y, outside),
        empty=_counts(y, empty),
        bins=bins,
        trend=_trend(cases.position[rows], x, y, "mean" if direction == "level" else "median"),
        kind=kind,
        is_clear=bool(gain > _CLEAR_GAIN and y[inside].sum() >= y.sum() / 20),
    )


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
    return f"{float(f'{edge:.{digits}g}'):.12g} or {'more' if above else 'less'}"


def _levels(flags: np.ndarray, names: list[str], y: np.ndarray) -> tuple[pd.DataFrame, np.ndarray, str]:
    rows, failed = flags.sum(axis=0), flags[y].sum(axis=0)
    order = np.argsort(-(failed + 10 * y.mean()) / (rows + 10), kind="stable")  # rare levels shrink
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


def periods(position: np.ndarray, n_periods: int = _TREND_BINS) -> tuple[np.ndarray, np.ndarray]:
    """Each case's period, and each period's middle. Periods hold equal numbers of cases, five or more."""
    n = len(position)
    n_periods = min(n_periods, max(n // 5, 2))
    return np.arange(n) * n_periods // n, position[((np.arange(n_periods) + 0.5) * n / n_periods).astype(int)]


def quartiles(values: np.ndarray, by: np.ndarray) -> pd.DataFrame:
    grouped = pd.Series(values).groupby(by)
    named = {"low": grouped.quantile(0.25), "middle": grouped.median(), "high": grouped.quantile(0.75)}
    return pd.DataFrame({"rows": grouped.size(), **named})


def _trend(position: np.ndarray, x: np.ndarray, y: np.ndarray, centre: str) -> pd.DataFrame:
    period, middle = periods(position)
    good, failed = (pd.Series(np.where(rows, x, np.nan)).groupby(period) for rows in (~y, y))
    table = pd.DataFrame({"position": middle, "good": good.agg(centre), "failed": failed.agg(centre)})
    return table if centre == "mean" else table.assign(low=good.quantile(0.1), high=good.quantile(0.9))


def drift_table(cases: Cases) -> pd.DataFrame:
    if cases.is_measured:
        period, position = periods(cases.position, 24)
        return quartiles(cases.y, period).assign(position=position)
    period, position = periods(cases.position, int(np.clip(min(cases.y.sum(), (~cases.y).sum()) // 8, 4, 24)))
    failures = np.bincount(period, cases.y).astype(int)
    return pd.DataFrame({"position": position, "rows": np.bincount(period), "failures": failures})
