"""From binned samples, in every run, to the model that is fitted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.likelihood.samples import Factor, Pull, Sample, relative_variance
from rcwidgets.studies.signal_fit.binning import Binning
from rcwidgets.studies.signal_fit.covariance import covariance_modes
from rcwidgets.studies.signal_fit.events import ScoredEvents
from rcwidgets.studies.signal_fit.facts import Method
from rcwidgets.studies.signal_fit.labels import optional_column
from rcwidgets.studies.signal_fit.settings import SignalFitSettings
from rcwidgets.studies.signal_fit.signals import Binned, Signal
from rcwidgets.studies.signal_fit.variations import Variations
from rcwidgets.table.samples import find_name

_MOST_FACTOR = 5.0
"""A larger change of a region's total is left in the shape: the log-normal's polynomial would swing."""


@dataclass(frozen=True)
class Normalisation:
    pull: Pull
    samples: list[int]
    """Places among the backgrounds. The signal comes after them."""
    up: float
    down: float | None


def read_normalisations(whole: ScoredEvents, settings: SignalFitSettings) -> list[Normalisation]:
    """The flat errors, which chi-square keeps linear, and those of named samples."""
    signal, backgrounds = len(whole.backgrounds), list(range(len(whole.backgrounds)))
    found = [
        Normalisation(
            Pull(name), samples, 1 + error, 1 / (1 + error) if settings.statistic == "poisson" else None
        )
        for name, samples in (("background_error", backgrounds), ("signal_error", [signal]))
        if (error := getattr(settings, name))
    ]
    names = [*whole.backgrounds, "signal", "background"]
    for name, factor in settings.normalisation_factors.items():
        place = find_name(names, name, "normalisations", "a sample")
        label, samples = f"{names[place]} normalisation", backgrounds if place > signal else [place]
        if factor is None and place == signal:
            raise InputError(
                "The signal's free normalisation is the strength. Take it out of `normalisations`."
            )
        if factor is None:
            found.append(Normalisation(Pull.normalisation(label), samples, 2.0, None))
        else:
            found.append(Normalisation(Pull(label), samples, factor, 1 / factor))
    return found


@dataclass(frozen=True)
class TableModel:
    """The pulls are the unisims, the normalisations, the covariance's modes, and last the multisims' runs."""

    whole: ScoredEvents
    settings: SignalFitSettings
    binning: Binning
    background: Binned
    signal: Signal
    variations: Variations
    normalisations: list[Normalisation]
    covariance: np.ndarray | None
    signal_yields: np.ndarray
    """By bin, of the signal sample as it is weighted."""

    def model(self, signal_yields: np.ndarray, signal_noise: np.ndarray) -> Model:
        """For the signal's yields by position, bin and run."""
        yields, noise = self._background_totals
        of_background, of_signal = self._modes
        backgrounds = tuple(
            self._sample(name, place, yields[None, place], of_background)
            for place, name in enumerate(self.whole.backgrounds)
        )
        signal = self._sample("signal", len(backgrounds), signal_yields, of_signal)
        total = np.broadcast_to(yields[..., 0].sum(axis=0), signal_noise.shape)
        variances = np.stack(np.broadcast_arrays(noise, signal_noise), 1)
        pulls = [*map(Pull, self._unisims), *(one.pull for one in self.normalisations)]
        pulls += [Pull(f"covariance mode {k + 1}") for k in range(of_signal.shape[1])]
        pulls += [Pull(f"multisim run {k + 1}") for k in range(self.n_multisim_runs)]
        return Model(
            backgrounds,
            (signal,),
            tuple(pulls),
            relative_variance(variances, np.stack([total, signal.yields], 1)),
            slack=noise * (total[0] <= 0),
            ceiling=self.signal.ceiling,
            poisson=self.settings.statistic == "poisson",
        )

    @property
    def n_multisim_runs(self) -> int:
        return sum(map(len, self.variations.multisims.values())) * ("multisim" in self.variations.used)

    @property
    def _unisims(self) -> dict[str, tuple[int, int]]:
        return self.variations.unisims if "unisim" in self.variations.used else {}

    @cached_property
    def _background_totals(self) -> tuple[np.ndarray, np.ndarray]:
        """Yields by sample, bin and run, and by bin the noise of their nominal sum."""
        yields, noise = self.background.totals()
        yields = yields.reshape(-1, len(self.binning), yields.shape[-1])
        noise = noise.reshape(yields.shape[:2]).sum(axis=0)
        sample = self.whole.background.nominal
        if not sample.exact and sample.weight.any():
            for bins in self.binning.regions.values():
                if not noise[bins].any():
                    # That no simulated event passed does not make the background zero: allow for one more.
                    noise[bins] = np.median(sample.weight[sample.weight != 0] ** 2) / len(noise[bins])
        return yields, noise

    @cached_property
    def _modes(self) -> tuple[np.ndarray, np.ndarray]:
        if self.covariance is None:
            return np.zeros((len(self.binning), 0)), np.zeros((len(self.binning), 0))
        background = self._background_totals[0][..., 0].sum(axis=0)
        return covariance_modes(
            self.covariance, background, self.signal_yields, self.settings.fractional_covariance
        )

    def _sample(self, name: str, place: int, runs: np.ndarray, modes: np.ndarray) -> Sample:
        is_signal = place == len(self.whole.backgrounds)
        nominal = np.maximum(runs[..., 0], 0) if is_signal else runs[..., 0]
        unisims = self.variations.unisim_shifts(runs)[..., : len(self._unisims)]
        parts = [unisims, np.zeros((*nominal.shape, len(self.normalisations))), nominal[..., None] * modes]
        if self.n_multisim_runs:
            parts.append(self.variations.shifts(runs, "multisim"))
        shifts = np.concatenate(parts, -1)
        bends, factors = np.zeros_like(shifts), []
        for pull, (up, down) in enumerate(self._unisims.values()):
            for bins in self.binning.regions.values() if up and down else ():
                ratios, (raised, lowered) = _size_and_shape(runs[:, bins][..., [0, up, down]])
                shifts[:, bins, pull], bends[:, bins, pull] = (raised - lowered) / 2, (raised + lowered) / 2
                if np.abs(ratios - 1).max() > 1e-12:
                    factors.append(Factor(pull, ratios[0], ratios[1], bins))
        for pull, one in enumerate(self.normalisations, len(self._unisims)):
            if place in one.samples and one.down is None and not one.pull.free:
                shifts[..., pull] = (one.up - 1) * nominal
            elif place in one.samples:
                factors.append(Factor(pull, one.up, one.down))
        for part in (shifts, bends):
            part[np.abs(part) < 1e-12 * np.abs(nominal[..., None])] = 0
        return Sample(name, nominal, shifts, bends, tuple(factors), group=int(is_signal))

    def methods(self) -> list[Method]:
        variations, found = self.variations, []
        for name in variations.methods():
            members = variations.unisims.values() if name == "unisim" else variations.multisims.values()
            shifts = variations.shifts(self._background_totals[0].sum(axis=0), name)
            method = Method(
                name=name,
                used=name in variations.used,
                n_runs=len({run for group in members for run in group} - {0}),
                n_parameters=len(variations.unisims) if name == "unisim" else 0,
                covariance=shifts @ shifts.T,
                noise=self._shift_noise(name),
            )
            found.append(method)
        return found

    def _shift_noise(self, method: str) -> np.ndarray:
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
        return np.bincount(keys % size, self.variations.noise(binned.summed(group, len(keys)), method), size)


def _size_and_shape(runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of two varied runs after the nominal one: its total's ratio, and the shift that is left."""
    nominal, *varied = np.moveaxis(runs, -1, 0)
    total, totals = nominal.sum(axis=1), np.sum(varied, axis=2)
    is_mild = ((totals > total / _MOST_FACTOR) & (totals < total * _MOST_FACTOR)).all(axis=0)
    ratios = np.divide(totals, total, out=np.ones_like(totals), where=is_mild)
    return ratios, varied / ratios[..., None] - nominal
