"""The answer in plain sentences, and the table of suspects."""

from collections.abc import Iterator, Sized

import numpy as np
import pandas as pd

from rcwidgets.display.blocks import Block, Bullets, Cards, Table, Text, counted, listed, strong
from rcwidgets.display.numbers import p_value_text, percent
from rcwidgets.studies.common.views import leak_sentence
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.settings import MODELS
from rcwidgets.studies.root_cause.tables import CAUSE_OR_LEAK, FOLLOWS_TIME, SUPPORTED
from rcwidgets.studies.root_cause.views.words import (
    TONES,
    of_shown_models,
    rates_text,
)


def headline(result: RootCauseResult) -> str:
    failures = f"the {counted(result.setup.n_failures, 'failure')}"
    if result.verdicts is None:
        leads = listed(map(strong, result.tables["ranking"]["variable"].head(3)))
        return f"After {counted(len(result.splits), 'split')}, the models most often select {leads}."
    supported, separating = result.with_verdict(SUPPORTED), result.verdicts.separating
    names = listed(_with_twins(result, name) for name in supported)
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
        text += f" They do cluster by {strong(result.setup.lot)}, which was taken as the lot."
    return text + _other_reading(result, supported)


def _them(items: Sized) -> str:
    return "it" if len(items) == 1 else "them"


def _separating_words(result: RootCauseResult, names: list[str]) -> str:
    verb = "separates" if len(names) == 1 else "each separate"
    text = f"{listed(map(strong, names))} {verb} failures from good rows, as either a cause or a leak would."
    if result.second_look is not None:
        others = listed(map(strong, result.with_verdict(SUPPORTED, "second_look_suspects")))
        text += (
            f" Without {_them(names)}, the best AUC is {result.tables['second_look']['auc_mean'].max():.2f} "
            f"and the data support {others or 'no other suspect'}."
        )
    return text


def _other_reading(result: RootCauseResult, supported: list[str]) -> str:
    """Where the rows may be in time order or just sorted, and that changes the answer."""
    if result.verdicts is None or (tests := result.verdicts.other_order) is None:
        return ""
    numbers = tests["variable"][tests["log_p"] <= np.log(result.settings.alpha)]
    if set(result.groups[numbers]) == {
        result.groups[result.setup.variables.index(name)] for name in supported
    }:
        return ""
    names = listed((strong(result.setup.variables[number]) for number in numbers), most=4) or "nothing"
    readings = ["runs that follow each other in time", "sorted by the outcome"]
    ours, other = readings if result.setup.is_in_time_order else readings[::-1]
    return f" That takes the rows as {ours}. If they are {other}, the data support {names}."


def _with_twins(result: RootCauseResult, name: str) -> str:
    twins = [twin for twin in result.members(name)["variable"] if twin != name]
    return f"{strong(name)} (or {' or '.join(twins)})" if 0 < len(twins) < 3 else strong(name)


def summary_blocks(result: RootCauseResult) -> Iterator[Block]:
    setup, scores = result.setup, of_shown_models(result, "performance").dropna(subset="auc_mean")
    cards = [
        (
            f"{setup.n_failures:,} of {setup.n_rows:,}",
            f"{setup.unit}s fail ({percent(setup.failure_rate)}): {setup.rule}",
        ),
        (f"{len(setup.variables):,}", f"variables, in {counted(int(result.groups.max()) + 1, 'group')}"),
    ]
    if len(scores):
        best = scores.loc[scores["auc_mean"].idxmax()]
        cards.append((f"{best['auc_mean']:.2f}", f"AUC of the best model, {best['model']} (0.5 is a guess)"))
        cards.append((f"{best['mce_mean']:.0%}", "of its balanced test rows are misclassified"))
    yield Cards(cards)
    yield from (Text(warning, "warning") for warning in _warnings(result))
    if result.verdicts is None:
        yield Text("The verdicts are not ready. How often a variable is selected is not evidence.", "aside")
        return
    yield Bullets([*_findings(result), *_model_remarks(result, scores)])
    yield _suspects(result)
    yield Text(
        "Suspects are associations. A supported variable may be the cause, a symptom, or a stand-in for "
        "something unmeasured: confirm it by experiment before you change the process.",
        "aside",
    )


def _warnings(result: RootCauseResult) -> Iterator[str]:
    yield from result.setup.warnings
    if result.verdicts is not None and not result.verdicts_are_current:
        yield (
            f"The verdicts below belong to groups at a correlation of {result.verdicts.threshold:g}, not "
            f"{result.settings.cluster_threshold:g}. Updating them needs the data."
        )
    for model, fits in result.splits.fits.items():
        if fits.errors:
            share = f"{len(fits.errors):,} of {len(result.splits):,}"
            yield f"{share} {MODELS[model]} fits failed and are left out. {fits.errors[0]}"


