"""Terms to test against one outcome, each with its part of a weighted Bonferroni budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from rcwidgets.stats.association.dependence import trend_basis, whole_lot_z, whole_stretch_z
from rcwidgets.stats.association.score_test import NullModel, log_p_value, null_model
from rcwidgets.stats.terms import VALUE

POOLED = -1
"""The variable of a term that averages a group's members."""


def with_bends(x: np.ndarray) -> np.ndarray:
    """Rows that span the broken lines in each standardised row of `x`."""
    return np.vstack([x, np.maximum(x - 1.2, 0), np.minimum(x + 1.2, 0), np.abs(x)])


@dataclass(frozen=True)
class AssociationTest:
    """Rows are in time order."""

    x: np.ndarray
    """Standardised terms by rows."""
    variable: np.ndarray
    kind: np.ndarray
    group: np.ndarray
    share: np.ndarray
    """Each term's part of its group's budget."""
    delay: np.ndarray
    """By how many rows each term comes before the outcome."""
    budget: float
    """Each group's part of the whole."""
    y: np.ndarray
    fixed: np.ndarray
    """Rows that every null model holds."""
    lots: tuple[np.ndarray, ...] = ()
    """Each row's lot, for every way in which the rows cluster."""
    serial: bool = False
    one_block: bool = False
    """Whether the failures come as a single event."""
    bends: bool = False
    """Whether a term that is allowed for may act along a curve. If not, its neighbours would stand in."""

    @property
    def entry(self) -> float:
        """The log p-value below which a term is allowed for. A likely cause need not be one to claim.

        But any drifting term soaks up part of a single block, which flatters the next.
        """
        return float(np.log(0.01 if self.one_block else 0.5))

    def null(self, given: Sequence[int], *extra: np.ndarray) -> NullModel:
        return null_model(
            self.y,
            np.vstack(
                [
                    self.fixed,
                    self.curves(self.x[self.with_siblings(given) if self.bends else list(given)]),
                    *extra,
                ]
            ),
        )

    def with_siblings(self, terms: Sequence[int]) -> list[int]:
        """A skewed number has two terms: its ranks, and its values."""
        keys = (self.variable, self.kind, self.delay, self.group)
        same = (
            np.all([key[:, None] == key[list(terms)] for key in keys], axis=0) & (self.kind == VALUE)[:, None]
        )
        return sorted({*terms, *np.flatnonzero(same.any(axis=1)).tolist()})

    def curves(self, x: np.ndarray) -> np.ndarray:
        return with_bends(x) if self.bends and len(self.y) >= 25 * len(x) else x

    def corrected_z(self, null: NullModel, x: np.ndarray) -> np.ndarray:
        adjusted = null.adjusted(x)
        z = null.discounted(null.tail_z(adjusted), adjusted, self.lots, self.serial)
        large = np.flatnonzero(np.abs(z) > 1.5)
        bounds = [whole_lot_z(adjusted[large], null.residual, lots) for lots in self.lots]
        if self.serial and len(large):
            bounds.append(
                whole_stretch_z(adjusted[large], null.residual, null.drift.factor(adjusted[large])[0])
            )
        for bound in bounds:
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

    def in_time(self) -> "AssociationTest":
        """With neighbouring rows correlated, and with a smooth trend if the outcome drifts.

        When the failures come as one block, a trend would explain them away, causes and all.
        """
        basis = trend_basis(len(self.y))
        flat, drifting = (null_model(self.y, rows).deviance for rows in (basis[:0], basis))
        if chdtrc(len(basis), max(flat - drifting, 0)) > 0.01:
            return replace(self, serial=True)
        if self.y.dtype == bool and drifting < flat / 2:
            return replace(self, serial=True, one_block=True)
        return replace(self, serial=True, fixed=np.vstack([self.fixed, basis]))
