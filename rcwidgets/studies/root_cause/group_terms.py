"""The terms that stand for each group in the tests, and how they share the error budget."""

from dataclasses import dataclass, replace

import numpy as np

from rcwidgets.stats.association.association_test import POOLED, AssociationTest
from rcwidgets.stats.association.series import innovations
from rcwidgets.stats.clustering import centred, standardised, unit_means, without_wild_values
from rcwidgets.stats.terms import EMPTY, LEVEL, SPREAD, VALUE
from rcwidgets.studies.root_cause.cases import Cases
from rcwidgets.studies.root_cause.prepare import PreparedRootCause

_WEIGHT_OF_KIND = {VALUE: 0.7, LEVEL: 0.7, SPREAD: 0.25, EMPTY: 0.1}
_WEIGHT_OF_PLAIN = 0.01  # against 1 for the same number by its ranks
_WEIGHT_OF_POOLED = 3.0  # against 1 for all the members together


@dataclass(frozen=True)
class GroupTerms:
    x: np.ndarray
    """Normal scores, their squares and flags, standardised: terms by rows."""
    variable: np.ndarray
    kind: np.ndarray
    group: np.ndarray
    share: np.ndarray


def group_terms(prepared: PreparedRootCause, groups: np.ndarray) -> GroupTerms:
    """Every variable's own terms, then the mean of each group of numbers, which averages out their noise."""
    terms, rows = prepared.terms, np.arange(len(prepared.rows.y))
    x = terms.learnt(np.arange(len(terms.kind)), rows, rows[:0], by_rank=True)[0]
    group = groups[terms.owner]
    pooled, labels = [], []
    numbers = np.flatnonzero(terms.kind == VALUE)
    for number in np.flatnonzero(np.bincount(group[numbers], minlength=1) > 1):
        members = x[numbers[group[numbers] == number]]
        mean = standardised(np.sign(members @ members[0]) @ members)
        pooled.append(mean)
        labels.append((VALUE, number))
        if (terms.kind[group == number] == SPREAD).any():
            pooled.append(standardised(mean**2))
            labels.append((SPREAD, number))
    pooled_kind, pooled_group = np.array(labels, dtype=int).reshape(-1, 2).T
    variable = np.append(terms.owner, np.full(len(pooled), POOLED))
    kind, group = np.append(terms.kind, pooled_kind), np.append(group, pooled_group)
    # A skewed number also enters as it is, or a neighbour whose ranks happen to fit better would stand in.
    plain = standardised(without_wild_values(terms.values[numbers]))
    is_skewed = (np.einsum("ij,ij->i", plain, x[numbers]) < 0.97 * len(rows)) & plain.any(axis=1)
    share = _shares(variable == POOLED, kind, group)
    share = np.append(share, _WEIGHT_OF_PLAIN * share[numbers[is_skewed]])
    variable, kind, group = (np.append(array, array[numbers[is_skewed]]) for array in (variable, kind, group))
    x = np.vstack([x, *pooled, plain[is_skewed]])
    if prepared.units is not None:  # squares are averaged, and not means squared, so a unit's spread shows
        x = standardised(unit_means(x, prepared.units))
    return GroupTerms(x, variable, kind, group, share)


def _shares(is_pooled: np.ndarray, kind: np.ndarray, group: np.ndarray) -> np.ndarray:
    family = np.unique(group * len(_WEIGHT_OF_KIND) + kind, return_inverse=True)[1]
    share = np.where(is_pooled, _WEIGHT_OF_POOLED, 1 / np.bincount(family, ~is_pooled)[family])
    share *= np.array([_WEIGHT_OF_KIND[k] for k in range(4)])[kind] / np.bincount(family, share)[family]
    return share / np.bincount(group, share)[group]


def over_cases(
    cases: Cases, terms: GroupTerms, rows: np.ndarray, y: np.ndarray, share: float, known: np.ndarray
) -> AssociationTest:
    """The test of some cases' levels. `known` are terms that an earlier question found, by all cases."""
    x = terms.x if len(rows) == len(cases.y) else standardised(terms.x[:, rows])
    test = AssociationTest(
        x=x,
        variable=terms.variable,
        kind=terms.kind,
        group=terms.group,
        share=terms.share,
        delay=np.zeros(len(x), int),
        budget=share / (terms.group.max() + 1),
        y=y,
        fixed=known[:0, rows],
        lots=tuple(_renumbered(lots[rows]) for lots in cases.lots),
        bends=y.dtype != bool,
    )
    fixed = test.curves(known[:, rows])
    if cases.strata is not None:
        strata = _renumbered(cases.strata[rows])
        test = replace(test, x=np.ascontiguousarray(x - unit_means(x, strata)[:, strata]))
        fixed = np.vstack([fixed, _stratum_levels(y, strata)])
    return replace(test, fixed=fixed)


def over_innovations(cases: Cases, terms: GroupTerms, outcome: np.ndarray, share: float) -> AssociationTest:
    """The test of what is new in each row. The first terms are the table's own columns."""
    x, y = innovations(cases.features.matrix.T, outcome)
    variable, kind, group = (array[: len(x)] for array in (terms.variable, terms.kind, terms.group))
    shares, budget = 1 / np.bincount(group)[group], share / (group.max() + 1)
    fixed = x[:0] if cases.strata is None else _stratum_levels(y, _renumbered(cases.strata))
    return AssociationTest(
        x, variable, kind, group, shares, np.zeros(len(x), int), budget, y, fixed, cases.lots, serial=True
    )


def _renumbered(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_inverse=True)[1]


def _stratum_levels(y: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Each stratum's own mean or log odds, as a row to allow for."""
    sizes, sums = np.bincount(strata), np.bincount(strata, y)
    level = np.log((sums + y.mean()) / (sizes - sums + 1 - y.mean())) if y.dtype == bool else sums / sizes
    return centred(level[strata])[None]
