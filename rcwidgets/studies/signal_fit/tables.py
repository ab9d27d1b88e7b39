"""The signal fit's plain tables."""

import numpy as np
import pandas as pd

from rcwidgets.studies.signal_fit.answer import Answer

BAND_NAMES = ["minus_2_sigma", "minus_1_sigma", "median", "plus_1_sigma", "plus_2_sigma"]


def all_tables(answer: Answer) -> dict[str, pd.DataFrame]:
    tables = {
        "intervals": intervals(answer),
        "pulls": answer.fit.pulls,
        "yields": answer.fit.yields,
        "sensitivity": sensitivity(answer),
        "significance": significance(answer),
        "goodness": goodness(answer),
        "covariance": covariance(answer),
    }
    for name in ("samples", "normalisations"):
        if (table := getattr(answer.fit, name)) is not None and len(table):
            tables[name] = table
    if answer.is_search:
        tables["region"] = region(answer)
    if answer.toys and answer.method != "asymptotic":
        tables["coverage"] = answer.toys.belt.drop(columns=[] if answer.is_search else ["position"])
    return tables


def intervals(answer: Answer) -> pd.DataFrame:
    level, method = answer.settings.level, answer.method
    rows = [(i.parameter.name, i.best, level, i.low, i.high, method) for i in answer.intervals()]
    return pd.DataFrame(rows, columns=["parameter", "best", "level", "low", "high", "method"])


def region(answer: Answer) -> pd.DataFrame:
    """The allowed strengths at each position that has any."""
    columns, found = [answer.position.name, "low", "high"], answer.limits.region
    rows = [] if found is None else np.c_[answer.fit.positions, found.low, found.high][found.allowed]
    return pd.DataFrame(rows, columns=columns)


def sensitivity(answer: Answer) -> pd.DataFrame:
    table = pd.DataFrame(answer.limits.expected.T, columns=BAND_NAMES).assign(method=answer.method)
    if answer.is_search:
        table.insert(0, answer.position.name, answer.fit.positions)
    return table


def significance(answer: Answer) -> pd.DataFrame:
    rows = [
        (search, method, chance.p, chance.p * chance.relative_error, chance.sigma, chance.sigma_error)
        for search in ("local", "global")
        for method, chances in (("toys", answer.toy_chances), ("asymptotic", answer.asymptotic_chances))
        if (chance := chances.get(search))
    ]
    return pd.DataFrame(rows, columns=["search", "method", "p_value", "p_error", "sigma", "sigma_error"])


def goodness(answer: Answer) -> pd.DataFrame:
    columns = [
        "statistic",
        "value",
        "degrees_of_freedom",
        "p_value",
        "method",
        "chi2_pulls",
        "chi2_covariance",
    ]
    if (best := answer.fit.best) is None:
        return pd.DataFrame(columns=columns)
    chance = answer.chances.get("fit")
    method = "no test" if chance is None else "toys" if "fit" in answer.toy_chances else "asymptotic"
    row = (
        answer.settings.statistic,
        best.value,
        max(answer.degrees_of_freedom, 0),
        chance.p if chance else 1.0,
    )
    return pd.DataFrame([(*row, method, best.chi2_pulls, best.chi2_covariance)], columns=columns)


def covariance(answer: Answer) -> pd.DataFrame:
    """The background's systematic covariance, with a column for each method."""
    size = len(answer.fit.yields) if answer.fit.methods else 0
    first, second = np.indices((size, size)).reshape(2, -1) + 1
    methods = {method.name: method.covariance.ravel() for method in answer.fit.methods}
    return pd.DataFrame({"bin": first, "other_bin": second} | methods)
