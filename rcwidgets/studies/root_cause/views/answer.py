"""The answer of a root cause study, in a sentence or two."""

from collections.abc import Sized

import numpy as np

from rcwidgets.display.blocks import counted, listed, strong
from rcwidgets.studies.common.views import leak_sentence
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.suspect_tables import SUPPORTED
from rcwidgets.studies.root_cause.views.words import best_score, delay_text


def headline(result: RootCauseResult) -> str:
    setup = result.setup
    failures = setup.target if setup.is_measured else f"the {counted(setup.n_failures, 'failure')}"
    failures = f"the {len(setup.kinds):,} kinds of failure" if setup.kinds else failures
    if result.verdicts is None:
        leads = listed(map(strong, result.tables["ranking"]["variable"].head(3)))
        return f"After {counted(len(result.splits), 'split')}, the models most often select {leads}."
    supported, separating = result.with_verdict(SUPPORTED), result.verdicts.separating
    names = _by_kind(result) if setup.kinds else listed(_named(result, name) for name in supported)
    support = f"the data support {counted(len(supported), 'suspect')} for {failures}: {names}."
    if aside := result.set_aside:
        rest = support if supported else f"no other suspect is supported for {failures}."
        text = f"{leak_sentence(aside)} Without {_them(aside)}, {rest}"
    elif supported:
        text = support[0].upper() + support[1:]
    elif separating:
        text = f"Drift or lots could account for every tie to {failures}."
    else:
        text = f"Nothing is supported: no variable is tied to {failures} more closely than chance allows."
    if separating:
        text += f" {_separating_words(result, separating)}"
    if not supported and result.setup.lot and not result.settings.lot:
        text += f" The outcome does cluster by {strong(result.setup.lot)}, which was taken as the lot."
    return text + _other_reading(result, supported)


def _them(items: Sized) -> str:
    return "it" if len(items) == 1 else "them"


def _separating_words(result: RootCauseResult, names: list[str]) -> str:
    verb = "separates" if len(names) == 1 else "each separate"
    text = f"{listed(map(strong, names))} {verb} failures from good rows, as either a cause or a leak would."
    if result.second_look is not None:
        others, scores = result.with_verdict(SUPPORTED, "second_look_suspects"), result.tables["second_look"]
        score = f"the best {best_score(scores, result.setup)} and " if len(scores) else ""
        text += (
            f" Without {_them(names)}, {score}the data support "
            f"{listed(map(strong, others)) or 'no other suspect'}."
        )
    return text


def _other_reading(result: RootCauseResult, supported: list[str]) -> str:
    """Where the rows may be in time order or just sorted, and that changes the answer."""
    if result.verdicts is None or (tests := result.verdicts.other_order) is None:
        return ""
    others = [
        result.setup.variables[n]
        for n in tests["variable"][tests["log_p"] <= np.log(result.settings.alpha)].unique()
    ]
    sets = [set(result.candidates(name)) for name in supported]
    if len(others) == len(sets) and all(names.intersection(others) for names in sets):
        return ""
    names = listed(map(strong, others), most=4) or "nothing"
    readings = ["runs that follow each other in time", "sorted by the outcome"]
    ours, other = readings if result.setup.is_in_time_order else readings[::-1]
    return f" That takes the rows as {ours}. If they are {other}, the data support {names}."


def _named(result: RootCauseResult, name: str) -> str:
    """With the other candidates, and the delay."""
    _, *others = result.candidates(name)
    suspects = result.tables["suspects"]
    notes = [f"or {' or '.join(others)}" if len(others) < 3 else f"or one of {len(others):,} like it"] * bool(
        others
    )
    if delay := int(suspects["delay"][suspects["variable"] == name].iloc[0]):
        notes.append(f"{delay_text(delay, result.setup)} earlier")
    return f"{strong(name)} ({'; '.join(notes)})" if notes else strong(name)


def _by_kind(result: RootCauseResult) -> str:
    lines = (
        result.tables["suspects"]
        .loc[lambda rows: rows["verdict"] == SUPPORTED]
        .groupby("kind")["variable"]
        .agg(list)
    )
    kinds = [kind for kind in result.setup.kinds if kind in lines]
    most = 3 if sum(map(len, lines)) <= 6 else 1
    parts = [f"{listed(map(strong, lines[kind][:most]))} for {kind}" for kind in kinds[:4]]
    is_all = len(kinds) <= 4 and lines.map(len).max() <= most
    return "; ".join(parts) + "; and others in the table below" * (not is_all) if kinds else ""
