"""The cut and the bins. Both come from the nominal simulation alone, never from the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.display.blocks import counted
from rcwidgets.io.dataset import Notes
from rcwidgets.studies.signal_fit.events import Sample, ScoredEvents
from rcwidgets.studies.signal_fit.settings import MOST_BINS, SignalFitSettings

_LEAST_SIMULATED = 10
"""Effective background events in a bin. With fewer, its noise is far from Gaussian."""
_LEAST_FOR_CHI2 = 5
_EFFICIENCIES = np.r_[0.99, 0.95, np.arange(9, 0, -1) / 10]


@dataclass(frozen=True)
class Binning:
    """Slices of the score, each with its own energy edges. A bin holds its lower edge."""

    score_edges: np.ndarray
    energy_edges: list[np.ndarray]

    def __len__(self) -> int:
        return sum(len(edges) - 1 for edges in self.energy_edges)

    def locate(self, sample: Sample) -> np.ndarray:
        """The bin of each row. Every row must have passed `select`."""
        slices = _place(self.score_edges, sample.score)
        bins, first = np.empty(len(slices), int), 0
        for number, edges in enumerate(self.energy_edges):
            bins[slices == number] = first + _place(edges, sample.energy[slices == number])
            first += len(edges) - 1
        return bins

    def table(self) -> pd.DataFrame:
        slices = zip(pairwise(self.score_edges), self.energy_edges, strict=True)
        rows = [(*scores, *energies) for scores, edges in slices for energies in pairwise(edges)]
        return pd.DataFrame(rows, columns=["score_low", "score_high", "energy_low", "energy_high"])


def _place(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.searchsorted(edges[1:-1], values, side="right")


def quantiles(values: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.quantile(values, shares, weights=np.abs(weights) + 1e-300, method="inverted_cdf")


def choose_cut(events: ScoredEvents) -> float:
    """The loosest cut that comes within a tenth of the best of a dozen, by a counting figure of merit.

    The figure is Punzi's s / (1.5 + σ), where σ allows for simulation noise and a 10% background error.
    """
    signal, background = events.signal.nominal, events.background.nominal
    if not signal.weight.any() or not background.weight.any() or len(np.unique(signal.score)) <= MOST_BINS:
        return -np.inf  # so few scores are bins already, or too few to tune a cut on
    cuts = np.r_[-np.inf, quantiles(signal.score, signal.weight, 1 - _EFFICIENCIES)]
    rounded = np.array([float(f"{cut:.3g}") for cut in cuts])
    cuts = rounded if len(set(rounded)) == len(set(cuts)) else cuts
    s, b, noise = np.cumsum(_sums(np.r_[cuts, np.inf], signal, background, "score")[::-1], axis=0)[::-1].T
    merit = s / (1.5 + np.sqrt(np.abs(b) + noise + (0.1 * b) ** 2))
    merit[1:] *= (b > 0)[1:] & (b**2 >= 3 * _LEAST_SIMULATED * noise)[1:]
    return float(cuts[np.argmax(merit >= 0.9 * merit.max())])


def select(sample: Sample, cut: float, settings: SignalFitSettings) -> Sample:
    low, *_, high = settings.energy_edges or (-np.inf, np.inf)
    return sample.where((sample.score >= cut) & (sample.energy >= low) & (sample.energy <= high))


def choose_binning(events: ScoredEvents, cut: float, settings: SignalFitSettings, notes: Notes) -> Binning:
    """Bin events that have passed the cut, merging any bin that cannot be fitted with a neighbour."""
    samples = signal, background, _ = events.signal.nominal, events.background.nominal, events.data
    if not len(signal.rows) and not len(background.rows):
        return Binning(np.array([cut, cut]), [np.zeros(2)])
    _note_strays(samples, settings, notes)
    edges = _merged(_score_edges(signal, background, cut, settings), "score", samples, settings, notes)
    shares = [len(part) for part in np.array_split(np.arange(settings.bins), len(edges) - 1)]
    energy_edges = []
    for number, (low, high) in enumerate(pairwise(edges)):
        inside = [sample.where(_place(edges, sample.score) == number) for sample in samples]
        wanted = _energy_edges(inside[0], inside[1], max(shares[number], 1), settings)
        within = f"score {low:.4g} to {high:.4g}, "
        energy_edges.append(_merged(wanted, "energy", inside, settings, notes, within))
    return Binning(edges, energy_edges)


def _note_strays(samples: Sequence[Sample], settings: SignalFitSettings, notes: Notes) -> None:
    """The outermost bins are open, so data beyond all the simulation are merged into them."""
    for axis in ("score", "energy"):
        *simulated, data = (getattr(sample, axis) for sample in samples)
        low, high = np.concatenate(simulated).min(), np.concatenate(simulated).max()
        if strays := round(samples[2].weight[(data < low) | (data > high)].sum()):
            reason = f"{counted(strays, 'data event')} beyond the simulation's {low:.4g} to {high:.4g}"
            notes.add(getattr(settings, axis), "merged into the outermost bins", reason)


def _score_edges(signal: Sample, background: Sample, cut: float, settings: SignalFitSettings) -> np.ndarray:
    """Equal shares of the signal. If the energy does not vary, every bin is a slice."""
    scores = np.r_[signal.score, background.score]
    inner = np.array([edge for edge in settings.score_edges if edge > cut])
    if len(signal.rows) and not settings.score_edges:
        spread = settings.energy_edges or np.ptp(np.r_[signal.energy, background.energy]) > 0
        n_slices = min(settings.score_bins, settings.bins) if spread else settings.bins
        inner = _inner_edges(scores, np.r_[signal.weight, 0 * background.weight], n_slices)
    first = cut if cut > -np.inf else min(scores.min(), inner.min(initial=np.inf))
    return np.r_[first, inner, max(scores.max(), inner.max(initial=-np.inf))]


def _inner_edges(values: np.ndarray, weights: np.ndarray, n_bins: int) -> np.ndarray:
    distinct = np.unique(values)
    if len(distinct) <= n_bins:
        return (distinct[1:] + distinct[:-1]) / 2
    edges = np.unique(quantiles(values, weights, np.arange(1, n_bins) / n_bins))
    return edges[edges > distinct[0]]


def _energy_edges(signal: Sample, background: Sample, n_bins: int, settings: SignalFitSettings) -> np.ndarray:
    """Equal shares of signal and background together; or for a peak, equal widths."""
    if settings.energy_edges:
        return np.array(settings.energy_edges)
    energies, shares = blend(signal, background)
    inner = _inner_edges(energies, shares, n_bins)
    if settings.signal_model == "peak" and len(np.unique(energies)) > n_bins:
        inner = np.linspace(*energy_range(signal, background), n_bins + 1)[1:-1]
    return np.r_[energies.min(), inner, energies.max()]


def blend(signal: Sample, background: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The energies of both samples, weighted so that each sample counts equally."""
    shares = [sample.weight / (np.abs(sample.weight).sum() or 1) for sample in (signal, background)]
    return np.r_[signal.energy, background.energy], np.concatenate(shares)


