"""What a signal fit stores."""

from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.core.facts import Facts
from rcwidgets.stats.chance import Chance
from rcwidgets.stats.confidence import Limits, Surface


class Best(Facts):
    """The best fit to the data."""

    strength: float
    discovery: float
    """q₀, the likelihood ratio of no signal. It is infinite if the background cannot give the counts."""
    value: float
    """The fit's statistic, with its pull terms, above that of a model which matches every count."""
    chi2_pulls: float
    chi2_covariance: float


class Method(Facts):
    """The background's systematic covariance by unisim or by multisim."""

    name: str
    used: bool
    n_runs: int
    n_parameters: int
    """Unknown, and so 0, for a multisim."""
    covariance: np.ndarray
    noise: np.ndarray
    """The part of the covariance's diagonal that is expected from the runs' own noise."""

    @property
    def noise_share(self) -> float:
        return min(self.noise.sum() / (np.trace(self.covariance) or 1), 1.0)


class Fit(Facts):
    """Everything that needs no toys."""

    selection: dict[str, Any]
    """The cut and binning settings that it was made with."""
    cut: float
    score_range: tuple[float, float]
    """Of the signal before the cut."""
    kept: tuple[float, float]
    """The shares of the signal and of the background that pass."""
    n_merged: int
    counts_events: bool
    """Whether the strength is a number of events, for want of a signal sample."""
    positions: np.ndarray
    position: int
    """Where the best fit is; without an excess, where the search is most sensitive."""
    keenest: int
    """Where the search is most sensitive."""
    surface: Surface
    best: Best | None
    search_length: float
    four_sigma: float
    """The strength whose median local significance is 4σ, where the search is most sensitive."""
    yields: pd.DataFrame
    pulls: pd.DataFrame
    errors: tuple[float, float, float]
    """The strength's standard error: from counting alone, with simulation noise, and with systematics too."""
    methods: list[Method]
    warnings: list[str]
    samples: pd.DataFrame | None = None
    """bin, region, sample, is_signal, expected, and with data, fitted."""
    normalisations: pd.DataFrame | None = None
    """parameter, factor, error, impact: of those that only the data constrain."""
    is_narrowed: bool = False
    """Whether the scan stops short for want of an efficiency."""
    from_workspace: bool = False
    workspace: str | None = None
    """The model of a strength, as HistFactory JSON."""


class Toys(Facts):
    """The calibration of one `Fit`."""

    n_toys: int
    n_thrown: int
    n_failed: int
    limits: Limits | None
    """None if there were too few toys for the level, or the limit is by CLs."""
    counted: bool
    """Whether the limits are summed over every count, so that they have no Monte Carlo error."""
    belt: pd.DataFrame
    """position, strength, distance, critical, chi2_coverage."""
    tail: pd.DataFrame
    """search, ratio, p_value, error: how often background alone gives a discovery ratio so large."""
    chances: dict[str, Chance]
    """Of the data: `local` and `global` for the excess, and `fit` for the misfit."""
    belt_ratios: np.ndarray | None = None
    """By hypothesis and toy. With `banded`, they give the limits at any level."""
    banded: np.ndarray | None = None
