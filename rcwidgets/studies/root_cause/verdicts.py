"""The tests on all rows that decide which groups are supported."""

from threading import Event

import numpy as np
import pandas as pd
from scipy.special import ndtri

from rcwidgets.core.errors import raise_if_stopped
from rcwidgets.stats.association.evidence import AssociationTest, Evidence, gather_evidence
from rcwidgets.stats.association.interactions import Corner, find_corners
from rcwidgets.stats.terms import EMPTY, LEVEL, SPREAD, VALUE
from rcwidgets.studies.root_cause.facts import Pair, Verdicts
from rcwidgets.studies.root_cause.group_terms import (
    PAIR_BUDGET,
    POOLED,
    GroupTerms,
    group_terms,
    tests_by_side,
)
from rcwidgets.studies.root_cause.prepare import PreparedRootCause
from rcwidgets.studies.root_cause.profiles import drift_table, profile, region_words

_CLEAR = np.log(0.05)
_PROFILES = 20


def find_verdicts(prepared: PreparedRootCause, groups: np.ndarray, stop: Event | None = None) -> Verdicts:
    terms, order = group_terms(prepared, groups), prepared.order
    table, pairs, shift = _tested(prepared, groups, terms, order.is_time, stop)
    other = _tested(prepared, groups, terms, not order.is_time, stop)[0] if order.is_open else None
    n_clear = int((table["log_p"] < _CLEAR).sum())
    shown = pd.concat([table.head(max(_PROFILES, n_clear)), table.nsmallest(5, "log_p_ignoring_time")])
    return Verdicts(
        threshold=prepared.settings.cluster_threshold,
        groups=table[["variable", "log_p", "log_p_ignoring_time", "z", "note"]].reset_index(drop=True),
        pairs=pairs,
        separating=[prepared.setup.variables[number] for number in _separating(prepared)],
        detectable_shift=shift,
        profiles=[
            profile(prepared, row.variable, row.kind)
            for row in shown.drop_duplicates("variable").itertuples()
        ],
        drift=drift_table(prepared.cases),
        other_order=None if other is None else other[["variable", "log_p"]].reset_index(drop=True),
    )


def _separating(prepared: PreparedRootCause) -> np.ndarray:
    return np.flatnonzero(np.isin(prepared.setup.variables, [leak.variable for leak in prepared.leaks]))


def _tested(
    prepared: PreparedRootCause, groups: np.ndarray, terms: GroupTerms, serial: bool, stop: Event | None
) -> tuple[pd.DataFrame, list[Pair], float]:
    """A row for each group, best first; the pairs; and the shift that would have shown."""
    with_pairs, separating = "trees" in prepared.models and groups.max() > 0, _separating(prepared)
    tables, pairs, shifts = [], [], []
    for side, test, timeless in tests_by_side(prepared.cases, terms, with_pairs, serial):
        evidence = gather_evidence(test, stop)
        table = _group_table(prepared, terms, test, timeless, evidence)
        _test_alone(table, test, terms, groups[separating], separating)
        if with_pairs:
            raise_if_stopped(stop)
            pairs += _add_pairs(table, prepared, side, terms, test, evidence)
        tables.append(table.assign(side=side))
        shifts.append(_detectable_shift(test, terms))
    table = pd.concat(tables).sort_values(["log_p", "size"], ascending=[True, False], kind="stable")
    ignoring_time = table.groupby(level=0)["log_p_ignoring_time"].min()
    table = table[~table.index.duplicated()].assign(log_p_ignoring_time=ignoring_time)
    if len(tables) > 1:
        sided = (table["log_p"] < _CLEAR) & (table["note"] == "") & (table["kind"] == VALUE)
        words = np.where(table["z"] * table["side"] > 0, "rises with it", "falls as it rises")
        table.loc[sided, "note"] = [f"the target {word}" for word in words[sided]]
    return table, pairs, min(shifts)


