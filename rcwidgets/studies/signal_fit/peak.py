"""A Gaussian peak of unknown position, and the positions at which the score's efficiency for it is known.

A classifier that was trained at one mass may reject a signal at another. So the share of the signal in each
slice of the score is always taken from simulated signal at or near the tested position.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from rcwidgets.core.errors import InputError
from rcwidgets.io.dataset import Notes
from rcwidgets.studies.signal_fit.binning import Binning, energy_range, quantiles
from rcwidgets.studies.signal_fit.event_sample import EventSample
from rcwidgets.studies.signal_fit.events import ScoredEvents
from rcwidgets.studies.signal_fit.settings import SignalFitSettings
from rcwidgets.studies.signal_fit.signals import Binned, Signal, Totals, reweighted, scan_range

_MOST_MASSES = 100


@dataclass(frozen=True)
class Peak:
    positions: np.ndarray
    shape: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
    """The centres and the widths in energy, at given positions."""
    factors: Callable[[EventSample, np.ndarray], np.ndarray] | None = None
    """By row and position: how far a simulated event stands for the signal there. None if all do alike."""
    uses_score: bool = True
    is_narrowed: bool = False
    """Whether the scan stops short for want of an efficiency."""

    def signal(self, whole: ScoredEvents, binned: Binned, binning: Binning) -> Signal:
        """Each slice of the score gets as many events as the signal sample has there."""
        slices = np.repeat(
            np.arange(len(binning.slices)), [len(one.energy_edges) - 1 for one in binning.slices]
        )
        together, factors = (slices[:, None] == slices).astype(float), self.factors
        searched = ~whole.is_control[[one.region for one in binning.slices]]
        counted = reweighted(binned, lambda at: factors(binned.sample, at)) if factors else None
        constant = binned.totals()

        def totals(positions: np.ndarray) -> Totals:
            yields, noise = counted(positions) if counted else constant
            yields, noise = together @ yields, noise @ together
            if not len(whole.signal.rows):  # the strength then counts events
                yields = np.ones_like(yields) * searched[slices, None] / searched.sum()
            centres, widths = (part[:, None] for part in self.shape(positions))
            shares = np.hstack([np.diff(ndtr((one.reach - centres) / widths)) for one in binning.slices])
            return shares[..., None] * yields, shares * noise

        return Signal(self.positions, totals)


def plan_peak(whole: ScoredEvents, settings: SignalFitSettings, notes: Notes) -> Peak:
    signal, background = whole.signal.searched, whole.background.searched
    if not len(signal.rows) and not len(background.rows):
        raise InputError(f"No row of column {settings.sample!r} is simulated. Add the background.")
    low, *_, high = settings.energy_edges or energy_range(signal, background)
    if low == high:
        raise InputError(f"Column {settings.energy!r} hardly varies, so it can show no peak. Fit a strength.")
    if whole.masses is not None:
        return _interpolated(whole.masses, signal, settings, notes)
    centre, own = _centre_and_width(signal)
    width = settings.peak_width or (own if 0 < own < (high - low) / 10 else (high - low) / 20)
    wanted = scan_range(settings, low, high)

    def peak(span: tuple[float, float], **more: object) -> Peak:
        positions = np.linspace(*span, settings.n_positions)
        return Peak(positions, lambda at: (at, np.full(len(at), width)), **more)  # type: ignore[arg-type]

    scores = np.r_[signal.score, background.score]
    if not signal.weight.any() or np.ptp(scores) == 0:
        return peak(wanted)
    if own < max((high - low) / 10, _centre_and_width(background)[1] / 2):
        known, factors = (centre - max(own, width), centre + max(own, width)), None
    else:
        tail = 0.002 if signal.exact else np.clip(10 / len(signal.rows), 0.002, 0.1)
        known = tuple(quantiles(signal.energy, signal.weight, np.array([tail, 1 - tail])))
        factors, wanted = (
            _nearby(whole.signal.nominal, width),
            scan_range(settings, max(low, known[0]), min(high, known[1])),
        )
    if known[0] <= wanted[0] and wanted[1] <= known[1]:
        return peak(wanted, factors=factors)
    reason = (
        f"The signal sample shows the score's efficiency only from {known[0]:.4g} to {known[1]:.4g} in "
        f"{settings.energy}"
    )
    remedy = "add signal at several masses, each given in a column signal_mass"
    if not settings.score_edges and (settings.cut is None or settings.cut <= scores.min()):
        notes.warn(
            settings.score, "not used", f"{reason}, so the scan does not use the score. To use it, {remedy}."
        )
        return peak(wanted, uses_score=False)
    span = _overlap(wanted, known, reason, f"leave `cut` and `score_edges` empty, or {remedy}", notes)
    return peak(span, factors=factors, is_narrowed=True)


def _centre_and_width(sample: EventSample) -> tuple[float, float]:
    if not len(sample.rows):
        return 0.0, 0.0
    low, centre, high = quantiles(sample.energy, sample.weight, ndtr([-1, 0, 1]))
    return centre, (high - low) / 2


def _overlap(
    wanted: tuple[float, float], known: tuple[float, ...], reason: str, remedy: str, notes: Notes
) -> tuple[float, float]:
    low, high = max(wanted[0], known[0]), min(wanted[1], known[1])
    if low >= high:
        raise InputError(f"{reason}, which is outside the scan. Move the scan, or {remedy}.")
    notes.warnings.append(
        f"{reason}, so nothing is tested or excluded beyond that. To scan further, {remedy}."
    )
    return low, high


def _nearby(whole: EventSample, width: float) -> Callable[[EventSample, np.ndarray], np.ndarray]:
    """For a broad sample: its events within the peak, scaled up to the whole sample."""

    def factors(sample: EventSample, positions: np.ndarray) -> np.ndarray:
        chosen, every = (
            np.exp(-0.5 * ((s.energy[:, None] - positions) / width) ** 2) for s in (sample, whole)
        )
        near = whole.weight @ every
        return np.divide(chosen * whole.weight.sum(), near, out=np.zeros_like(chosen), where=near > 1e-100)

    return factors


def _interpolated(by_row: np.ndarray, signal: EventSample, settings: SignalFitSettings, notes: Notes) -> Peak:
    """Yields, centres and widths are linear between the simulated masses."""
    masses = np.unique(by_row[signal.rows])
    if not 2 <= len(masses) <= _MOST_MASSES:
        raise InputError(
            f"Column {settings.signal_mass!r} has {len(masses):,} values in the nominal signal. Give each "
            "row the mass of its whole sample, or `exclude` the column."
        )
    centres, widths = np.array([_centre_and_width(signal.where(by_row[signal.rows] == m)) for m in masses]).T
    if not (widths := np.full(len(masses), settings.peak_width) if settings.peak_width else widths).all():
        raise InputError("The signal at some mass has no spread in energy. Set `peak_width`.")
    span = wanted = scan_range(settings, masses[0], masses[-1])
    reason = f"The signal is simulated from {masses[0]:.4g} to {masses[-1]:.4g} in {settings.signal_mass}"
    if wanted[0] < masses[0] or masses[-1] < wanted[1]:
        span = _overlap(wanted, (masses[0], masses[-1]), reason, "add signal at further masses", notes)
    notes.remarks.append(f"{reason}, at {len(masses)} masses, and interpolated between them.")

    def factors(sample: EventSample, positions: np.ndarray) -> np.ndarray:
        shares = np.array([np.interp(positions, masses, row) for row in np.eye(len(masses))])
        return (by_row[sample.rows, None] == masses) @ shares

    return Peak(
        np.linspace(*span, settings.n_positions),
        lambda at: (np.interp(at, masses, centres), np.interp(at, masses, widths)),
        factors,
        is_narrowed=span != wanted,
    )
