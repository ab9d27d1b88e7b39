"""The cut and the bins. Both come from the nominal simulation alone, never from the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.display.blocks import counted
from rcwidgets.io.dataset import Notes
from rcwidgets.studies.signal_fit.event_sample import EventSample
from rcwidgets.studies.signal_fit.events import ScoredEvents
from rcwidgets.studies.signal_fit.histograms import LEAST_SIMULATED
from rcwidgets.studies.signal_fit.settings import MOST_BINS, SignalFitSettings

_LEAST_FOR_CHI2 = 5


class ScoreSlice(NamedTuple):
    region: int
    low: float
    high: float
    energy_edges: np.ndarray
    is_open: bool = True
    """Whether its outermost bins take all that lies beyond them."""

    @property
    def reach(self) -> np.ndarray:
        return np.r_[-np.inf, self.energy_edges[1:-1], np.inf] if self.is_open else self.energy_edges


@dataclass(frozen=True)
class Binning:
    """Region after region, slices of the score, each with its energy edges. A bin holds its lower edge."""

    slices: list[ScoreSlice]

    def __len__(self) -> int:
        return sum(len(one.energy_edges) - 1 for one in self.slices)

    @cached_property
    def regions(self) -> dict[int, slice]:
        """The bins of each."""
        owners = [one.region for one in self.slices for _ in one.energy_edges[1:]]
        return {r: slice(owners.index(r), owners.index(r) + owners.count(r)) for r in dict.fromkeys(owners)}

    def locate(self, sample: EventSample) -> np.ndarray:
        """The bin of each row. Every row must have passed the cut."""
        bins, first = np.zeros(len(sample.rows), int), 0
        for one in self.slices:
            rows = (sample.region == one.region) & (
                (sample.score >= one.low) | (first == self.regions[one.region].start)
            )
            bins[rows] = first + _place(one.energy_edges, sample.energy[rows])
            first += len(one.energy_edges) - 1
        return bins

    def table(self) -> pd.DataFrame:
        rows = [
            (one.low, one.high, *energies) for one in self.slices for energies in pairwise(one.energy_edges)
        ]
        return pd.DataFrame(rows, columns=["score_low", "score_high", "energy_low", "energy_high"])


def _place(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.searchsorted(edges[1:-1], values, side="right")


def quantiles(values: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.quantile(values, shares, weights=np.abs(weights) + 1e-300, method="inverted_cdf")


def select(sample: EventSample, cut: float, settings: SignalFitSettings | None) -> EventSample:
    """The rows that pass the cut and lie within the settings' energy edges, and those of control regions."""
    low, *_, high = (settings and settings.energy_edges) or (-np.inf, np.inf)
    return sample.where(
        sample.in_control | ((sample.score >= cut) & (sample.energy >= low) & (sample.energy <= high))
    )


def choose_binning(
    events: ScoredEvents, cut: float, settings: SignalFitSettings, notes: Notes, uses_score: bool
) -> Binning:
    """Bin events that have passed the cut, merging any bin that cannot be fitted with a neighbour."""
    nominal, slices = (events.signal.nominal, events.background.nominal, events.data), []
    for region, (name, is_control) in enumerate(zip(events.regions, events.is_control, strict=True)):
        samples, own = [sample.where(sample.region == region) for sample in nominal], settings
        if is_control or not uses_score:
            unset = {"score_edges": (), "energy_edges": ()} if is_control else {}
            own = settings.model_copy(update={"score_bins": 1, **unset})
        within = f"{name}, " * (len(events.regions) > 1)
        keeps_points = events.is_binned and settings.bins == SignalFitSettings.model_fields["bins"].default
        slices += _slices(region, samples, -np.inf if is_control else cut, own, notes, within, keeps_points)
    return Binning(slices)


