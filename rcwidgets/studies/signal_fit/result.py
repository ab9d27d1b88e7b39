"""The result of a signal fit."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from rcwidgets.studies.common.changes import Outline
from rcwidgets.studies.common.result import Result
from rcwidgets.studies.signal_fit import tables
from rcwidgets.studies.signal_fit.answer import Answer
from rcwidgets.studies.signal_fit.facts import Fit, Toys
from rcwidgets.studies.signal_fit.settings import SignalFitSettings


class SignalFitResult(Result):
    settings: SignalFitSettings
    fit: Fit
    toys: Toys | None = None

    def is_provisional(self) -> bool:
        return self.fit.selection != self.settings.selection()

    def bounds(self) -> dict[str, tuple[float, float]]:
        return {"cut": self.fit.score_range}

    @cached_property
    def answer(self) -> Answer:
        return Answer(self.fit, None if self.is_provisional() else self.toys, self.settings)

    def own_tables(self) -> dict[str, pd.DataFrame]:
        """Empty while provisional: a table cannot say that its numbers belong to another cut."""
        found = tables.all_tables(self.answer)
        return {name: table.iloc[:0] for name, table in found.items()} if self.is_provisional() else found

    def outline(self) -> Outline:
        """An interval's half width stands in for the error of its best fit and of its ends."""
        if self.is_provisional():
            return Outline(lists={}, figures={})
        answer, figures = self.answer, {"expected limit": (self.answer.expected_limit, np.nan)}
        for parameter, best, low, high in answer.intervals():
            error = (high - low) / 2 / ndtri((1 + self.settings.level) / 2)
            figures[parameter.name] = (best, error)
            figures |= {f"{parameter.name}, low": (low, error), f"{parameter.name}, high": (high, error)}
        if answer.chances:
            figures["significance"] = (answer.excess.sigma, 1)
        return Outline(lists={}, figures=figures)
