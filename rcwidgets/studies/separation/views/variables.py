"""The inputs: their rankings, their agreement with real data, their shifts, and the rules made of them."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import pandas as pd

from rcwidgets.display.blocks import Block, Cards, Heading, Plot, Table, Text, counted, listed, strong
from rcwidgets.display.html import format_value
from rcwidgets.display.numbers import p_value_text
from rcwidgets.studies.separation.result import SeparationResult
from rcwidgets.studies.separation.settings import RANKINGS
from rcwidgets.studies.separation.tables import ranking_agreement
from rcwidgets.studies.separation.views import figures
from rcwidgets.studies.separation.views.comparison import kept_table

_PANELS = 6
_GAP = "The gap is the largest difference between the shares of the two samples that one cut would keep."


def _shapes(
    result: SeparationResult, names: pd.Series | list[str], samples: tuple[str, str], caption: str
) -> Plot:
    shapes = {name: result.variables.shapes[name] for name in list(names)[:_PANELS]}
    return Plot(
        partial(figures.shapes, shapes, samples), f"{caption} Empty cells and the far tails are not drawn."
    )


def ranking_blocks(result: SeparationResult) -> Iterator[Block]:
    ranking, match = result.tables["ranking"], ranking_agreement(result.variables.counts)
    pairs = [
        f"{RANKINGS[a]} and {RANKINGS[b]} {format_value(match.loc[a, b], '.2f')}"
        for a, b in combinations(RANKINGS, 2)
    ]
    yield Text(
        "A short AdaBoost run ranks the variables in three ways. The rank correlations are: "
        f"{'; '.join(pairs)}."
    )
    yield Table(
        ranking[["variable", "gini_gain", "uses", "first_use", "group", "group_gain"]],
        "Means over the folds. Even a useless variable gets some splits, so a low place says more than a "
        "middle one.",
        headers={
            "variable": "Variable",
            "gini_gain": "Gini gain",
            "uses": "Splits",
            "first_use": "First used at split",
            "group": "Group",
            "group_gain": "Gain of its group",
        },
        formats={"gini_gain": ".1%", "group_gain": ".1%", "uses": ",.0f", "first_use": ",.0f"},
        bars=dict.fromkeys(["gini_gain", "group_gain"], ranking["group_gain"].max()),
        max_rows=20,
    )
    yield _shapes(result, ranking["variable"], ("signal", "background"), "The leading variables.")
    if len(shared := ranking[ranking["group_size"] > 1]):
        yield Heading("Variables that share their credit")
        groups = shared.groupby("group").agg(
            Variables=("variable", listed), Gain=("gini_gain", "sum"), Splits=("uses", "sum")
        )
        yield Table(
            groups.rename_axis("Group").reset_index(),
            f"These have a rank correlation of {result.settings.cluster_threshold:g} or more. A tree takes "
            "any one of them, so each looks less useful alone than the group is.",
            formats={"Gain": ".1%", "Splits": ",.0f"},
            max_rows=10,
        )
    tops = {
        f"Best {size:.0f} by {words}": one
        for name, words in RANKINGS.items()
        for size, one in result.scan(name).items()
    }
    if tops:
        yield Heading("Retraining on the best variables")
        whole = {f"All {size:.0f}": one for size, one in result.scan("all_variables").items()}
        yield kept_table(
            whole | tops, "AdaBoost on", "Each fold chose its variables from its own training events."
        )


def agreement_blocks(result: SeparationResult) -> Iterator[Block]:
    table = result.tables["agreement"]
    differing = table.query("verdict == 'differs'")["variable"]
    yield Text(
        f"The data differ from the simulation in {len(differing)} of {counted(len(table), 'variable')}: "
        f"{listed(map(strong, differing))}. Correct the simulation, cover the difference with a systematic "
        "error, or name them in `exclude`."
        if len(differing)
        else "No variable differs between the data and the simulation by more than chance."
    )
    yield _shapes(result, table["variable"], ("simulation", "data"), "The variables that agree least.")
    yield Table(
        table.assign(p_value=table["p_value"].map(p_value_text)),
        "A weighted chi-square test of shapes, at the 1% level over all variables. The simulation is given "
        f"the share of signal that matches the data's mean score. {_GAP}",
        headers={"variable": "Variable", "gap": "Gap", "p_value": "p", "verdict": "Verdict"},
        formats={"gap": ".1%"},
        bars={"gap": table["gap"].max()},
        badges={"verdict": {"agrees": "good", "differs": "warning"}},
        max_rows=max(10, min(len(differing), 40)),
    )


def _shift_table(shifts: pd.DataFrame, caption: str) -> Table:
    return Table(
        shifts.sort_values("gap", ascending=False),
        f"{caption} {_GAP} For independent runs it includes their noise.",
        headers={
            "variable": "Variable",
            "variation": "Variation",
            "sample": "Sample",
            "gap": "Gap",
            "shift": "Move of the mean, in SD",
        },
        formats={"gap": ".1%", "shift": "+.3f"},
        bars={"gap": shifts["gap"].max()},
        max_rows=12,
    )


def shift_blocks(result: SeparationResult) -> Iterator[Block]:
    shifts, scores = result.tables["shifts"], result.scores
    worst = shifts.sort_values("gap", ascending=False).drop_duplicates("variable")
    yield Text(
        f"Over {counted(shifts['variation'].nunique(), 'shifted simulation')}, the variables that move most "
        f"are {listed(map(strong, worst['variable'][:3]))}. One that moves much and ranks low is the first "
        "to drop."
    )
    yield _shift_table(worst, "Each variable's largest move.")
    passing = scores["weight"] * (scores["score"] >= result.settings.cut)
    yields = passing.groupby([scores["variation"], scores["sample"]], sort=False).sum().unstack()
    backgrounds = yields.drop(columns=["signal", "data"], errors="ignore")
    varied = backgrounds.fillna(backgrounds.loc["nominal"]).sum(axis=1)  # a run may lack a sample
    yields = yields[["signal"]].assign(background=varied.where(backgrounds.notna().any(axis=1)))
    change = yields.drop("nominal") / yields.loc["nominal"].where(lambda total: total > 0) - 1
    yield Table(
        change.rename_axis("Variation").rename(columns=str.capitalize).reset_index(),
        f"How the weight that passes the cut at {result.settings.cut:g} changes, scored by the same models.",
        formats={"Signal": "+.1%", "Background": "+.1%"},
        max_rows=12,
    )


def rule_blocks(result: SeparationResult) -> Iterator[Block]:
    rules = result.tables["rules"].query("fold == 1").drop(columns="fold")
    yield Text(
        f"RuleFit kept {counted(len(rules), 'rule')} in the first fold. An event's log-odds of being signal "
        "is a constant plus the coefficients of the rules that it meets."
    )
    yield Table(
        rules,
        "Support is the share of the weight that meets a rule, with both classes weighted equally. "
        "Importance is the standard deviation of the rule's term.",
        headers={name: name.capitalize() for name in rules},
        formats={"coefficient": "+.2f", "support": ".1%", "importance": ".3f"},
        bars={"importance": rules["importance"].max()},
        max_rows=15,
    )


def detail_blocks(result: SeparationResult, name: str, _: object) -> Iterator[Block]:
    ranking = result.tables["ranking"].set_index("variable")
    row = ranking.loc[name]
    yield Cards(
        [
            (f"{row['gini_gain']:.1%}", "of the Gini gain"),
            (f"{row['uses']:,.0f}", "splits"),
            (format_value(row["first_use"], ",.0f"), "first used at split"),
        ]
    )
    if partners := [other for other in ranking.index[ranking["group"] == row["group"]] if other != name]:
        yield Text(
            f"It shares its credit with {listed(map(strong, partners))}: {row['group_gain']:.1%} of the "
            "gain in all."
        )
    yield _shapes(result, [name], ("signal", "background"), "Signal against background.")
    if "agreement" in result.tables:
        test = result.tables["agreement"].set_index("variable").loc[name]
        yield _shapes(
            result,
            [name],
            ("simulation", "data"),
            f"Data against simulation: p is {p_value_text(test['p_value'])}.",
        )
    if (shifts := result.variables.shifts) is not None:
        yield _shift_table(shifts[shifts["variable"] == name].drop(columns="variable"), "Its moves.")
