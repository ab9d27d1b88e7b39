"""Pairs of variables that fail together, among the lines of one question."""

import numpy as np
import pandas as pd

from rcwidgets.stats.association.evidence import CLEAR
from rcwidgets.stats.association.interactions import Corner, find_corners
from rcwidgets.stats.terms import LEVEL, VALUE
from rcwidgets.studies.root_cause.cases import Cases
from rcwidgets.studies.root_cause.facts import Pair
from rcwidgets.studies.root_cause.profiles import region_words
from rcwidgets.studies.root_cause.questions import PAIR_SHARE, Answer, best_in_each


def add_pairs(lines: pd.DataFrame, answer: Answer, cases: Cases) -> list[Pair]:
    """Credit both members of each corner that is clear, and describe it."""
    test, evidence = answer.test, answer.evidence
    best = (
        lines.assign(size=-lines["z"].abs())
        .sort_values(["log_p", "size"], kind="stable")
        .drop_duplicates("group")
    )
    plain = np.isin(test.kind, (VALUE, LEVEL)) & (np.arange(len(test.x)) < len(cases.features.owner))
    is_lead = np.isin(test.variable, best["variable"])
    leads = best_in_each(test.group, -np.abs(evidence.z), ~is_lead, ~plain)[best["group"]]
    n_clear, line_of, pairs = int((best["log_p"] < CLEAR).sum()) + 2, pd.Series(best.index, best["group"]), []
    for corner in find_corners(test, evidence.given, leads, PAIR_SHARE * answer.share):
        both = line_of[test.group[list(corner.terms)]].to_numpy()
        log_p = np.minimum(corner.log_p, lines["log_p"][both].to_numpy())
        joint = corner.log_p_joint + np.log(n_clear * (n_clear - 1) / 2)
        if log_p.max() < CLEAR and joint < CLEAR:
            pairs.append(_pair(cases, answer, corner, joint))
            lines.loc[both, "log_p"] = log_p
            lines.loc[both, "note"] = [f"acts together with {other}" for other in pairs[-1].variables[::-1]]
    return pairs


def _pair(cases: Cases, answer: Answer, corner: Corner, log_p: float) -> Pair:
    cell = corner.inside[0] + 2 * corner.inside[1]
    names = [cases.features.variables[answer.test.variable[term]] for term in corner.terms]
    where = [
        region_words(cases, term, answer.rows[inside], above)
        for term, inside, above in zip(corner.terms, corner.inside, corner.above, strict=True)
    ]
    return Pair(
        variables=(names[0], names[1]),
        where=(where[0], where[1]),
        failures=np.bincount(cell, answer.test.y, 4).astype(int).tolist(),
        rows=np.bincount(cell, minlength=4).tolist(),
        p_value=float(np.exp(log_p)),
    )