def energy_range(signal: Sample, background: Sample) -> tuple[float, float]:
    low, high = quantiles(*blend(signal, background), np.array([0.005, 0.995]))
    return low, high


def _sums(edges: np.ndarray, signal: Sample, background: Sample, axis: str) -> np.ndarray:
    """By bin: the signal, the background, and the background's simulation noise."""
    noise = background.weight**2 * (not background.exact)
    parts = ((signal, signal.weight), (background, background.weight), (background, noise))
    return np.column_stack([_histogram(edges, sample, axis, weights) for sample, weights in parts])


def _histogram(edges: np.ndarray, sample: Sample, axis: str, weights: np.ndarray) -> np.ndarray:
    return np.bincount(_place(edges, getattr(sample, axis)), weights, len(edges) - 1).astype(float)


def _merged(
    edges: np.ndarray,
    axis: str,
    samples: Sequence[Sample],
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
    if is_noisy and (b == 0 or b**2 < _LEAST_SIMULATED * noise * (1 - 1e-9)):
        return f"fewer than {_LEAST_SIMULATED} effective background events were simulated"
    if settings.statistic == "chi2" and b < _LEAST_FOR_CHI2:
        return f"chi-square needs {_LEAST_FOR_CHI2} expected background events"
    return None


def refuse_unfittable(events: ScoredEvents, cut: float, settings: SignalFitSettings) -> None:
    """The faults that no merging can mend, because the selection as a whole has them."""
    s, b, count = (sample.nominal.weight.sum() for sample in (events.signal, events.background, events.data))
    where = f"the bin of scores from {cut:.4g} up" if cut > -np.inf else "the bin of all events"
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
