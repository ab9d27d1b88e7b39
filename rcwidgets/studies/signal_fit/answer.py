"""A stored fit read at one confidence level: by its toys where they apply, and otherwise asymptotically."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from rcwidgets.stats.chance import Chance, asymptotic_chance
from rcwidgets.stats.confidence import Limits, asymptotic_limits, cls_limits, span
from rcwidgets.studies.signal_fit.facts import Fit, Toys
from rcwidgets.studies.signal_fit.settings import SignalFitSettings

_FEW_EVENTS = 10
_HOPELESS = 100
"""There is no sensitivity if only a signal this many times the simulated one could be excluded."""


class Parameter(NamedTuple):
    name: str
    label: str
    unit: str = ""
    """With its leading space."""

    @property
    def phrase(self) -> str:
        return f"the {self.label}" if self.label.isascii() else self.label

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit.strip()})" if self.unit else self.label


class Interval(NamedTuple):
    parameter: Parameter
    best: float
    low: float
    high: float


@dataclass(frozen=True)
class Answer:
    fit: Fit
    toys: Toys | None
    settings: SignalFitSettings

    @property
    def is_search(self) -> bool:
        """Whether the model has a second parameter."""
        return len(self.fit.positions) > 1

    @property
    def is_oscillation(self) -> bool:
        return self.settings.signal_model == "oscillation"

    @property
    def strength(self) -> Parameter:
        if self.is_oscillation:
            return Parameter("sin2_2theta", "sin²2θ")
        return Parameter("strength", "signal yield" if self.fit.counts_events else "strength")

    @property
    def position(self) -> Parameter:
        return (
            Parameter("delta_m2", "Δm²", " eV²") if self.is_oscillation else Parameter("position", "position")
        )

    @property
    def level(self) -> str:
        return f"{100 * self.settings.level:.4g}%"

    @cached_property
    def asymptotic(self) -> Limits:
        return (cls_limits if self.is_cls else asymptotic_limits)(self.fit.surface, self.settings.level)

    @property
    def is_cls(self) -> bool:
        return self.settings.limit == "cls"

    @property
    def has_few_events(self) -> bool:
        """By the background of the one bin that would be as sensitive as all of them."""
        signal, background = self.fit.yields[["signal", "background"]].to_numpy().T
        return bool(signal.sum() ** 2 < _FEW_EVENTS * np.sum(signal**2 / np.maximum(background, 0.1)))

    @property
    def needs_toys(self) -> bool:
        """Whether the limits are asymptotic where that can cover far too seldom, and toys would mend it."""
        is_rough = self.method == "asymptotic" and (self.is_search or self.has_few_events)
        return is_rough and not self.is_cls and self.is_sensitive

    @property
    def limits(self) -> Limits:
        thrown = self.toys and self.toys.limits
        return thrown if thrown and thrown.level == self.settings.level else self.asymptotic

    @property
    def method(self) -> str:
        """How `limits` were found."""
        if self.toys is None or self.limits is self.asymptotic:
            return "asymptotic"
        return "exact" if self.toys.counted else "toys"

    @property
    def expected_limit(self) -> float:
        """The median, where the search is most sensitive."""
        return float(self.limits.expected[2, self.fit.keenest])

    @property
    def expected_limit_error(self) -> float:
        """From the number of toys: a median's error, and as much again for the critical value's."""
        low, high = self.limits.expected[[1, 3], self.fit.keenest]
        if self.toys is None or self.method != "toys" or not np.isfinite(high):
            return np.nan
        return float((high - low) / np.sqrt(self.toys.n_toys))

    @property
    def background_errors(self) -> np.ndarray:
        """By bin, before the fit."""
        return np.hypot(*self.fit.yields[["systematic_error", "simulation_error"]].to_numpy().T)

    @property
    def is_sensitive(self) -> bool:
        hopeless = np.inf if self.fit.counts_events or self.fit.from_workspace else _HOPELESS
        return (
            self.excludes_zero
            or self.is_evident
            or self.expected_limit < min(self.fit.surface.ceiling, hopeless)
        )

    @property
    def is_evident(self) -> bool:
        return bool(self.chances) and self.excess.sigma >= 3

    @property
    def excludes_zero(self) -> bool:
        region = self.limits.region
        return region is not None and not (region.allowed & (region.low == 0)).any()

    def intervals(self) -> list[Interval]:
        """With two parameters, the region's shadow on each axis."""
        region, fit = self.limits.region, self.fit
        if region is None or fit.best is None:
            return []
        best, allowed = fit.best.strength, region.allowed
        low, high = region.low[allowed].min(initial=best), region.high[allowed].max(initial=best)
        found = [Interval(self.strength, best, low, high)]
        if self.is_search:
            ends = span(fit.positions, region.margin) if self.excludes_zero else fit.positions[[0, -1]]
            found.append(Interval(self.position, fit.positions[fit.position], *ends))
        return found

    @property
    def n_islands(self) -> int:
        region = self.limits.region
        return 0 if region is None else int((np.diff(region.allowed.astype(int), prepend=0) == 1).sum())

    @property
    def degrees_of_freedom(self) -> int:
        """Each pull brings its own term, so only the free normalisations count here."""
        n_free = 0 if self.fit.normalisations is None else len(self.fit.normalisations)
        return len(self.fit.yields) - 1 - self.is_search - n_free

    @cached_property
    def asymptotic_chances(self) -> dict[str, Chance]:
        if (best := self.fit.best) is None:
            return {}
        chances = {"local": asymptotic_chance(best.discovery)}
        if self.is_search:
            chances["global"] = asymptotic_chance(best.discovery, self.fit.search_length)
        if self.degrees_of_freedom > 0:
            chances["fit"] = Chance(log_p=np.log(max(chdtrc(self.degrees_of_freedom, best.value), 1e-300)))
        return chances

    @cached_property
    def toy_chances(self) -> dict[str, Chance]:
        """Those that some toy reached."""
        thrown = self.toys.chances if self.toys else {}
        return {
            name: c for name, c in thrown.items() if name in self.asymptotic_chances and c.log_p > -np.inf
        }

    @property
    def chances(self) -> dict[str, Chance]:
        return self.asymptotic_chances | self.toy_chances

    @property
    def excess(self) -> Chance:
        """The chance of the excess, allowing for any search."""
        return self.chances["global" if self.is_search else "local"]
