"""Which rows belong together: copies, repeated measurements of one unit, and lots."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from rcwidgets.stats.clustering import centred, is_erratic, unit_means, variance_between
from rcwidgets.table.encoding import Features
from rcwidgets.table.repeats import equal_runs, exact_copies, near_repeats

_CLEAR = 1e-3
_FEWEST_LOTS, _MANY_LOTS, _MOST_TOOLS = 8, 20, 40


class Grouping(NamedTuple):
    codes: np.ndarray
    """Each row's group, from 0."""
    column: str | None = None
    kind: str = "lots"
    """`copies`, `repeats` or `lots`."""
    is_unit: bool = False
    """Whether a group has one outcome, so that its rows are one case."""

    @property
    def size(self) -> int:
        return int(self.codes.max()) + 1


@dataclass(frozen=True)
class _Cases:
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


def find_groupings(
    keys: pd.DataFrame | None,
    features: Features,
    outcomes: np.ndarray,
    times: np.ndarray | None,
    lot: pd.Series | None,
) -> list[Grouping]:
    """From the finest to the coarsest, each inside the next. `keys` are the columns that may name groups;
    with None, only copies are sought.

    Each grouping is judged on the means of the one before, so a tool is not a lot because its lots are.
    """
    chosen = np.unique(np.linspace(0, len(features.owner) - 1, 200).astype(int))
    inputs, order = _standardised(features.matrix[:, chosen]), np.arange(len(outcomes))
    place = order if times is None else np.argsort(np.argsort(times, kind="stable"))
    names = np.array(features.variables, dtype=object)[features.owner[chosen]]
    cases = _Cases(centred(outcomes.T), inputs, names, place / len(order), times is not None)
    named = [] if lot is None else [Grouping(lot_codes(lot), str(lot.name))]
    found = [Grouping(codes, kind="copies") for codes in [exact_copies(features.matrix)] if codes is not None]
    candidates = []
    if keys is not None:
        candidates = [
            (Grouping(lot_codes(keys[name]), name), keys[name].dtype.kind in "iuf") for name in keys
        ]
        unnamed = near_repeats(inputs[~features.is_level[chosen]].T), equal_runs(outcomes[:, 0])
        candidates += [(Grouping(codes, kind="repeats"), False) for codes in unnamed if codes is not None]
    while True:
        member = found[-1].codes if found else order
        seen = cases.within(member) if found else cases
        judged = [
            (rank, one.column is not None, not is_number, -number)
            for number, (one, is_number) in enumerate(candidates)
            if (codes := _of_groups(one.codes, member, found)) is not None
            and (rank := _rank(seen, codes, one, is_number)) is not None
            and (not named or (rank[0] and _of_groups(named[0].codes, one.codes, []) is not None))
        ]
        if not judged:
            break
        one = candidates.pop(-max(judged)[-1])[0]
        found = [*(finer for finer in found if finer.size > one.size), one]
    for one in named:
        found = [finer._replace(codes=_crossed(finer.codes, one.codes)) for finer in found]
        found = [*(finer for finer in found if finer.size > one.size), one]
    return [one._replace(is_unit=_has_one_outcome(cases.outcomes, one.codes, 0)) for one in found]


def lot_codes(column: pd.Series) -> np.ndarray:
    """Lots numbered from 0, in the order of their names. A row without a lot is a lot of its own."""
    codes = pd.factorize(column, sort=column.dtype.kind in "iuf")[0]
    codes[codes < 0] = codes.max() + 1 + np.arange((codes < 0).sum())
    return codes


def _of_groups(codes: np.ndarray, member: np.ndarray, found: list[Grouping]) -> np.ndarray | None:
    """A row's code for each of the groups `member`, or None if those do not lie inside the codes' groups."""
    own = np.empty(member.max() + 1, int)
    own[member] = codes
    # A few copies may straddle two lots.
    if (own[member] != codes).mean() > (0.02 if found and found[-1].kind == "copies" else 0):
        return None
    return np.unique(own, return_inverse=True)[1]


def _crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return pd.factorize(first * len(first) + second)[0]


