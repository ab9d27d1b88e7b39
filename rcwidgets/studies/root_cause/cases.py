"""The rows of a root cause study in time order, or the units that they make up."""

from dataclasses import dataclass, replace

import numpy as np

from rcwidgets.stats.clustering import unit_means
from rcwidgets.table.encoding import Features

FEWEST_FAILURES = 3
TOO_HIGH, TOO_LOW = "too high", "too low"


@dataclass(frozen=True)
class Cases:
    features: Features
    """For units, the mean of each number and the share of each level."""
    y: np.ndarray
    """Whether each failed; for a measurement without limits, that measurement."""
    measurement: np.ndarray | None
    kind: np.ndarray
    """Of failure: its label, or which limit it broke. Empty for good cases, and if there is but one kind."""
    lots: tuple[np.ndarray, ...]
    """Each case's lot, for every way in which they cluster. The last is the coarsest."""
    strata: np.ndarray | None
    position: np.ndarray
    """Each case's time, or its row's number."""

    @property
    def is_measured(self) -> bool:
        return self.y.dtype != bool

    @property
    def side(self) -> np.ndarray:
        """Where both limits matter: 1 above the upper one, -1 below the lower one, and otherwise 0."""
        has_limits = self.measurement is not None
        return has_limits * ((self.kind == TOO_HIGH).astype(int) - (self.kind == TOO_LOW))

    def contrast(self, kind: str) -> tuple[np.ndarray, np.ndarray]:
        """The cases of one kind with the good ones, or else with all the rest; and which are of that kind."""
        if not kind:
            return np.arange(len(self.y)), self.y
        is_good = self.kind == ""
        rows = np.flatnonzero((self.kind == kind) | is_good | ~is_good.any())
        return rows, self.kind[rows] == kind

    def has_one_kind(self, units: np.ndarray) -> bool:
        """Whether each unit fails in one way, so that making it one case loses no kind."""
        failed = self.kind != ""
        return len(set(zip(units[failed], self.kind[failed], strict=True))) == len(set(units[failed]))

    def by_unit(self, units: np.ndarray) -> "Cases":
        means = unit_means(self.y.astype(float), units)
        y = means if self.is_measured else means >= 0.5
        agreeing = np.flatnonzero((self.y == y[units]) | self.is_measured)
        first = agreeing[np.unique(units[agreeing], return_index=True)[1]]
        is_nested = self.strata is not None and (self.strata[first][units] == self.strata).all()
        return Cases(
            features=replace(self.features, matrix=unit_means(self.features.matrix.T, units).T),
            y=y,
            measurement=None if self.measurement is None else unit_means(self.measurement, units),
            kind=self.kind[first],
            lots=tuple(lots[first] for lots in self.lots if lots.max() < units.max()),
            strata=self.strata[first] if self.strata is not None and is_nested else None,
            position=self.position[first],
        )
