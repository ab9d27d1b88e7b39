"""How often each model selected each variable and each group."""

from collections.abc import Iterator

import pandas as pd

from rcwidgets.display.blocks import Block, Heading, Table, Text, counted
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.settings import MODELS

_HEADERS = {"variable": "Variable", "group": "Group", "lead": "Led by", "size": "Size"}


def ranking_blocks(result: RootCauseResult) -> Iterator[Block]:
    yield Text(
        f"The percentage of {counted(len(result.splits), 'split')} in which a model selected each variable. "
        "It shows what the models lean on. It is not evidence: the splits reuse the same failures, so a "
        "useless variable can be selected every time. For evidence, see the verdicts."
    )
    yield Heading("Variables")
    yield frequency_table(result, result.tables["ranking"], "")
    yield Heading("Groups")
    if result.tree is None:
        yield Text("The groups are not ready.")
        return
    yield frequency_table(
        result,
        result.tables["group_ranking"],
        f"Correlated variables share their selections, so a group counts whenever any member is selected. "
        f"{counted(int(result.groups.max()) + 1, 'group')} at a mean correlation of "
        f"{result.settings.cluster_threshold:g}.",
    )


def frequency_table(result: RootCauseResult, table: pd.DataFrame, caption: str) -> Table:
    """The rows and models on show, ordered by those models."""
    models = result.shown_models
    table = table.drop(columns=[model for model in result.splits.fits if model not in models])
    table = table[~(table[models].max(axis=1) < result.settings.min_frequency)]
    return Table(
        table.iloc[(-table[models].sum(axis=1).round(9)).argsort(kind="stable")],
        caption,
        headers=_HEADERS | {model: f"{MODELS[model]}, %" for model in models},
        formats=dict.fromkeys(models, ".1f"),
        bars=dict.fromkeys(models, 100),
        max_rows=result.settings.n_shown,
    )
