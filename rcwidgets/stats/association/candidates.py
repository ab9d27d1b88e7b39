"""Each nearby variable's chance of being the cause that a suspect stands for."""

import numpy as np
import pandas as pd

from rcwidgets.stats.association.association_test import POOLED, AssociationTest, with_bends
from rcwidgets.stats.association.score_test import NullModel

_STRONG, _SUREST = 10, 20  # z
_POOLED_PRIOR = 0.1  # that the members all measure one hidden cause, against 1 for each being it
_MOST_BENT = 20


def candidate_chances(
    test: AssociationTest, null: NullModel, terms: list[int], near: np.ndarray, z: np.ndarray, best: np.intp
) -> tuple[pd.Series, np.ndarray]:
    """Each variable's chance, down to a negligible rest, and each term's log likelihood."""
    rough = np.abs(null.rough_z(test.x[near]))
    # One discount for all, since each term's own is noisy. No model is right enough to be surer than _SUREST.
    shared = rough * min(min(abs(z[best]), _SUREST) / max(rough[best], 1e-9), 1)
    # A term that drifts cannot prove itself, so it does not lead. But it may be what the lead stands in for.
    fits = np.minimum(shared, 1.15 * np.abs(z)) ** 2 / 2
    proven, possible = (_by_variable(test, terms, near, one) for one in (fits, shared**2 / 2))
    chances = 0.75 * proven + 0.25 * possible[proven.index]
    if abs(z[best]) > _STRONG:
        bent = _along_curves(test, null, near, rough, min(abs(z[best]), _SUREST))
        chances = 0.5 * chances + 0.5 * bent.reindex(chances.index, fill_value=0)
    chances = chances.sort_values(ascending=False, kind="stable")
    return chances[chances.cumsum() - chances < 0.9999], fits


def _by_variable(test: AssociationTest, terms: list[int], near: np.ndarray, fits: np.ndarray) -> pd.Series:
    """The posterior, the best fit first. A group's mean hands its chance to its members."""
    owner = np.where(test.variable[near] == POOLED, -1 - test.group[near], test.variable[near])
    owners, first, place = np.unique(owner, return_index=True, return_inverse=True)
    by_kind = np.zeros((len(owners), test.kind.max() + 1))
    np.maximum.at(by_kind, (place, test.kind[near]), fits)
    fit = np.maximum(by_kind.max(axis=1), by_kind[:, np.unique(test.kind[terms])].sum(axis=1))
    weight, group, is_single = np.exp(fit - fit.max()), test.group[near][first], owners >= 0
    pooled = np.bincount(group, weight * ~is_single) / np.maximum(np.bincount(group, is_single), 1)
    order = np.flatnonzero(is_single)[np.argsort(-fit[is_single], kind="stable")]
    chances = (weight + _POOLED_PRIOR * pooled[group])[order]
    return pd.Series(chances / chances.sum(), owners[order])


def _along_curves(
    test: AssociationTest, null: NullModel, near: np.ndarray, rough: np.ndarray, z: float
) -> pd.Series:
    """The posterior if a cause may act along any curve. A strong one shows its bends, and a line misleads."""
    order, root, fits = near[np.argsort(-rough)], np.sqrt(null.weight), {}
    order = order[(test.variable[order] != POOLED) & ~pd.Index(test.variable[order]).duplicated()]
    for term in order[:_MOST_BENT]:
        basis = null.adjusted(with_bends(test.x[test.with_siblings([term])])) * root
        fit = basis.T @ np.linalg.lstsq(basis.T, null.residual / root, rcond=1e-3)[0]
        fits[test.variable[term]] = fit @ fit
    weight = np.exp((pd.Series(fits) / max(fits.values()) - 1) * z**2 / 2)
    return weight / weight.sum()
