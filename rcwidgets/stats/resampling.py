"""Balanced train/test splits, by rows or by whole lots."""

from typing import NamedTuple

import numpy as np

from rcwidgets.core.folds import group_kinds


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray
    """Like `train`, row numbers with as many of one class as of the other."""
    spare: np.ndarray
    """Rows on the training side that undersampling left over, in random order."""


def training_side(
    y: np.ndarray, lots: np.ndarray | None, fraction: float, rng: np.random.Generator
) -> np.ndarray:
    """Whether each row is on the training side. Both sides get both classes."""
    units = np.arange(len(y)) if lots is None else lots
    kind = group_kinds(y, units)
    chosen = np.zeros(len(kind), bool)
    for members in (rng.permutation(np.flatnonzero(kind == k)) for k in np.unique(kind)):
        count = np.clip(round(fraction * len(members)), 1, max(len(members) - 1, 1))
        chosen[members[:count]] = True
    return chosen[units]


def balanced_split(y: np.ndarray, side: np.ndarray, most: int, rng: np.random.Generator) -> Split:
    """Undersample the commoner class on each side. `most` caps each class's rows on a side."""
    drawn, left = [], []
    for wanted in (side, ~side):
        classes = [rng.permutation(np.flatnonzero(wanted & (y == label))) for label in (False, True)]
        size = min(most, *map(len, classes))
        drawn.append(np.sort(np.concatenate([rows[:size] for rows in classes])))
        left.append(max(classes, key=len)[size:])
    return Split(drawn[0], drawn[1], left[0])
