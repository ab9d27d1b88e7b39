"""Tell rows that are the bins of histograms from rows that are simulated events."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.display.blocks import listed
from rcwidgets.io.dataset import Notes
from rcwidgets.studies.signal_fit.event_sample import EventSample
from rcwidgets.studies.signal_fit.labels import optional_column
from rcwidgets.studies.signal_fit.settings import MOST_BINS, SignalFitSettings
from rcwidgets.table.encoding import numbers

LEAST_SIMULATED = 10
"""Effective background events in a bin. With fewer, its noise is far from Gaussian."""
_MOST_STACKED = 20
"""Histograms under one sample's name."""
_MOST_ROWS = 10 * MOST_BINS * _MOST_STACKED


def with_errors(
    frame: pd.DataFrame,
    signal: EventSample,
    background: EventSample,
    settings: SignalFitSettings,
    notes: Notes,
) -> tuple[EventSample, EventSample, bool]:
    """Both samples with each row's variance, and whether the background is given in bins."""
    column = optional_column(frame, settings, "yield_error")
    errors = numbers(frame[column]) if column else np.full(len(frame), np.nan)
    if ((errors < 0) | np.isinf(errors))[np.r_[signal.rows, background.rows]].any():
        raise InputError(f"Column {column!r} is negative or infinite in some rows. Give standard errors.")
    points = [_points(sample.nominal) for sample in (signal, background)]
    are_both, marked, guessed = _are_histograms(*points), [], []
    for name, sample, own_points in zip(("signal", "background"), (signal, background), points, strict=True):
        own = errors[sample.rows]
        given = ~np.isnan(own[sample.run == 0])
        stated = are_both or len(given) == 1 or (given.any() and given.all()) or _is_grid(own_points)
        if stated and not given.all() and settings.simulation_noise:
            notes.add(settings.weight, "read as exact", f"the {name} has one row for each yield")
            guessed.append(name + " that have no error" * bool(given.any()))
        variance = np.where(np.isnan(own), sample.variance * (not stated), own**2) * settings.simulation_noise
        marked.append(replace(sample, variance=variance, exact=bool(stated or not settings.simulation_noise)))
    if guessed:
        notes.remarks.append(
            f"The rows of the {listed(guessed)} were read as exact yields. A column yield_error gives errors."
        )
    nominal = marked[1].nominal
    if not nominal.exact and nominal.weight.sum() ** 2 < LEAST_SIMULATED * nominal.variance.sum():
        notes.warnings.append(
            "The background's rows were read as a handful of simulated events, whose noise is large. If they "
            "are yields, add a column yield_error, or turn simulation_noise off."
        )
    return marked[0], marked[1], bool(stated)


def _points(sample: EventSample) -> np.ndarray:
    """Columns of process, region, score, energy and weight. No rows, if they are too many to be bins."""
    columns = sample.process, sample.region, sample.score, sample.energy, sample.weight
    return np.column_stack(columns) if len(sample.rows) <= _MOST_ROWS else np.zeros((0, 5))


def _is_grid(points: np.ndarray) -> bool:
    """Whether each sample has one row at each of some evenly spaced energies, and one score."""
    if len(points) < 5 or np.ptp(points[:, 2]) > 0 or len(np.unique(points[:, :4], axis=0)) < len(points):
        return False
    steps = [np.diff(np.unique(points[points[:, 1] == region, 3])) for region in np.unique(points[:, 1])]
    return all(3 <= len(step) < MOST_BINS and np.allclose(step, step[0], rtol=1e-3, atol=0) for step in steps)


def _are_histograms(signal: np.ndarray, background: np.ndarray) -> bool:
    """Whether the samples have a row each at the same few points: no simulation looks like that.

    Several histograms may share the name of a background. Events that share a point differ from those in that
    they share a weight too, or lie unevenly.
    """
    if not len(signal) or not len(background):
        return False
    if len(np.unique(signal[:, :4], axis=0)) < len(signal):
        return False
    signal_points, points = ({*map(tuple, rows[:, 1:4].tolist())} for rows in (signal, background))
    if 2 * len(signal_points & points) < len(signal_points):
        return False
    stacked = np.unique(background[:, :4], axis=0, return_counts=True)[1]
    if stacked.max() == 1:
        return True
    is_even = len(points) > 1 and np.ptp(stacked) == 0
    is_varied = 2 * len(np.unique(background[:, 4])) > len(background)
    return bool(stacked.max() <= _MOST_STACKED and (is_even or is_varied))
