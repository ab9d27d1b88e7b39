"""The published tables of the root cause paper beside ours, and the view of a spectrum."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from rcwidgets.display.blocks import Block, Bullets, Heading, Plot, Table, Text, listed, strong
from rcwidgets.stats.metrics import auc
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.settings import MODELS
from rcwidgets.studies.root_cause.suspect_tables import SUPPORTED
from rcwidgets.studies.root_cause.views import plots
from rcwidgets.studies.root_cause.views.words import TONES

# As published: the mean and SD of the MCE (Table 2), then of the AUC (Table 3).
ABALONE_SCORES = {
    "nb_forward": (0.327, 0.130, 0.746, 0.133),
    "nb_backward": (0.325, 0.128, 0.745, 0.133),
    "lasso": (0.283, 0.129, 0.813, 0.123),
    "rvm": (0.244, 0.119, 0.824, 0.125),
}
_SEMICONDUCTOR_SCORES = {"lasso": (0.240, 0.029, 0.822, 0.053), "rvm": (0.218, 0.028, 0.873, 0.025)}
ABALONE_RANKING = pd.DataFrame.from_dict(  # Table 4
    {
        "shell_weight": (41.6, 70.8, 82.0, 63.2),
        "height": (69.3, 55.3, 75.1, 61.3),
        "shucked_weight": (3.1, 12.7, 80.1, 86.2),
        "sex": (32.3, 37.8, 57.3, 33.9),
        "viscera_weight": (1.2, 21.5, 19.8, 30.4),
        "whole_weight": (5.5, 10.0, 14.1, 30.6),
        "diameter": (5.0, 13.5, 16.1, 20.5),
        "length": (9.3, 6.7, 12.7, 16.4),
    },
    orient="index",
    columns=list(ABALONE_SCORES),
)
_SEMICONDUCTOR_GROUPS = {  # Table 5, by rank
    "lasso": (100, 86.4, 68, 57.9, 52.3, 49.2, 28.3),
    "rvm": (99.3, 99, 96.5, 68.5, 65.4, 63.1, 48),
}


def abalone_blocks(result: RootCauseResult) -> Iterator[Block]:
    yield from _data_and_scores(result, (4174, 8, 32), ABALONE_SCORES)
    ours = result.tables["ranking"].set_index("variable")
    columns: dict[str, pd.Series] = {}
    for model in (model for model in result.shown_models if model in ABALONE_RANKING):
        columns |= {f"{MODELS[model]}, paper": ABALONE_RANKING[model], f"{MODELS[model]}, here": ours[model]}
    if columns:
        yield Heading("Table 4: percentage of splits that select each variable")
        table = pd.DataFrame(columns).reindex(ours.index).reset_index(names="Variable")
        yield Table(table, formats=dict.fromkeys(columns, ".0f"), bars=dict.fromkeys(columns, 100))
    yield Heading("Why they differ")
    yield Bullets(
        [
            f"{strong('The rare class.')} The paper describes it as the shells older than 19, yet counts 32 "
            "of them. The public table has 62 shells with more than 19 rings and 32 with exactly 19, so "
            "exactly 19 is used here.",
            f"{strong('The rows.')} The public table has three more than the paper's copy. They are all "
            "good rows.",
            f"{strong('MCE and AUC.')} One split tests on 20 shells, so single scores scatter by about 0.1, "
            "and choices that the paper leaves open move the means by a few hundredths. Here the splits "
            "are stratified, cross-validation has five folds, and the LASSO takes the penalty of least "
            "deviance.",
            f"{strong('The frequencies.')} Seven of the eight variables measure size and correlate "
            "strongly, so small details decide which one a model takes. Naive Bayes steps by error rate, "
            "which often ties on 44 rows; here the margins break ties, never the order of the columns.",
            f"{strong('Sex')} is one number (male 1, female 2, infant 3), because the paper counts eight "
            "variables.",
        ]
    )


def semiconductor_blocks(result: RootCauseResult) -> Iterator[Block]:
    yield Text(
        "The paper's spectra are private, so its tables can be matched in form only: the two sets of figures "
        "come from different data."
    )
    yield from _data_and_scores(result, (2194, 1988, 410), _SEMICONDUCTOR_SCORES)
    yield Heading("Table 5: the most selected groups")
    columns: dict[str, pd.Series] = {}
    for model in result.shown_models:
        top = result.tables["group_ranking"].nlargest(7, model).reset_index()
        columns |= {f"{MODELS[model]}: group led by": top["lead"], f"{MODELS[model]}, %": top[model]}
        if model in _SEMICONDUCTOR_GROUPS:
            columns[f"Paper's {MODELS[model]}, %"] = pd.Series(_SEMICONDUCTOR_GROUPS[model], dtype=float)
    numbers = [name for name in columns if name.endswith("%")]
    yield Table(
        pd.DataFrame(columns), formats=dict.fromkeys(numbers, ".0f"), bars=dict.fromkeys(numbers, 100)
    )
    yield Heading("Figure 1: ROC curves")
    yield Plot(
        partial(plots.one_split_figure, result.splits, result.shown_models),
        "The paper draws one split. The curves of all splits together are steadier.",
    )


def _data_and_scores(
    result: RootCauseResult, size: tuple[int, int, int], published: Mapping[str, tuple[float, ...]]
) -> Iterator[Block]:
    setup = result.setup
    n_variables = min(len(setup.variables), result.settings.screen_top or len(setup.variables))
    here = "Here (simulated)" if result.source.simulated else "Here"
    sizes = [("Paper", *size), (here, setup.n_rows, n_variables, setup.n_failures)]
    data = pd.DataFrame(sizes, columns=["", "Rows", "Variables given to the models", "Rare class"])
    yield Heading("Table 1: the data")
    yield Table(data.assign(Share=data["Rare class"] / data["Rows"]), formats={"Share": ".1%"})
    rows = []
    for row in result.tables["performance"].itertuples():
        if row.model in published and row.model in result.shown_models:
            theirs = published[row.model]
            pairs = theirs[:2], (row.mce_mean, row.mce_sd), theirs[2:], (row.auc_mean, row.auc_sd)
            rows.append((MODELS[row.model], *(f"{mean:.3f} ({sd:.3f})" for mean, sd in pairs)))
    yield Heading("Tables 2 and 3: misclassification error and AUC")
    columns = ["Model", "MCE, paper", f"MCE, {here.lower()}", "AUC, paper", f"AUC, {here.lower()}"]
    yield Table(
        pd.DataFrame(rows, columns=columns),
        "The mean over the splits, with the standard deviation in brackets.",
    )


def spectrum_blocks(result: RootCauseResult) -> Iterator[Block]:
    spectrum, truth = result.context["spectrum"], result.context.get("truth")
    origin = result.context["variables"].merge(spectrum, on="wavelength")
    selected = result.tables["ranking"].merge(origin, on="variable")
    selected["marked"] = selected["variable"].isin(result.with_verdict(SUPPORTED))
    label = "simulated " if result.source.simulated else ""
    yield Plot(
        partial(plots.spectrum_figure, spectrum, selected, result.shown_models),
        f"The mean {label}spectrum, and the wavelengths with a moment selected in a tenth of the splits or "
        "more.",
    )
    if truth is None:
        return
    yield Heading("The planted truth beside what was found")
    groups = result.tables["group_ranking"].merge(origin, left_on="lead", right_on="variable")
    groups["rank"] = groups.index + 1
    groups["selected"] = groups[result.shown_models].mean(axis=1)
    supported = set(origin["species"][origin["variable"].isin(result.with_verdict(SUPPORTED))])
    found = truth.merge(groups.drop_duplicates("species"), on="species", how="left")
    found["verdict"] = [SUPPORTED if species in supported else "unclear" for species in found["species"]]
    headers = {
        "species": "Planted species",
        "weight": "Weight in the etch rate",
        "rank": "Rank of its best group",
        "lead": "Led by",
        "selected": "Selected, %",
        "verdict": "Verdict",
    }
    yield Table(
        found[list(headers)],
        headers=headers,
        formats={"selected": ".0f"},
        bars={"selected": 100},
        badges={"verdict": TONES},
    )
    oracle = result.context["oracle"]
    ceiling = auc(oracle["failed"].to_numpy(), oracle["score"].to_numpy())
    innocent = sorted(supported - set(truth["species"]))
    yield Text(
        f"Supported but not planted: {listed(innocent) or 'none'}. A model that knew the planted levels "
        f"exactly would reach an AUC of {ceiling:.2f}."
    )
