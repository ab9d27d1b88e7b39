"""The signal models: what each expects in every bin, at any value of its second parameter."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from rcwidgets.core.errors import InputError
from rcwidgets.studies.signal_fit.binning import Binning, energy_range, quantiles
from rcwidgets.studies.signal_fit.events import Sample, ScoredEvents, named_numbers
from rcwidgets.studies.signal_fit.settings import FUNCTIONS, SignalFitSettings

_MOST_FACTORS = 10_000_000  # held in memory at once


class Binned:
    """A simulated sample's weights in every run, sorted into bins."""

    def __init__(self, events: ScoredEvents, sample: Sample, binning: Binning) -> None:
        self.sample, self.bins, self.weights = sample, binning.locate(sample), events.weights(sample)
        self._members = [np.flatnonzero(self.bins == number) for number in range(len(binning))]
        self._blocks = [sparse.csc_array(self.weights[members].T) for members in self._members]
        self._squares = sample.weight**2 * (sample.run == 0) * (not sample.exact)

    def totals(self, factors: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Yields by position, bin and run, and the nominal noise, given factors by row and position."""
        factors = np.ones((len(self.bins), 1)) if factors is None else factors
        yields, noise = [], []
        for members, block in zip(self._members, self._blocks, strict=True):
            own = factors[members]
            yields.append((block @ own).T)
            noise.append(self._squares[members] @ own**2)
        return np.stack(yields, axis=1), np.stack(noise, axis=1)


@dataclass(frozen=True)
class Signal:
    positions: np.ndarray
    """The values of the second parameter to scan first."""
    totals: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
    """As `Binned.totals`, at strength 1 and the given positions."""
    ceiling: float = np.inf


def choose_signal(
    whole: ScoredEvents, events: ScoredEvents, binning: Binning, settings: SignalFitSettings
) -> Signal:
    """Default ranges come from `whole`, the events before the cut, so that moving the cut keeps them."""
    binned = Binned(events, events.signal, binning)
    match settings.signal_model:
        case "oscillation":
            return _oscillation(whole, binned, settings)
        case "peak":
            return _peak(whole, binned, binning, settings)
        case "function":
            return _function(whole, binned, settings)
    return Signal(np.zeros(1), lambda _: binned.totals())


def _range(settings: SignalFitSettings, low: float, high: float) -> tuple[float, float]:
    low = low if settings.position_low is None else settings.position_low
    high = high if settings.position_high is None else settings.position_high
    if low >= high:
        raise InputError(
            f"The scan would run from {low:g} to {high:g}. Set `position_low` and `position_high`."
        )
    return low, high


def _reweighted(binned: Binned, factors: Callable[[np.ndarray], np.ndarray]) -> Callable:
    def totals(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n_parts = min(len(positions), 1 + len(positions) * len(binned.bins) // _MOST_FACTORS)
        yields, noise = zip(
            *(binned.totals(factors(part)) for part in np.array_split(positions, n_parts)), strict=True
        )
        return np.concatenate(yields), np.concatenate(noise)

    return totals


def _oscillation(whole: ScoredEvents, binned: Binned, settings: SignalFitSettings) -> Signal:
    """The signal sample is weighted for full oscillation, and sin²2θ sin²(1.27 Δm² L/E) of it is seen."""
    distance, energy = (
        named_numbers(whole.frame, getattr(settings, name), name) for name in ("distance", "true_energy")
    )
    for name, values in ((settings.distance, distance), (settings.true_energy, energy)):
        if not (np.isfinite(values) & (values > 0))[whole.signal.rows].all():
            raise InputError(f"Column {name!r} is empty, zero or negative in some signal rows. Fill it in.")
    every, rows = whole.signal.rows, binned.sample.rows
    typical = quantiles(1.27 * distance[every] / energy[every], whole.signal.weight, np.array(0.5))
    low, high = _range(settings, *(float(f"{phase / typical:.1g}") for phase in (0.05, 30)))
    if low <= 0:
        raise InputError(
            f"Δm² is scanned on a log scale, so `position_low` cannot be {low:g}. Make it positive."
        )
    phases = 1.27 * distance[rows] / energy[rows]
    totals = _reweighted(binned, lambda positions: np.sin(np.outer(phases, positions)) ** 2)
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

    totals = _reweighted(binned, lambda positions: np.column_stack([*map(factors, positions)]))
    return Signal(np.linspace(*_range(settings, 0, 1), settings.n_positions), totals)


def _peak(whole: ScoredEvents, binned: Binned, binning: Binning, settings: SignalFitSettings) -> Signal:
    """A Gaussian in energy. Each slice of the score gets as many events as the signal sample has there."""
    if not len(whole.signal.rows) and not len(whole.background.nominal.rows):
        raise InputError(f"No row of column {settings.sample!r} is simulated. Add the background.")
    low, *_, high = settings.energy_edges or energy_range(whole.signal.nominal, whole.background.nominal)
    if low == high:
        raise InputError(f"Column {settings.energy!r} hardly varies, so it can show no peak. Fit a strength.")
    width = settings.peak_width or _usual_width(whole.signal.nominal, high - low)
    slices = np.repeat(
        np.arange(len(binning.energy_edges)), [len(edges) - 1 for edges in binning.energy_edges]
    )
    together = slices[:, None] == slices
    yields, noise = (together @ part[0] for part in binned.totals())
    if not len(whole.signal.rows):  # the strength then counts events
        yields = np.ones_like(yields) / len(binning.energy_edges)
    first, *_, last = settings.energy_edges or (-np.inf, np.inf)
    edges = [np.r_[first, edges[1:-1], last] for edges in binning.energy_edges]

    def totals(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shares = np.hstack([np.diff(ndtr((row - positions[:, None]) / width)) for row in edges])
        return shares[..., None] * yields, shares * noise

    return Signal(np.linspace(*_range(settings, low, high), settings.n_positions), totals)


def _usual_width(signal: Sample, extent: float) -> float:
    """The signal sample's own, if that is a peak."""
    own = np.ptp(quantiles(signal.energy, signal.weight, ndtr([-1, 1]))) / 2 if len(signal.rows) else 0
    return own if 0 < own < extent / 10 else extent / 20
