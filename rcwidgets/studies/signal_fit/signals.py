"""The signal models: what each expects in every bin, at any value of its second parameter."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from rcwidgets.core.errors import InputError
from rcwidgets.studies.signal_fit.binning import Binning, quantiles
from rcwidgets.studies.signal_fit.event_sample import EventSample
from rcwidgets.studies.signal_fit.events import ScoredEvents, column_numbers
from rcwidgets.studies.signal_fit.settings import FUNCTIONS, SignalFitSettings

_MOST_FACTORS = 10_000_000  # held in memory at once

Totals = tuple[np.ndarray, np.ndarray]
"""Yields by position, bin and run, and by position and bin the variance of the nominal ones."""


class Binned:
    """A simulated sample's weights in every run, sorted into bins, process after process."""

    def __init__(
        self, events: ScoredEvents, sample: EventSample, binning: Binning, n_processes: int = 1
    ) -> None:
        self.sample, self.bins, (places, self._all) = sample, binning.locate(sample), events.weights
        self._places, self._n_cells = places[sample.rows], n_processes * len(binning)
        self._cells = self.bins + len(binning) * sample.process * (n_processes > 1)
        self._variance = sample.variance * (sample.run == 0)

    def summed(self, groups: np.ndarray, n_groups: int) -> sparse.csr_array:
        """The weights by group and run, given each row's group."""
        shape = n_groups, self._all.shape[0]
        return sparse.csr_array((np.ones(len(groups)), (groups, self._places)), shape) @ self._all

    @cached_property
    def _blocks(self) -> list[tuple[np.ndarray, sparse.csc_array]]:
        members = [np.flatnonzero(self._cells == cell) for cell in range(self._n_cells)]
        return [(rows, sparse.csc_array(self._all[self._places[rows]].T)) for rows in members]

    def totals(self, factors: np.ndarray | None = None) -> Totals:
        """With any factors by row and position."""
        if factors is None:
            variance = np.bincount(self._cells, self._variance, self._n_cells).astype(float)
            return self.summed(self._cells, self._n_cells).toarray()[None], variance[None]
        yields, noise = [], []
        for rows, block in self._blocks:
            own = factors[rows]
            yields.append((block @ own).T)
            noise.append(self._variance[rows] @ own**2)
        return np.stack(yields, axis=1), np.stack(noise, axis=1)


@dataclass(frozen=True)
class Signal:
    positions: np.ndarray
    """The values of the second parameter to scan first."""
    totals: Callable[[np.ndarray], Totals]
    """At strength 1 and the given positions."""
    ceiling: float = np.inf


def choose_signal(whole: ScoredEvents, binned: Binned, settings: SignalFitSettings) -> Signal:
    """Any but a peak. Default ranges come from the events before the cut, so that moving it keeps them."""
    match settings.signal_model:
        case "oscillation":
            return _oscillation(whole, binned, settings)
        case "function":
            return _function(whole, binned, settings)
    return Signal(np.zeros(1), lambda _: binned.totals())


def scan_range(settings: SignalFitSettings, low: float, high: float) -> tuple[float, float]:
    low = low if settings.position_low is None else settings.position_low
    high = high if settings.position_high is None else settings.position_high
    if low >= high:
        raise InputError(
            f"The scan would run from {low:g} to {high:g}. Set `position_low` and `position_high`."
        )
    return low, high


def reweighted(binned: Binned, factors: Callable[[np.ndarray], np.ndarray]) -> Callable:
    def totals(positions: np.ndarray) -> Totals:
        n_parts = min(len(positions), 1 + len(positions) * len(binned.bins) // _MOST_FACTORS)
        yields, noise = zip(
            *(binned.totals(factors(part)) for part in np.array_split(positions, n_parts)), strict=True
        )
        return np.concatenate(yields), np.concatenate(noise)

    return totals


def _oscillation(whole: ScoredEvents, binned: Binned, settings: SignalFitSettings) -> Signal:
    """The signal sample is weighted for full oscillation, and sin²2θ sin²(1.27 Δm² L/E) of it is seen."""
    distance, energy = (
        column_numbers(whole.frame, getattr(settings, name), name) for name in ("distance", "true_energy")
    )
    for name, values in ((settings.distance, distance), (settings.true_energy, energy)):
        if not (np.isfinite(values) & (values > 0))[whole.signal.rows].all():
            raise InputError(f"Column {name!r} is empty, zero or negative in some signal rows. Fill it in.")
    every, rows = whole.signal.rows, binned.sample.rows
    typical = quantiles(1.27 * distance[every] / energy[every], whole.signal.weight, np.array(0.5))
    low, high = scan_range(settings, *(float(f"{phase / typical:.1g}") for phase in (0.05, 30)))
    if low <= 0:
        raise InputError(
            f"Δm² is scanned on a log scale, so `position_low` cannot be {low:g}. Make it positive."
        )
    phases = 1.27 * distance[rows] / energy[rows]
    totals = reweighted(binned, lambda positions: np.sin(np.outer(phases, positions)) ** 2)
    return Signal(np.geomspace(low, high, settings.n_positions), totals, ceiling=1.0)


def _function(whole: ScoredEvents, binned: Binned, settings: SignalFitSettings) -> Signal:
    function = FUNCTIONS.get(settings.signal_function or "")
    if function is None:
        raise InputError(
            "A signal function lives in Python, not in a settings file. Pass it as `signal_model`: "
            "rc.signal_fit(events, signal_model=my_function, position_low=..., position_high=...)."
        )
    rows = whole.frame.iloc[binned.sample.rows]

    def factors(position: float) -> np.ndarray:
        given = np.asarray(function(rows, position), float)
        if given.shape not in ((), (len(rows),)) or not (np.isfinite(given) & (given >= 0)).all():
            raise InputError(
                f"At position {position:g}, {settings.signal_function} must return one factor for each of "
                f"the {len(rows):,} signal rows, none of them negative, empty or infinite."
            )
        return np.broadcast_to(given, len(rows))

    totals = reweighted(binned, lambda positions: np.column_stack([*map(factors, positions)]))
    return Signal(np.linspace(*scan_range(settings, 0, 1), settings.n_positions), totals)
