"""The chance that background alone looks like a signal, far into the tail.

Plain toys reach 4σ once in 30,000. Here they are drawn from a mixture of tilted experiments, each centred
on the likeliest way for the background to fake a signal of some size and position: its systematics and its
simulation noise lean as a fit without signal would have them, and the counts make up the rest. Weighting
each toy by its chance without the tilt, over its chance under the mixture, leaves no bias.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logsumexp

from rcwidgets.stats.chance import Chance
from rcwidgets.stats.confidence import TIE
from rcwidgets.stats.likelihood.linear import tangent, whitened
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.likelihood.scan import discovery_strengths
from rcwidgets.stats.toys.experiments import experiments


@dataclass(frozen=True)
class Tilts:
    """A row for each tilt."""

    pulls: np.ndarray
    noise: np.ndarray
    gains: np.ndarray
    """The factor on each bin's mean."""
    shares: np.ndarray

    @classmethod
    def towards(cls, model: Model, positions: Iterable[int], sigmas: np.ndarray) -> Self:
        """Tilts to each significance at each position. A tenth of the toys are left untilted."""
        linear = tangent(model)
        fakes = [linear.nominal(m, discovery_strengths(linear, m, sigmas)) for m in positions]
        counts = np.concatenate([linear.background[None], *fakes])
        fits = linear.fit(counts, 0, 0.0)
        fitted = np.where(np.isnan(fits.value), 0.0, fits.pulls[:, 0])
        pulls, variance = fitted * ~model.is_free, linear.noise(0, 0.0)
        gap = linear.yields(0, 0.0, fitted).sum(axis=1) - variance
        true = (gap + np.sqrt(gap**2 + 4 * counts * variance)) / 2
        gains = np.divide(counts, true, out=np.ones_like(true), where=(true > 0) & (counts > 0))
        shares = np.r_[0.1, np.full(len(counts) - 1, 0.9 / (len(counts) - 1))]
        return cls(pulls, np.sqrt(variance) * (gains - 1), gains, shares)

    def draw(self, model: Model, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Counts, and the logarithm of the weight that makes them stand for background alone."""
        chosen = rng.choice(len(self.shares), size, p=self.shares)
        pulls, noise = rng.normal(self.pulls[chosen]), rng.normal(self.noise[chosen])
        untilted, centres = experiments(model, 0, 0.0, pulls, noise)
        counts = rng.poisson(untilted * self.gains[chosen])
        log_ratios = (
            pulls @ self.pulls.T
            + noise @ self.noise.T
            - (np.sum(self.pulls**2, axis=1) + np.sum(self.noise**2, axis=1)) / 2
            + counts @ np.log(self.gains).T
            - untilted @ (self.gains - 1).T
        )
        return np.c_[counts, centres], -logsumexp(log_ratios + np.log(self.shares), axis=1)


def tail_chance(ratios: np.ndarray, log_weights: np.ndarray, observed: float) -> Chance:
    """The chance of a ratio at least as large as the one observed, from weighted toys."""
    if observed <= TIE:
        return Chance(log_p=0.0)
    fitted = ~np.isnan(ratios)
    beyond, size = log_weights[fitted & (ratios >= observed - TIE)], fitted.sum()
    if not len(beyond):
        return Chance(log_p=-np.inf)
    total = logsumexp(beyond)
    variance = np.exp(logsumexp(2 * beyond) - 2 * total) - 1 / size
    return Chance(log_p=min(total - np.log(size), 0.0), relative_error=np.sqrt(max(variance, 0)))


def search_length(model: Model) -> float:
    """The angle that the signal's shape turns through over all positions, measured against the errors."""
    shapes = whitened(model, model.signal.T)
    sizes = np.linalg.norm(shapes, axis=0)
    directions = shapes[:, sizes > 0] / sizes[sizes > 0]
    return float(np.arccos(np.clip(np.sum(directions[:, 1:] * directions[:, :-1], axis=0), -1, 1)).sum())
