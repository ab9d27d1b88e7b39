"""The models side by side, the scans, and the talk's claims."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from rcwidgets.display.blocks import Block, Heading, Plot, Table, Text
from rcwidgets.display.numbers import percent_with_error
from rcwidgets.studies.separation.measures import EFFICIENCIES, Measure
from rcwidgets.studies.separation.result import SeparationResult
from rcwidgets.studies.separation.settings import MODELS, SCANS, in_words
from rcwidgets.studies.separation.views import figures


def kept_table(measures: dict[str, Measure], heading: str, caption: str) -> Table:
    rows = [
        (
            label,
            one.auc,
            *(
                percent_with_error(*pair).replace(" ", "\u202f")
                for pair in zip(one.kept, one.kept_error, strict=True)
            ),
        )
        for label, one in measures.items()
    ]
    frame = pd.DataFrame(rows, columns=[heading, "AUC", *(f"At {e:.0%}" for e in EFFICIENCIES)])
    return Table(
        frame, f"Background kept, in percent, at each signal efficiency. {caption}", formats={"AUC": ".4f"}
    )


def model_blocks(result: SeparationResult) -> Iterator[Block]:
    measures, n_folds = result.measures, result.settings.n_folds
    yield Text(
        f"Each of the {result.central.sum():,} labelled events was scored by a model trained on "
        f"{'the other half' if n_folds == 2 else f'the other {n_folds - 1} folds'}. The boosted models use "
        "the settings as given, and the baselines were tuned within their training events."
    )
    yield kept_table(
        {MODELS[name]: one for name, one in measures.items()},
        "Model",
        "The best come first, by the geometric mean of these six figures. The errors are one standard "
        "deviation from the finite number of test events; they leave out the luck of training.",
    )
    if len(measures) > 1:
        reference = "ann" if "ann" in measures else result.model.name
        yield Plot(
            partial(figures.ratios, measures, reference),
            f"Background kept by {in_words(reference)}, over that kept by each model. Above 1, that model is "
            "better.",
        )
    choices = [
        (
            MODELS[name],
            *(
                ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in fold.items())
                for fold in one.tuned[:2]
            ),
        )
        for name, one in result.compared.items()
        if one.tuned[0]
    ]
    if choices:
        yield Table(pd.DataFrame(choices, columns=["Baseline", "Fold 1", "Fold 2"]), "What the tuning chose.")


def scan_blocks(result: SeparationResult) -> Iterator[Block]:
    yield Text(
        "One setting varies at a time, and the others stay as given. The scans describe; nothing else in "
        "this report was chosen by them. A setting picked here should be confirmed on new events."
    )
    for scan in result.settings.scan_names:
        curves = {MODELS[model]: found for model in MODELS if (found := result.scan(scan, model))}
        yield Heading(SCANS[scan])
        if not curves:
            yield Text("This scan needs a boosted model among `models`.")
        elif scan == "decorrelation":
            rows = {
                f"{name}, {'decorrelated' if on else 'as given'}": one
                for name, found in curves.items()
                for on, one in found.items()
            }
            yield kept_table(rows, "Inputs", "Inputs are made normal, then whitened, on the training events.")
        else:
            note = (
                " Each fold keeps the variables with the most Gini gain in its own training."
                if scan == "variables"
                else ""
            )
            yield Plot(
                partial(figures.scan, curves, SCANS[scan]),
                f"{SCANS[scan]}: lower background and higher AUC are better.{note}",
            )


def claim_blocks(result: SeparationResult) -> Iterator[Block]:
    yield Text(
        "Byron Roe's 2006 talk on MiniBooNE made these claims about that experiment's simulation. Here "
        "each is tried on your events, as far as the chosen models and scans allow."
    )
    yield Table(
        result.tables["claims"],
        "Backgrounds are geometric means over 30 to 80% signal efficiency. A win needs two standard "
        "errors. A claim of equality holds unless it fails by as much, and for the rankings by a fifth.",
        headers={"claim": "Claim", "verdict": "Here", "evidence": "Evidence"},
        badges={"verdict": {"holds": "good", "does not hold": "warning"}},
    )
