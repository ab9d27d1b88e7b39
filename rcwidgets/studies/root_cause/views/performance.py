"""How well the models predict, and what flagging rows at a threshold would do."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from rcwidgets.display.blocks import Block, Heading, Plot, Table, Text, counted
from rcwidgets.display.numbers import percent
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.settings import METRICS, MODELS
from rcwidgets.studies.root_cause.views import plots
from rcwidgets.studies.root_cause.views.words import of_shown_models

_MEANINGS = {
    "auc": "MCE is the share of test rows misclassified. AUC is the chance that a failure outscores a good "
    "row. A guess gives 0.5 for both.",
    "r2": "RMSE is the typical error, in the outcome's units. R² is the share of the squared error of always "
    "guessing the mean that a model removes.",
}


def performance_blocks(result: RootCauseResult) -> Iterator[Block]:
    splits, setup, (loss, merit) = result.splits, result.setup, result.setup.metrics
    sizes = (
        f"trained on about {splits.n_train.mean():,.0f} rows and tested on {splits.n_test.mean():,.0f} others"
    )
    whole = f" The {setup.n_lots:,} lots of {setup.lot} were kept whole." if setup.lot else ""
    if setup.n_stretches:
        whole += (
            f" Neighbouring rows are alike, so {setup.n_stretches} stretches of time were kept whole, with a "
            "gap around those tested."
        )
    yield Text(
        f"Each of {counted(len(splits), 'split')} "
        f"{sizes}{'' if setup.is_measured else ', half of them failures'}.{whole} {_MEANINGS[merit]}"
    )
    yield scores_table(
        of_shown_models(result, "performance"), "Means and standard deviations over the splits."
    )
    yield Plot(
        partial(plots.distribution_figure, splits, result.shown_models, setup.metrics),
        "The scores of single splits. Lines mark the median and the quartiles.",
    )
    pairs = of_shown_models(result, "comparison")
    if len(pairs := pairs[pairs["against"].isin(result.shown_models)]):
        yield Heading("Which differences are real?")
        shown = {"Model": pairs["model"], "Against": pairs["against"].map(MODELS)}
        shown |= {f"{METRICS[score]} difference": _with_interval(pairs, score) for score in (merit, loss)}
        yield Table(
            pd.DataFrame(shown | {f"{METRICS[merit]} clearly differs": pairs["clear"]}),
            "95% intervals with Nadeau and Bengio's correction for splits that share rows.",
        )
    again = {"second_look": "Without the variables that separate perfectly"}
    again |= {"centred": f"Within each {result.centred.column}"} if result.centred else {}
    for table in (table for table in again if table in result.tables):
        yield Heading(again[table])
        yield scores_table(of_shown_models(result, table), "The same study, on fewer splits.")


def scores_table(scores: pd.DataFrame, caption: str) -> Table:
    loss, merit = (column.removesuffix("_mean") for column in scores.columns[[1, 3]])
    ends = scores[[f"{merit}_low", f"{merit}_high"]].to_numpy()
    shown = scores.iloc[:, :5].assign(
        interval=[f"{low:.2f} to {high:.2f}" for low, high in ends],
        selected=scores["selected_mean"],
        failed=scores["failed_fits"],
    )
    titles = ["Model", METRICS[loss], "SD", METRICS[merit], "SD", f"{METRICS[merit]}, 95% interval"]
    return Table(
        shown if shown["failed"].any() else shown.drop(columns="failed"),
        caption,
        headers=dict(zip(shown.columns, [*titles, "Variables selected", "Failed fits"], strict=True)),
        formats=dict.fromkeys(shown.columns[3 if loss == "rmse" else 1 : 5], ".3f") | {"selected": ".1f"},
    )


def _with_interval(pairs: pd.DataFrame, score: str) -> list[str]:
    rows = pairs[[f"{score}_difference", f"{score}_low", f"{score}_high"]].to_numpy()
    return [f"{mean:+.3f} ({low:+.3f} to {high:+.3f})" for mean, low, high in rows]


def decision_stretches(result: RootCauseResult) -> Iterator[Block]:
    decisions, threshold = of_shown_models(result, "decision"), result.settings.decision_threshold
    yield Text(
        f"The models learn from equal numbers of failed and good rows. At the real failure rate of "
        f"{percent(result.setup.failure_rate)}, a score of {threshold:g} means a "
        f"{percent(decisions['real_probability'].iloc[0])} chance of failing. Flagging the rows above it "
        "would give:"
    )
    headers = {
        "model": "Model",
        "caught": "Failed, flagged",
        "missed": "Failed, missed",
        "false_alarms": "Good, flagged",
        "passed": "Good, passed",
        "recall": "Failures caught",
        "precision": "Flags that are right",
    }
    yield Table(
        decisions[list(headers)],
        f"The confusion matrix to expect in {result.setup.n_rows:,} new {result.setup.unit}s, and the "
        "precision at the real rate.",
        headers=headers,
        formats=dict.fromkeys(list(headers)[1:5], ",.0f") | {"recall": ".0%", "precision": ".1%"},
    )
    yield Plot(
        partial(
            plots.roc_figure,
            result.splits,
            result.tables["decision"],
            result.shown_models,
            result.setup.failure_rate,
        ),
        "ROC curves of all the test rows together, and the precision along them. Dots mark the threshold.",
    )