def _rank(cases: _Cases, codes: np.ndarray, one: Grouping, is_number: bool) -> tuple[bool, float] | None:
    """None for what is no grouping. Otherwise the finest unit ranks highest, then the most alike lots."""
    sizes = np.bincount(codes)
    n_levels, even_levels = len(sizes), len(codes) ** 2 / (sizes @ sizes)
    if n_levels == len(codes):  # it is the grouping found last, and may give that a name
        return (True, np.inf) if one.column and n_levels < len(one.codes) and not is_number else None
    shares, p_values = variance_between(cases.outcomes, codes)
    is_unit = _has_one_outcome(cases.outcomes, codes, np.log(1e-6))
    is_clustered = np.min(p_values) * len(p_values) < _CLEAR and len(codes) - n_levels >= len(codes) / 10
    if n_levels < _FEWEST_LOTS or even_levels < 0.75 * _FEWEST_LOTS or not (is_unit or is_clustered):
        return None
    inputs = cases.inputs[(cases.names != one.column) & cases.inputs.any(axis=1)]
    share, p_value = variance_between(inputs, codes)
    alike = (p_value * len(inputs) < _CLEAR) & (share > 0.05)
    in_order = codes[np.argsort(cases.place)]
    in_runs = n_levels >= _MANY_LOTS and np.count_nonzero(np.diff(in_order)) == n_levels - 1
    if is_number and not in_runs:  # along a measurement, the outcome and the inputs change smoothly
        alike &= is_erratic(inputs, codes)
        if even_levels < n_levels / 3 or not (is_unit or alike.sum() >= len(alike) / 10):
            return None
        if not alike.any() and not is_erratic(cases.outcomes, codes).any():
            return None
    if n_levels <= _MOST_TOOLS and not in_runs and _is_equipment(cases, codes, is_unit):
        return None
    if is_unit:
        enough = alike.any() or (n_levels >= _MANY_LOTS and one.column is not None)
    else:
        wanted = 0.5 if n_levels < _MANY_LOTS else 0.1 if n_levels <= _MOST_TOOLS else 0
        enough = alike.sum() > max(wanted * len(alike) - 1, 0)
    return (is_unit, n_levels if is_unit else np.max(shares)) if enough else None


def _has_one_outcome(outcomes: np.ndarray, codes: np.ndarray, most_log_chance: float) -> bool:
    """Whether some outcome is the same within the groups, but for a stray row, and not by chance."""
    for outcome, share in zip(outcomes, variance_between(outcomes, codes)[0], strict=True):
        if share >= 0.9:
            values = np.unique(outcome.round(9), return_inverse=True)[1]
            chances = np.log(np.bincount(values) / len(values))[values]
            is_exact = values.max() == 1 or share > 0.9999
            if is_exact and chances @ (1 - 1 / np.bincount(codes)[codes]) <= most_log_chance:
                return True
    return False


def _is_equipment(cases: _Cases, codes: np.ndarray, is_unit: bool) -> bool:
    """A tool can be the cause, and must stay an input: it is in use all the time, or only a few stand out."""
    span = pd.Series(cases.place).groupby(codes).agg(np.ptp).median()
    if cases.is_timed and span > 0.75 and not is_unit:
        return True
    for outcome in cases.outcomes:
        size = np.abs(np.bincount(codes, outcome)) / np.sqrt(np.bincount(codes))
        rest = ~np.isin(codes, np.argsort(-size)[: 2 + len(size) // 30])
        others = np.unique(codes[rest], return_inverse=True)[1]
        if (
            np.ptp(outcome[rest]) > 1e-9
            and variance_between(centred(outcome[rest]), others)[1] * len(cases.outcomes) < 0.01
        ):
            return False
    return True


def _standardised(matrix: np.ndarray) -> np.ndarray:
    """Terms by rows, with outliers drawn in."""
    some = pd.DataFrame(matrix[:: len(matrix) // 2000 + 1])
    low, high = some.quantile([0.02, 0.98]).to_numpy()
    low, high = (
        np.where(high > low, low, np.nanmin(matrix, 0)),
        np.where(high > low, high, np.nanmax(matrix, 0)),
    )
    x = centred(
        ((np.clip(matrix, low, high) / 2 - low / 2) / (high / 2 - low / 2 + 1e-300)).T.astype(np.float32)
    )
    return x / np.maximum(x.std(axis=1, keepdims=True), np.float32(1e-12))
