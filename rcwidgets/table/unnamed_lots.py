"""Lots that no column names, seen where many inputs jump together and then hold their level."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from rcwidgets.stats.clustering import unit_means

_SIDE = 3  # rows that are compared on each side of a cut
_FEWEST_INPUTS, _FEWEST_LOTS = 16, 12


def lots_in_order(inputs: np.ndarray) -> np.ndarray | None:
    """Each row's lot. `inputs` are standardised variables by rows, in the order of time."""
    memory = np.einsum("ij,ij->i", inputs[:, 1:], inputs[:, :-1]) / inputs.shape[1]
    x = inputs[memory > max(0.15, 4 / np.sqrt(inputs.shape[1]))]
    if len(x) < _FEWEST_INPUTS:
        return None
    change = np.zeros(x.shape[1])
    for row in x:
        squares = np.convolve(row, np.repeat([1, -1], _SIDE), "valid") ** 2
        change[_SIDE : 1 - _SIDE] += np.minimum(squares / (squares.mean() or 1), 10)
    is_peak = change == maximum_filter1d(change, 2 * _SIDE + 1)
    codes = np.cumsum(is_peak & (change > 2.5 * np.quantile(change, 0.25)))
    # Lots are of like size. Spells of any length, as between repairs, are drift, which the tests allow for.
    if len(sizes := np.bincount(codes)) < _FEWEST_LOTS or sizes.max() > 4 * np.median(sizes):
        return None
    # Inputs that drift can be cut into steps too, but they go on drifting between the cuts.
    rest = x - unit_means(x, codes)[:, codes]
    left = np.einsum("ij,ij->i", rest[:, 1:], rest[:, :-1]) / (np.einsum("ij,ij->i", rest, rest) + 1e-9)
    is_cut, steps = np.diff(codes) > 0, np.diff(x) ** 2
    jump = steps[:, is_cut].mean(axis=1) / (steps[:, ~is_cut].mean(axis=1) + 1e-9)
    return codes if np.median(left) < 0.05 and np.median(jump) > 1.4 else None
