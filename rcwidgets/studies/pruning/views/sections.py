"""The sections of a pruning report after its summary."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from rcwidgets.display.blocks import Block, Heading, Plot, Table, Text, Tone, counted, listed, strong
from rcwidgets.display.numbers import percent_change
from rcwidgets.studies.pruning import decision
from rcwidgets.studies.pruning.result import PruningResult
from rcwidgets.studies.pruning.views import figures

_TONES: dict[str, Tone] = {
    "keep": "good",
    "within tolerance": "good",
    "sacrificed": "warning",
    decision.SAFE: "good",
    decision.MEAN_LOSS: "warning",
    decision.SACRIFICE: "warning",
}
_MODELS = {
    "trees": "boosted trees, one model for each response",
    "network": "one plain network for all responses",
}


def ranking_blocks(result: PruningResult) -> Iterator[Block]:
    yield Text(f"{strong(f'Keep ({len(result.keep):,}):')} {listed(result.keep, most=30)}.")
    yield Text(f"{strong(f'Drop ({len(result.drop):,}):')} {listed(result.drop, most=30) or 'nothing'}.")
    if result.constant:
        yield Text(
            f"The drop list includes {counted(len(result.constant), 'constant column')}, not counted among "
            "the inputs."
        )
    if result.unjudged:
        yield Text(f"On neither list, as they were not used as inputs: {listed(result.unjudged)}.")
    ranking = result.tables["ranking"]
    shown = ranking.assign(keep=np.where(ranking["keep"], "keep", "drop"))
    shown.insert(0, "rank", np.arange(len(shown)) + 1)
    yield Table(
        shown,
        "The gate is an input's mean weight from the chosen penalty upward. A dropped input may be "
        "useless, or may only repeat what a kept one says. The keep and drop tables hold both lists in "
        "full.",
        headers={
            "rank": "Rank",
            "variable": "Input",
            "gate": "Gate",
            "keep": "Decision",
            "closes_at": "Closes at penalty",
            "permutation": "Loss when shuffled",
            "needed_most_by": "Needed most by",
        },
        formats={"gate": ".3f", "permutation": "z.4f", "closes_at": ".2g"},
        bars={"gate": ranking["gate"].max()},
        badges={"keep": _TONES},
        max_rows=min(result.n_kept + 5, 25),
    )


def response_blocks(result: PruningResult) -> Iterator[Block]:
    table, size = result.tables["responses"], result.curves.sizes[result.checked]
    worst = table.iloc[0]
    if worst.change < 0 and worst.verdict != "not predictable":
        lacking = f" Of the dropped inputs it draws on {worst.needs_dropped}." if worst.needs_dropped else ""
        yield Text(
            f"With the top {size:,}, {strong(worst.response)} loses most: {percent_change(worst.change)} ± "
            f"{worst.error:.1%}.{lacking}"
        )
    elif result.curves.judged.any():
        yield Text(f"With the top {size:,}, no response scores lower than with the full table.")
    yield Table(
        table,
        "The responses that lose most come first. A response needs an input if shuffling it clearly hurts "
        "the full table's model; a kept input may stand in for a dropped one. To protect an input, name it "
        "in the keep setting.",
        headers={
            "response": "Response",
            "metric": "Score",
            "full_score": "All inputs",
            "kept_score": f"Top {size:,}",
            "change": "Change",
            "error": "±",
            "verdict": "Verdict",
            "needs_dropped": "Needs, dropped",
            "needs_kept": "Needs, kept",
        },
        formats={"full_score": ".3f", "kept_score": ".3f", "change": "+z.1%", "error": ".1%"},
        badges={"verdict": _TONES},
        max_rows=12,
    )
    named = [result.responses.index(name) for name in table["response"][:6]]
    yield Plot(
        partial(figures.curves_figure, result, named, others=True),
        "Each response's held-out score against the length of the list. Those that lose most are named.",
    )


def check_blocks(result: PruningResult) -> Iterator[Block]:
    limit = result.settings.response_limit
    yield Text(
        f"Each list was scored by {_MODELS[result.check_model]}, fitted on {result.n_train:,} rows and "
        f"tested on {result.n_test:,} others. A list is safe if its mean loss, plus one standard error, is "
        f"within {100 * result.settings.tolerance:.3g}%, and no longer list beats it beyond noise by more "
        f"than that on average, or by more than {100 * limit:.3g}% for any one response."
    )
    lists = result.lists
    for name, baseline in result.baselines.items() if result.curves.judged.any() else ():
        change = result.curves.change(baseline.scores)[result.curves.judged].mean(axis=0)
        lists = lists.assign(
            **{name: lists["n_variables"].map(dict(zip(baseline.sizes, change, strict=True)))}
        )
    yield Table(
        lists,
        "Change from the full table. The baselines give the mean change for as many inputs taken from "
        "another ordering.",
        headers={
            "n_variables": "Inputs",
            "mean_change": "Mean",
            "mean_error": "±",
            "worst_change": "Worst response",
            "n_sacrificed": "Sacrificed",
            "verdict": "Verdict",
        }
        | {name: name.capitalize() for name in result.baselines},
        formats=dict.fromkeys(["mean_change", "worst_change", *result.baselines], "+z.1%")
        | {"mean_error": ".1%"},
        badges={"verdict": _TONES},
    )
    for name in (name for name in result.baselines if name in lists):
        ahead, compared = (lists["mean_change"] > lists[name]).sum(), lists[name].count()
        yield Text(f"The gates score higher than the {name} at {ahead} of {counted(compared, 'length')}.")
    if result.check_model == "network":
        yield Text(
            "A plain network suffers more from useless inputs than trees do, so your own models may gain "
            "less from pruning than is shown here.",
            "aside",
        )
    yield from _permutation_blocks(result)


def _permutation_blocks(result: PruningResult) -> Iterator[Block]:
    yield Heading("Gates against permutation importance")
    ranking = result.tables["ranking"]
    if ranking["gate"].nunique() > 1 and ranking["permutation"].nunique() > 1:
        top = min(result.n_kept, len(ranking) // 2)
        shared = (ranking["permutation"].nlargest(top).index < top).sum()
        yield Text(
            f"The two measures share {shared:,} of their top {top:,} inputs. Where inputs are near copies "
            "they need not agree: the gates and the checking model may each lean on a different copy."
        )
    yield Plot(
        partial(figures.permutation_figure, result),
        "Each input's gate against the rise in held-out loss when it is shuffled in the checking model of "
        "the full table. A loss of 1 is that of knowing nothing.",
    )


def path_blocks(result: PruningResult) -> Iterator[Block]:
    path = result.path
    best = path.recipes.iloc[path.best]
    yield Text(
        f"Cross-validation chose {counted(int(best.depth), 'hidden layer')} of {best.width:.0f} units, a "
        f"weight decay of {best.weight_decay:g} and a penalty of {path.penalties[path.chosen]:.2g}, which "
        f"leaves {path.n_open:,} of {counted(len(result.variables), 'gate')} open."
    )
    yield Plot(
        partial(figures.path_figure, result),
        "Left: each input's gate as the penalty rises. Right: the cross-validated loss of each network "
        "tried, where 1 is that of knowing nothing. The chosen penalty is the largest within one standard "
        "error of the best.",
    )


def detail_blocks(result: PruningResult, name: str, _: object) -> Iterator[Block]:
    row, response = result.tables["responses"].set_index("response").loc[name], result.responses.index(name)
    yield Text(
        f"{row.metric} is {row.full_score:.3f} with all inputs and {row.kept_score:.3f} with the top "
        f"{result.curves.sizes[result.checked]:,}: {strong(row.verdict)}."
    )
    yield Plot(
        partial(figures.curves_figure, result, [response], others=False),
        "Held-out score against the length of the list.",
    )
    ranks = result.needs(response)
    if not len(ranks):
        yield Text("Shuffling no single input clearly hurts this response.")
        return
    needs = pd.DataFrame(
        {
            "Input": [result.variables[rank] for rank in ranks],
            "Loss when shuffled": result.permutation.rise[ranks, response],
            "Rank": ranks + 1,
            "Decision": np.where(ranks < result.n_kept, "keep", "drop"),
        }
    )
    bars = {"Loss when shuffled": float(needs["Loss when shuffled"].max())}
    yield Table(needs, "The inputs that this response needs.", bars=bars, badges={"Decision": _TONES})
