"""The answer, and what one cut on the score keeps."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from rcwidgets.display.blocks import Block, Bullets, Cards, Plot, Table, Text, counted, listed, strong
from rcwidgets.display.html import format_value
from rcwidgets.display.numbers import percent_with_error
from rcwidgets.studies.common.views import with_leaks
from rcwidgets.studies.separation.measures import HALF, Measure
from rcwidgets.studies.separation.result import SeparationResult
from rcwidgets.studies.separation.settings import in_words
from rcwidgets.studies.separation.views import figures

_FEW_EVENTS = 10
_OPENINGS = {"holds": "hold here", "does not hold": "fail here", "too close to call": "are too close to call"}


def kept_words(measure: Measure) -> str:
    if measure.kept[HALF] == 0:
        return "none of the simulated background"
    return f"{percent_with_error(measure.kept[HALF], measure.kept_error[HALF])}% of the background"


def _opening(words: str) -> str:
    return f"The {words[4:]}" if words.startswith("the ") else words


def headline(result: SeparationResult) -> str:
    return with_leaks(_best_model(result), result.leaks, result.variables.shapes)


def _best_model(result: SeparationResult) -> str:
    (name, best), *others = result.measures.items()
    if all(one.auc - 0.5 < 3 * one.auc_error for one in result.measures.values()):
        return (
            f"{strong('No model clearly tells signal from background')} on these inputs: the AUC is "
            f"{best.auc:.3f} ± {best.auc_error:.3f}, and chance gives 0.5."
        )
    text = f"{strong(_opening(in_words(name)))} keeps {strong(kept_words(best))} with half of the signal"
    text += f" (AUC {best.auc:.4f})."
    level = [in_words(other) for other, measure in others if best.advantage(measure).sign == 0]
    behind = [in_words(other) for other, _ in others if in_words(other) not in level]
    clauses = []
    if level:
        clauses.append(f"{listed(level, 4)} {'does' if len(level) == 1 else 'do'} as well within the errors")
    if behind:
        clauses.append(f"{listed(behind, 4)} {'keeps' if len(behind) == 1 else 'keep'} more background")
    return f"{text} Over 30 to 80% of the signal, {'; '.join(clauses)}." if others else text


def summary_blocks(result: SeparationResult) -> Iterator[Block]:
    yield from _at_the_cut(result)
    yield Bullets(list(_findings(result)))
    yield Plot(
        partial(figures.roc, result.measures),
        "Background kept against signal kept, on events that the models had not seen. Lower is better."
        + (" The six best models and the network are drawn." if len(result.measures) > 7 else ""),
    )


def _at_the_cut(result: SeparationResult) -> Iterator[Block]:
    row = result.tables["cuts"].set_index("cut").loc[result.settings.cut]
    yield Text(
        f"A cut at {result.settings.cut:g} on the score of {in_words(result.model.name)} leaves "
        f"{format_value(row['signal'])} signal and {format_value(row['background'])} ± "
        f"{format_value(row['background_error'])} background events"
        + (
            ", by weight:"
            if result.weighted
            else ". Without weights, purity and significance reflect only the sizes of the samples:"
        )
    )
    yield Cards(
        [
            (f"{row['signal_efficiency']:.1%}", "signal efficiency"),
            (f"{100 * row['background_kept']:.3g}%", "background kept"),
            (format_value(row["purity"], ".1%"), "purity"),
            (format_value(row["significance"]), "significance in σ, without systematic errors"),
        ]
    )
    if (left := int(row["background_events"])) < _FEW_EVENTS:
        yield Text(
            f"The background behind this cut rests on {counted(left, 'simulated event')}, too few to trust "
            "the purity or the significance. Loosen the cut or simulate more.",
            "warning",
        )


def _findings(result: SeparationResult) -> Iterator[str]:
    tables = result.tables
    best, used = next(iter(result.measures)), result.model.name
    if result.measures[best].advantage(result.measures[used]).sign > 0:
        yield (
            f"The scores and the saved model are those of {in_words(used)}, the first of the chosen models. "
            f"To use {in_words(best)}, put it first."
        )
    yield f"The trees rely most on {listed(map(strong, tables['ranking']['variable'][:3]))}."
    for size, top in result.scan("gini_gain").items():
        ((n_inputs, whole),) = result.scan("all_variables").items()
        loss = whole.advantage(top)
        effect = (
            f"{loss} times as much background" if loss.sign else "as little background, within the errors"
        )
        yield f"With only the best {size:.0f} of the {n_inputs:.0f} variables, AdaBoost keeps {effect}."
    if "agreement" in tables:
        differing = tables["agreement"].query("verdict == 'differs'")["variable"]
        yield (
            f"The data differ from the simulation in {listed(map(strong, differing), 4)}."
            if len(differing)
            else "No variable differs between the data and the simulation by more than chance."
        )
    for verdict, opening in _OPENINGS.items() if "claims" in tables else ():
        if len(claims := tables["claims"]["claim"][tables["claims"]["verdict"] == verdict]):
            yield f"MiniBooNE's claims that {opening}: {'; '.join(c[0].lower() + c[1:] for c in claims)}."
    if not result.points:
        yield "The run is not finished: more models, the retraining or the scans are missing."


def cut_blocks(result: SeparationResult) -> Iterator[Block]:
    cuts = result.tables["cuts"]
    yield from _at_the_cut(result)
    trusted = cuts[cuts["background_events"] >= _FEW_EVENTS].dropna(subset="significance")
    if result.weighted and len(trusted):
        best = trusted.loc[trusted["significance"].idxmax()]
        yield Text(
            f"The significance peaks at {format_value(best['significance'])} σ, for a cut at "
            f"{best['cut']:g}. That cut was picked on these same events, so its figure is a little "
            "optimistic."
        )
    yield Plot(
        partial(figures.cuts, cuts, trusted, result.settings.cut),
        f"The dashed line is the cut. Purity and significance end where fewer than {_FEW_EVENTS} simulated "
        "background events remain.",
    )
    shown = cuts[cuts["cut"].isin([*(np.arange(1, 10) / 10), result.settings.cut])]
    yield Table(
        shown.assign(background_kept=100 * shown["background_kept"]),
        "An event's score is the share of the signal that scores lower, so a cut means the same in every "
        "fold.",
        headers={
            "cut": "Cut",
            "signal_efficiency": "Signal kept",
            "background_kept": "Background kept, %",
            "signal": "Signal",
            "background": "Background",
            "background_error": "±",
            "purity": "Purity",
            "significance": "Significance",
            "background_events": "Simulated background events",
        },
        formats={"signal_efficiency": ".1%", "purity": ".1%", "background_events": ","},
    )
