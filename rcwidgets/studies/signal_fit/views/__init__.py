"""The sections of a signal fit."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from rcwidgets.display.blocks import Block, Text, View
from rcwidgets.studies.signal_fit.answer import Answer
from rcwidgets.studies.signal_fit.result import SignalFitResult
from rcwidgets.studies.signal_fit.views import errors, sections, wording


def headline(result: SignalFitResult) -> str:
    if result.is_provisional():
        return "The cut or the binning has changed, and the events have yet to be fitted with it."
    return wording.headline(result.answer)


def summary_blocks(result: SignalFitResult) -> Iterator[Block]:
    return _marked(sections.summary, result)


def findings(result: SignalFitResult) -> dict[str, View | None]:
    views = {
        "Events": sections.events,
        "Sensitivity": sections.sensitivity,
        "Systematic errors": errors.systematics,
        "Significance": sections.significance,
        "Toy calibration": sections.calibration,
    }
    return {title: partial(_marked, view) for title, view in views.items()}


def _marked(view: Callable[[Answer], Iterable[Block]], result: SignalFitResult) -> Iterator[Block]:
    if result.is_provisional():
        yield Text("What follows is the asymptotic fit with the earlier cut and binning.", "warning")
    yield from view(result.answer)
