"""The questions that the verdicts put to the data, how they share alpha, and the lines that each gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from threading import Event

import numpy as np
import pandas as pd

from rcwidgets.stats.association.association_test import POOLED, AssociationTest
from rcwidgets.stats.association.dependence import trend_basis
from rcwidgets.stats.association.evidence import CLEAR, Evidence, gather_evidence, speak_for
from rcwidgets.stats.association.measurement import is_drift_explained, on_best_scale
from rcwidgets.stats.association.series import shifted, with_delays
from rcwidgets.stats.terms import EMPTY
from rcwidgets.studies.root_cause.cases import FEWEST_FAILURES, Cases
from rcwidgets.studies.root_cause.group_terms import GroupTerms, over_cases, over_innovations
from rcwidgets.studies.root_cause.prepare import MOST_KINDS, PreparedRootCause
from rcwidgets.studies.root_cause.timing import drifts, longest_delay

PAIR_SHARE = 0.1
_MEASUREMENT_SHARE = 0.7  # with limits; the failures get the rest, since a cause may only widen the scatter
_INNOVATION_SHARE = 0.35  # of an outcome that drifts; its levels get the rest, since a cause may act slowly
_FEWEST_CHANGES = 30


@dataclass(frozen=True)
class Answer:
    kind: str
    rows: np.ndarray
    test: AssociationTest
    evidence: Evidence
    timeless: AssociationTest | None
    """The same test with time ignored. None for a test of innovations."""
    share: float


def answers(
    prepared: PreparedRootCause, terms: GroupTerms, serial: bool, stop: Event | None
) -> Iterator[Answer]:
    """The innovations, the measurement, then each kind of failure: each given what the first two found."""
    cases, known = prepared.cases, terms.x[:0]
    kinds, everyone = _tested_kinds(cases), np.arange(len(cases.y))
    outcome = cases.y.astype(float) if cases.measurement is None else cases.measurement
    left, delay = 1.0, longest_delay(cases, prepared.settings, serial) if serial else 0
    is_fresh = np.count_nonzero(np.diff(outcome)) >= _FEWEST_CHANGES and not prepared.setup.kinds
    scaled = None if cases.measurement is None else on_best_scale(cases.measurement, terms.x, terms.variable)
    if serial and scaled is not None and is_drift_explained(scaled, terms.x, terms.variable):
        serial, delay, known = False, 0, trend_basis(len(scaled))
    if serial and is_fresh and drifts(outcome):
        test = over_innovations(cases, terms, outcome, _INNOVATION_SHARE)
        test, delay, left = with_delays(test, delay) if delay else test, 0, 1 - _INNOVATION_SHARE
        yield (answer := Answer("", everyone, test, gather_evidence(test, stop), None, _INNOVATION_SHARE))
        found = [one.term for one in answer.evidence.suspects if one.log_p < CLEAR]
        for term in found:
            own = terms.x[(terms.variable == test.variable[term]) & (terms.kind == test.kind[term])]
            known = np.vstack([known, *(shifted(row, test.delay[term]) for row in own)])
    questions = []
    if scaled is not None:
        share = left * (_MEASUREMENT_SHARE if kinds else 1)
        questions, left = [("", everyone, scaled, share)], left - share
    questions += [(kind, *cases.contrast(kind), left / len(kinds)) for kind in kinds]
    for kind, rows, y, share in questions:
        timeless = over_cases(
            cases, terms, rows, y, share * (1 - PAIR_SHARE * seeks_pairs(prepared, y)), known
        )
        if delay and len(rows) == len(everyone):
            timeless, delay = with_delays(timeless, delay), 0
        test = timeless.in_time() if serial else timeless
        yield (answer := Answer(kind, rows, test, gather_evidence(test, stop), timeless, share))
        if y.dtype != bool:
            found = [term for one in answer.evidence.suspects if one.log_p < CLEAR for term in one.terms]
            known = np.vstack([known, test.x[test.with_siblings(found)]])


def seeks_pairs(prepared: PreparedRootCause, y: np.ndarray) -> bool:
    return y.dtype == bool and "trees" in prepared.models and len(prepared.setup.variables) > 1


def _tested_kinds(cases: Cases) -> list[str]:
    counts = pd.Series(cases.kind[cases.kind != ""]).value_counts()
    return [] if cases.is_measured else counts.index[counts >= FEWEST_FAILURES][:MOST_KINDS].tolist() or [""]


def lines_of(answer: Answer) -> pd.DataFrame:
    """A line for each suspect, with its `chances`, and one for the best variable of every other group."""
    test, evidence = answer.test, answer.evidence
    size = np.abs(evidence.z) * (test.kind != EMPTY)
    best = best_in_each(test.group, -size, np.minimum(evidence.log_p, 0))
    leads = best_in_each(test.group, -size, test.kind != test.kind[best][test.group], test.variable == POOLED)
    suspects = evidence.suspects
    terms = np.append([one.term for one in suspects], leads).astype(int)
    log_p = np.minimum(np.append([one.log_p for one in suspects], evidence.log_p[best]), 0)
    z = np.append([one.z for one in suspects], evidence.z[best])
    is_hidden = (log_p < CLEAR) & (np.abs(test.null([]).rough_z(test.x[terms])) < 0.3 * np.abs(z).clip(max=5))
    is_own = [True] * len(suspects) + [not speak_for(suspects, test, term) for term in best]
    return pd.DataFrame(
        {
            "variable": test.variable[terms],
            "group": test.group[terms],
            "term": terms,
            "term_kind": test.kind[terms],
            "delay": test.delay[terms] * (log_p < np.log(0.5)),
            "kind": answer.kind,
            "log_p": log_p,
            "log_p_ignoring_time": np.minimum(_ignoring_time(answer, terms, z, log_p), 0),
            "z": z,
            "note": np.where(is_hidden, "shows only beside the other suspects", "").astype(object),
            "chances": pd.Series([one.chances for one in suspects] + [None] * len(leads), dtype=object),
        }
    )[is_own]


def _ignoring_time(answer: Answer, terms: np.ndarray, z: np.ndarray, log_p: np.ndarray) -> np.ndarray:
    """For a line that owes much of its tie to time, its p-value if time is ignored."""
    test, given, suspects = answer.timeless, answer.evidence.given, answer.evidence.suspects
    if test is None or not answer.test.serial:
        return log_p
    plain_z, plain_log_p = test.scores(test.null(given), most=100)
    best = np.append(terms[: len(suspects)], best_in_each(test.group, plain_log_p))
    plain_z, plain_log_p = plain_z[best], plain_log_p[best]
    for line, one in enumerate(suspects):
        null = test.null([term for term in given if term not in one.terms])
        (plain_z[line],), (plain_log_p[line],) = test.scores(null, np.array([one.term]))
    return np.where(np.abs(z) < 0.75 * np.abs(plain_z), plain_log_p, log_p)


def best_in_each(group: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Each group's first term when sorted by `keys`, the last of which counts most."""
    order = np.lexsort((*keys, group))
    return order[np.flatnonzero(np.diff(group[order], prepend=-1))]