def _findings(result: RootCauseResult) -> Iterator[str]:
    assert result.verdicts is not None
    supported = result.with_verdict(SUPPORTED)
    for leak in result.set_aside[:5]:
        words = rates_text(leak) if leak.where else "it is the target in other units"
        yield f"{strong(leak.variable)}: {words}."
    if result.set_aside:
        yield (
            "A leak is recorded after the outcome, as a bin code is. If a column was known before, it may be "
            "the cause: name it in the setting keep. If it is a leak, name it in exclude."
        )
    for name in supported[:5]:
        size = len(result.members(name))
        company = f" It leads a group of {size:,} near copies." if size > 3 else ""
        if (profile := result.stored_profile(name)) is not None:
            yield f"{strong(name)}: {rates_text(profile)}.{company}"
    for pair in result.tables["pairs"].head(2).itertuples():
        rest = max(pair.rate_neither, pair.rate_first_only, pair.rate_second_only)
        yield (
            f"{strong(pair.first)} and {strong(pair.second)} act together: {percent(pair.rate_both)} of rows "
            f"fail when the first is {pair.first_where} and the second is {pair.second_where}, and at most "
            f"{percent(rest)} otherwise."
        )
    if not supported:
        yield (
            f"This much data would have shown, four times in five, a variable whose mean differs between "
            f"failed and good {result.setup.unit}s by {result.verdicts.detectable_shift:.2g} standard "
            "deviations. A weaker cause, or one that was not measured, is still possible."
        )
    if followers := result.with_verdict(FOLLOWS_TIME):
        yield (
            f"{listed(map(strong, followers), most=4)} only {'shares' if len(followers) == 1 else 'share'} a "
            "trend with the failures. So would anything else that changed over those dates."
        )
    suspects = result.tables["suspects"]
    if len(ordered := suspects["variable"][suspects["note"] == "moves with the order of the rows"]):
        yield (
            "Tied to the failures only through the order of the rows: "
            f"{listed(map(strong, ordered), most=4)}. If the table is sorted by something other than time, "
            "turn off the setting row_order."
        )


def _model_remarks(result: RootCauseResult, scores: pd.DataFrame) -> Iterator[str]:
    if len(scores) and not (scores["auc_low"] > 0.5).any():
        yield "No model predicts single failures clearly better than a guess."
    rivals = result.tables["comparison"]
    rivals = rivals[rivals[["model", "against"]].isin(["lasso", "rvm", "trees"]).all(axis=1)]
    lead = pd.concat(
        [rivals["auc_low"][rivals["model"] == "trees"], -rivals["auc_high"][rivals["against"] == "trees"]]
    )
    if len(lead) and (lead > 0).all():
        pairs = result.tables["pairs"]
        reason = "No one pair of variables accounts for it: look for a threshold in the suspects' plots."
        if len(pairs):
            reason = f"The pair {strong(pairs['first'][0])} and {strong(pairs['second'][0])} is behind that."
        yield f"The trees clearly beat the linear models. {reason}"
    if (past := result.tables.get("past")) is not None and past["auc"].notna().any():
        row = past.loc[past["auc_random_splits"].idxmax()]
        yield (
            f"Trained on the past and tested on later rows, the best model's AUC is {row['auc']:.2f} ± "
            f"{row['auc_error']:.2f}, against {row['auc_random_splits']:.2f} on random splits."
        )


def _suspects(result: RootCauseResult) -> Table:
    table = result.tables["suspects"]
    rows = table[
        table["verdict"].isin([SUPPORTED, CAUSE_OR_LEAK])
        | (table["selected"] >= result.settings.min_frequency)
    ]
    shown = pd.DataFrame(
        {
            "Suspect": rows["variable"],
            "Verdict": rows["verdict"],
            "p": rows["p_value"].map(p_value_text),
            "Group size": rows["size"],
            "Selected, %": rows["selected"],
            "Failures concentrate": rows["where"],
            "Note": rows["note"],
        }
    )
    return Table(
        shown if shown["Note"].head(result.settings.n_shown).any() else shown.drop(columns="Note"),
        "One line for each group of correlated variables. The chance that any supported line is false is "
        f"held to {result.settings.alpha:.3g}; p allows for all the tests. Selected is the mean over the "
        "models.",
        formats={"Selected, %": ".0f"},
        bars={"Selected, %": 100},
        badges={"Verdict": TONES},
        max_rows=result.settings.n_shown,
    )
