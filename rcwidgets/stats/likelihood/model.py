"""A binned model of named samples with systematic errors, and its fits.

With strength μ, the signal's position m, and a pull θₖ for each systematic, a sample expects in bin i

    γᵢ Πₖ fₖ(θₖ) (nᵢ + Σₖ Dᵢₖ θₖ + Aᵢₖ |θₖ|),

times μ if it is signal. |θ| is smoothed near zero, f is a log-normal or free factor, and γ is the Gaussian
noise of the simulation. This is HistFactory's model. With D alone, it is that of linear pulls, which has a
covariance form. The bins of all regions lie side by side.
"""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rcwidgets.stats.likelihood.expectation import Terms, mean_slopes, packed, sample_yields
from rcwidgets.stats.likelihood.kernel import fit_all
from rcwidgets.stats.likelihood.objective import CENTRE, Constraints, fitted_gains
from rcwidgets.stats.likelihood.samples import Pull, Sample, relative_variance


class LikelihoodFits(NamedTuple):
    """Indexed by experiment, then by hypothesis. A failed fit has the value NaN."""

    value: np.ndarray
    """-2 ln L above the saturated model's, or chi-square, with the pull terms."""
    strength: np.ndarray
    pulls: np.ndarray


@dataclass(frozen=True)
class Model:
    backgrounds: tuple[Sample, ...]
    signals: tuple[Sample, ...]
    """A model of strength alone has one position."""
    pulls: tuple[Pull, ...]
    group_noise: np.ndarray
    """By position, group of samples and bin: the relative variance that the finite simulation gives."""
    slack: np.ndarray | float = 0.0
    """By bin: a variance that no yield scales, as for a background of which no simulated event passed."""
    ceiling: float = np.inf
    """The greatest strength that makes sense."""
    poisson: bool = True
    """False for Pearson's chi-square, whose variances are those with no pulls."""
    centres: np.ndarray | float = 0.0
    """By pull: where its constraint is centred. For a free one, the value that is assumed before a fit."""
    gains: np.ndarray | float = 1.0
    """The same for the noise factors, by group and bin."""

    @classmethod
    def of(
        cls,
        background: ArrayLike,
        signal: ArrayLike,
        background_shifts: ArrayLike | None = None,
        signal_shifts: ArrayLike = 0.0,
        background_noise: ArrayLike = 0.0,
        signal_noise: ArrayLike = 0.0,
    ) -> Self:
        """One background and one signal with linear pulls.

        The signal may have a row a position. Shifts are relative, by bin and pull. Noise is a variance.
        """
        b, s = (np.atleast_2d(np.asarray(yields, float)) for yields in (background, signal))
        shifts = np.zeros((b.size, 0)) if background_shifts is None else np.asarray(background_shifts, float)
        b_shifts = b[..., None] * shifts
        s_shifts = s[..., None] * (np.zeros_like(shifts) + signal_shifts)
        variances = np.zeros_like(s) + background_noise, np.zeros_like(s) + signal_noise
        noise = relative_variance(np.stack(variances, 1), np.stack(np.broadcast_arrays(b, s), 1))
        return cls(
            (Sample("background", b, b_shifts, 0 * b_shifts),),
            (Sample("signal", s, s_shifts, 0 * s_shifts, group=int(noise.any())),),
            tuple(Pull(f"pull {k + 1}") for k in range(shifts.shape[1])),
            noise if noise.any() else noise[:, :1],
            slack=variances[0][0] * (b[0] == 0),
        )

    @property
    def samples(self) -> tuple[Sample, ...]:
        return (*self.backgrounds, *self.signals)

    @property
    def n_positions(self) -> int:
        return len(self.signal)

    @property
    def n_pulls(self) -> int:
        return len(self.pulls)

    @cached_property
    def is_free(self) -> np.ndarray:
        return np.array([pull.free for pull in self.pulls], bool)

    @cached_property
    def background(self) -> np.ndarray:
        """By bin, with no pulls."""
        return sum((sample.yields[0] for sample in self.backgrounds), np.zeros(self.signal.shape[1]))

    @cached_property
    def signal(self) -> np.ndarray:
        """By position and bin, at strength 1 and with no pulls."""
        return np.sum([sample.yields for sample in self.signals], axis=0)

    @cached_property
    def events_per_strength(self) -> np.ndarray:
        """By position; 1 where there is no signal. The kernel counts in events, so any scale suits it."""
        total = self.signal.sum(axis=1)
        return np.where(total > 1e-100, total, 1.0)

    @cached_property
    def groups(self) -> np.ndarray:
        """By sample and bin."""
        return np.array([np.broadcast_to(s.group, self.background.shape) for s in self.samples], np.int64)

    @cached_property
    def _terms(self) -> Terms:
        return packed(self.backgrounds, self.signals, self.events_per_strength)

    @cached_property
    def _constraints(self) -> Constraints:
        variance = np.zeros((self.n_positions, 3, len(self.background)))
        variance[:, 0] = self.slack
        if not self.poisson:
            for m, events in enumerate(self.events_per_strength):
                below, at, above = (self.noise(m, size / events) for size in (-1, 0, 1))
                variance[m, 0] = at + self.background + 1e-30
                variance[m, 1] = (above - below) / 2 + self.signal[m] / events
                variance[m, 2] = np.maximum((above + below) / 2 - at, 0)
        columns = [(0.0, not p.free, p.events, p.low, p.high) for p in self.pulls]
        pulls = np.array(np.c_[np.reshape(columns, (-1, 5)), self.is_folded], order="C")
        pulls[:, CENTRE] = self.centres
        return Constraints(
            self.poisson,
            pulls,
            self.groups,
            np.array(self.group_noise * self.poisson, float, order="C"),
            np.zeros(self.group_noise.shape[1:]) + self.gains,
            variance,
            1e-3 * np.clip(self.background, 1e-4, 1),
        )

    @cached_property
    def _effects(self) -> tuple[np.ndarray, np.ndarray]:
        """By pull, in statistical errors: its shift and its bend, with a signal that can just be seen."""
        if not any(sample.bends.any() or sample.factors for sample in self.samples):
            return np.zeros(self.n_pulls), np.zeros(self.n_pulls)
        m = int(np.argmax(self.events_per_strength))
        strength = 3 * np.sqrt(self.background.sum() + 1) / self.events_per_strength[m]
        errors = np.sqrt(self.nominal(m, strength) + self.noise(m, strength) + 1e-9)[:, None]
        shift, bent = (np.linalg.norm(part / errors, axis=0) for part in self.sides(m, strength))
        return shift, bent

    @property
    def is_folded(self) -> np.ndarray:
        """By pull: whether it bends so much that a fluctuation could give it a minimum on each side."""
        shift, bent = self._effects
        return (bent > 0.05) & (bent > 0.3 * shift)

    @property
    def is_curved(self) -> np.ndarray:
        """By pull: whether it is not linear, and large enough to matter, but not folded."""
        shift, bent = self._effects
        return (bent > 1e-6) & ~self.is_folded & (np.hypot(shift, bent) > 0.2)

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
        After its counts, a row may have that experiment's own centres: of the pulls, then of the gains.
        """
        rows, n_bins = np.array(counts, float, order="C", ndmin=2), len(self.background)
        if rows.shape[1] not in (n_bins, n_bins + self.n_pulls + self.group_noise[0].size):
            raise ValueError(f"The model has {n_bins} bins, and the counts have {rows.shape[1]}.")
        every = np.arange(self.n_positions) if positions is None else np.asarray(positions, np.int64)
        where, held = (array.flatten() for array in np.broadcast_arrays(every, np.asarray(strengths, float)))
        scale = self.events_per_strength[where]
        bounds = np.where(np.isnan(held)[:, None], [0.0, self.ceiling], held[:, None]) * scale[:, None]
        values = np.empty((len(rows), len(where)))
        x = np.empty((*values.shape, self.n_pulls + 1))
        shared = self._constraints
        own = shared._replace(pulls=shared.pulls.copy(), gains=shared.gains.copy())  # the kernel writes these
        fit_all(rows, self._terms, own, where, bounds, tolerance, only_best, values, x)
        return LikelihoodFits(values, x[..., -1] / scale, x[..., :-1])

    def centred(self, counts: np.ndarray, position: int, strength: float, least: float = 0.0) -> Self:
        """The model whose nuisances are centred where these counts put them, under one hypothesis.

        A constrained one that would move by less than `least` of its error stays, unless it is curved.
        """
        fits = self.fit(counts, position, strength)
        if np.isnan(fits.value.item()):
            return self
        pulls, before = fits.pulls[0, 0], self._constraints
        x = np.r_[pulls, strength * self.events_per_strength[position]]
        gains = np.maximum(fitted_gains(np.array(counts, float), self._terms, before, position, x), 0)
        moved = np.abs(gains - before.gains) / np.sqrt(before.noise[position] + 1e-300)
        gains = np.where(moved < least, before.gains, gains)
        table = before.pulls.copy()
        moves = self.is_free | self.is_curved | (abs(pulls - self.centres) >= least)
        table[:, CENTRE] = np.where(moves, pulls, self.centres)
        model = copy(self)  # keeps the packed samples
        after = before._replace(pulls=table, gains=gains)
        vars(model).update(centres=table[:, CENTRE], gains=gains, _constraints=after)
        return model

    def yields(self, position: int, strength: float, pulls: np.ndarray | None = None) -> np.ndarray:
        """By sample and bin, for one set of pulls or a row of each; by default, at their centres."""
        found = self._without_gains(position, strength, pulls)
        return found if np.isscalar(self.gains) else found * np.take_along_axis(self.gains, self.groups, 0)

    def _without_gains(self, position: int, strength: float, pulls: np.ndarray | None) -> np.ndarray:
        pulls = np.zeros(self.n_pulls) + self.centres if pulls is None else pulls
        rows, events = (
            np.array(pulls, float, order="C", ndmin=2),
            strength * self.events_per_strength[position],
        )
        found = sample_yields(self._terms, position, events, rows)
        return found if pulls.ndim == 2 else found[0]

    def nominal(self, position: int, strength: float | np.ndarray) -> np.ndarray:
        """The expected counts with every nuisance at its centre; a row for each strength, if several."""
        background, signal = np.split(self.yields(position, 1.0), [len(self.backgrounds)])
        return np.maximum(background.sum(axis=0) + np.multiply.outer(strength, signal.sum(axis=0)), 0)

    def group_yields(self, position: int, strength: float, pulls: np.ndarray | None = None) -> np.ndarray:
        """By group and bin, before the noise factors."""
        yields, groups = self._without_gains(position, strength, pulls), range(self.group_noise.shape[1])
        return np.stack([(yields * (self.groups == group)).sum(axis=-2) for group in groups], -2)

    def noise(self, position: int, strength: float, pulls: np.ndarray | None = None) -> np.ndarray:
        """By bin, the variance of its mean that comes from the finite simulation."""
        slack, relative = np.zeros(len(self.background)) + self.slack, self.group_noise[position]
        if not relative.any():
            return slack
        return slack + (relative * self.group_yields(position, strength, pulls) ** 2).sum(axis=-2)

    def slopes(self, position: int, strength: float) -> np.ndarray:
        """By bin, how its mean changes with each pull at the centres, and last with a signal event."""
        x = np.r_[np.zeros(self.n_pulls) + self.centres, strength * self.events_per_strength[position]]
        return mean_slopes(self._terms, position, x).T

    def sides(self, position: int, strength: float) -> tuple[np.ndarray, np.ndarray]:
        """By bin and pull: half the difference of the counts at ±1, and their mean's departure."""
        steps = np.r_[np.eye(self.n_pulls), -np.eye(self.n_pulls)] * ~self.is_free
        moved = self.yields(position, strength, self.centres + steps).sum(axis=1)
        up, down = np.split(moved - self.yields(position, strength).sum(axis=0), 2)
        return (up - down).T / 2, (up + down).T / 2
