"""A result in outline, and what differs between two outlines."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.core.facts import Facts, Source
from rcwidgets.display.blocks import Block, Bullets, Table, Text, listed, strong
from rcwidgets.display.html import format_value

_COLUMNS = ["what", "name", "change", "before", "now"]


class Outline(Facts):
    """What a script or a later run needs to know of a result."""

    lists: dict[str, dict[str, list[str]]]
    """Such as "supported suspects": each name, with the other names that would mean the same finding."""
    figures: dict[str, tuple[float, float]]
    """Such as "AUC, LASSO": its value and its standard error, or NaN where there is none."""


class Baseline(Facts):
    """An earlier result, as far as a comparison needs it."""

    outline: Outline
    source: Source
    created: str
    settings: dict[str, Any]


def changes_table(before: Outline, now: Outline) -> pd.DataFrame:
    """Names that are new or vanished, then every figure that both have."""
    rows: list[tuple[str, str, str, float, float]] = []
    for title in (title for title in now.lists if title in before.lists):
        old, new = before.lists[title], now.lists[title]
        for change, ours, theirs in (("new", new, old), ("vanished", old, new)):
            known = {name for lead, others in theirs.items() for name in (lead, *others)}
            alone = [lead for lead, others in ours.items() if known.isdisjoint([lead, *others])]
            rows += [(title, lead, change, np.nan, np.nan) for lead in alone]
    for name in (name for name in now.figures if name in before.figures):
        (was, old_error), (value, error) = before.figures[name], now.figures[name]
        errors = [one for one in (old_error, error) if not np.isnan(one)]
        noise = 2 * np.linalg.norm(errors)
        # Without an error to judge by, a change must at least show in the digits that are printed.
        looks_same = not errors and format_value(float(was)) == format_value(float(value))
        if looks_same or np.isclose(was, value, rtol=1e-9 if errors else 1e-3, atol=0, equal_nan=True):
            change = "same"
        else:
            change = "within noise" if abs(value - was) <= noise else "rose" if value > was else "fell"
        rows.append(("figure", name, change, was, value))
    return pd.DataFrame(rows, columns=_COLUMNS)


def changes_blocks(baseline: Baseline, now: Baseline) -> Iterator[Block]:
    table = changes_table(baseline.outline, now.outline)
    figures, names = table[table["what"] == "figure"], table[table["what"] != "figure"]
    same_data = baseline.source.sha256 == now.source.sha256
    altered = [name for name, value in now.settings.items() if baseline.settings.get(name, value) != value]
    yield Text(
        f"The baseline is the run of {baseline.created[:16].replace('T', ' ')} UTC on "
        f"{'the same data' if same_data else baseline.source.label}, with "
        f"{f'another {listed(altered)}' if altered else 'the same settings'}."
    )
    items = [
        f"{change.capitalize()} among the {title}: {listed(map(strong, rows['name']), most=10)}."
        for (title, change), rows in names.groupby(["what", "change"], sort=False)
    ]
    same = [title for title, held in now.outline.lists.items() if held and title not in set(names["what"])]
    items += [f"The {title} are the same." for title in same]
    moved = figures[figures["change"].isin(["rose", "fell"])]
    still = "No figure has clearly moved." if len(figures) else "No figure of the baseline can be compared."
    items.append(f"Moved: {listed(map(strong, moved['name']))}." if len(moved) else still)
    yield Bullets(items)
    if len(figures):
        yield Table(
            figures[["name", "before", "now", "change"]],
            "A change is within noise if it is under two standard errors, taking the runs as independent. A "
            "name can also come or go by a narrow margin.",
            headers={"name": "Figure", "before": "Baseline", "now": "Now", "change": "Change"},
            badges={"change": {"rose": "warning", "fell": "warning"}},
        )
