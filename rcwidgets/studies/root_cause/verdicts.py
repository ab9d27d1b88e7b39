"""The tests on all rows that decide which suspects are supported."""

from threading import Event

import numpy as np
import pandas as pd

from rcwidgets.core.errors import raise_if_stopped
from rcwidgets.stats.association.association_test import POOLED
from rcwidgets.stats.association.evidence import CLEAR, NEAR_MISS
from rcwidgets.stats.groups import correlation_tree, cut_tree
from rcwidgets.stats.terms import LEVEL, VALUE
from rcwidgets.studies.root_cause.cases import Cases
from rcwidgets.studies.root_cause.facts import Pair, Reach, Verdicts
from rcwidgets.studies.root_cause.group_terms import GroupTerms, group_terms
from rcwidgets.studies.root_cause.pairs import add_pairs
from rcwidgets.studies.root_cause.prepare import PreparedRootCause
from rcwidgets.studies.root_cause.profiles import drift_table, profiles
from rcwidgets.studies.root_cause.questions import Answer, answers, lines_of, seeks_pairs
from rcwidgets.studies.root_cause.responses import responses
from rcwidgets.studies.root_cause.tables import detectable_shift

_BUDGET_CORRELATION = 0.8  # variables this alike share one part of alpha, whatever the ranking's threshold
_PROFILES = 20
_FEWEST_GOOD = 50
_COLUMNS = ["variable", "log_p", "log_p_ignoring_time", "z", "note", "kind", "delay"]


def variable_tree(cases: Cases, stop: Event | None) -> np.ndarray:
    """From the good cases, if there are enough: variables that only a fault moves together are not alike."""
    good = np.zeros(len(cases.y), bool) if cases.is_measured else ~cases.y & (cases.kind == "")
    # Limits cut the good cases out of one population, and that would only distort its correlations.
    is_enough = good.sum() >= _FEWEST_GOOD and cases.measurement is None
    return correlation_tree(
        cases.features.matrix[good if is_enough else slice(None)], cases.features.owner, stop=stop
    )


def find_verdicts(prepared: PreparedRootCause, tree: np.ndarray, stop: Event | None = None) -> Verdicts:
    terms, order = group_terms(prepared, cut_tree(tree, _BUDGET_CORRELATION)), prepared.order
    lines, pairs, reach = _tested(prepared, terms, order.is_time, stop)
    other = _tested(prepared, terms, not order.is_time, stop)[0] if order.is_open else None
    n_clear = int((lines["log_p"] < CLEAR).sum())
    shown = lines.loc[
        sorted({*lines.index[: max(_PROFILES, n_clear)], *lines.nsmallest(5, "log_p_ignoring_time").index})
    ]
    sets = [(line, *item) for line, chances in lines["chances"].dropna().items() for item in chances.items()]
    return Verdicts(
        threshold=_BUDGET_CORRELATION,
        groups=lines[_COLUMNS].astype({"note": "str", "kind": "str"}),
        candidates=pd.DataFrame(sets, columns=["line", "variable", "chance"]).astype(
            {"line": int, "variable": int, "chance": float}
        ),
        pairs=pairs,
        separating=[prepared.setup.variables[number] for number in _separating(prepared)],
        detectable_shift=detectable_shift(reach.error, reach.budget * 0.05),
        reach=reach,
        profiles=[
            one
            for row in shown.itertuples()
            for one in profiles(prepared, row.variable, row.term_kind, row.delay, row.kind)
        ],
        responses=responses(prepared, shown),
        drift=drift_table(prepared.cases),
        other_order=None if other is None else other[["variable", "log_p"]],
    )


def _separating(prepared: PreparedRootCause) -> np.ndarray:
    return np.flatnonzero(np.isin(prepared.setup.variables, [leak.variable for leak in prepared.leaks]))


