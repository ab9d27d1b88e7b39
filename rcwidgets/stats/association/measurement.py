"""A first look at a measured outcome: on which scale to test it, and whether the inputs explain its drift."""

import numpy as np

from rcwidgets.stats.association.association_test import POOLED
from rcwidgets.stats.association.dependence import trend_basis
from rcwidgets.stats.association.score_test import null_model
from rcwidgets.stats.association.series import memory
from rcwidgets.stats.clustering import standardised, without_wild_values
from rcwidgets.stats.terms import normal_scores

_STRONG, _MOST_STRONG = 7, 6  # a z that independent rows do not reach by chance; and how many such terms


def on_best_scale(measurement: np.ndarray, x: np.ndarray, variable: np.ndarray) -> np.ndarray:
    """Normal scores, unless a few strong terms explain the values themselves better.

    Causes that add up in the outcome's own units would seem to interact on any other scale.
    """
    scales = [normal_scores(measurement), standardised(without_wild_values(measurement))]
    strong = _strong_terms(scales[0], x, variable, x[:0])
    return min(scales, key=lambda y: null_model(y, strong).deviance) if len(strong) else scales[0]


def is_drift_explained(y: np.ndarray, x: np.ndarray, variable: np.ndarray) -> bool:
    """Whether a few terms take all the memory out of an outcome that a smooth trend leaves drifting.

    Terms that drift by coincidence leave residuals that drift too. Here none do, so the rows are independent.
    """
    trend = trend_basis(len(y))
    if (before := memory(null_model(y, trend).residual)) < 0.15:
        return False
    after = memory(null_model(y, np.vstack([trend, _strong_terms(y, x, variable, trend)])).residual)
    return bool(after < min(before / 6, 2.5 / np.sqrt(len(y))))


def _strong_terms(y: np.ndarray, x: np.ndarray, variable: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """All the terms of the variables that a forward search takes first."""
    taken = np.zeros(len(x), bool)
    for _ in range(_MOST_STRONG):
        z = np.abs(null_model(y, np.vstack([fixed, x[taken]])).rough_z(x))
        if z.max() < _STRONG or taken.sum() > len(y) / 10:
            break
        taken[z.argmax()] = True
        taken |= (variable == variable[z.argmax()]) & (variable != POOLED)
    return x[taken]
