"""What follows the headline: the findings in plain sentences, and the table of suspects."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rcwidgets.display.blocks import Block, Bullets, Cards, Table, Text, counted, listed, strong
from rcwidgets.display.html import format_value
from rcwidgets.display.numbers import p_value_text, percent
from rcwidgets.studies.root_cause.facts import Verdicts
from rcwidgets.studies.root_cause.result import RootCauseResult
from rcwidgets.studies.root_cause.settings import METRICS, MODELS
from rcwidgets.studies.root_cause.suspect_tables import (
    CAUSE_OR_LEAK,
    FOLLOWS_TIME,
    ROW_ORDER_NOTE,
    SUPPORTED,
    set_confidence,
)
from rcwidgets.studies.root_cause.tables import detectable_shift
from rcwidgets.studies.root_cause.views import kinds
from rcwidgets.studies.root_cause.views.words import (
    TONES,
    best_score,
    delay_text,
    finding,
    of_shown_models,
    rates_text,
)


def summary_blocks(result: RootCauseResult) -> Iterator[Block]:
    scores = of_shown_models(result, "performance").dropna(subset=f"{result.setup.metrics[1]}_mean")
    yield _cards(result, scores)
    yield from (Text(warning, "warning") for warning in _warnings(result))
    if result.verdicts is None:
        yield Text("The verdicts are not ready. How often a variable is selected is not evidence.", "aside")
        return
    yield Bullets([*_findings(result, result.verdicts), *_model_remarks(result, scores)])
    yield from kinds.kind_blocks(result) if result.setup.kinds else [_suspects(result, result.verdicts)]
    yield Text(
        "Suspects are associations. A supported variable may be the cause, a symptom, or a stand-in for "
        "something unmeasured: confirm it by experiment before you change the process.",
        "aside",
    )


def _cards(result: RootCauseResult, scores: pd.DataFrame) -> Cards:
    setup, (loss, merit) = result.setup, result.setup.metrics
    first = (
        f"{setup.n_failures:,} of {setup.n_rows:,}",
        f"{setup.unit}s fail ({percent(setup.failure_rate)}): {setup.rule}",
    )
    if setup.is_measured:
        first = (
            f"{setup.mean:.4g} ± {setup.sd:.2g}",
            f"mean and SD of {setup.target}, in {counted(setup.n_rows, setup.unit)}",
        )
    elif setup.kinds:
        first = (
            f"{sum(setup.kinds.values()):,} of {setup.n_rows:,}",
            f"{setup.unit}s fail, in {len(setup.kinds):,} ways",
        )
    cards = [
        first,
        (f"{len(setup.variables):,}", f"variables, in {counted(int(result.groups.max()) + 1, 'group')}"),
    ]
    if len(scores):
        best = scores.loc[scores[f"{merit}_mean"].idxmax()]
        on = (
            f", for “{setup.rule}”"
            if setup.kinds
            else ", on other stretches of time" * bool(setup.n_stretches)
        )
        label = (
            f"{METRICS[merit]} of the best model, {best['model']}{on} ({0 if setup.is_measured else 0.5} is "
            "a guess)"
        )
        cards.append((f"{best[f'{merit}_mean']:.2f}", label))
        if setup.is_measured:
            cards.append((format_value(best[f"{loss}_mean"]), "its typical error on new rows (RMSE)"))
        else:
            cards.append((f"{best[f'{loss}_mean']:.0%}", "of its balanced test rows are misclassified"))
    return Cards(cards)


def _warnings(result: RootCauseResult) -> Iterator[str]:
    yield from result.setup.warnings
    for model, fits in result.splits.fits.items():
        if fits.errors:
            share = f"{len(fits.errors):,} of {len(result.splits):,}"
            yield f"{share} {MODELS[model]} fits failed and are left out. {fits.errors[0]}"


def _findings(result: RootCauseResult, verdicts: Verdicts) -> Iterator[str]:
    setup, suspects, supported = result.setup, result.tables["suspects"], result.with_verdict(SUPPORTED)
    for leak in result.set_aside[:5]:
        words = rates_text(leak) if leak.where else "it is the target in other units"
        yield f"{strong(leak.variable)}: {words}."
    if result.set_aside:
        yield (
            "A leak is recorded after the outcome, as a bin code is. If a column was known before, it may be "
            "the cause: name it in the setting keep. If it is a leak, name it in exclude."
        )
    for row in suspects[suspects["verdict"] == SUPPORTED].head(0 if setup.kinds else 5).itertuples():
        delay = f", {delay_text(row.delay, setup)} earlier" if row.delay else ""
        company = f" It is the likeliest of {row.size:,} candidates." if row.size > 1 else ""
        yield (
            f"{strong(row.variable)}{delay}: "
            f"{finding(result, row.variable, result.stored_plots(row.variable))}.{company}"
        )
    fail = f"have “{setup.rule}”" if setup.kinds else "fail"
    for pair in result.tables["pairs"].head(2).itertuples():
        rest = max(pair.rate_neither, pair.rate_first_only, pair.rate_second_only)
        yield (
            f"{strong(pair.first)} and {strong(pair.second)} act together: {percent(pair.rate_both)} of rows "
            f"{fail} when the first is {pair.first_where} and the second is {pair.second_where}, and at most "
            f"{percent(rest)} otherwise."
        )
    if not supported or not result.splits.fits:
        yield from _what_could_show(result, verdicts)
    if followers := result.with_verdict(FOLLOWS_TIME):
        yield (
            f"{listed(map(strong, followers), most=4)} only {'shares' if len(followers) == 1 else 'share'} a "
            "trend with the outcome. So would anything else that changed over those dates."
        )
    if len(ordered := suspects["variable"][suspects["note"] == ROW_ORDER_NOTE].unique()):
        yield (
            "Tied to the outcome only through the order of the rows: "
            f"{listed(map(strong, ordered), most=4)}. If the table is sorted by something other than time, "
            "turn off the setting row_order."
        )


def _what_could_show(result: RootCauseResult, verdicts: Verdicts) -> Iterator[str]:
    setup, reach = result.setup, verdicts.reach
    chance = result.settings.alpha * reach.budget if reach else 0
    shift = detectable_shift(reach.error, chance) if reach else verdicts.detectable_shift
    what = f"whose mean differs between failed and good {setup.unit}s by {shift:.2g} standard deviations"
    if setup.is_measured:
        what = f"that moves {setup.target} by {shift * setup.sd:.2g} for each of its own standard deviations"
    yield (
        f"This much data would have shown, four times in five, a typical variable {what}. A weaker cause, or "
        "one that was not measured, is still possible."
    )
    if reach and reach.shift > 0.8 * shift and reach.own_error > 1.2 * reach.error:
        size = setup.sd if setup.is_measured else 1
        yield (
            f"{strong(reach.variable)} is not typical: it reaches {reach.shift * size:.2g}, but it changes "
            "so slowly, or so much from lot to lot, that it would need "
            f"{detectable_shift(reach.own_error, chance) * size:.2g}."
        )
    if reach and not setup.is_measured and (k := setup.n_failures) < 10:
        sizes = np.arange(k, setup.n_rows + 1)
        ways = np.prod([(sizes - taken) / (setup.n_rows - taken) for taken in range(k)], axis=0)
        most = sizes[ways <= chance].max(initial=0)
        yield (
            f"With {k} failures, a tool or a range shows if it holds them all and at most {most:,} "
            f"{setup.unit}s."
            if most
            else f"With {k} failures and so many variables, even a perfect match could be chance."
        )


def _model_remarks(result: RootCauseResult, scores: pd.DataFrame) -> Iterator[str]:
    setup, merit = result.setup, result.setup.metrics[1]
    if not result.splits.fits:
        yield "There are too few cases to train and test a model, so none was fitted. The verdicts need none."
    if len(scores) and not (scores[f"{merit}_low"] > (0 if setup.is_measured else 0.5)).any():
        is_delayed = result.tables["suspects"].loc[lambda rows: rows["verdict"] == SUPPORTED]["delay"].any()
        yield f"No model predicts single {setup.unit}s clearly better than a guess." + (
            " The models see no earlier rows, so they miss a cause that acts with a delay." * bool(is_delayed)
        )
    rivals = result.tables["comparison"]
    rivals = rivals[rivals[["model", "against"]].isin(["lasso", "rvm", "trees"]).all(axis=1)]
    leads = (
        rivals[f"{merit}_low"][rivals["model"] == "trees"],
        -rivals[f"{merit}_high"][rivals["against"] == "trees"],
    )
    if len(lead := pd.concat(leads)) and (lead > 0).all():
        pairs, reason = result.tables["pairs"], "Look for a threshold or a bend in the suspects' plots."
        if len(pairs):
            reason = f"The pair {strong(pairs['first'][0])} and {strong(pairs['second'][0])} is behind that."
        yield f"The trees clearly beat the linear models. {reason}"
    if (past := result.tables.get("past")) is not None and past[merit].notna().any():
        row = past.loc[past[f"{merit}_random_splits"].idxmax()]
        yield (
            f"Trained on the past and tested on later rows, the best model's {METRICS[merit]} is "
            f"{row[merit]:.2f} ± {row[f'{merit}_error']:.2f}, against {row[f'{merit}_random_splits']:.2f} on "
            "random splits."
        )
    if result.centred is not None:
        yield (
            f"{strong(result.centred.column)} explains {result.centred.share:.0%} of the inputs' variance. "
            f"With its levels removed, the best {best_score(result.tables['centred'], setup)}. To compare "
            "rows within each level, name it in the setting center_within."
        )


def _suspects(result: RootCauseResult, verdicts: Verdicts) -> Table:
    table, settings = result.tables["suspects"], result.settings
    rows = table[
        table["verdict"].isin([SUPPORTED, CAUSE_OR_LEAK]) | ~(table["selected"] < settings.min_frequency)
    ]
    confidence = 100 * set_confidence(verdicts, settings.alpha)
    shown = pd.DataFrame(
        {
            "Suspect": rows["variable"],
            "Verdict": rows["verdict"],
            "p": rows["p_value"].map(p_value_text),
            "Candidates": rows["size"],
            "Selected, %": rows["selected"],
            "Effect": rows["effect"] if result.setup.is_measured else None,
            "Measured" if result.setup.is_measured else "Failures concentrate": rows["where"],
            "Note": rows["note"].where(rows["note"] != ""),
        }
    )
    return Table(
        shown.loc[:, shown.head(settings.n_shown).notna().any()],
        f"The chance that any supported line is false is held to {settings.alpha:.3g}; p allows for all the "
        f"tests. A line's candidates hold its cause with {confidence:.4g}% confidence."
        + " Selected is by the model that chose it most."
        * bool(result.splits.fits),
        formats={"Selected, %": ".0f", "Effect": "+.3g"},
        bars={"Selected, %": 100},
        badges={"Verdict": TONES},
        max_rows=settings.n_shown,
    )
