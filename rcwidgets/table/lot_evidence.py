"""Whether a way to group the rows is one of lots or units, and not a tool or a measurement."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from rcwidgets.stats.clustering import centred, is_erratic, is_flat, unit_means, variance_between

_CLEAR = 1e-3
_FEWEST_LOTS, _MANY_LOTS, _MOST_TOOLS = 8, 20, 40


class Strength(NamedTuple):
    """Units come before lots. Of units the finest is best, and of lots the most alike."""

    is_unit: bool
    merit: float


@dataclass(frozen=True)
class LotEvidence:
    """The rows, or their means in the groups found so far. Each array is variables by cases."""

    outcomes: np.ndarray
    inputs: np.ndarray
    names: np.ndarray
    """Of the inputs' columns."""
    place: np.ndarray
    """In time, or else in the file, from 0 to 1."""
    is_timed: bool

    def within(self, codes: np.ndarray) -> Self:
        outcomes, inputs = (centred(unit_means(x, codes)) for x in (self.outcomes, self.inputs))
        return replace(self, outcomes=outcomes, inputs=inputs, place=unit_means(self.place, codes))

    def strength(
        self, codes: np.ndarray, column: str | None = None, is_number: bool = False
    ) -> Strength | None:
        """None unless both the outcome and the inputs cluster, since only then can a false tie arise."""
        sizes = np.bincount(codes)
        n_levels, even_levels = len(sizes), len(codes) ** 2 / (sizes @ sizes)
        if not _FEWEST_LOTS <= n_levels < len(codes) or even_levels < 0.75 * _FEWEST_LOTS:
            return None
        shares, p_values = variance_between(self.outcomes, codes)
        is_unit = self.has_one_outcome(codes, np.log(1e-6))
        if not is_unit and (np.min(p_values) * len(p_values) > _CLEAR or n_levels > 0.9 * len(codes)):
            return None
        in_runs = (
            n_levels >= _MANY_LOTS and np.count_nonzero(np.diff(codes[np.argsort(self.place)])) < n_levels
        )
        needs_proof = is_number and not in_runs  # along a measurement, all else changes smoothly
        jumps = needs_proof and is_erratic(self.outcomes, codes, _CLEAR / len(shares)).any()
        if needs_proof and not (is_flat(sizes) and (is_unit or (jumps and n_levels <= len(codes) / 2))):
            return None
        if n_levels <= _MOST_TOOLS and not in_runs and self._is_equipment(codes, is_unit):
            return None
        inputs = self.inputs[(self.names != column) & self.inputs.any(axis=1)]
        share, p_value = variance_between(inputs, codes)
        alike = (p_value * len(inputs) < _CLEAR) & (share > 0.05)
        n_alike = np.sum(alike & is_erratic(inputs, codes) if needs_proof else alike)
        # The more that a column looks like a tool or a measurement, the more inputs must cluster on it.
        if is_unit and (jumps or not needs_proof):
            wanted = 0.0 if n_levels >= _MANY_LOTS and column else 1
        elif n_levels < _MANY_LOTS and not is_unit:
            wanted = max(len(inputs) / 2, 1) if len(shares) == 1 and even_levels > 0.8 * n_levels else np.inf
        else:
            wanted = max(len(inputs) * (0.2 if needs_proof else 0.1 * (n_levels <= _MOST_TOOLS)), 1)
        return Strength(is_unit, n_levels if is_unit else np.max(shares)) if n_alike >= wanted else None

    def has_one_outcome(self, codes: np.ndarray, most_log_chance: float = 0) -> bool:
        """Whether some outcome is the same within the groups, but for a stray row, and not by chance."""
        for outcome, share in zip(self.outcomes, variance_between(self.outcomes, codes)[0], strict=True):
            if share >= 0.9:
                values = np.unique(outcome.round(9), return_inverse=True)[1]
                log_chance = np.log(np.bincount(values) / len(values))[values] @ (
                    1 - 1 / np.bincount(codes)[codes]
                )
                if (values.max() == 1 or share > 0.9999) and log_chance <= most_log_chance:
                    return True
        return False

    def _is_equipment(self, codes: np.ndarray, is_unit: bool) -> bool:
        """A tool can be the cause, and must stay an input. It is always in use, or only a few stand out."""
        if self.is_timed and not is_unit and pd.Series(self.place).groupby(codes).agg(np.ptp).median() > 0.75:
            return True
        for outcome in self.outcomes:
            size = np.abs(np.bincount(codes, outcome)) / np.sqrt(np.bincount(codes))
            rest = ~np.isin(codes, np.argsort(-size)[: 2 + len(size) // 30])
            others = centred(outcome[rest]), np.unique(codes[rest], return_inverse=True)[1]
            if others[0].any() and variance_between(*others)[1] * len(self.outcomes) < 0.01:
                return False
        return True
