"""A table of scored events, checked and sorted into signal, background and data."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from rcwidgets.core.errors import InputError
from rcwidgets.display.blocks import counted, listed
from rcwidgets.io.columns import find_column, find_columns
from rcwidgets.io.dataset import Notes
from rcwidgets.studies.signal_fit.settings import MOST_BINS, SignalFitSettings
from rcwidgets.table.encoding import numbers
from rcwidgets.table.samples import event_weights, run_numbers

_SAMPLES = ("signal", "background", "data")
_MOST_CHANGE = 3.0
"""A varied run whose total is this many times the nominal one, or this share of it, is wrongly scaled."""


@dataclass(frozen=True)
class Sample:
    """Arrays by row."""

    rows: np.ndarray
    """Positions in the table."""
    score: np.ndarray
    energy: np.ndarray
    weight: np.ndarray
    run: np.ndarray
    """0 in the nominal run, and from 1 in `ScoredEvents.varied_samples`."""
    has_run: np.ndarray
    """By run: whether this sample has any row in it, before any cut."""
    exact: bool = False
    """Whether the weights are yields, with no simulation noise."""

    def where(self, keep: np.ndarray) -> Self:
        keep = np.flatnonzero(keep)
        rows, score, energy = self.rows[keep], self.score[keep], self.energy[keep]
        return replace(
            self, rows=rows, score=score, energy=energy, weight=self.weight[keep], run=self.run[keep]
        )

    @property
    def nominal(self) -> Self:
        return self.where(self.run == 0)


@dataclass(frozen=True)
class ScoredEvents:
    frame: pd.DataFrame
    signal: Sample
    background: Sample
    data: Sample
    varied_samples: list[str]
    varied_weights: dict[str, str]
    """The name of each run that is a column of weights, by column."""
    has_energy: bool

    @property
    def runs(self) -> list[str]:
        return ["nominal", *self.varied_samples, *self.varied_weights.values()]

    def weights(self, sample: Sample) -> sparse.csr_array:
        """What each row adds to each of `runs`. A run without this sample takes the nominal rows."""
        size, nominal = len(sample.rows), sample.run == 0
        shape = (size, len(sample.has_run))
        own = sparse.csr_array((sample.weight, (np.arange(size), sample.run)), shape=shape)
        own = own[:, np.where(sample.has_run, np.arange(shape[1]), 0)]
        varied = (
            self.frame[list(self.varied_weights)].iloc[sample.rows[nominal]].to_numpy(float, na_value=np.nan)
        )
        varied = np.where(np.isnan(varied), sample.weight[nominal, None], varied)
        placed = sparse.eye_array(size, format="csr")[:, nominal] @ sparse.csr_array(varied)
        return sparse.hstack([own, placed], format="csr")


def sample_codes(frame: pd.DataFrame, settings: SignalFitSettings) -> np.ndarray:
    """0 for signal, 1 for background and 2 for data."""
    column = find_column(frame, settings.sample, "sample")
    codes, labels = pd.factorize(frame[column], use_na_sentinel=False)
    names = [str(label).strip().casefold() for label in labels]
    if unknown := [
        repr(str(label)) for label, name in zip(labels, names, strict=True) if name not in _SAMPLES
    ]:
        raise InputError(
            f"Column {column!r} holds {listed(unknown, 3)}. Mark every row as signal, background or data."
        )
    return np.array([_SAMPLES.index(name) for name in names], int)[codes]


def named_numbers(frame: pd.DataFrame, name: str, setting: str) -> np.ndarray:
    return numbers(frame[find_column(frame, name, setting)])


def optional_column(frame: pd.DataFrame, settings: SignalFitSettings, setting: str) -> str | None:
    """A column that may be absent under its usual name, but not under a name that the user gave."""
    name = getattr(settings, setting)
    if name in settings.exclude or (name == setting and name not in frame.columns):
        return None
    return find_column(frame, name, setting)


def read_events(frame: pd.DataFrame, settings: SignalFitSettings, notes: Notes) -> ScoredEvents:
    find_columns(frame, settings.exclude, "exclude")
    kind = sample_codes(frame, settings)
    varied = optional_column(frame, settings, "variation")
    run, names = run_numbers(frame[varied], kind == 2) if varied else (np.zeros(len(frame), int), [])
    score, weight = named_numbers(frame, settings.score, "score"), _weights(frame, settings, kind, notes)
    energy = _energies(frame, settings)
    known = np.isfinite(score) & (True if energy is None else np.isfinite(energy))
    if not known.all():
        lost = [
            counted(n, f"{s} row")
            for s, n in zip(_SAMPLES, np.bincount(kind[~known], minlength=3), strict=True)
            if n
        ]
        notes.warn("(rows)", "left out", f"Left out for want of a score or an energy: {listed(lost)}.")
    whole = Sample(
        np.arange(len(frame)),
        score,
        np.zeros(len(frame)) if energy is None else energy,
        weight,
        run,
        np.ones(0, bool),
    )
    signal, background, data = (
        replace(
            whole.where(known & (kind == k)),
            has_run=np.bincount(run[kind == k], minlength=len(names) + 1) > 0,
        )
        for k in range(3)
    )
    if not len(signal.nominal.rows) and settings.signal_model != "peak":
        raise InputError(
            f"No nominal row of column {settings.sample!r} is scored signal. Add simulated signal."
        )
    signal, background = _mark_exact(signal, background, settings, notes)
    events = ScoredEvents(
        frame, signal, background, data, names, _varied_weights(frame, settings), energy is not None
    )
    _check_totals(events)
    return events


def _energies(frame: pd.DataFrame, settings: SignalFitSettings) -> np.ndarray | None:
    needed = settings.signal_model in ("oscillation", "peak") or settings.energy_edges
    if needed or optional_column(frame, settings, "energy"):
        return named_numbers(frame, settings.energy, "energy")
    return None


def _weights(frame: pd.DataFrame, settings: SignalFitSettings, kind: np.ndarray, notes: Notes) -> np.ndarray:
    name, is_data = find_column(frame, settings.weight, "weight"), kind == 2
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
    return {name: name.removeprefix(prefix) for name in columns if name not in settings.exclude}


def _mark_exact(
    signal: Sample, background: Sample, settings: SignalFitSettings, notes: Notes
) -> tuple[Sample, Sample]:
    """One row, or one row of each sample at each point, states a yield: no simulation looks like that."""
    s, b = signal.nominal, background.nominal
    is_histogram = False
    if 0 < len(s.rows) <= MOST_BINS and 0 < len(b.rows) <= MOST_BINS:
        s_points, b_points = (set(zip(sample.score, sample.energy, strict=True)) for sample in (s, b))
        distinct = (len(s_points), len(b_points)) == (len(s.rows), len(b.rows))
        is_histogram = distinct and 2 * len(s_points & b_points) >= len(s_points)
    marked = []
    for name, sample, rows in (("signal", signal, len(s.rows)), ("background", background, len(b.rows))):
        stated = is_histogram or rows == 1
        if stated and settings.simulation_noise:
            notes.add(settings.weight, "read as exact", f"the {name} has one row for each yield")
        marked.append(replace(sample, exact=stated or not settings.simulation_noise))
    return marked[0], marked[1]


def _check_totals(events: ScoredEvents) -> None:
    """Catch runs that are not scaled to the exposure, and weight columns that hold factors."""
    samples = {"signal": events.signal, "background": events.background}
    totals = {name: np.bincount(s.run, s.weight, len(s.has_run)).tolist() for name, s in samples.items()}
    for column in events.varied_weights:
        varied = named_numbers(events.frame, column, "weight_columns")
        for name, sample in samples.items():
            chosen = varied[sample.rows]
            totals[name].append(np.where(np.isnan(chosen), sample.weight, chosen) @ (sample.run == 0))
    for name, (nominal, *others) in totals.items():
        for run, total in zip(events.runs[1:], others, strict=True):
            if nominal > 0 and total and not nominal / _MOST_CHANGE < total < nominal * _MOST_CHANGE:
                raise InputError(
                    f"The varied run {run!r} has {total:.3g} {name} events, against {nominal:.3g}. Give "
                    "whole weights, not factors, scaled to the same exposure; or `exclude` its column."
                )
