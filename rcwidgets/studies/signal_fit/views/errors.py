"""The section on systematic errors."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from rcwidgets.display.blocks import Block, Cards, Heading, Plot, Table, Text, strong
from rcwidgets.studies.signal_fit.answer import Answer
from rcwidgets.studies.signal_fit.views import error_figures
from rcwidgets.studies.signal_fit.views.wording import at, number

_SOURCES = ("from counting the data", "from the finite simulation", "from systematic errors")
_SHIFTS = {
    "background_shift": "Background, up",
    "background_shift_down": "Background, down",
    "signal_shift": "Signal, up",
    "signal_shift_down": "Signal, down",
}


def systematics(answer: Answer) -> Iterator[Block]:
    fit, name = answer.fit, answer.strength.label
    if np.isfinite(fit.errors[2]):
        parts = np.sqrt(np.maximum(np.diff(np.square([0, *fit.errors])), 0))
        yield Text(
            f"The standard error of {answer.strength.phrase}{at(answer, fit.position)} is "
            f"{strong(number(fit.errors[2]))}. Its parts add in squares:"
        )
        yield Cards([(number(part), source) for part, source in zip(parts, _SOURCES, strict=True)])
    if fit.normalisations is not None and len(fit.normalisations):
        yield Table(
            fit.normalisations,
            f"The factors that only the data constrain. Impact is how far {name} moves when one rises by its "
            "error.",
            headers={column: column.capitalize() for column in fit.normalisations},
            formats={"factor": ".3f", "error": ".3f", "impact": "+.2g"},
            max_rows=12,
        )
    if fit.pulls.empty:
        yield Text(
            "The fit has no constrained systematics. Varied runs, normalisations and a covariance add them."
        )
    else:
        yield Plot(
            partial(error_figures.pulls, answer),
            "Left: each systematic after the fit, in its own standard deviations; a bar shorter than ±1 "
            f"means that the data constrain it. Right: how far {name} moves when it rises by its bar.",
        )
        yield Table(
            fit.pulls[[*(c for c in fit.pulls if c not in _SHIFTS), *(c for c in _SHIFTS if c in fit.pulls)]],
            "Up and down are the change in the total yield for one standard deviation to that side."
            + " It is that of the region with most signal." * ("region" in fit.yields),
            headers={column: _SHIFTS.get(column, column.capitalize()) for column in fit.pulls},
            formats={"pull": "+z.2f", "error": ".2f", "impact": "+.2g"} | dict.fromkeys(_SHIFTS, "+z.1%"),
            max_rows=12,
        )
    if fit.methods and fit.yields["background"].any():
        yield from _comparison(answer)


def _comparison(answer: Answer) -> Iterator[Block]:
    total = answer.fit.yields["background"].sum()
    rows = [
        (m.name, m.used, m.n_runs, np.sqrt(max(m.covariance.sum(), 0)) / total, m.noise_share)
        for m in answer.fit.methods
    ]
    columns = ["Method", "In the fit", "Runs", "Error of the background", "Noise in the bins' variances"]
    yield Heading("Unisim and multisim")
    yield Table(
        pd.DataFrame(rows, columns=columns),
        "A unisim shifts one parameter in each run; a multisim draws them all at random. Noise from the "
        "runs' finite size stays in the covariance, and widens the result.",
        formats={columns[3]: ".1%", columns[4]: ".0%"},
    )
    yield Plot(
        partial(error_figures.covariances, answer),
        "The background's systematic error in each bin, and the bins' correlations.",
    )
    yield Plot(
        partial(error_figures.method_precision, answer),
        "Which method to spend simulation on, if every run needs fresh events: the lower curve. A unisim is "
        "better while the systematic stands clear of the noise, since a multisim never beats the scatter of "
        "its few runs. Many parameters and much noise favour the multisim. Runs that share their events have "
        "less noise than is shown.",
    )
