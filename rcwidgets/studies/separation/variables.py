"""The talk's three rankings of the inputs, and how each input fares in real data and shifted simulation."""

import numpy as np
import pandas as pd

from rcwidgets.stats.groups import correlation_tree
from rcwidgets.studies.separation.cross_fitting import Candidate, CrossFitting
from rcwidgets.studies.separation.facts import Shape, Variables
from rcwidgets.studies.separation.prepare import PreparedSeparation
from rcwidgets.studies.separation.shapes import Weighted, largest_gap, shape_p_value

_SHORT_RUN, _SLOW_BETA = 50, 0.1
"""In a longer or faster run most splits fit noise, and useless variables outrank useful ones."""
_CORRELATED_ON = 10_000


def count_splits(crossing: CrossFitting, item: tuple[int, np.ndarray]) -> pd.DataFrame:
    """The rankings from a short AdaBoost run on one fold's training events, by input."""
    fold, owner = item
    job = crossing.job(Candidate("adaboost", crossing.settings), fold)
    model = job.boost(
        crossing.train(fold), n_trees=min(_SHORT_RUN, crossing.settings.n_trees), beta=_SLOW_BETA
    )
    first_use = np.minimum(model.first_use_, model.uses_.sum() + 1)
    terms = pd.DataFrame(
        {"uses": model.uses_, "gini_gain": model.feature_importances_, "first_use": first_use}
    )
    return terms.groupby(owner).agg({"uses": "sum", "gini_gain": "sum", "first_use": "min"})


def describe_variables(
    prepared: PreparedSeparation, counts: list[pd.DataFrame], score: np.ndarray
) -> Variables:
    mean = pd.concat(counts).groupby(level=0).mean()
    mean.insert(0, "variable", [one.name for one in prepared.features.inputs])
    mean["first_use"] = mean["first_use"].where(mean["uses"] > 0)
    samples, matrix = prepared.samples, prepared.events.matrix
    ranks = pd.DataFrame(matrix[:: -(-len(matrix) // _CORRELATED_ON)]).rank(na_option="top").to_numpy()
    weight = samples.labels["weight"].to_numpy()
    weights = {name: weight * samples.rows(name) for name in ("signal", "background", "data")}
    if weights["data"].sum() > 0:
        weights["simulation"] = _mixture(weights, score)
    else:
        del weights["data"]
    pairs = [
        (variation, sample, np.flatnonzero(rows))
        for variation in samples.variations
        for sample in ("signal", "background")
        if weight[rows := samples.rows(sample, variation)].sum() > 0
    ]
    members = {name: np.flatnonzero(values) for name, values in weights.items()}
    shapes, agreement, shifts = {}, [], []
    for number, one in enumerate(prepared.features.inputs):
        terms = prepared.features.matrix[:, prepared.features.owner == number]
        values = terms @ np.arange(1.0, terms.shape[1] + 1)  # a number itself, or the number of a level
        parts = {name: Weighted(values[rows], weights[name][rows]) for name, rows in members.items()}
        shapes[one.name] = _shape(parts)
        if "data" in parts:
            both = parts["data"], parts["simulation"]
            agreement.append((one.name, largest_gap(*both), shape_p_value(*both)))
        for variation, sample, rows in pairs:
            shifts.append(
                (one.name, variation, sample, *_movement(parts[sample], Weighted(values[rows], weight[rows])))
            )
    return Variables(
        counts=mean,
        linkage=correlation_tree(ranks, prepared.features.owner),
        shapes=shapes,
        agreement=pd.DataFrame(agreement, columns=["variable", "gap", "p_value"]) if agreement else None,
        shifts=pd.DataFrame(shifts, columns=["variable", "variation", "sample", "gap", "shift"])
        if shifts
        else None,
    )


def _mixture(weights: dict[str, np.ndarray], score: np.ndarray) -> np.ndarray:
    """Signal and background in the proportion that gives the data's mean score: real signal is no fault."""
    signal, background, data = (
        weights[name] / weights[name].sum() for name in ("signal", "background", "data")
    )
    contrast = (signal - background) @ score
    share = float(np.clip((data - background) @ score / contrast, 0, 1)) if contrast > 0 else 0.0
    return share * signal + (1 - share) * background


def _shape(parts: dict[str, Weighted]) -> Shape:
    known = [parts[name].values[~np.isnan(parts[name].values)] for name in ("signal", "background")]
    ends = np.array(
        [np.quantile(values, [0.01, 0.99]) for values in known if len(values)] or [np.arange(2.0)]
    )
    low, high = ends.min(), ends.max()
    if high - low < 60 and all((values % 1 == 0).all() for values in known):
        edges = np.arange(np.floor(low) - 0.5, np.ceil(high) + 1)
    else:
        edges = np.histogram_bin_edges([], 40, (low, high))
    return Shape(edges=edges, shares={name: part.shares(edges)[1:-1] for name, part in parts.items()})


def _movement(central: Weighted, shifted: Weighted) -> tuple[float, float]:
    """The largest gap, and the move of the mean in standard deviations."""
    known = [Weighted(*(array[~np.isnan(one.values)] for array in one)) for one in (central, shifted)]
    if min(one.weight.sum() for one in known) <= 0:
        return largest_gap(central, shifted), np.nan
    before, after = (np.average(one.values, weights=one.weight) for one in known)
    variance = np.average((known[0].values - before) ** 2, weights=known[0].weight)
    return largest_gap(central, shifted), (after - before) / np.sqrt(variance) if variance > 0 else np.nan
