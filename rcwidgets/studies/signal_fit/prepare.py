"""From the table and the settings to binned counts and the model that predicts them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from rcwidgets.io.dataset import Dataset, Entry, Notes, describe_frame
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.studies.common.prepared import Prepared
from rcwidgets.studies.signal_fit.binning import (
    Binning,
    choose_binning,
    choose_cut,
    refuse_unfittable,
    select,
)
from rcwidgets.studies.signal_fit.events import ScoredEvents, optional_column, read_events, sample_codes
from rcwidgets.studies.signal_fit.settings import SignalFitSettings
from rcwidgets.studies.signal_fit.signals import Binned, Signal, choose_signal
from rcwidgets.studies.signal_fit.variations import Variations, read_variations

_SURELY_SOME = 20
"""With this much background, an experiment sees no event less than once in 400 million."""


@dataclass(frozen=True, repr=False)
class PreparedSignalFit(Prepared[SignalFitSettings]):
    whole: ScoredEvents
    """Before the cut."""
    cut: float
    binning: Binning
    background: Binned
    signal: Signal
    variations: Variations
    observed: np.ndarray | None
    """None in a blind analysis, and for a table of simulation alone."""

    def counts(self) -> dict[str, str]:
        yields = self.background_totals[0]
        return {
            "of the signal passes the cut": f"{self.kept()[0]:.0%}",
            "background events expected": f"{yields[:, 0].sum():,.1f}",
            "events observed": "–" if self.observed is None else f"{self.observed.sum():,.0f}",
            "bins": f"{len(self.binning)}",
            "varied runs": f"{yields.shape[1] - 1}",
        }

    @cached_property
    def background_totals(self) -> tuple[np.ndarray, np.ndarray]:
        """Yields by bin and run, and the nominal yields' noise."""
        yields, noise = (part[0] for part in self.background.totals())
        sample = self.whole.background.nominal
        if not noise.any() and not sample.exact and sample.weight.any():
            # That no simulated event passed does not make the background zero: allow for one more.
            noise = noise + np.median(sample.weight[sample.weight != 0] ** 2) / len(noise)
        return yields, noise

    def model(self, signal_yields: np.ndarray, signal_noise: np.ndarray) -> Model:
        """The pulls are the unisims, the flat errors, and last the multisims' runs."""
        yields, noise = self.background_totals
        flat = self._flat_errors().values()
        return Model(
            background=yields[:, 0],
            signal=np.maximum(signal_yields[..., 0], 0),
            background_shifts=self._relative_shifts(yields, [background for background, _ in flat]),
            signal_shifts=self._relative_shifts(signal_yields, [signal for _, signal in flat]),
            background_noise=noise,
            signal_noise=signal_noise,
            ceiling=self.signal.ceiling,
            poisson=self.settings.statistic == "poisson",
        )

    def kept(self) -> tuple[float, float]:
        """The shares of the signal and of the background that pass the selection."""
        signal, background = (
            select(sample, self.cut, self.settings).weight.sum() / (sample.weight.sum() or 1)
            for sample in (self.whole.signal.nominal, self.whole.background.nominal)
        )
        return signal, background

    def named_pulls(self) -> list[str]:
        """The names of the pulls that come before the multisims' runs."""
        return [*(self.variations.unisims if "unisim" in self.variations.used else ()), *self._flat_errors()]

    def _flat_errors(self) -> dict[str, tuple[float, float]]:
        errors = {
            "background_error": (self.settings.background_error, 0.0),
            "signal_error": (0.0, self.settings.signal_error),
        }
        return {name: pair for name, pair in errors.items() if any(pair)}

    def _relative_shifts(self, yields: np.ndarray, flat: list[float]) -> np.ndarray:
        nominal = yields[..., :1]
        parts = {method: self.variations.shifts(yields, method) for method in self.variations.used}
        nothing = yields[..., :0]
        shifts = np.concatenate(
            [parts.get("unisim", nothing), nominal * flat, parts.get("multisim", nothing)], -1
        )
        return np.divide(shifts, nominal, out=np.zeros_like(shifts), where=nominal > 0)

    def shift_noise(self, method: str) -> np.ndarray:
        """By bin, how much of the background's systematic variance is the noise of the varied runs."""
        binned, size = self.background, len(self.binning)
        if binned.sample.exact or not len(binned.bins):
            return np.zeros(size)
        column, events = (
            optional_column(self.whole.frame, self.settings, "event"),
            np.arange(len(binned.bins)),
        )
        if column is not None:
            shared = pd.factorize(self.whole.frame[column].iloc[binned.sample.rows])[0]
            events = np.where(shared < 0, events + len(events), shared)
        keys, group = np.unique(events * size + binned.bins, return_inverse=True)
        gather = sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
        return np.bincount(keys % size, self.variations.noise(gather @ binned.weights, method), size)


def blinded(dataset: Dataset, settings: SignalFitSettings) -> Dataset:
    """Without its data rows, and described afresh: even the number of rows would give the count away."""
    if not settings.blind or dataset.extras.get("blind"):
        return dataset
    frame = dataset.frame[sample_codes(dataset.frame, settings) < 2].reset_index(drop=True)
    source = describe_frame(
        frame, **dataset.source.model_dump(include={"name", "path", "simulated", "warnings"})
    )
    audit = (Entry("(rows)", "left out", "the data rows, unread, because the analysis is blind"),)
    return replace(dataset, frame=frame, source=source, audit=audit, extras={"blind": True})


def prepare(dataset: Dataset, settings: SignalFitSettings) -> PreparedSignalFit:
    """Choose the cut and the bins from the simulation, and count the events of every run in them."""
    settings = dataset.complete(settings)
    dataset = blinded(dataset, settings)
    notes = Notes(list(dataset.audit))
    whole = read_events(dataset.frame, settings, notes)
    variations = read_variations(whole.runs, settings, notes)
    cut = choose_cut(whole) if settings.cut is None else settings.cut
    signal, background, data = (
        select(s, cut, settings) for s in (whole.signal, whole.background, whole.data)
    )
    events = replace(whole, signal=signal, background=background, data=data)
    refuse_unfittable(events, cut, settings)
    binning = choose_binning(events, cut, settings, notes)
    counts = (
        np.bincount(binning.locate(data), data.weight, len(binning))
        if _has_data(whole, settings, notes)
        else None
    )
    shape = choose_signal(whole, events, binning, settings)
    binned = Binned(events, background, binning)
    return PreparedSignalFit(
        dataset, settings, notes, [], whole, cut, binning, binned, shape, variations, counts
    )


def _has_data(whole: ScoredEvents, settings: SignalFitSettings, notes: Notes) -> bool:
    """A table without data rows saw no events, unless its background makes that absurd."""
    if settings.blind or whole.data.has_run.any():
        return not settings.blind
    if whole.background.nominal.weight.sum() > _SURELY_SOME:
        return False
    notes.warnings.append("The table has no data rows. That was read as no event observed.")
    return True
