"""Tell rows that are the bins of histograms from rows that are simulated events."""

import numpy as np

from rcwidgets.studies.signal_fit.settings import MOST_BINS

_MOST_STACKED = 20
"""Histograms under one sample's name."""


def are_histograms(signal: np.ndarray, background: np.ndarray) -> bool:
    """Whether the samples have a row each at the same few points: no simulation looks like that.

    The columns are process, region, score, energy and weight. Several histograms may share the name of a
    background. Events that share a point differ from those in that they share a weight too.
    """
    if (
        not 0 < len(signal) <= MOST_BINS * _MOST_STACKED
        or not 0 < len(background) <= 10 * MOST_BINS * _MOST_STACKED
    ):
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
