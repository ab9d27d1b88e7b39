"""Dealing rows into folds, for the estimators and the studies alike."""

import numpy as np


def dealing_order(
    kinds: np.ndarray, rng: np.random.Generator, groups: np.ndarray | None = None
) -> np.ndarray:
    """Each row's place, from 0, in a random order that runs through one kind after another.

    Evenly spaced places so share out every kind. The rows of a group have one place.
    """
    members = np.arange(len(kinds)) if groups is None else np.unique(groups, return_inverse=True)[1]
    kind = group_kinds(kinds, members)
    return np.argsort(np.argsort(kind + rng.random(len(kind))))[members]


def group_kinds(kinds: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Twice the lowest kind in each group, and one more if it holds others too."""
    lowest = np.full(groups.max() + 1, np.inf)
    np.minimum.at(lowest, groups, kinds.astype(float))
    return 2 * lowest + (np.bincount(groups, kinds > lowest[groups]) > 0)


def stratified_folds(
    y: np.ndarray, n_folds: int, n_repeats: int, rng: np.random.Generator, groups: np.ndarray | None = None
) -> np.ndarray:
    """Fold numbers, repeats by rows. A group stays in one fold, and each class is dealt out evenly."""
    return np.array([dealing_order(y, rng, groups) % n_folds for _ in range(n_repeats)])
