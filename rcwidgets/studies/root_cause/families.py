"""What differs between failures and a measurement in the Monte Carlo loop: the split, and the scores."""

from abc import ABC, abstractmethod

import numpy as np

from rcwidgets.stats.clustering import without_wild_values
from rcwidgets.stats.metrics import auc
from rcwidgets.stats.resampling import Split, balanced_split


class Family(ABC):
    def __init__(self, y: np.ndarray) -> None:
        self.y = y

    @property
    @abstractmethod
    def strata(self) -> np.ndarray:
        """What splits and folds share out evenly."""

    @abstractmethod
    def split(self, side: np.ndarray, usable: np.ndarray, most: int, rng: np.random.Generator) -> Split: ...

    @abstractmethod
    def to_learn(self, rows: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def scores(self, split: Split, output: np.ndarray) -> tuple[float, float]: ...


class Failures(Family):
    @property
    def strata(self) -> np.ndarray:
        return self.y

    def split(self, side: np.ndarray, usable: np.ndarray, most: int, rng: np.random.Generator) -> Split:
        rows = np.flatnonzero(usable)
        return Split(*(rows[part] for part in balanced_split(self.y[rows], side[rows], most, rng)))

    def to_learn(self, rows: np.ndarray) -> np.ndarray:
        return self.y[rows]

    def scores(self, split: Split, output: np.ndarray) -> tuple[float, float]:
        """MCE and AUC. A model that selects nothing errs on half of a balanced test set."""
        return float(np.mean((output > 0) != self.y[split.test])), auc(self.y[split.test], output)


class Measurement(Family):
    @property
    def strata(self) -> np.ndarray:
        return np.zeros(len(self.y), bool)

    def split(self, side: np.ndarray, usable: np.ndarray, most: int, rng: np.random.Generator) -> Split:
        train, test = (
            np.sort(rng.permutation(np.flatnonzero(usable & s))[: 2 * most]) for s in (side, ~side)
        )
        return Split(train, test, train[:0])

    def to_learn(self, rows: np.ndarray) -> np.ndarray:
        tamed = without_wild_values(self.y[rows])
        return (tamed - tamed.mean()) / (tamed.std() or 1)

    def scores(self, split: Split, output: np.ndarray) -> tuple[float, float]:
        """RMSE, and R² against the training rows' mean: the guess that a model must beat."""
        tamed, seen = without_wild_values(self.y[split.train]), self.y[split.test]
        error, guess = (
            np.mean((seen - tamed.mean() - tamed.std() * output) ** 2),
            np.mean((seen - tamed.mean()) ** 2),
        )
        return float(np.sqrt(error)), float(1 - error / guess) if guess else 0.0


def family_of(y: np.ndarray) -> Family:
    return Failures(y) if y.dtype == bool else Measurement(y)
