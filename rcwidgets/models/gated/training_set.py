"""What a network is fitted to, and the loss under which every response counts equally."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import entr, logit

from rcwidgets.core.folds import dealing_order


def rarest_label(responses: np.ndarray, binary: np.ndarray) -> np.ndarray:
    """For each row, the rank of the rarest label that it has. NaN is unlabelled."""
    known = ~np.isnan(responses)
    kinds = np.hstack([known & ((responses == 1) | ~binary), known & (responses == 0) & binary])
    return kinds[:, np.argsort(kinds.sum(axis=0), kind="stable")].argmax(axis=1)


@dataclass(frozen=True)
class TrainingSet:
    x: np.ndarray
    """Rows by scaled terms."""
    owner: np.ndarray
    """The variable of each term, ascending."""
    forced: np.ndarray
    """Whether each variable's gate is held open."""
    y: np.ndarray
    """Rows by responses: 0 or 1, or in standard units. 0 where unlabelled."""
    weight: np.ndarray
    """Each cell's weight: 0 where unlabelled, and such that each best constant has a mean loss of 1."""
    binary: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    """The mean and SD of each response, in its own units."""
    group: np.ndarray
    """Rows that are not independent have one number here."""

    @classmethod
    def of(
        cls,
        x: np.ndarray,
        owner: np.ndarray,
        responses: np.ndarray,
        binary: np.ndarray,
        forced: np.ndarray,
        group: np.ndarray | None = None,
    ) -> Self:
        """`responses` holds NaN where a row is unlabelled."""
        known = ~np.isnan(responses)
        centre, spread = np.nanmean(responses, axis=0), np.nanstd(responses, axis=0)
        varies = np.nanmax(responses, axis=0) > np.nanmin(responses, axis=0)
        y = np.where(binary, responses, (responses - centre) / np.where(varies, spread, 1))
        share = np.where(binary & varies, centre, 0.5)
        constant_loss = np.where(binary, entr(share) + entr(1 - share), 0.5)
        weight = known * (varies / (constant_loss * known.mean(axis=0)))
        y, weight = (np.ascontiguousarray(a, np.float32) for a in (np.where(known, y, 0), weight))
        return cls(
            x, owner, forced, y, weight, binary, centre, spread, np.arange(len(x)) if group is None else group
        )

    @property
    def noise(self) -> float:
        """The scale of a useless input's gradient, and so of the penalties that matter."""
        return float(self.y.size**-0.5)

    @property
    def labels(self) -> np.ndarray:
        """`y`, with NaN where a cell does not count."""
        return np.where(self.weight > 0, self.y, np.nan)

    @property
    def constant_output(self) -> np.ndarray:
        return np.where(self.binary, logit(np.clip(self.centre, 1e-6, 1 - 1e-6)), 0)

    def places(self, rng: np.random.Generator) -> np.ndarray:
        """Each row's place in an order such that evenly spaced picks share out every rare label."""
        return dealing_order(rarest_label(self.labels, self.binary), rng, self.group)

    def rows(self, rows: np.ndarray) -> Self:
        return replace(self, x=self.x[rows], y=self.y[rows], weight=self.weight[rows], group=self.group[rows])

    def variables(self, wanted: np.ndarray) -> Self:
        """The problem on the variables of a mask."""
        terms = wanted[self.owner]
        owner = (np.cumsum(wanted) - 1)[self.owner[terms]]
        return replace(self, x=self.x.compress(terms, axis=1), owner=owner, forced=self.forced[wanted])

    def losses(self, output: np.ndarray) -> np.ndarray:
        """Each cell's weighted loss: log loss of a logit, or half the squared error."""
        softplus = np.maximum(output, 0) + np.log1p(np.exp(-np.minimum(np.abs(output), 30)))
        return self.weight * np.where(self.binary, softplus - self.y * output, 0.5 * (output - self.y) ** 2)

    def expected(self, output: np.ndarray) -> np.ndarray:
        """Outputs on the scale of `y`: a logit becomes a probability."""
        if not self.binary.any():
            return output
        probability = 0.5 + 0.5 * np.tanh(0.5 * output)
        return probability if self.binary.all() else np.where(self.binary, probability, output)

    def slopes(self, output: np.ndarray) -> np.ndarray:
        """The derivative of `losses` in each output."""
        return (self.expected(output) - self.y) * self.weight
