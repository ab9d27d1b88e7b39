"""Toy experiments, and Feldman and Cousins' construction from them.

A toy is thrown around the model's centres, which `as_fitted` puts where the data do, and is fitted as the
data are. The true nuisances stay at the centres and the toy draws its own measurements of them, as at the
LHC. For a linear or slight pull, and for slight noise, it is as good to draw the truth instead. With only
those, the likelihood ratio depends on the counts alone, so ties stay ties and a small systematic changes a
limit only a little. The truth is also drawn for a folded pull, whose sides differ widely: the data
may not say on which side it lies, and toys that assume one cover too seldom.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from rcwidgets.stats.confidence import BANDS, TIE, Limits, Surface, limits
from rcwidgets.stats.likelihood.model import Model

TOLERANCE = 1e-5
"""Of a toy's fits, in -2 ln L."""

_SLIGHT_NOISE = 0.04
"""Of a bin's Poisson variance."""
_MOST_POSITIONS = 21
_NEIGHBOURS = 4


def as_fitted(model: Model, counts: np.ndarray | None, position: int, strength: float) -> Model:
    """The model to throw toys of a hypothesis from. Slight pulls are left out, as they would break ties."""
    return model if counts is None else model.centred(counts, position, strength, least=0.25)


def experiments(
    model: Model, position: int, strength: float, pulls: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From rows of unit Gaussians for the pulls and for each bin's noise: the true mean counts, and the
    experiments' own centres as `Model.fit` takes them, which have no columns if they are the model's."""
    low, high = np.reshape([(pull.low, pull.high) for pull in model.pulls], (-1, 2)).T
    true = np.clip(model.centres + pulls * ~(model.is_free | model.is_curved), low, high)
    variance = model.noise(position, strength)
    is_measured = (variance > _SLIGHT_NOISE * model.nominal(position, strength)) & (model.slack == 0)
    means = model.yields(position, strength, true).sum(axis=1)
    means = np.maximum(means + noise * ~is_measured * np.sqrt(model.noise(position, strength, true)), 0)
    if not is_measured.any() and not model.is_curved.any():
        return means, means[:, :0]
    shares = model.group_noise[position] * model.group_yields(position, strength) / np.sqrt(variance + 1e-300)
    gains = model.gains - (noise * is_measured)[:, None] * shares
    return means, np.c_[model.centres - pulls * model.is_curved, gains.reshape(len(means), -1)]


def draw(model: Model, position: int, strength: float, size: int, rng: np.random.Generator) -> np.ndarray:
    """A row for each of `size` experiments: its counts, and after them any centres of its own."""
    pulls, noise = (rng.standard_normal((size, width)) for width in (model.n_pulls, len(model.background)))
    means, centres = experiments(model, position, strength, pulls, noise)
    return np.c_[rng.poisson(means), centres]


def ratios(
    model: Model, counts: np.ndarray, position: int, strength: float, search: bool = True
) -> np.ndarray:
    """Each experiment's -2 ln L at a hypothesis, above its best fit at any position, or at the same one."""
    others = np.roll(np.arange(model.n_positions), -position) if search else [position]
    strengths = np.r_[strength, np.full(len(others), np.nan)]
    values = model.fit(counts, np.r_[position, others], strengths, TOLERANCE, only_best=True).value
    return values[:, 0] - values.min(axis=1)


def critical_value(toy_ratios: np.ndarray, level: float) -> float:
    """The ratio that a further experiment stays within with a chance of at least `level`."""
    fitted = np.sort(toy_ratios[~np.isnan(toy_ratios)])
    rank = int(np.ceil(level * (len(fitted) + 1) - 1e-9))
    return float(fitted[rank - 1]) if rank <= len(fitted) else np.inf


@dataclass(frozen=True)
class Belt:
    """The hypotheses at which toys are thrown.

    For a strength alone they are the points of the scan. With a second parameter they are fewer: some
    positions, and at each the same distances from zero, between which critical values change slowly.
    """

    surface: Surface
    positions: np.ndarray
    distances: np.ndarray
    strengths: np.ndarray
    """By position and distance, ignoring the ceiling."""

    @classmethod
    def over(cls, surface: Surface) -> Self:
        n_positions = len(surface.strengths)
        if n_positions == 1:
            return cls(surface, np.zeros(1, int), surface.distance[0], surface.strengths)
        positions = np.unique(np.linspace(0, n_positions - 1, _MOST_POSITIONS).round().astype(int))
        farthest = 0.0 if surface.ratio is None else surface.distance[surface.ratio < 16].max()
        beyond = np.geomspace(7, farthest, 4)[1:] if farthest > 8 else np.zeros(0)
        distances = np.r_[0, 0.5, 1, 1.5, 2, 2.5, 3.25, 4.5, 7, beyond]
        strengths = [np.interp(distances[1:], surface.distance[m], surface.strengths[m]) for m in positions]
        return cls(surface, positions, distances, np.insert(strengths, 0, 0.0, axis=1))

    def hypotheses(self) -> tuple[list[tuple[int, float]], np.ndarray]:
        """The distinct (position, strength) pairs, and which one stands for each point of the belt."""
        strengths = np.minimum(self.strengths, self.surface.ceiling)
        positions = np.where(strengths > 0, self.positions[:, None], 0)  # no signal has no position
        pairs, index = np.unique(np.c_[positions.ravel(), strengths.ravel()], axis=0, return_inverse=True)
        return [(int(position), strength) for position, strength in pairs], index.reshape(strengths.shape)

    def critical_values(self, toy_ratios: list[np.ndarray], level: float) -> np.ndarray:
        """At each point of the belt, given the toys of each of `hypotheses`.

        The scan's points lie so close that the outermost to be accepted would be one whose toys happened
        to fall high. So neighbours are averaged, unless ties show that the steps between them are real.
        """
        found = np.array([max(critical_value(toys, level), 0.0) for toys in toy_ratios])
        critical = found[self.hypotheses()[1]]
        tied = [
            np.sum(np.abs(toys - c) < TIE) > max(2, len(toys) / 500)
            for toys, c in zip(toy_ratios, found, strict=True)
        ]
        if len(critical) > 1 or np.mean(tied) > 0.05:
            return critical
        row, last = critical[0], critical.size - 1
        reaches = [min(_NEIGHBOURS, i, last - i) for i in range(last + 1)]
        return np.array([[row[i - reach : i + reach + 1].mean() for i, reach in enumerate(reaches)]])

    def exclusions(self, model: Model, counts: np.ndarray) -> np.ndarray:
        """By experiment, the ratio at each point of the belt, or zero below the best fit there."""
        free = model.fit(counts, tolerance=TOLERANCE)
        held = model.fit(counts, self.positions[:, None], self.strengths, TOLERANCE).value
        ratio = (held - free.value.min(axis=1, keepdims=True)).reshape(-1, *self.strengths.shape)
        return np.maximum(ratio, 0) * (self.strengths > free.strength[:, self.positions, None])

    @staticmethod
    def banded(exclusions: np.ndarray) -> np.ndarray:
        """An upper limit falls as the ratio rises, so its quantiles follow from the ratio's."""
        return np.nanquantile(exclusions, ndtr(-BANDS), axis=0, method="inverted_cdf")

    def limits(self, level: float, critical: np.ndarray, banded: np.ndarray) -> Limits:
        return limits(self.surface, level, self.spread(critical), np.array([*map(self.spread, banded)]))

    def spread(self, at_belt: np.ndarray) -> np.ndarray:
        """Ratios at the belt's points, interpolated onto the whole scan."""
        distance = self.surface.distance
        if len(distance) == 1:
            return at_belt
        every = np.arange(len(distance))
        roots = np.array([np.interp(every, self.positions, column) for column in np.sqrt(at_belt).T]).T
        return np.array([np.interp(distance[m], self.distances, roots[m]) for m in every]) ** 2
