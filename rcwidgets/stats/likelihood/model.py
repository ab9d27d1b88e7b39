"""A binned model of signal over background, with systematic errors, and its fits.

With strength μ, the signal's position m, and one unit Gaussian pull θₖ for each systematic, bin i expects

    νᵢ = bᵢ (1 + Σₖ Bᵢₖ θₖ) + μ sₘᵢ (1 + Σₖ Sₘᵢₖ θₖ),

within the Gaussian noise of the simulation that gave b and s.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rcwidgets.stats.likelihood.kernel import KNEE, Sample, fit_all


class LikelihoodFits(NamedTuple):
    """Indexed by experiment, then by hypothesis. A failed fit has the value NaN."""

    value: np.ndarray
    """-2 ln L above the saturated model's, or chi-square, with the pull terms."""
    strength: np.ndarray
    pulls: np.ndarray


@dataclass(frozen=True)
class Model:
    background: np.ndarray
    """b, by bin."""
    signal: np.ndarray
    """s, by position and bin. A model of strength alone has one position."""
    background_shifts: np.ndarray
    """B, by bin and systematic: the relative change for one standard deviation."""
    signal_shifts: np.ndarray
    """S, by position, bin and systematic."""
    background_noise: np.ndarray
    """The variance of b that comes from the finite simulation."""
    signal_noise: np.ndarray
    ceiling: float = np.inf
    """The greatest strength that makes sense."""
    poisson: bool = True
    """False for Pearson's chi-square, whose variances are those with no pulls."""

    @classmethod
    def of(cls, background: ArrayLike, signal: ArrayLike, background_shifts: ArrayLike | None = None) -> Self:
        """A model with an exact simulation, whose systematics move only the background."""
        b, s = np.atleast_1d(np.asarray(background, float)), np.atleast_2d(np.asarray(signal, float))
        shifts = np.zeros((len(b), 0)) if background_shifts is None else np.asarray(background_shifts, float)
        return cls(b, s, shifts, np.zeros((len(s), *shifts.shape)), np.zeros_like(b), np.zeros_like(s))

    @property
    def n_positions(self) -> int:
        return len(self.signal)

    @property
    def n_pulls(self) -> int:
        return self.background_shifts.shape[1]

    @cached_property
    def events_per_strength(self) -> np.ndarray:
        """By position; 1 where there is no signal. The kernel counts in events, so any scale suits it."""
        total = self.signal.sum(axis=1)
        return np.where(total > 1e-100, total, 1.0)

    @cached_property
    def _samples(self) -> tuple[Sample, Sample]:
        def packed(*arrays: np.ndarray) -> Sample:
            first, second, third = (np.array(array, float, order="C") for array in arrays)
            return first, second, third

        total = self.events_per_strength[:, None]
        return (
            packed(self.background, self.background_shifts.T, self.background_noise),
            packed(self.signal / total, self.signal_shifts.mT, self.signal_noise / total**2),
        )

    def fit(
        self,
        counts: ArrayLike,
        positions: ArrayLike | None = None,
        strengths: ArrayLike = np.nan,
        tolerance: float = 1e-10,
        only_best: bool = False,
    ) -> LikelihoodFits:
        """Fit each row of counts under each hypothesis: a position's index, and a strength or NaN to fit it.

        By default the strength is fitted at every position. With `only_best`, a fit is dropped part way
        once it is clear that an earlier one is better, so only the first and the least value are exact.
        """
        rows = np.array(counts, float, order="C", ndmin=2)
        every = np.arange(self.n_positions) if positions is None else np.asarray(positions, np.int64)
        where, held = (array.flatten() for array in np.broadcast_arrays(every, np.asarray(strengths, float)))
        scale = self.events_per_strength[where]
        bounds = np.where(np.isnan(held)[:, None], [0.0, self.ceiling], held[:, None]) * scale[:, None]
        values = np.empty((len(rows), len(where)))
        x = np.empty((*values.shape, self.n_pulls + 1))
        fit_all(rows, *self._samples, self.poisson, where, bounds, tolerance, only_best, values, x)
        return LikelihoodFits(values, x[..., -1] / scale, x[..., :-1])

    def yields(self, position: int, strength: float, pulls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The expected background and signal in each bin, for one set of pulls or a row of each."""
        return (
            self.background * self._response(pulls @ self.background_shifts.T),
            strength * self.signal[position] * self._response(pulls @ self.signal_shifts[position].T),
        )

    def _response(self, shift: np.ndarray) -> np.ndarray:
        linear = 1 + shift
        if not self.poisson or (linear >= KNEE).all():
            return linear
        return np.where(linear >= KNEE, linear, KNEE * np.exp(np.minimum(linear, KNEE) / KNEE - 1))

    def nominal(self, position: int, strength: float | np.ndarray) -> np.ndarray:
        """The expected counts with no pulls; a row for each strength, if several are given."""
        return self.background + np.multiply.outer(strength, self.signal[position])

    def noise(self, position: int, strength: float) -> np.ndarray:
        return self.background_noise + strength**2 * self.signal_noise[position]

    def shifts(self, position: int, strength: float) -> np.ndarray:
        """The change in each bin's count for one standard deviation of each systematic."""
        signal = strength * self.signal[position][:, None] * self.signal_shifts[position]
        return self.background[:, None] * self.background_shifts + signal

    def covariance(self, position: int, strength: float) -> np.ndarray:
        """Of the counts: statistical, from the finite simulation, and systematic."""
        shifts = self.shifts(position, strength)
        return np.diag(self._variance(position, strength)) + shifts @ shifts.T

    def _variance(self, position: int, strength: float) -> np.ndarray:
        return np.maximum(self.nominal(position, strength) + self.noise(position, strength), 1e-9)

    def covariance_chi2(self, counts: np.ndarray, position: int, strength: float) -> float:
        """Chi-square with no pull terms. It equals the least chi-square over the pulls."""
        residual = counts - self.nominal(position, strength)
        return float(residual @ np.linalg.solve(self.covariance(position, strength), residual))

    def strength_error(self, position: int, strength: float) -> float:
        """The standard error of the strength, from the expected information."""
        shape = self.signal[position] / self.events_per_strength[position]
        information = shape @ np.linalg.solve(self.covariance(position, strength), shape)
        return float(information**-0.5 / self.events_per_strength[position]) if information > 0 else np.inf

    def pull_errors(self, position: int, strength: float) -> tuple[np.ndarray, np.ndarray]:
        """Each pull's error after the fit, and how far the strength moves when the pull moves by that."""
        scale = self.events_per_strength[position]
        slopes = np.column_stack([self.shifts(position, strength), self.signal[position] / scale])
        information = slopes.T @ (slopes / self._variance(position, strength)[:, None])
        prior = np.r_[np.ones(self.n_pulls), 0.0 if self.signal[position].any() else 1.0]
        covariance = np.linalg.inv(information + np.diag(prior))
        errors = np.sqrt(np.diag(covariance)[:-1])
        return errors, covariance[-1, :-1] / errors / scale

    def principal_pulls(self, signal_events: float, least: float) -> np.ndarray:
        """Orthonormal combinations of the pulls, as columns, by falling effect on the counts.

        Those that move the counts by less than `least` statistical errors, with a signal of
        `signal_events`, are left out. This is the covariance form at work: however many systematics there
        are, no more combinations matter than the counts have ways to move.
        """
        signal = signal_events * self.signal / self.events_per_strength[:, None]
        weight = signal / np.sqrt((self.background + signal + 1e-9) * self.n_positions)
        effects = np.concatenate(
            [
                np.sqrt(self.background)[:, None] * self.background_shifts,
                *weight[..., None] * self.signal_shifts,
            ]
        )
        variances, axes = np.linalg.eigh(effects.T @ effects)
        return axes[:, variances > least**2][:, ::-1]

    def rotated(self, axes: np.ndarray) -> Self:
        """The model whose pulls are the given combinations of this one's."""
        return replace(
            self, background_shifts=self.background_shifts @ axes, signal_shifts=self.signal_shifts @ axes
        )
