"""The parts of a report that are the same in every study."""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from rcwidgets.core.facts import Leak, Source
from rcwidgets.core.settings import Role, Settings
from rcwidgets.display.blocks import Block, Table, Text, counted, listed, strong


def source_notes(source: Source) -> Iterator[Block]:
    if source.simulated:
        yield Text(f"{strong('Simulated data.')} {source.name}: nothing here was measured.", "warning")
    for warning in source.warnings:
        yield Text(warning, "warning")
    if source.remarks:
        yield Text(" ".join(source.remarks), "aside")


def leak_sentence(leaks: Sequence[Leak]) -> str:
    names, outcomes = listed(strong(leak.variable) for leak in leaks), {leak.outcome for leak in leaks}
    verb, subject = ("gives", "it") if len(leaks) == 1 else ("give", "each")
    return (
        f"{names} {verb} {listed(sorted(outcomes), most=3)} away, so {subject} is either a cause or a leak."
    )


def with_leaks(headline: str, leaks: Sequence[Leak], inputs: Collection[str]) -> str:
    """The headline of a study that sets leaks aside unless they are all that it has."""
    if not leaks:
        return headline
    aside = f" The study is without {'it' if len(leaks) == 1 else 'them'}: the setting keep puts one back."
    return f"{headline} {leak_sentence(leaks)}{aside * (leaks[0].variable not in inputs)}"


def audit_blocks(source: Source, audit: pd.DataFrame) -> Iterator[Block]:
    size = f"{counted(source.n_rows, 'row')} and {counted(source.n_columns, 'column')}"
    yield Text(f"{strong(source.label)} has {size}. {source.credit}")
    if audit.empty:
        yield Text("Nothing was changed or left out.")
        return
    # Wide tables give hundreds of like entries, so the page shows one line for each kind.
    kinds = audit.groupby(["action", audit["reason"].str.replace(r"\d[\d,.]*", "#", regex=True)], sort=False)
    lines = []
    for (action, _), rows in kinds:
        if rows["reason"].nunique() <= 3:
            lines += [
                (listed(same["column"], most=5), action, why)
                for why, same in rows.groupby("reason", sort=False)
            ]
        else:
            example = f"{rows['column'].iloc[0]}: {rows['reason'].iloc[0]}; and so on"
            lines.append((listed(rows["column"].unique(), most=5), action, example))
    yield Table(
        pd.DataFrame(lines, columns=["Columns", "Action", "Reason"]),
        "What was changed or left out. The audit table has a line for every column.",
        max_rows=60,
    )


def settings_blocks(
    settings: Settings, source: Source, created: str, versions: dict[str, str]
) -> Iterator[Block]:
    values = settings.plain()
    rows = [
        (setting.name, ", ".join(map(str, value)) if setting.many else str(value), setting.help)
        for setting in settings.describe()
        if (value := values[setting.name]) not in (None, []) and Role.COMPUTE not in setting.roles
    ]
    yield Table(
        pd.DataFrame(rows, columns=["Setting", "Value", "Meaning"]),
        "Settings that are not listed were left empty.",
        max_rows=len(rows),
    )
    packages = ", ".join(f"{name} {number}" for name, number in versions.items())
    yield Text(f"Run at {created} with {packages}. SHA-256 of the data: {source.sha256}.", "aside")
