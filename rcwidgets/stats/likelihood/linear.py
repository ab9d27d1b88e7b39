"""A model near its centres, where it is linear: errors, the covariance form, and fewer pulls."""

from dataclasses import replace

import numpy as np

from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.likelihood.samples import Pull, Sample

_FREE_WIDTH = 1e3
"""Stands in for the error of a free normalisation."""


def count_variance(model: Model, position: int, strength: float) -> np.ndarray:
    """By bin: statistical, and from the finite simulation."""
    return np.maximum(model.nominal(position, strength) + model.noise(position, strength), 1e-9)


def parameter_covariance(model: Model, position: int, strength: float) -> np.ndarray:
    """Of the pulls and, last, the number of signal events, from the expected information."""
    slopes = model.slopes(position, strength)
    information = slopes.T @ (slopes / count_variance(model, position, strength)[:, None])
    prior = np.r_[_widths(model) ** -2, 0.0 if slopes[:, -1].any() else 1.0]
    sizes = np.sqrt(np.diag(information) + prior)
    scaled = (information + np.diag(prior)) / np.outer(sizes, sizes)
    return np.linalg.inv(scaled + 1e-14 * np.eye(len(sizes))) / np.outer(sizes, sizes)


def _widths(model: Model) -> np.ndarray:
    return np.array([1e-9 if p.low == p.high else _FREE_WIDTH if p.free else 1.0 for p in model.pulls])


def strength_error(model: Model, position: int, strength: float) -> float:
    if not model.signal[position].any():
        return np.inf
    variance = parameter_covariance(model, position, strength)[-1, -1]
    return float(np.sqrt(variance) / model.events_per_strength[position])


def strength_errors(model: Model, position: int, strength: float) -> tuple[float, float, float]:
    """From counting alone, with simulation noise, and with the systematics too."""
    shape, scale = model.slopes(position, strength)[:, -1], model.events_per_strength[position]
    if not shape.any():
        return np.inf, np.inf, np.inf
    variances = np.maximum(model.nominal(position, strength), 1e-9), count_variance(model, position, strength)
    counting, noisy = (float(np.sum(shape**2 / variance) ** -0.5 / scale) for variance in variances)
    return counting, noisy, strength_error(model, position, strength)


def pull_errors(model: Model, position: int, strength: float) -> tuple[np.ndarray, np.ndarray]:
    """Each pull's error after the fit, and how far the strength moves when the pull moves by that."""
    covariance = parameter_covariance(model, position, strength)
    errors = np.sqrt(np.diag(covariance)[:-1])
    return errors, covariance[-1, :-1] / errors / model.events_per_strength[position]


def whitened(model: Model, shapes: np.ndarray) -> np.ndarray:
    """Columns of counts by bin, in units of the errors that background alone has."""
    errors = np.sqrt(count_variance(model, 0, 0.0))[:, None]
    axes, sizes, _ = np.linalg.svd(
        model.slopes(0, 0.0)[:, :-1] * _widths(model) / errors, full_matrices=False
    )
    scaled = shapes / errors
    return scaled - axes @ ((1 - 1 / np.hypot(1, sizes))[:, None] * (axes.T @ scaled))


def _one_sample(
    model: Model, mean: np.ndarray, shifts: np.ndarray, noise: np.ndarray, poisson: bool
) -> Model:
    """A model with these yields as its background, linear pulls, and the same signal."""
    nothing = np.zeros((*model.signal.shape, model.n_pulls))
    return Model(
        (Sample("background", mean[None], shifts[None], nothing[:1]),),
        (Sample("signal", model.signal, nothing, nothing),),
        tuple(Pull(pull.name, pull.free) for pull in model.pulls),
        np.zeros((model.n_positions, 1, len(mean))),
        slack=noise,
        poisson=poisson,
    )


def tangent(model: Model) -> Model:
    """The Poisson model of linear pulls that touches this one at its centres, without signal."""
    shifts = model.slopes(0, 0.0)[:, :-1] * [pull.low < pull.high for pull in model.pulls]
    return _one_sample(model, model.nominal(0, 0.0), shifts, model.noise(0, 0.0), poisson=True)


def chi2_forms(model: Model, counts: np.ndarray, position: int, strength: float) -> tuple[float, float]:
    """Chi-square with linear pull terms, and in the covariance form. The two are equal."""
    mean, variance = model.nominal(position, strength), count_variance(model, position, strength)
    shifts, residual = model.sides(position, strength)[0], counts - mean
    with_pulls = _one_sample(model, mean, shifts, variance - mean, poisson=False).fit(counts, 0, 0.0).value
    return with_pulls.item(), float(
        residual @ np.linalg.solve(np.diag(variance) + shifts @ shifts.T, residual)
    )


def linear_pulls(model: Model) -> np.ndarray:
    """By pull: whether it is a plain unit Gaussian that only shifts yields in proportion."""
    plain = np.array([pull == Pull(pull.name) for pull in model.pulls], bool) & (model.centres == 0)
    for sample in model.samples:
        plain &= ~sample.bends.any(axis=(0, 1))
        plain[[factor.pull for factor in sample.factors]] = False
    return plain


def principal_pulls(model: Model, chosen: np.ndarray, signal_events: float, least: float, name: str) -> Model:
    """The model with the `chosen` linear pulls turned into combinations, by falling effect on the counts.

    Those that move the counts by less than `least` statistical errors, with a signal of `signal_events`,
    are left out. This is the covariance form at work: however many systematics there are, no more
    combinations matter than the counts have ways to move.
    """
    strengths = signal_events / model.events_per_strength[:, None]
    weight = strengths / np.sqrt(
        (np.abs(model.background + strengths * model.signal) + 1e-9) * model.n_positions
    )
    backgrounds = [sample.shifts[0][:, chosen] for sample in model.backgrounds]
    effects = np.concatenate(
        [shifts / np.sqrt(np.abs(model.background) + 1e-9)[:, None] for shifts in backgrounds]
        + [rows for sample in model.signals for rows in weight[..., None] * sample.shifts[..., chosen]]
    )
    variances, axes = np.linalg.eigh(effects.T @ effects)
    axes = axes[:, variances > least**2][:, ::-1]
    axes = axes * np.where(sum(shifts.sum(axis=0) @ axes for shifts in backgrounds) < 0, -1, 1)
    place = np.cumsum(~chosen) - 1

    def turned(sample: Sample) -> Sample:
        modes = sample.shifts[..., chosen] @ axes
        return replace(
            sample,
            shifts=np.concatenate([sample.shifts[..., ~chosen], modes], -1),
            bends=np.concatenate([sample.bends[..., ~chosen], 0 * modes], -1),
            factors=tuple(factor._replace(pull=int(place[factor.pull])) for factor in sample.factors),
        )

    modes = [Pull(f"{name} {number + 1}") for number in range(axes.shape[1])]
    return replace(
        model,
        backgrounds=tuple(map(turned, model.backgrounds)),
        signals=tuple(map(turned, model.signals)),
        pulls=(*(pull for pull, gone in zip(model.pulls, chosen, strict=True) if not gone), *modes),
        centres=np.r_[(np.zeros(model.n_pulls) + model.centres)[~chosen], np.zeros(len(modes))],
    )
