"""A table of scored events or of histograms, checked and sorted into signal, backgrounds and data."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from rcwidgets.core.errors import InputError
from rcwidgets.display.blocks import counted, listed
from rcwidgets.io.columns import find_column, find_columns
from rcwidgets.io.dataset import Notes
from rcwidgets.studies.signal_fit.event_sample import EventSample
from rcwidgets.studies.signal_fit.histograms import with_errors
from rcwidgets.studies.signal_fit.labels import (
    BACKGROUND,
    DATA,
    SIGNAL,
    optional_column,
    read_regions,
    read_samples,
)
from rcwidgets.studies.signal_fit.settings import SignalFitSettings
from rcwidgets.table.encoding import numbers
from rcwidgets.table.samples import MOST_CHANGE, event_weights, run_numbers

_KINDS = ("signal", "background", "data")
SURELY_SOME = 20
"""With this much background, an experiment sees no event less than once in 400 million."""


@dataclass(frozen=True)
class ScoredEvents:
    frame: pd.DataFrame
    signal: EventSample
    background: EventSample
    data: EventSample
    backgrounds: list[str]
    regions: list[str]
    is_control: np.ndarray
    """By region."""
    varied_samples: list[str]
    varied_weights: dict[str, str]
    """The name of each run that is a column of weights, by column."""
    lacking: list[str]
    """Of score and energy, those that the table does not have."""
    is_binned: bool
    masses: np.ndarray | None
    """By row of the table, if the signal is simulated at several."""

    @property
    def runs(self) -> list[str]:
        return ["nominal", *self.varied_samples, *self.varied_weights.values()]

    @cached_property
    def weights(self) -> tuple[np.ndarray, sparse.csr_array]:
        """By row of the table, its place; and by place, what that simulated row adds to each run."""
        rows, places = np.r_[self.signal.rows, self.background.rows], np.zeros(len(self.frame), int)
        places[rows] = np.arange(len(rows))
        return places, sparse.vstack([*map(self._weights, (self.signal, self.background))], format="csr")

    def _weights(self, sample: EventSample) -> sparse.csr_array:
        if not self.varied_weights:
            return sample.run_weights()
        size, nominal = len(sample.rows), sample.run == 0
        varied = (
            self.frame[list(self.varied_weights)].iloc[sample.rows[nominal]].to_numpy(float, na_value=np.nan)
        )
        varied = np.where(np.isnan(varied), sample.weight[nominal, None], varied)
        placed = sparse.eye_array(size, format="csr")[:, nominal] @ sparse.csr_array(varied)
        return sparse.hstack([sample.run_weights(), placed], format="csr")


def column_numbers(frame: pd.DataFrame, name: str, setting: str) -> np.ndarray:
    return numbers(frame[find_column(frame, name, setting)])


def read_events(frame: pd.DataFrame, settings: SignalFitSettings, notes: Notes) -> ScoredEvents:
    find_columns(frame, settings.exclude, "exclude")
    (samples, kinds), (regions, is_control) = read_samples(frame, settings), read_regions(frame, settings)
    kind, in_control = kinds[samples.codes], is_control[regions.codes]
    varied = optional_column(frame, settings, "variation")
    run, names = run_numbers(frame[varied], kind == DATA) if varied else (np.zeros(len(frame), int), [])
    weight, axes = _weights(frame, settings, kind, notes), _axes(frame, settings)
    score, energy = (axes.get(axis, np.zeros(len(frame))) for axis in ("score", "energy"))
    for region in np.flatnonzero(is_control):  # a control region may do without either
        rows = regions.codes == region
        score, energy = (np.where(rows & np.isnan(axis[rows]).all(), 0, axis) for axis in (score, energy))
    known = np.isfinite(score) & np.isfinite(energy)
    if not known.all():
        sizes = np.bincount(kind[~known], minlength=3)
        lost = [counted(n, f"{name} row") for name, n in zip(_KINDS, sizes, strict=True) if n]
        notes.warn("(rows)", "left out", f"Left out for want of a score or an energy: {listed(lost)}.")

    def sample(of: int) -> EventSample:
        rows, process = kind == of, (np.cumsum(kinds == of) - 1)[samples.codes]
        has_run = np.zeros((max((kinds == of).sum(), 1), len(is_control), len(names) + 1), bool)
        has_run[process[rows], regions.codes[rows], run[rows]] = True
        columns = (
            np.arange(len(frame)),
            score,
            energy,
            weight,
            weight**2,
            run,
            process,
            regions.codes,
            in_control,
        )
        return EventSample(*columns, has_run).where(known & rows)

    signal, background, data = map(sample, (SIGNAL, BACKGROUND, DATA))
    backgrounds = [name for name, of in zip(samples.names, kinds, strict=True) if of == BACKGROUND]
    if not len(signal.nominal.rows) and settings.signal_model != "peak":
        raise InputError(
            f"No nominal row of column {settings.sample!r} is scored signal. Add simulated signal, or name "
            "its samples in `signal`."
        )
    for name, has_run in zip(backgrounds, background.has_run, strict=False):
        if not has_run[:, 0].any():
            raise InputError(f"The sample {name!r} is only in varied runs. Name it as in the central run.")
    signal, background, is_binned = with_errors(frame, signal, background, settings, notes)
    if "score" not in axes and not is_binned:
        notes.warnings.append(
            "The table has no column score, so no cut was made. If it has one, set score to it."
        )
    events = ScoredEvents(
        frame,
        signal,
        background,
        data,
        backgrounds or ["background"],
        regions.names,
        is_control,
        names,
        _varied_weights(frame, settings),
        [axis for axis in ("score", "energy") if axis not in axes],
        is_binned,
        _masses(frame, signal, settings),
    )
    _check_totals(events)
    _check_regions(events)
    return events


def _axes(frame: pd.DataFrame, settings: SignalFitSettings) -> dict[str, np.ndarray]:
    needed = {
        "score": settings.cut is not None or settings.score_edges,
        "energy": settings.signal_model in ("oscillation", "peak") or settings.energy_edges,
    }
    present = [axis for axis in needed if needed[axis] or optional_column(frame, settings, axis)]
    return {axis: column_numbers(frame, getattr(settings, axis), axis) for axis in present}


def _masses(frame: pd.DataFrame, signal: EventSample, settings: SignalFitSettings) -> np.ndarray | None:
    column = optional_column(frame, settings, "signal_mass")
    if column is None or len(np.unique((masses := numbers(frame[column]))[signal.rows])) < 2:
        return None
    if np.isnan(masses[signal.rows]).any():
        raise InputError(f"Column {column!r} is empty in some signal rows. Fill it in.")
    if settings.signal_model != "peak":
        raise InputError(
            f"Column {column!r} holds signal at several masses, which would be added up. Set `signal_model` "
            "to peak, keep one mass, or `exclude` the column."
        )
    return masses


def _weights(frame: pd.DataFrame, settings: SignalFitSettings, kind: np.ndarray, notes: Notes) -> np.ndarray:
    name, is_data = find_column(frame, settings.weight, "weight"), kind == DATA
    weight = event_weights(frame[name], is_data)
    if (weight[is_data] < 0).any():
        raise InputError(
            f"Column {name!r} is negative in some data rows. Data must be counts: weigh each as 1."
        )
    if (weight[is_data] != 1).any():
        notes.add(name, "read as counts", "data rows have weights other than 1")
    if (weight[is_data] % 1 != 0).any():
        notes.warnings.append("Some data weights are fractions. The fit treats their sums as Poisson counts.")
    return weight


def _varied_weights(frame: pd.DataFrame, settings: SignalFitSettings) -> dict[str, str]:
    prefix = f"{settings.weight}_"
    named = find_columns(frame, settings.weight_columns, "weight_columns")
    columns = dict.fromkeys([*(name for name in frame.columns if name.startswith(prefix)), *named])
    others = {*find_columns(frame, settings.exclude, "exclude"), settings.yield_error}
    return {name: name.removeprefix(prefix) for name in columns if name not in others}


def _check_regions(events: ScoredEvents) -> None:
    """A region without data rows would be read as one that saw no event."""
    background, has_data = events.background.nominal, events.data.has_run.any(axis=(0, 2))
    expected = np.bincount(background.region, background.weight, len(events.regions))
    if has_data.any() and (empty := np.flatnonzero(~has_data & (expected > SURELY_SOME))).size:
        raise InputError(
            f"The region {events.regions[empty[0]]!r} has no data rows, but expects "
            f"{expected[empty[0]]:,.0f} events. Add its data, leave it out with `where`, or set `blind`."
        )


def _check_totals(events: ScoredEvents) -> None:
    """Catch runs that are not scaled to the exposure, and weight columns that hold factors."""
    samples = {"signal": events.signal, "background": events.background}
    totals = {name: sample.run_weights().sum(axis=0).tolist() for name, sample in samples.items()}
    for column in events.varied_weights:
        varied = column_numbers(events.frame, column, "weight_columns")
        for name, sample in samples.items():
            chosen = varied[sample.rows]
            totals[name].append(np.where(np.isnan(chosen), sample.weight, chosen) @ (sample.run == 0))
    for name, (nominal, *others) in totals.items():
        for run, total in zip(events.runs[1:], others, strict=True):
            if nominal > 0 and total and not nominal / MOST_CHANGE < total < nominal * MOST_CHANGE:
                raise InputError(
                    f"The varied run {run!r} has {total:.3g} {name} events, against {nominal:.3g}. Give "
                    "whole weights, not factors, scaled to the same exposure; or `exclude` its column."
                )
