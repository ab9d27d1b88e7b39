"""The terms that stand for each group in the tests, and how they share the error budget."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rcwidgets.stats.association.evidence import AssociationTest, allowing_for_time
from rcwidgets.stats.clustering import centred, unit_means
from rcwidgets.stats.terms import EMPTY, LEVEL, SPREAD, VALUE
from rcwidgets.studies.root_cause.prepare import Cases, PreparedRootCause

POOLED = -1
"""The variable of a term that averages a group's members."""
PAIR_BUDGET = 0.1
_WEIGHT_OF_KIND = {VALUE: 0.7, LEVEL: 0.7, SPREAD: 0.25, EMPTY: 0.1}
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
        mean = _standard(np.sign(members @ members[0]) @ members)
        pooled.append(mean)
        labels.append((VALUE, number))
        if (terms.kind[group == number] == SPREAD).any():
            pooled.append(_standard(mean**2))
            labels.append((SPREAD, number))
    pooled_kind, pooled_group = np.array(labels, dtype=int).reshape(-1, 2).T
    variable = np.append(terms.owner, np.full(len(pooled), POOLED))
    kind, group = np.append(terms.kind, pooled_kind), np.append(group, pooled_group)
    x = np.vstack([x, *pooled])
    if prepared.units is not None:  # squares are averaged, and not means squared, so a unit's spread shows
        x = centred(unit_means(x, prepared.units))
        x = np.ascontiguousarray(x / np.maximum(x.std(axis=1, keepdims=True), np.float32(1e-6)))
    return GroupTerms(x, variable, kind, group, _shares(variable == POOLED, kind, group))


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / max(values.std(), np.float32(1e-6))


def _shares(is_pooled: np.ndarray, kind: np.ndarray, group: np.ndarray) -> np.ndarray:
    family = np.unique(group * len(_WEIGHT_OF_KIND) + kind, return_inverse=True)[1]
    share = np.where(is_pooled, _WEIGHT_OF_POOLED, 1 / np.bincount(family, ~is_pooled)[family])
    share *= np.array([_WEIGHT_OF_KIND[k] for k in range(4)])[kind] / np.bincount(family, share)[family]
    return share / np.bincount(group, share)[group]


def tests_by_side(
    cases: Cases, terms: GroupTerms, with_pairs: bool, serial: bool
) -> Iterator[tuple[int, AssociationTest, AssociationTest]]:
    """For each side of the limits: its sign, its test, and the same test with time ignored."""
    sides = [side for side in (1, -1) if (cases.side == side).any()]
    budget = (1 - PAIR_BUDGET * with_pairs) / len(sides) / (terms.group.max() + 1)
    for side in sides:
        rows = slice(None) if len(sides) == 1 else np.flatnonzero(cases.side != -side)
        x, y = np.ascontiguousarray(terms.x[:, rows]), cases.y[rows]
        fixed = np.empty((0, len(y)))
        if cases.strata is not None:
            x, fixed = _within_strata(x, y, _renumbered(cases.strata[rows]))
        lots = tuple(_renumbered(lots[rows]) for lots in cases.lots)
        timeless = AssociationTest(x, terms.group, terms.share, budget, y, fixed, lots)
        yield side, allowing_for_time(timeless) if serial else timeless, timeless


def _renumbered(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_inverse=True)[1]


def _within_strata(x: np.ndarray, y: np.ndarray, strata: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Terms less their stratum's mean, and each stratum's own log odds as a row to allow for."""
    sizes, failures, means = np.bincount(strata), np.bincount(strata, y), unit_means(x, strata)
    log_odds = np.log((failures + y.mean()) / (sizes - failures + 1 - y.mean()))[strata]
    return np.ascontiguousarray(x - means[:, strata]), (log_odds - log_odds.mean())[None]