def _best_in_each(group: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Each group's first term when sorted by `keys`, the last of which counts most."""
    order = np.lexsort((*keys, group))
    return order[np.flatnonzero(np.diff(group[order], prepend=-1))]


def _group_table(
    prepared: PreparedRootCause,
    terms: GroupTerms,
    test: AssociationTest,
    timeless: AssociationTest,
    evidence: Evidence,
) -> pd.DataFrame:
    """A row for each group, in order. The lead is its best member on the kind of term that tells most."""
    size = np.abs(evidence.z)
    best = _best_in_each(terms.group, -size * (terms.kind != EMPTY), np.minimum(evidence.log_p, 0))
    unlike = (terms.variable == POOLED) | (terms.kind != terms.kind[best][terms.group])
    marginal = np.abs(test.null([]).rough_z(test.x))
    own = size.copy()
    for group in np.unique(terms.group[evidence.given]):  # members are compared on one footing
        members = terms.group == group
        own[members] = np.abs(test.null(test.without(evidence.given, group)).rough_z(test.x[members]))
    lead = _best_in_each(terms.group, -marginal, -own.round(3), unlike)
    log_p = ignoring_time = evidence.log_p[best]
    if test.serial:
        plain_z, plain_log_p = timeless.scores_given_others(evidence.given)
        plain = _best_in_each(terms.group, plain_log_p)
        owes_it_to_time = size[plain] < 0.75 * np.abs(plain_z[plain])
        ignoring_time = np.where(owes_it_to_time, plain_log_p[plain], log_p)
    table = pd.DataFrame(
        {
            "variable": terms.variable[lead],
            "kind": terms.kind[lead],
            "log_p": np.minimum(log_p, 0),
            "log_p_ignoring_time": np.minimum(ignoring_time, 0),
            "z": np.copysign(size[best], evidence.z[lead]),
            "size": size[best],
            "note": np.where(
                (log_p < _CLEAR) & (marginal[best] < 1.5), "shows only beside the other suspects", ""
            ),
        }
    )
    for rival, stronger in evidence.rivals.items():
        names = [prepared.setup.variables[table.at[group, "variable"]] for group in (rival, stronger)]
        table.at[rival, "note"] = f"explains the same failures as {names[1]}"
        table.at[rival, "size"] = table["size"].max()
        table.at[stronger, "note"] = f"the data cannot tell it from {names[0]}"
    return table


def _test_alone(
    table: pd.DataFrame, test: AssociationTest, terms: GroupTerms, groups: np.ndarray, variables: np.ndarray
) -> None:
    """Beside one variable that separates perfectly, a second has nothing left to explain."""
    for group, variable in dict(zip(groups[::-1], variables[::-1], strict=True)).items():
        own = np.flatnonzero(terms.variable == variable)
        z, log_p = test.scores(test.null([]), own)
        if table.at[group, "variable"] not in variables:
            table.at[group, "variable"], table.at[group, "kind"] = variable, terms.kind[own[log_p.argmin()]]
        if log_p.min() < table.at[group, "log_p"]:
            table.at[group, "log_p"], table.at[group, "z"] = log_p.min(), z[log_p.argmin()]
        table.at[group, "note"] = "separates perfectly: the cause, or a leak"


def _add_pairs(
    table: pd.DataFrame,
    prepared: PreparedRootCause,
    side: int,
    terms: GroupTerms,
    test: AssociationTest,
    evidence: Evidence,
) -> list[Pair]:
    """Credit both members of each corner that is clear, and describe it."""
    plain = np.isin(terms.kind, (VALUE, LEVEL)) & (terms.variable != POOLED)
    is_lead = terms.variable == table["variable"].to_numpy()[terms.group]
    leads = _best_in_each(terms.group, -np.abs(evidence.z), ~is_lead, ~plain)
    leads = leads[np.lexsort((-table["size"].to_numpy(), table["log_p"].to_numpy()))]
    n_sides = 1 + bool((prepared.cases.side < 0).any())
    n_clear = int((table["log_p"] < _CLEAR).sum()) + 2
    pairs = []
    for corner in find_corners(test, evidence.given, leads, PAIR_BUDGET / n_sides):
        groups = terms.group[list(corner.terms)]
        log_p = np.minimum(corner.log_p, table["log_p"].to_numpy()[groups])
        joint = corner.log_p_joint + np.log(n_clear * (n_clear - 1) / 2)
        if log_p.max() < _CLEAR and joint < _CLEAR:
            pair = _pair(prepared, prepared.cases.side != -side, terms, corner, joint)
            for group, value, other in zip(groups, log_p, pair.variables[::-1], strict=True):
                table.at[group, "log_p"] = value
                table.at[group, "note"] = table.at[group, "note"] or f"acts together with {other}"
            pairs.append(pair)
    return pairs


def _pair(
    prepared: PreparedRootCause, rows: np.ndarray, terms: GroupTerms, corner: Corner, log_p: float
) -> Pair:
    cell = corner.inside[0] + 2 * corner.inside[1]
    names = [prepared.setup.variables[terms.variable[term]] for term in corner.terms]
    where = [
        region_words(prepared.cases, term, np.flatnonzero(rows)[inside], above)
        for term, inside, above in zip(corner.terms, corner.inside, corner.above, strict=True)
    ]
    return Pair(
        variables=(names[0], names[1]),
        where=(where[0], where[1]),
        failures=np.bincount(cell, prepared.cases.y[rows], 4).astype(int).tolist(),
        rows=np.bincount(cell, minlength=4).tolist(),
        p_value=float(np.exp(log_p)),
    )


def _detectable_shift(test: AssociationTest, terms: GroupTerms) -> float:
    """For a typical variable: (z at the bar + z of 80% power) standard errors of a difference in means."""
    typical = np.flatnonzero(~np.isin(terms.kind, (SPREAD, EMPTY)))
    typical = typical[:: max(len(typical) // 50, 1)]
    null = test.null([])
    z = np.full(len(typical), ndtri(0.8) - ndtri(0.05 * test.budget * 0.7 / 2))
    discount = np.median(null.discounted(z, null.adjusted(test.x[typical]), test.lots, test.serial) / z)
    return float(z[0] / discount * np.sqrt(1 / test.y.sum() + 1 / (~test.y).sum()))
