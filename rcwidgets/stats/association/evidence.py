"""Which groups of terms are tied to the outcome, with the chance of any false claim controlled.

A forward search gathers the groups that explain the outcome. Each group is then tested given the others in
that set, on all rows, and its p-value is multiplied by its share of a weighted Bonferroni budget.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from threading import Event
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from rcwidgets.core.errors import raise_if_stopped
from rcwidgets.stats.association.dependence import trend_basis, whole_lot_z
from rcwidgets.stats.association.score_test import NullModel, log_p_value

_CLEAR = np.log(0.05)
_MOST_GIVEN = 30


@dataclass(frozen=True)
class AssociationTest:
    """Terms to test against one outcome. Rows are in time order."""

    x: np.ndarray
    """Standardised terms by rows."""
    group: np.ndarray
    share: np.ndarray
    """Each term's part of its group's budget."""
    budget: float
    """Each group's part of the whole."""
    y: np.ndarray
    fixed: np.ndarray
    """Rows that every null model holds."""
    lots: tuple[np.ndarray, ...]
    """Each row's lot, for every way in which the rows cluster."""
    serial: bool = False
    entry: float = float(np.log(0.5))
    """The log p-value below which a term is allowed for. A likely cause need not be one to claim."""

    def null(self, given: Sequence[int], *extra: np.ndarray) -> NullModel:
        return NullModel(self.y, np.vstack([self.fixed, self.x[list(given)], *extra]))

    def corrected_z(self, null: NullModel, x: np.ndarray) -> np.ndarray:
        adjusted = null.adjusted(x)
        z = null.discounted(null.tail_z(adjusted), adjusted, self.lots, self.serial)
        for lots in self.lots:
            large = np.abs(z) > 1.5
            bound = whole_lot_z(adjusted[large], null.residual, lots)
            z[large] = np.clip(z[large], -bound, bound)
        return z

    def scores(
        self, null: NullModel, which: np.ndarray | None = None, most: int = 400
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each term's z and adjusted log p-value. Only the `most` best that could matter get exact tails."""
        x, share = (self.x, self.share) if which is None else (self.x[which], self.share[which])
        cost = -np.log(share * self.budget)
        z = null.rough_z(x)
        hopeful = np.flatnonzero(log_p_value(z) - np.log(share) < np.log(min(1, 20 * self.budget)))
        hopeful = hopeful[np.argsort((log_p_value(z) + cost)[hopeful])]
        for block in (hopeful[start : start + 64] for start in range(0, len(hopeful), 64)):
            z[block] = null.discounted(z[block], null.adjusted(x[block]), self.lots, self.serial)
        hopeful = hopeful[np.argsort((log_p_value(z) + cost)[hopeful])]
        # A group of near copies must not use up the exact tails, so every group's best term goes first.
        groups = self.group if which is None else self.group[which]
        _, firsts = np.unique(groups[hopeful], return_index=True)
        hopeful = np.append(hopeful[np.sort(firsts)], np.delete(hopeful, firsts))
        z[hopeful[:most]] = self.corrected_z(null, x[hopeful[:most]])
        log_p = np.maximum(log_p_value(z) + cost, 0.0)
        log_p[hopeful[:most]] = (log_p_value(z) + cost)[hopeful[:most]]
        return z, log_p

    def without(self, given: Sequence[int], *groups: int) -> list[int]:
        return [term for term in given if self.group[term] not in groups]

    def best_of(self, null: NullModel, group: int) -> float:
        return float(self.scores(null, np.flatnonzero(self.group == group), most=8)[1].min())

    def scores_given_others(self, given: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        z, log_p = self.scores(self.null(given))
        for group in np.unique(self.group[list(given)]):
            own = np.flatnonzero(self.group == group)
            z[own], log_p[own] = self.scores(self.null(self.without(given, group)), own, most=40)
        return z, log_p


class Evidence(NamedTuple):
    z: np.ndarray
    log_p: np.ndarray
    """Like `z`, one for each term. It is adjusted for all the tests, and may exceed zero."""
    given: list[int]
    rivals: dict[int, int]
    """For a group that the data cannot tell from a stronger one, that one."""


def allowing_for_time(test: AssociationTest) -> AssociationTest:
    """The test with neighbouring rows correlated, and with a smooth trend if the failure rate drifts.

    When the failures come as one block, a trend would explain them away, causes and all. And any drifting
    term that is allowed for soaks up part of the block, which flatters the next: so only clear ones enter.
    """
    basis = trend_basis(len(test.y))
    flat, drifting = NullModel(test.y, basis[:0]).deviance, NullModel(test.y, basis).deviance
    if drifting < flat / 2:
        return replace(test, serial=True, entry=np.log(0.01))
    if chdtrc(len(basis), max(flat - drifting, 0)) < 0.01:
        return replace(test, serial=True, fixed=np.vstack([test.fixed, basis]))
    return replace(test, serial=True)


def gather_evidence(test: AssociationTest, stop: Event | None) -> Evidence:
    """Test every group."""
    given = _drop_redundant(test, _gather(test, stop), stop)
    z, log_p = test.scores_given_others(given)
    rivals: dict[int, int] = {}
    for group in dict.fromkeys(test.group[given].tolist()):
        raise_if_stopped(stop)
        if log_p[test.group == group].min() < _CLEAR:
            rivals |= dict.fromkeys(_rivals(test, given, group, log_p), group)
    return Evidence(z, log_p, given, rivals)


def _gather(test: AssociationTest, stop: Event | None) -> list[int]:
    given: list[int] = []
    room = np.clip(min(test.y.sum(), (~test.y).sum()) // 4, 1, _MOST_GIVEN)
    while len(given) < room:
        raise_if_stopped(stop)
        log_p = test.scores(test.null(given), most=12)[1]
        log_p[given] = 0
        if log_p.min() > test.entry:
            break
        given.append(int(log_p.argmin()))
    return given


def _drop_redundant(test: AssociationTest, given: list[int], stop: Event | None) -> list[int]:
    """Drop the groups that later ones made needless. Of groups that mask each other, the best stays."""
    while groups := np.unique(test.group[given]).tolist():
        raise_if_stopped(stop)
        own = {group: test.best_of(test.null(test.without(given, group)), group) for group in groups}
        weakest = max(groups, key=own.__getitem__)
        if own[weakest] <= test.entry:
            doubtful = [group for group in groups if own[group] > _CLEAR]
            null = test.null(test.without(given, *doubtful))
            if sum(test.best_of(null, group) < _CLEAR for group in doubtful) < 2:
                break
        given = test.without(given, weakest)
    return given


def _rivals(test: AssociationTest, given: list[int], group: int, log_p: np.ndarray) -> list[int]:
    """Groups that would be claimed in this one's place, and beside which it would not be."""
    others = test.without(given, group)
    instead = test.scores(test.null(others), most=8)[1]
    claimed = test.group[log_p < _CLEAR]
    terms = [t for t in np.argsort(instead)[:400] if instead[t] < _CLEAR and test.group[t] not in claimed]
    best_terms = list({test.group[term]: term for term in reversed(terms)}.values())
    return [
        int(test.group[term])
        for term in sorted(best_terms, key=instead.__getitem__)[:5]
        if test.best_of(test.null([*others, term]), group) > _CLEAR
    ]
