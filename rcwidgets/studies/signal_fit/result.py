"""The result of a signal fit."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from rcwidgets.core.errors import InputError
from rcwidgets.core.facts import Source
from rcwidgets.core.settings import Settings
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
        return {"cut": self.fit.score_range} if np.ptp(self.fit.score_range) else {}

    def is_rough(self) -> bool:
        return self.toys is None and not self.is_provisional() and self.answer.needs_toys

    def is_hidden_by(self, settings: Settings) -> bool:
        return getattr(settings, "blind", False) and not self.settings.blind

    def against(self, baseline: Result | None) -> Self:
        """A blind result takes nothing from an unblinded one: even its expected limit was fitted to data."""
        compared = super().against(baseline)
        if baseline is None or compared.baseline is None or not baseline.is_hidden_by(self.settings):
            return compared
        source = Source(name=baseline.source.name, simulated=baseline.source.simulated)
        nothing = {"outline": Outline(lists={}, figures={}), "source": source}
        return self.updated(baseline=compared.baseline.model_copy(update=nothing))

    def adjust(self, **changes: Any) -> Self:
        """At a new level the toys are read again, so the result is the one that its settings would give."""
        moved, toys = super().adjust(**changes), self.toys
        if toys is None or moved.settings.level == self.settings.level or self.settings.limit == "cls":
            return moved
        if toys.counted or toys.belt_ratios is None:  # these limits cannot be had again without the model
            return moved.updated(toys=None, settings=moved.settings.replace(n_toys=0))
        from rcwidgets.studies.signal_fit.calibration import at_level  # imports numba

        return moved.updated(toys=at_level(toys, self.fit, moved.settings.level))

    def files(self) -> dict[str, Callable[[Path], None]]:
        if self.is_provisional():
            raise InputError(
                "The events have not been fitted with this cut and binning, so there is nothing to export. "
                "Run the fit, or move them back."
            )

        def write(path: Path) -> None:
            path.write_text(self.fit.workspace or "", encoding="utf-8")

        return {"workspace.json": write} if self.fit.workspace else {}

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
        answer = self.answer
        figures = {"expected limit": (answer.expected_limit, answer.expected_limit_error)}
        for parameter, best, low, high in answer.intervals():
            error = (high - low) / 2 / ndtri((1 + self.settings.level) / 2)
            if answer.is_cls:  # a limit has no other end to measure from
                error = self.fit.errors[2] if parameter == answer.strength else np.nan
            figures[parameter.name] = (best, error)
            figures |= {f"{parameter.name}, low": (low, error), f"{parameter.name}, high": (high, error)}
        if answer.chances:
            figures["significance"] = (answer.excess.sigma, 1)
        return Outline(lists={}, figures=figures)
