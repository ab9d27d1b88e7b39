"""Overtraining and stability."""

from collections.abc import Iterator
from functools import partial

from rcwidgets.display.blocks import Block, Plot, Table, Text, listed, strong
from rcwidgets.display.numbers import p_value_text
from rcwidgets.studies.separation.result import SeparationResult
from rcwidgets.studies.separation.settings import MODELS, in_words
from rcwidgets.studies.separation.views import figures

_MOST_PANELS = 6


def overtraining_blocks(result: SeparationResult) -> Iterator[Block]:
    table = result.tables["overtraining"]
    flagged = table.query("overtrained == 'yes'")["model"].map(in_words)
    table = table.assign(model=table["model"].map(MODELS))
    yield Text(
        f"Training events score differently from new ones in {listed(flagged)}. That is usual after long "
        "boosting, and it biases nothing here, because every figure and every score comes from a model "
        "that had not seen the event. Never estimate a yield from a model's own training events."
        if len(flagged)
        else "No model treats its training events measurably differently from new ones."
    )
    checks = {MODELS[name]: one.overtraining for name, one in list(result.compared.items())[:_MOST_PANELS]}
    yield Plot(
        partial(figures.overtraining, checks),
        "The classifier's own output in the first fold. Shaded: training events. Points: test events."
        + (f" The first {_MOST_PANELS} models are drawn." if len(table) > _MOST_PANELS else ""),
    )
    yield Table(
        table.assign(**{name: table[name].map(p_value_text) for name in ("p_signal", "p_background")}),
        "A weighted chi-square test of training against test events, for each class, at the 1% level in all.",
        headers={
            "model": "Model",
            "train_auc": "Training AUC",
            "test_auc": "Test AUC",
            "p_signal": "p, signal",
            "p_background": "p, background",
            "overtrained": "Overtrained",
        },
        formats={"train_auc": ".4f", "test_auc": ".4f"},
        badges={"overtrained": {"yes": "warning", "not seen": "good"}},
    )


def stability_blocks(result: SeparationResult) -> Iterator[Block]:
    table = result.tables["stability"]
    yield Text(
        f"Each model was trained again on a few thousand events: with {strong(table['variable'].iloc[0])} "
        "entered twice, with it doubled, and with the variables in reverse order. None of these adds "
        "information, so the answer should stay. Another random seed shows how much it moves by chance "
        "alone."
    )
    moved = table.pivot_table("moved", "model", "change", sort=False).rename(columns=str.capitalize)
    changes = list(moved.columns)
    moved["Largest change of AUC"] = table["auc_change"].abs().groupby(table["model"]).max()
    yield Table(
        moved.rename(index=MODELS).rename_axis("Model").reset_index(),
        "The share of the signal events selected at 50% efficiency that are no longer selected. Trees move "
        "when two splits tie and the order of the variables decides.",
        formats=dict.fromkeys(changes, ".1%") | {"Largest change of AUC": ".4f"},
        bars=dict.fromkeys(changes, max(0.2, table["moved"].max())),
    )