def _slices(
    region: int,
    samples: Sequence[EventSample],
    cut: float,
    settings: SignalFitSettings,
    notes: Notes,
    within: str,
    keeps_points: bool,
) -> list[ScoreSlice]:
    """With `keeps_points`, each point of a histogram is a bin."""
    signal, background, _ = samples
    if not len(signal.rows) and not len(background.rows):
        return [ScoreSlice(region, cut, cut, np.zeros(2))]
    _note_strays(samples, settings, notes)
    # The signal of a control region, or one of events beside histograms, is no guide to the bins.
    is_guide = not background.in_control.any() and (
        signal.exact or not keeps_points or not len(background.rows)
    )
    guide = signal.where(np.full(len(signal.rows), is_guide))
    if keeps_points and settings.score_bins > 1:
        settings = settings.model_copy(update={"score_bins": MOST_BINS, "bins": MOST_BINS})
    wanted = _score_edges(guide, background, cut, settings, keeps_points)
    edges, slices = _merged(wanted, "score", samples, settings, notes, within), []
    shares = [len(part) for part in np.array_split(np.arange(settings.bins), len(edges) - 1)]
    for number, (low, high) in enumerate(pairwise(edges)):
        *inside, own = (sample.where(_place(edges, sample.score) == number) for sample in (*samples, guide))
        n_bins = MOST_BINS if keeps_points else max(shares[number], 1)
        wanted = _energy_edges(own if len(inside[1].rows) else inside[0], inside[1], n_bins, settings)
        energies = _merged(
            wanted, "energy", inside, settings, notes, f"{within}score {low:.4g} to {high:.4g}, "
        )
        slices.append(ScoreSlice(region, low, high, energies, not settings.energy_edges))
    return slices


def _note_strays(samples: Sequence[EventSample], settings: SignalFitSettings, notes: Notes) -> None:
    """The outermost bins are open, so data beyond all the simulation are merged into them."""
    for axis in ("score", "energy"):
        *simulated, data = (getattr(sample, axis) for sample in samples)
        low, high = np.concatenate(simulated).min(), np.concatenate(simulated).max()
        if strays := round(samples[2].weight[(data < low) | (data > high)].sum()):
            reason = f"{counted(strays, 'data event')} beyond the simulation's {low:.4g} to {high:.4g}"
            notes.add(getattr(settings, axis), "merged into the outermost bins", reason)


def _score_edges(
    signal: EventSample, background: EventSample, cut: float, settings: SignalFitSettings, keeps_points: bool
) -> np.ndarray:
    """Equal shares of the signal. If the energy does not vary, every bin is a slice."""
    scores = np.r_[signal.score, background.score]
    inner = np.array([edge for edge in settings.score_edges if edge > cut])
    if not settings.score_edges:
        spread = settings.energy_edges or np.ptp(np.r_[signal.energy, background.energy]) > 0
        n_slices = (
            min(settings.score_bins, settings.bins)
            if spread
            else MOST_BINS
            if keeps_points
            else settings.bins
        )
        if len(signal.rows):
            inner = _inner_edges(scores, np.r_[signal.weight, 0 * background.weight], n_slices)
        elif not spread:
            inner = _inner_edges(scores, background.weight, n_slices)
    first = cut if cut > -np.inf else min(scores.min(), inner.min(initial=np.inf))
    return np.r_[first, inner, max(scores.max(), inner.max(initial=-np.inf))]


def _inner_edges(values: np.ndarray, weights: np.ndarray, n_bins: int) -> np.ndarray:
    distinct = np.unique(values)
    if len(distinct) <= n_bins:
        return (distinct[1:] + distinct[:-1]) / 2
    edges = np.unique(quantiles(values, weights, np.arange(1, n_bins) / n_bins))
    return edges[edges > distinct[0]]


def _energy_edges(
    signal: EventSample, background: EventSample, n_bins: int, settings: SignalFitSettings
) -> np.ndarray:
    """Equal shares of signal and background together; or for a peak, equal widths."""
    if settings.energy_edges:
        return np.array(settings.energy_edges)
    energies, shares = blend(signal, background)
    inner = _inner_edges(energies, shares, n_bins)
    if settings.signal_model == "peak" and len(np.unique(energies)) > n_bins:
        inner = np.linspace(*energy_range(signal, background), n_bins + 1)[1:-1]
    return np.r_[energies.min(), inner, energies.max()]


def blend(signal: EventSample, background: EventSample) -> tuple[np.ndarray, np.ndarray]:
    """The energies of both samples, weighted so that each sample counts equally."""
    shares = [sample.weight / (np.abs(sample.weight).sum() or 1) for sample in (signal, background)]
    return np.r_[signal.energy, background.energy], np.concatenate(shares)


