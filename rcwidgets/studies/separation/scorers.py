"""Every kind of fitted classifier as plain arrays, so that what is measured is exactly what is saved."""

from collections.abc import Callable
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from rcwidgets.core.facts import Facts
from rcwidgets.models.trees.ensemble import Ensemble

_CHUNK = 8192


class Quantiles(Facts):
    """A strictly rising map of values into (0, 1): the share of a sample that lies below them."""

    knots: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, weight: np.ndarray, n_knots: int = 200) -> Self:
        distinct, place = np.unique(values, return_inverse=True)
        mass = np.bincount(place, weight) / weight.sum()
        below = np.cumsum(mass)
        chosen = np.unique(np.searchsorted(below, np.linspace(0, 1, n_knots + 1)).clip(max=len(mass) - 1))
        return cls(knots=distinct[chosen], shares=(below - mass / 2)[chosen].clip(1e-6, 1 - 1e-6))

    def share(self, values: np.ndarray) -> np.ndarray:
        # Past either end, the rest of the way to 0 or 1 shrinks as 1 / distance, so the order survives.
        width = (self.knots[-1] - self.knots[0]) / 10 or 1.0
        under, over = ((gap / width).clip(min=0) for gap in (self.knots[0] - values, values - self.knots[-1]))
        inside = np.interp(values, self.knots, self.shares)
        return inside / (1 + under) + (1 - inside) * over / (1 + over)


class Normalizer(Facts):
    """Each input to its normal score. An empty cell becomes 0 and raises a flag, in a further column."""

    columns: list[Quantiles]
    flagged: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray, weight: np.ndarray) -> Self:
        known = ~np.isnan(matrix)
        columns = [
            Quantiles.of(column[rows], weight[rows]) if rows.any() else Quantiles.of(np.zeros(1), np.ones(1))
            for column, rows in zip(matrix.T, known.T, strict=True)
        ]
        return cls(columns=columns, flagged=np.flatnonzero(~known.all(axis=0)))

    def apply(self, matrix: np.ndarray) -> np.ndarray:
        from scipy.special import ndtri

        normal = [
            np.interp(column, scale.knots, ndtri(scale.shares.clip(1e-3, 1 - 1e-3)))
            for column, scale in zip(matrix.T, self.columns, strict=True)
        ]
        return np.nan_to_num(np.column_stack([*normal, np.isnan(matrix[:, self.flagged])]).astype(np.float32))


def _in_chunks(function: Callable[[np.ndarray], np.ndarray], matrix: np.ndarray) -> np.ndarray:
    parts = [function(matrix[start : start + _CHUNK]) for start in range(0, len(matrix), _CHUNK)]
    return np.concatenate([np.empty(0), *parts])


class NetworkScorer(Facts):
    kind: Literal["network"] = "network"
    normalizer: Normalizer
    weights: list[np.ndarray]
    offsets: list[np.ndarray]

    def forward(self, layer: np.ndarray) -> np.ndarray:
        for weight, offset in zip(self.weights[:-1], self.offsets, strict=False):
            layer = np.maximum(layer @ weight + offset, 0)
        return (layer @ self.weights[-1] + self.offsets[-1])[:, 0]

    def score(self, matrix: np.ndarray) -> np.ndarray:
        return _in_chunks(lambda part: self.forward(self.normalizer.apply(part)), matrix)


class KernelMachine(Facts):
    kind: Literal["kernel"] = "kernel"
    normalizer: Normalizer
    landmarks: np.ndarray
    gamma: float
    coefficients: np.ndarray
    offset: float

    def _sum(self, matrix: np.ndarray) -> np.ndarray:
        points = self.normalizer.apply(matrix).astype(float)
        squares = (
            (points**2).sum(axis=1)[:, None] + (self.landmarks**2).sum(axis=1) - 2 * points @ self.landmarks.T
        )
        return np.exp(-self.gamma * squares) @ self.coefficients + self.offset

    def score(self, matrix: np.ndarray) -> np.ndarray:
        return _in_chunks(self._sum, matrix)


def mean_score(ensembles: list[Ensemble], matrix: np.ndarray) -> np.ndarray:
    return np.mean([ensemble.score(matrix) for ensemble in ensembles], axis=0)


class Cascade(Facts):
    """Events that pass the first score's cut are ordered by the second, above all those that fail."""

    kind: Literal["cascade"] = "cascade"
    first: list[Ensemble]
    cut: float
    second: Ensemble

    def score(self, matrix: np.ndarray) -> np.ndarray:
        score = mean_score(self.first, matrix) - self.cut
        passed = score >= 0
        second = self.second.score(matrix[passed])
        score[passed] = (second + np.hypot(second, 10)) / 2  # rising, and above zero
        return score


class Stack(Facts):
    """One score for each kind of background joins the inputs of a final model."""

    kind: Literal["stack"] = "stack"
    experts: list[list[Ensemble]]
    final: Ensemble

    def score(self, matrix: np.ndarray) -> np.ndarray:
        return self.final.score(np.column_stack([matrix, *(mean_score(one, matrix) for one in self.experts)]))


class Decorrelated(Facts):
    kind: Literal["decorrelated"] = "decorrelated"
    normalizer: Normalizer
    whitening: np.ndarray
    inner: "Scorer"

    def score(self, matrix: np.ndarray) -> np.ndarray:
        return self.inner.score(self.normalizer.apply(matrix) @ self.whitening)


Scorer = Annotated[
    Ensemble | NetworkScorer | KernelMachine | Cascade | Stack | Decorrelated, Field(discriminator="kind")
]
