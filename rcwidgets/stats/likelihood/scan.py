"""The profile likelihood ratio on a grid of positions and strengths that follows its own shape."""

import numpy as np

from rcwidgets.stats.confidence import Surface
from rcwidgets.stats.likelihood.model import LikelihoodFits, Model


def best_fits(model: Model, counts: np.ndarray, positions: np.ndarray | None = None) -> LikelihoodFits:
    """By position, the best of several starts: errors of tens of percent can make a second minimum."""
    where = (np.arange(model.n_positions) if positions is None else positions)[:, None]
    events = np.sqrt(counts.sum() + 1) * np.array([0, np.nan, 2, np.nan, 10, np.nan])
    fits = model.fit(counts, where, events / model.events_per_strength[where])  # each free after a held one
    value, strength, pulls = (part[0, 1::2] for part in fits)
    best = 3 * np.arange(len(where)) + np.nan_to_num(value, nan=np.inf).reshape(-1, 3).argmin(axis=1)
    return LikelihoodFits(value[best], strength[best], pulls[best])


def scan(model: Model, counts: np.ndarray | None) -> Surface:
    """The ratio for the counts, if any, and for counts that equal the background as fitted to them."""
    null = model if counts is None else model.centred(counts, 0, 0.0)
    asimov = null.nominal(0, 0.0)
    step = 0.1 if model.n_positions == 1 else 0.25
    grids = [_contours(null, asimov, np.zeros(model.n_positions), np.arange(0, 7.01, step))]
    if counts is not None:
        fits, rises = best_fits(model, counts), np.arange(0, 5.01, step)
        grids += [_contours(model, counts, fits.strength, rises, side) for side in (-1, 1)]
    strengths = np.sort(np.column_stack([np.zeros(model.n_positions), *grids]), axis=1)
    if model.n_positions == 1:
        strengths = np.unique(strengths)[None]
    ratio = None
    if counts is not None:
        ratio = np.maximum(_profile(model, counts, strengths) - np.nanmin(fits.value), 0)
    distance = _rise(_profile(null, asimov, strengths))
    return Surface(strengths=strengths, ratio=ratio, distance=distance, ceiling=model.ceiling)


def _profile(model: Model, counts: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """A failed fit takes the value before it along its row."""
    positions = np.arange(model.n_positions)[:, None]
    values = model.fit(counts, positions, strengths, tolerance=1e-7).value.reshape(strengths.shape)
    known = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values.T))), axis=1)
    return np.take_along_axis(values, known, axis=1)


def _rise(values: np.ndarray) -> np.ndarray:
    """The root of each row's rise from its first value, made monotonic."""
    return np.sqrt(np.fmax.accumulate(np.fmax(values - values[:, :1], 0), axis=1))


def _contours(
    model: Model, counts: np.ndarray, start: np.ndarray, rises: np.ndarray, side: int = 1
) -> np.ndarray:
    """By position, about the strengths at which the root of the ratio has risen by `rises` from `start`."""
    events = _ladder(counts, 28) / model.events_per_strength[:, None]
    ladder = np.maximum(start[:, None] + side * events, 0)
    risen = _rise(_profile(model, counts, ladder))
    return np.array([np.interp(rises, rise, rungs) for rise, rungs in zip(risen, ladder, strict=True)])


def discovery_strengths(model: Model, position: int, sigmas: np.ndarray) -> np.ndarray:
    """The strengths whose median local significances are about `sigmas`, ignoring the ceiling."""
    strengths = _ladder(model.background, 60) / model.events_per_strength[position]
    values = model.fit(model.nominal(position, strengths), position, 0.0, tolerance=1e-7).value
    return np.interp(sigmas, _rise(values.T)[0], strengths)


def exclusion_strengths(model: Model, sigmas: float) -> np.ndarray:
    """By position, the strength that counts equal to the background would put `sigmas` away."""
    asimov = model.nominal(0, 0.0)
    rough = _contours(model, asimov, np.zeros(model.n_positions), sigmas * np.linspace(0, 1.5, 7))
    risen = _rise(_profile(model, asimov, rough))
    return np.array([np.interp(sigmas, *pair, right=np.inf) for pair in zip(risen, rough, strict=True)])


def _ladder(counts: np.ndarray, rungs: int) -> np.ndarray:
    """Numbers of signal events, from none to far more than the counts could hide."""
    return np.r_[0.0, np.geomspace(0.05, 100 * (counts.sum() + 10), rungs)]
