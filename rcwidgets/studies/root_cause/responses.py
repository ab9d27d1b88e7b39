"""A measured outcome against each suspect, in the units of both."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rcwidgets.stats.association.evidence import CLEAR
from rcwidgets.stats.clustering import centred, unit_means, without_wild_values
from rcwidgets.stats.terms import EMPTY, SPREAD
from rcwidgets.studies.root_cause.cases import Cases
from rcwidgets.studies.root_cause.facts import Response
from rcwidgets.studies.root_cause.prepare import PreparedRootCause
from rcwidgets.studies.root_cause.profiles import delayed_terms, level_flags, periods, quartiles

_MOST_POINTS, _N_BINS = 600, 10


class _Contrast(NamedTuple):
    """The effect is the outcome's slope along `values`."""

    values: np.ndarray
    per: str
    directions: tuple[str, str]
    """If the effect is positive, and if not."""


def responses(prepared: PreparedRootCause, lines: pd.DataFrame) -> list[Response]:
    """Each line's effect is fitted beside those of the clear ones, and within any strata."""
    cases = prepared.cases
    if cases.measurement is None:
        return []
    y = without_wild_values(cases.measurement)
    contrasts = [_contrast(cases, y, row.variable, row.term_kind, row.delay) for row in lines.itertuples()]
    x = centred(np.array([one.values for one in contrasts], float))
    if cases.strata is not None:
        x -= unit_means(x, strata := pd.factorize(cases.strata)[0])[:, strata]
    clear, found = np.flatnonzero(lines["log_p"] < CLEAR), []
    for place, (row, contrast) in enumerate(zip(lines.itertuples(), contrasts, strict=True)):
        effect = np.linalg.lstsq(x[[place, *clear[clear != place]]].T, y - y.mean(), rcond=None)[0][0]
        found.append(_response(cases, y, row.variable, row.delay, contrast, float(effect)))
    return found


def _contrast(cases: Cases, y: np.ndarray, variable: int, term_kind: int, delay: int) -> _Contrast:
    terms = delayed_terms(cases, variable, delay)
    if cases.features.inputs[variable].levels:
        flags, names = level_flags(cases, variable, terms)
        level = int((np.abs((y - y.mean()) @ flags) / np.sqrt(flags.sum(axis=0) + 1)).argmax())
        return _Contrast(flags[:, level], f"at level {names[level]}", ("level", "level"))
    x = without_wild_values(terms[:, 0])
    if term_kind == EMPTY:
        return _Contrast(np.isnan(x), "when its cell is empty", ("empty", "empty"))
    low, high = np.nanquantile(x, [0.15, 0.85])
    if len(values := np.unique(x[~np.isnan(x)])) == 2:
        return _Contrast(x == values[1], f"at {values[1]:g} than at {values[0]:g}", ("rises", "falls"))
    if term_kind == SPREAD:
        words = f"below {_rounded(low, x):g} or above {_rounded(high, x):g}"
        return _Contrast((x < low) | (x > high), words, ("higher at either side", "lower at either side"))
    return _Contrast(x / np.nanstd(x), f"for each rise of {np.nanstd(x):.3g} (one SD)", ("rises", "falls"))


def _rounded(value: float, x: np.ndarray) -> float:
    return round(value, 1 - int(np.floor(np.log10(np.nanstd(x)))))


def _response(
    cases: Cases, y: np.ndarray, variable: int, delay: int, contrast: _Contrast, effect: float
) -> Response:
    terms, (period, position) = delayed_terms(cases, variable, delay), periods(cases.position)
    if cases.features.inputs[variable].levels or contrast.directions[0] == "empty":
        is_empty = np.isnan(terms[:, 0])
        flags, names = (
            level_flags(cases, variable, terms)
            if cases.features.inputs[variable].levels
            else (np.column_stack([is_empty, ~is_empty]), ["empty", "filled in"])
        )
        rows, levels = np.nonzero(flags)
        bins = (
            quartiles(y[rows], np.array(names, object)[levels])
            .sort_values("middle")
            .reset_index(names="level")
        )
        x, points, centre = contrast.values.astype(float), pd.DataFrame({"x": [], "y": []}), "mean"
    else:
        x, centre = without_wild_values(terms[:, 0]), "median"
        points = pd.DataFrame({"x": x, "y": y}).dropna()
        steps = (points["x"].rank(method="min") - 1) * min(_N_BINS, max(len(points) // 8, 2)) // len(points)
        bins = quartiles(points["y"].to_numpy(), steps.to_numpy()).assign(
            x=points["x"].groupby(steps).median()
        )
    trend = {
        "position": position,
        "x": pd.Series(x).groupby(period).agg(centre),
        "y": pd.Series(y).groupby(period).median(),
    }
    return Response(
        variable=cases.features.variables[variable],
        direction=contrast.directions[effect < 0],
        effect=effect,
        per=contrast.per,
        bins=bins.reset_index(drop=True),
        points=points.sample(min(len(points), _MOST_POINTS), random_state=0).reset_index(drop=True),
        trend=pd.DataFrame(trend),
    )
