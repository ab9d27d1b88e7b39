"""What to do about each suspect: where it fails, how it moves, and what else it may be."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from rcwidgets.display.blocks import Block, Heading, Plot, Table, Text, counted, strong
from rcwidgets.display.numbers import p_value_text, percent
from rcwidgets.studies.root_cause.facts import Profile, Response
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.suspect_tables import FOLLOWS_TIME, SUPPORTED
from rcwidgets.studies.root_cause.views import plots
from rcwidgets.studies.root_cause.views.ranking import frequency_table
from rcwidgets.studies.root_cause.views.words import delay_text, finding

_MOST_PLOTS = 3


def suspect_blocks(result: RootCauseResult) -> Iterator[Block]:
    if result.verdicts is None:
        yield Text("The verdicts are not ready.")
        return
    names = result.with_verdict(SUPPORTED)[: result.settings.n_shown]
    if names:
        yield Text(
            "These were chosen for their large contrast, so expect somewhat less from new data.",
            "aside",
        )
    else:
        yield Text("Nothing is supported. These came closest, and chance can produce plots like theirs.")
        names = result.subjects()[:2]
    for name in dict.fromkeys([*names, *result.with_verdict(FOLLOWS_TIME)[:2]]):
        yield Heading(name)
        yield from _about(result, name, result.stored_plots(name))
    if len(pairs := result.tables["pairs"]):
        yield Heading("Pairs that act together")
        yield _pairs(pairs)


def detail_blocks(result: RootCauseResult, name: str, found: Sequence[Response | Profile]) -> Iterator[Block]:
    yield from _about(result, name, found)
    members = result.members(name).drop(columns="group")
    yield frequency_table(result, members, f"Its group: {counted(len(members), 'variable')}.")


def _about(result: RootCauseResult, name: str, found: Sequence[Response | Profile]) -> Iterator[Block]:
    setup, label = result.setup, " Simulated data." if result.source.simulated else ""
    lines = _lines_of(result, name)
    for row in lines.itertuples():
        whose = (
            "Verdict" if row.variable == name else f"It is a candidate of {row.variable}, whose verdict is"
        )
        p, kind = p_value_text(row.p_value), f" for {row.kind}" if setup.kinds else ""
        notes = [f" It acts after {delay_text(row.delay, setup)}."] * bool(row.delay) + [
            f" Note: {row.note}."
        ] * bool(row.note)
        yield Text(f"{whose}{kind}: {strong(row.verdict)} (p {p if '<' in p else '= ' + p}).{''.join(notes)}")
    if not found:
        yield Text(
            "A result stores plots of its leading suspects only. Load its data to see this one.", "aside"
        )
        return
    if setup.kinds and len(lines):
        found = [
            one for one in found if isinstance(one, Profile) and one.kind in {*lines["kind"], ""}
        ] or found
    words = finding(result, name, found)
    yield Text(f"{words if words.startswith(setup.target or ' ') else words[0].upper() + words[1:]}.")
    order = setup.time or setup.unit
    for one in found[:_MOST_PLOTS]:
        if isinstance(one, Response):
            caption = f"{setup.target} against {name}, with medians and quartiles, and both in order.{label}"
            yield Plot(partial(plots.response_figure, one, setup.target, order), caption)
        elif one.is_clear or len(found) == 1:
            yield from _profile_blocks(one, order, label)
    candidates = (
        result.tables["candidates"] if result.verdicts else pd.DataFrame(columns=["suspect", "variable"])
    )
    if len(own := candidates[candidates["suspect"] == name].drop_duplicates("variable")) > 1:
        yield Table(
            own[["variable", "chance"]],
            "The data cannot tell these apart. The chance is that of being the cause, if one of them is.",
            headers={"variable": "Candidate", "chance": "Chance"},
            formats={"chance": ".1%"},
            bars={"chance": 1},
            max_rows=8,
        )


def _lines_of(result: RootCauseResult, name: str) -> pd.DataFrame:
    """The variable's supported lines, or else its best, or else that of a suspect which it may be."""
    if result.verdicts is None:
        return pd.DataFrame()
    table, candidates = result.tables["suspects"], result.tables["candidates"]
    own = table[table["variable"] == name]
    if own.empty:
        own = table[table["variable"].isin(candidates["suspect"][candidates["variable"] == name])]
    return own[own["verdict"] == SUPPORTED] if (own["verdict"] == SUPPORTED).any() else own.head(1)


def _profile_blocks(profile: Profile, order: str, label: str) -> Iterator[Block]:
    (failed, rows), failures = profile.empty, f"“{profile.kind}”" if profile.kind else "failed"
    gaps = (
        f" Of its {counted(rows, 'empty cell')}, {percent(failed / rows)} fail."
        if rows and profile.cuts
        else ""
    )
    yield Plot(
        partial(plots.profile_figure, profile, order),
        f"Other rows against {failures} ones, and the trend.{gaps}{label}",
    )
    if profile.direction == "level":
        bins = profile.bins
        rate = bins["failed"] / (bins["good"] + bins["failed"])
        levels = {"Level": bins["level"], "Rows": bins["good"] + bins["failed"], "Failures": bins["failed"]}
        yield Table(
            pd.DataFrame(levels | {"Rate": rate}),
            formats={"Rate": ".1%"},
            bars={"Rate": rate.max()},
            max_rows=12,
        )


def _pairs(pairs: pd.DataFrame) -> Table:
    rates = {
        "rate_neither": "Neither",
        "rate_first_only": "First only",
        "rate_second_only": "Second only",
        "rate_both": "Both",
    }
    shown = pd.DataFrame(
        {side.title(): pairs[side] + ": " + pairs[f"{side}_where"] for side in ("first", "second")}
    )
    return Table(
        shown.join(pairs[list(rates)]),
        "Failure rates by which of the two conditions hold. Both is higher than their own effects explain.",
        headers=rates,
        formats=dict.fromkeys(rates, ".1%"),
    )