def _tested(
    prepared: PreparedRootCause, terms: GroupTerms, serial: bool, stop: Event | None
) -> tuple[pd.DataFrame, list[Pair], Reach]:
    """The lines of all the questions, best first; the pairs; and what could have shown."""
    parts, pairs, reaches = [], [], []
    for answer in answers(prepared, terms, serial, stop):
        parts.append(lines_of(answer))
        if seeks_pairs(prepared, answer.test.y):
            raise_if_stopped(stop)
            pairs += add_pairs(parts[-1], answer, prepared.cases)
        if answer.timeless is not None and (answer.test.y.dtype == bool or prepared.cases.is_measured):
            reaches.append(_reach(answer, prepared.setup.variables))
    lines = pd.concat(parts, ignore_index=True)
    lines = lines.assign(size=-lines["z"].abs(), kind=lines["kind"] if prepared.setup.kinds else "")
    lines = lines.sort_values(["log_p", "size"], kind="stable")
    lines["log_p_ignoring_time"] = lines.groupby(["kind", "group"])["log_p_ignoring_time"].transform("min")
    groups = terms.group[np.unique(terms.variable, return_index=True)[1][-len(prepared.setup.variables) :]]
    lines = pd.concat([_merged(part, groups) for _, part in lines.groupby("kind")]).sort_values(
        ["log_p", "size"], kind="stable"
    )
    lines = _one_name_each(lines.reset_index(drop=True))
    lines.loc[lines["variable"].isin(_separating(prepared)), "note"] = (
        "separates perfectly: the cause, or a leak"
    )
    return lines, pairs, min(reaches, key=lambda reach: reach.error)


def _merged(lines: pd.DataFrame, groups: np.ndarray) -> pd.DataFrame:
    """One line for a suspect that several questions found, and none for a group that a suspect speaks for."""
    kept, taken, spoken_for = [], set(), set()
    lines = lines.assign(chances=lines["chances"].astype(object))
    for line, row in lines[lines["chances"].notna() | (lines["log_p"] < NEAR_MISS)].iterrows():
        if row["variable"] in taken or (row["chances"] is None and row["group"] in spoken_for):
            continue
        if row["chances"] is None:  # a pair's member: any of its group
            members = np.flatnonzero(groups == row["group"])
            order = [row["variable"], *members[members != row["variable"]]]
            lines.at[line, "chances"] = pd.Series(1 / len(members), order)
        likely = lines.at[line, "chances"].loc[lambda chances: chances.cumsum() - chances < 0.99].index
        kept.append(line)
        taken |= set(likely)
        spoken_for |= set(groups[likely])
    others = lines[~lines["group"].isin(spoken_for) & lines["chances"].isna()].drop_duplicates("group")
    return pd.concat([lines.loc[kept], others])


def _one_name_each(lines: pd.DataFrame) -> pd.DataFrame:
    """A suspect that several kinds of failure share takes the name that it has where it is strongest."""
    names: list[int] = []
    for line, chances in lines["chances"].dropna().items():
        taken = lines["variable"][lines["kind"] == lines.at[line, "kind"]].tolist()
        shared = [name for name in names if chances.get(name, 0) > 0.1 and name not in taken]
        lines.at[line, "variable"] = shared[0] if shared else lines.at[line, "variable"]
        names.append(lines.at[line, "variable"])
    return lines


def _reach(answer: Answer, variables: list[str]) -> Reach:
    test = answer.test
    plain = np.flatnonzero(np.isin(test.kind, (VALUE, LEVEL)) & (test.variable != POOLED) & (test.delay == 0))
    null, y = test.null([]), test.y.astype(float)
    per_sd = 1 / y.std() if test.y.dtype == bool else 1  # from a correlation to a shift
    shifts = np.abs(test.x[plain] @ ((y - y.mean()) / y.std()).astype(np.float32)) / len(y) * per_sd
    largest = plain[shifts.argmax()]
    tried = np.append(plain[:: max(len(plain) // 50, 1)], largest)
    z = np.full(len(tried), detectable_shift(1, 0.05 * test.budget * 0.7))
    errors = (
        z
        / null.discounted(z, null.adjusted(test.x[tried]), test.lots, test.serial)
        * per_sd
        / np.sqrt(len(y))
    )
    return Reach(
        budget=test.budget * 0.7,
        error=np.median(errors[:-1]),
        variable=variables[test.variable[largest]],
        shift=shifts.max(),
        own_error=errors[-1],
    )