def energy_range(signal: EventSample, background: EventSample) -> tuple[float, float]:
    low, high = quantiles(*blend(signal, background), np.array([0.005, 0.995]))
    return low, high


def _sums(edges: np.ndarray, signal: EventSample, background: EventSample, axis: str) -> np.ndarray:
    """By bin: the signal, the background, and the background's simulation noise."""
    noise = background.variance * (not background.exact)
    parts = ((signal, signal.weight), (background, background.weight), (background, noise))
    return np.column_stack([_histogram(edges, sample, axis, weights) for sample, weights in parts])


def _histogram(edges: np.ndarray, sample: EventSample, axis: str, weights: np.ndarray) -> np.ndarray:
    return np.bincount(_place(edges, getattr(sample, axis)), weights, len(edges) - 1).astype(float)


def _merged(
    edges: np.ndarray,
    axis: str,
    samples: Sequence[EventSample],
    settings: SignalFitSettings,
    notes: Notes,
    within: str = "",
) -> np.ndarray:
    """Join each faulty bin to its neighbour with less background. The data are only named."""
    signal, background, data = samples
    sums = np.c_[_sums(edges, signal, background, axis), _histogram(edges, data, axis, data.weight)]
    is_noisy, place = sums[:, 2].any(), 0
    while len(sums) > 1 and place < len(sums):
        fault = _fault(sums[place, :3], is_noisy, settings)
        if fault is None:
            place += 1
            continue
        held = f"; it holds {counted(round(sums[place, 3]), 'data event')}" if sums[place, 3] else ""
        reason = f"{within}{axis} {edges[place]:.4g} to {edges[place + 1]:.4g}: {fault}{held}"
        notes.add(getattr(settings, axis), "bin merged", reason)
        if place == len(sums) - 1 or (place > 0 and sums[place - 1, 1] < sums[place + 1, 1]):
            place -= 1
        sums[place] += sums[place + 1]
        sums, edges = np.delete(sums, place + 1, axis=0), np.delete(edges, place + 1)
    return edges


def _fault(sums: np.ndarray, is_noisy: bool, settings: SignalFitSettings) -> str | None:
    s, b, noise = sums
    if s < 0 or b < 0:
        return f"the expected {'background' if b < 0 else 'signal'} is negative"
    if s == 0 and b == 0:
        return "nothing at all is expected"
    if is_noisy and (b == 0 or b**2 < LEAST_SIMULATED * noise * (1 - 1e-9)):
        return f"fewer than {LEAST_SIMULATED} effective background events were simulated"
    if settings.statistic == "chi2" and b < _LEAST_FOR_CHI2:
        return f"chi-square needs {_LEAST_FOR_CHI2} expected background events"
    return None


def refuse_unfittable(events: ScoredEvents, cut: float, settings: SignalFitSettings) -> None:
    """The faults that no merging can mend, because a region as a whole has them."""
    samples = events.signal.nominal, events.background.nominal, events.data
    totals = np.array([np.bincount(one.region, one.weight, len(events.regions)) for one in samples]).T
    for name, is_control, sums in zip(events.regions, events.is_control, totals, strict=True):
        where = (
            f"the bin of scores from {cut:.4g} up"
            if cut > -np.inf and not is_control
            else "the bin of all events"
        )
        _refuse_region(sums, where + f" of {name!r}" * (len(totals) > 1), settings)


def _refuse_region(sums: np.ndarray, where: str, settings: SignalFitSettings) -> None:
    s, b, count = sums
    if s < 0 or b < 0:
        name, total = ("background", b) if b < 0 else ("signal", s)
        raise InputError(
            f"The expected {name} is negative ({total:.3g}) in {where}. Loosen `cut`, or simulate more."
        )
    if s == 0 and b == 0 and count > 0:
        raise InputError(
            f"Nothing at all is expected in {where}, which holds {counted(round(count), 'data event')}. "
            "Loosen `cut`, or add the simulation that is missing."
        )
    if settings.statistic == "chi2" and b < _LEAST_FOR_CHI2:
        raise InputError(
            f"Only {b:.3g} background events are expected in {where}, too few for chi-square. "
            "Set `statistic` to poisson."
        )
