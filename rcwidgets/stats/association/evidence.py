"""The suspects of one outcome. Each is a set of variables that holds a cause, with the chance of each.

A forward search gathers terms that explain the outcome, and each is then swapped for the best one given
the others. What is left of the outcome beside the other suspects then gives every nearby variable its
likelihood, as in the sum of single effects of Wang, Sarkar, Carbonetto and Stephens (2020).
"""

from threading import Event
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from rcwidgets.core.errors import raise_if_stopped
from rcwidgets.stats.association.association_test import POOLED, AssociationTest
from rcwidgets.stats.association.candidates import candidate_chances

CLEAR = np.log(0.05)
NEAR_MISS = np.log(0.25)
_MOST_GIVEN = 30
_NEARBY = 0.3  # |r|. That the cause is none of these is the risk that the p-value states


class Suspect(NamedTuple):
    term: int
    """The lead's most telling one."""
    terms: list[int]
    """Those that stand for it in a null model."""
    log_p: float
    """Adjusted for all the tests."""
    z: float
    chances: pd.Series
    """By variable, the lead first."""


class Evidence(NamedTuple):
    suspects: list[Suspect]
    given: list[int]
    z: np.ndarray
    log_p: np.ndarray
    """Like `z`: of each term, beside all the suspects."""


def gather_evidence(test: AssociationTest, stop: Event | None = None) -> Evidence:
    given = _polished(test, _gathered(test, stop), stop)
    z, log_p = test.scores(test.null(given))
    suspects = []
    for terms in _bundles(test, given):
        raise_if_stopped(stop)
        suspects.append(_suspect(test, terms, [term for term in given if term not in terms]))
    # Where the search had no more room, or its bar was higher than that for a claim.
    for term in sorted(np.flatnonzero(log_p < NEAR_MISS).tolist(), key=log_p.__getitem__):
        if len(suspects) < 2 * _MOST_GIVEN and not speak_for(suspects, test, term):
            suspects.append(_suspect(test, [term], given))
    return Evidence(sorted(suspects, key=lambda one: one.log_p), given, z, log_p)


def speak_for(suspects: list[Suspect], test: AssociationTest, term: int) -> bool:
    """Whether a term is in the group of a suspect, or among its likely candidates."""
    variable, group = test.variable[term], test.group[term]
    return any(test.group[one.term] == group or one.chances.get(variable, 0) > 0.01 for one in suspects)


def _best(test: AssociationTest, given: list[int]) -> tuple[int, np.ndarray]:
    log_p = test.scores(test.null(given), most=12)[1]
    log_p[given] = 0
    return int(log_p.argmin()), log_p


def _gathered(test: AssociationTest, stop: Event | None) -> list[int]:
    given: list[int] = []
    size = min(test.y.sum(), (~test.y).sum()) // 4 if test.y.dtype == bool else len(test.y) // 10
    while len(given) < np.clip(size, 1, _MOST_GIVEN):
        raise_if_stopped(stop)
        term, log_p = _best(test, given)
        if log_p[term] > test.entry:
            break
        given.append(term)
    return given


def _polished(test: AssociationTest, given: list[int], stop: Event | None) -> list[int]:
    """Swap each term for a better one nearby. Drop what later ones made needless, and one of two rivals."""
    for _ in range(2 * len(given) * (len(given) > 1)):
        own, before = [], list(given)
        for place, term in enumerate(before):
            raise_if_stopped(stop)
            others, near = given[:place] + given[place + 1 :], _nearby(test, [term])
            near = near[~np.isin(near, others)]
            log_p = test.scores(test.null(others), near, most=12)[1]
            own.append(log_p.min())
            given[place] = int(near[log_p.argmin()]) if own[-1] < test.entry else term
        doubtful = [term for term, log_p in zip(given, own, strict=True) if log_p > CLEAR]
        null = test.null([term for term in given if term not in doubtful])
        are_rivals = len(doubtful) > 1 and np.sum(test.scores(null, np.array(doubtful))[1] < CLEAR) > 1
        if max(own) > test.entry or are_rivals:
            del given[int(np.argmax(own))]
        if given == before or not given:
            break
    return given


def _nearby(test: AssociationTest, terms: list[int]) -> np.ndarray:
    """Terms that correlate with these, and the other terms of their groups."""
    closeness = np.abs(test.x @ test.x[terms].T).max(axis=1) / len(test.y)
    return np.flatnonzero((closeness >= _NEARBY) | np.isin(test.group, test.group[terms]))


def _bundles(test: AssociationTest, given: list[int]) -> list[list[int]]:
    """The terms of one variable are one suspect, and so are a group's mean and its members."""
    pooled = {test.group[term] for term in given if test.variable[term] == POOLED}
    bundles: dict[tuple[int, int], list[int]] = {}
    for term in given:
        key = test.group[term], POOLED if test.group[term] in pooled else test.variable[term]
        bundles.setdefault(key, []).append(term)
    return list(bundles.values())


def _suspect(test: AssociationTest, terms: list[int], others: list[int]) -> Suspect:
    null, near = test.null(others), _nearby(test, terms)
    near = near[~np.isin(test.variable[near], test.variable[others][test.variable[others] != POOLED])]
    near = np.union1d(near, terms)
    z, log_p = test.scores(null, near, most=60)
    chances, fits = candidate_chances(test, null, terms, near, z, log_p.argmin())
    in_set = np.isin(test.variable[near], [POOLED, *chances.index])
    # The weighted harmonic mean gives back what Bonferroni's rule charges twice for terms that are alike.
    telling = log_p[in_set & (log_p < 0)]
    total = -logsumexp(-telling) if len(telling) else 0.0
    own = np.flatnonzero(test.variable[near] == chances.index[0])
    best = own[np.lexsort((-fits[own], np.minimum(log_p[own], 0)))[0]]
    # Beside a term that nearly separates a block of failures, drift passes for a cause: it must show alone.
    if test.one_block and others and (alone := test.null([])).drift.factor(test.x[near[[best]]])[0] > 2:
        total = max(total, test.scores(alone, near[own])[1].min())
    return Suspect(int(near[best]), terms, min(total, 0), float(z[best]), chances)
