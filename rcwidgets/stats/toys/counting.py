"""Feldman and Cousins' construction for one bin, summed over every count in place of toys."""

import numpy as np
from scipy.special import gammaln, ndtr

from rcwidgets.stats.confidence import BANDS, Limits, Region, Surface, limits
from rcwidgets.stats.likelihood.model import Model

_MOST_EVENTS = 200
_MOST_ERROR = 0.2
_GRID_POINTS = 3000


def is_countable(model: Model, counts: np.ndarray | None) -> bool:
    """One bin, few events, and errors so small and even that its mean is Gaussian."""
    if model.signal.shape != (1, 1) or not model.poisson or model.is_free.any() or np.any(model.centres):
        return False
    b, s = model.background.item(), model.events_per_strength.item()
    background = np.ravel(model.sides(0, 0.0)).reshape(2, -1)
    signal = np.ravel(model.sides(0, 1.0)).reshape(2, -1) - background
    (b_error, b_bend), (s_error, s_bend) = np.linalg.norm([background, signal], axis=2)
    b_noise, noise = (model.noise(0, strength).item() for strength in (0.0, 1.0))
    events = max(b, np.sqrt(b_noise), 0 if counts is None else counts[0])
    is_small = b_error <= _MOST_ERROR * b and s_error + np.sqrt(abs(noise - b_noise)) <= _MOST_ERROR * s
    return bool(events <= _MOST_EVENTS and is_small and b_bend <= b_error / 8 and s_bend <= s_error / 8)


def counted_limits(model: Model, counts: np.ndarray | None, surface: Surface, level: float) -> Limits:
    """The exact interval and expected limits, on a grid of strengths much finer than the scan's."""
    near = (surface.distance[0] < 6) | (False if surface.ratio is None else surface.ratio[0] < 20)
    last = min(np.flatnonzero(near)[-1] + 1, len(near) - 1)
    top = min(surface.strengths[0, last], 5 * _MOST_EVENTS / model.events_per_strength.item())
    strengths = np.linspace(0, top, _GRID_POINTS)
    chances = _chances(model, strengths)
    every = np.arange(len(chances))[:, None]
    ratio, best = _ratios(model, every, strengths)
    critical = np.quantile(ratio, level, axis=0, weights=chances, method="inverted_cdf")
    typical = np.quantile(every[:, 0], ndtr(BANDS), weights=chances[:, 0], method="inverted_cdf")
    banded = (ratio * (strengths > best))[typical, None]
    observed = None if counts is None else _ratios(model, counts, strengths)[0]
    fine = Surface(strengths=strengths[None], ratio=observed, distance=strengths[None], ceiling=model.ceiling)
    found = limits(fine, level, critical[None], banded)

    def lengthened(count: float, high: float) -> float:
        least = _monotonic_limit(count, model.background.item(), level) / model.events_per_strength.item()
        return min(max(high, least), model.ceiling)

    region = found.region
    if counts is not None and region is not None:
        region = Region(
            margin=region.margin, low=region.low, high=np.array([lengthened(counts[0], region.high[0])])
        )
    expected = [[lengthened(count, high)] for count, high in zip(typical, found.expected[:, 0], strict=True)]
    return Limits(level=level, region=region, expected=np.array(expected))


def _ratios(model: Model, counts: np.ndarray, strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    free = model.fit(counts)
    return np.maximum(model.fit(counts, 0, strengths).value - free.value, 0), free.strength


def _poisson(counts: np.ndarray, means: np.ndarray) -> np.ndarray:
    return np.exp(counts * np.log(np.maximum(means, 1e-300)) - means - gammaln(counts + 1))


def _chances(model: Model, strengths: np.ndarray) -> np.ndarray:
    """P(count | strength), by count and strength, averaged over the Gaussian error of the mean."""
    means = model.nominal(0, strengths)[:, 0]
    some = np.linspace(0, strengths[-1], 3)  # the variance is a parabola in the strength
    variances = [np.sum(model.sides(0, mu)[0] ** 2) + model.noise(0, mu).item() for mu in some]
    errors = np.sqrt(np.abs(np.polynomial.Polynomial.fit(some, variances, 2)(strengths)))
    counts = np.arange(means[-1] + 5 * np.sqrt(means[-1] + errors[-1] ** 2) + 10)[:, None]
    steps = np.linspace(-4.5, 4.5, 37) if errors.any() else np.zeros(1)
    return np.asarray(
        sum(np.exp(-z * z / 2) * _poisson(counts, np.maximum(means + z * errors, 0)) for z in steps)
    )


def _monotonic_limit(count: float, background: float, level: float) -> float:
    """The greatest upper limit, in events, that a slightly larger exact background would give.

    After a deficit, whole counts make the limit saw up and down with the background. Feldman and Cousins
    lengthen it so that it never rises with the background.
    """
    if count >= background:
        return 0.0
    counts = np.arange(background + 8 * np.sqrt(background + 4) + 20)[:, None]
    signal, most = np.linspace(0, 4 * np.sqrt(count + 2) + 2, 600), 0.0

    def ratio(n: np.ndarray | float, b: float) -> np.ndarray:
        best = np.maximum(n, b)
        return b + signal - best + n * (np.log(best) - np.log(b + signal))

    for b in background + np.arange(0, 1.5, 0.02):
        worse = ratio(counts, b) >= ratio(count, b) - 1e-9
        inside = (_poisson(counts, b + signal) * worse).sum(axis=0) > 1 - level
        most = max(most, signal[inside].max(initial=0))
    return most
