"""What to do about each suspect: where it fails, how it moves, and who is in its group."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from rcwidgets.display.blocks import Block, Heading, Plot, Table, Text, counted, listed, strong
from rcwidgets.display.numbers import p_value_text, percent
from rcwidgets.studies.root_cause.facts import Profile
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.tables import FOLLOWS_TIME, SUPPORTED
from rcwidgets.studies.root_cause.views import plots
from rcwidgets.studies.root_cause.views.ranking import frequency_table
from rcwidgets.studies.root_cause.views.words import rates_text

_DIRECTIONS = {
    "high": "High values go with failure",
    "low": "Low values go with failure",
    "either side": "Values on either side go with failure",
    "middle": "Middling values go with failure",
    "level": "Some levels fail more often",
    "empty": "An empty cell goes with failure",
    "filled in": "A filled cell goes with failure",
}


def suspect_blocks(result: RootCauseResult) -> Iterator[Block]:
    if result.verdicts is None:
        yield Text("The verdicts are not ready.")
        return
    names = result.with_verdict(SUPPORTED)[: result.settings.n_shown]
    if names:
        yield Text(
            "Each range was chosen to make the contrast large, so expect somewhat less from new data.",
            "aside",
        )
    else:
        yield Text("Nothing is supported. These came closest, and chance can produce plots like theirs.")
        names = [profile.variable for profile in result.verdicts.profiles[:2]]
    for name in dict.fromkeys([*names, *result.with_verdict(FOLLOWS_TIME)[:2]]):
        yield Heading(name)
        yield from _about(result, name, result.stored_profile(name))
        if len(others := result.members(name)["variable"].loc[lambda v, lead=name: v != lead]):
            yield Text(
                f"Its group also holds {listed(others, most=12)}. Any of them may be the one that matters."
            )
    if len(pairs := result.tables["pairs"]):
        yield Heading("Pairs that act together")
        yield _pairs(pairs)


def detail_blocks(result: RootCauseResult, name: str, profile: Profile | None) -> Iterator[Block]:
    yield from _about(result, name, profile)
    members = result.members(name).drop(columns="group")
    yield frequency_table(result, members, f"Its group: {counted(len(members), 'variable')}.")


def _about(result: RootCauseResult, name: str, profile: Profile | None) -> Iterator[Block]:
    if (table := result.tables.get("suspects")) is not None:
        for row in table[table["variable"].isin(result.members(name)["variable"])].head(1).itertuples():
            whose = "Verdict" if row.variable == name else f"Verdict of its group, led by {row.variable}"
            note = f" Note: {row.note}." if row.note else ""
            p = p_value_text(row.p_value)
            yield Text(f"{whose}: {strong(row.verdict)} (p {p if '<' in p else '= ' + p}).{note}")
    if profile is None:
        yield Text(
            "A result stores plots of its leading suspects only. Load its data to see this one.", "aside"
        )
        return
    failed, rows = profile.empty
    gaps = f" Of its {counted(rows, 'empty cell')}, {percent(failed / rows)} fail." if rows else ""
    yield Text(f"{_DIRECTIONS[profile.direction]}: {rates_text(profile)}.{gaps * (len(profile.cuts) > 0)}")
    order = result.setup.time or "row"
    label = " Simulated data." if result.source.simulated else ""
    yield Plot(
        partial(plots.profile_figure, profile, order), f"Good against failed rows, and the trend.{label}"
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
