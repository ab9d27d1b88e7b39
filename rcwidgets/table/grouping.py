"""Which rows belong together: copies, repeated measurements of one unit, and lots."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rcwidgets.stats.clustering import centred, standardised
from rcwidgets.table.encoding import Features
from rcwidgets.table.lot_evidence import LotEvidence, Strength
from rcwidgets.table.repeats import equal_runs, exact_copies, near_repeats
from rcwidgets.table.unnamed_lots import lots_in_order

_MOST_TERMS = 200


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


def find_groupings(
    keys: pd.DataFrame | None,
    features: Features,
    outcomes: np.ndarray,
    times: np.ndarray | None,
    lot: pd.Series | None,
) -> list[Grouping]:
    """From the finest to the coarsest, each inside the next.

    `keys` are the columns that may name groups; with None, only copies are sought. `lot` is a named one.
    """
    chosen = np.unique(np.linspace(0, len(features.owner) - 1, _MOST_TERMS).astype(int))
    inputs, n_rows = _standardised(features.matrix[:, chosen]), len(outcomes)
    place = np.arange(n_rows) if times is None else np.argsort(np.argsort(times, kind="stable"))
    names = np.array(features.variables, dtype=object)[features.owner[chosen]]
    evidence = LotEvidence(centred(outcomes.T), inputs, names, place / n_rows, times is not None)
    named = None if lot is None else Grouping(lot_codes(lot), str(lot.name))
    copies = exact_copies(features.matrix, outcomes[:, 0])
    found = [] if copies is None else [Grouping(copies, kind="copies")]
    while keys is not None and (best := _best_key(keys, evidence, found, named)):
        found, keys = _nested(found, best), keys.drop(columns=best.column)
    found = _nested(found, named) if named else found
    columns = [one for one in found if one.column]
    if keys is not None and not any(evidence.has_one_outcome(one.codes) for one in columns):
        codes = equal_runs(outcomes[:, 0])
        codes = (
            near_repeats(inputs[~features.is_level[chosen]].T, evidence.outcomes[0])
            if codes is None
            else codes
        )
        repeats = None if codes is None else Grouping(codes, kind="repeats")
        finest = columns[0].size if columns else 0
        if repeats and repeats.size > 2.5 * finest and evidence.strength(repeats.codes):
            found = _nested(found[: len(found) - len(columns)], repeats)
            found = [*_nested(found, columns[0]), *columns[1:]] if columns else found
    if keys is not None and not found:
        codes = lots_in_order(inputs[:, np.argsort(place)])
        found = [Grouping(codes[place])] if codes is not None and evidence.strength(codes[place]) else []
    return [one._replace(is_unit=evidence.has_one_outcome(one.codes)) for one in found]


def lot_codes(column: pd.Series) -> np.ndarray:
    """Lots numbered from 0, in the order of their names. A row without a lot is a lot of its own."""
    codes = pd.factorize(column, sort=column.dtype.kind in "iuf")[0]
    codes[codes < 0] = codes.max() + 1 + np.arange((codes < 0).sum())
    return codes


def _best_key(
    keys: pd.DataFrame, evidence: LotEvidence, found: list[Grouping], named: Grouping | None
) -> Grouping | None:
    """It is judged on the means of the last grouping, so that a tool is not a lot because its lots are."""
    member = found[-1].codes if found else np.arange(len(keys))
    evidence, ranked = evidence.within(member) if found else evidence, {}
    for name, column in keys.items():
        rows, is_number = lot_codes(column), column.dtype.kind in "iuf"
        if column.isna().mean() > 0.5 or (codes := _of_groups(rows, member)) is None:
            continue
        if found and not found[-1].column and codes.max() == member.max():
            strength: Strength | None = Strength(True, np.inf)  # it names the copies
        else:
            strength = evidence.strength(codes, name, is_number)
        if strength and named and not (strength.is_unit and _of_groups(named.codes, rows) is not None):
            continue
        if strength and (not is_number or _looks_numbered(column)):
            ranked[name] = (*strength, not is_number)
    best = max(ranked, key=ranked.__getitem__, default=None)
    return None if best is None else Grouping(lot_codes(keys[best]), best)


def _looks_numbered(column: pd.Series) -> bool:
    """Lots are numbered one after another, or have long numbers. Prices and settings are neither."""
    return bool(
        column.nunique() > (column.max() - column.min()) / 3 or column.min() >= 1000 or column.median() >= 1e4
    )


def _of_groups(codes: np.ndarray, member: np.ndarray) -> np.ndarray | None:
    """The code of each of the groups `member`, or None if more than a few of those straddle two codes."""
    own = np.empty(member.max() + 1, int)
    own[member] = codes
    return None if (own[member] != codes).mean() > 0.02 else np.unique(own, return_inverse=True)[1]


def _nested(found: list[Grouping], coarser: Grouping) -> list[Grouping]:
    """Any group that straddles two of the coarser ones is cut in two."""
    cut = [one._replace(codes=pd.factorize(one.codes * len(one.codes) + coarser.codes)[0]) for one in found]
    return [*(one for one in cut if coarser.size < one.size < len(one.codes)), coarser]


def _standardised(matrix: np.ndarray) -> np.ndarray:
    """Terms by rows, with outliers drawn in."""
    some = pd.DataFrame(matrix[:: len(matrix) // 2000 + 1])
    low, high = some.quantile([0.02, 0.98]).to_numpy()
    low, high = (
        np.where(high > low, low, np.nanmin(matrix, 0)),
        np.where(high > low, high, np.nanmax(matrix, 0)),
    )
    share = (np.clip(matrix, low, high) / 2 - low / 2) / (high / 2 - low / 2 + 1e-300)
    return standardised(share.T.astype(np.float32))
