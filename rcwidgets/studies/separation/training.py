"""What every classifier is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from rcwidgets.core.folds import dealing_order
from rcwidgets.models.boosted_trees import BoostedTrees
from rcwidgets.models.trees.classifier import balanced
from rcwidgets.studies.separation.scorers import Scorer
from rcwidgets.studies.separation.settings import SeparationSettings


@dataclass(frozen=True)
class TrainingEvents:
    matrix: np.ndarray
    positive: np.ndarray
    weight: np.ndarray
    kind: np.ndarray
    """The number of each event's kind of background."""
    group: np.ndarray
    """Events that are not independent have one number here."""
    terms: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.positive)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(
            self.matrix[rows],
            self.positive[rows],
            self.weight[rows],
            self.kind[rows],
            self.group[rows],
            self.terms,
        )

    def with_columns(self, columns: np.ndarray) -> Self:
        return replace(self, matrix=self.matrix[:, columns], terms=tuple(self.terms[j] for j in columns))

    @property
    def balanced(self) -> np.ndarray:
        """Weights with a mean of 1, and the same total in both classes."""
        return balanced(self.positive, self.weight) * len(self)

    def turns(self, rng: np.random.Generator) -> np.ndarray:
        """Each event's place in a random order, one class after the other. A group has one place."""
        return dealing_order(self.positive, rng, self.group)

    def at_most(self, size: int, rng: np.random.Generator) -> Self:
        """A random part, in which a rare class loses events last."""
        turn = pd.Series(self.turns(rng)).groupby(self.positive).rank(method="first")
        return self[np.sort(np.argsort(turn.to_numpy(), kind="stable")[:size])]

    def hold_out(self, one_in: int, rng: np.random.Generator) -> tuple[Self, Self]:
        held = self.turns(rng) % one_in == 0
        return self[~held], self[held]


@dataclass(frozen=True)
class TrainingJob:
    settings: SeparationSettings
    seed: int
    checkpoint: Callable[[], None]
    """Raises `Stopped` once the user has asked for that."""
    tuned: dict[str, Any] = field(default_factory=dict)
    """The outcome of an earlier tuning, to use in place of another."""

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def boost(self, events: TrainingEvents, variant: str = "adaboost", **changes: Any) -> BoostedTrees:
        shared = self.settings.model_dump(include={"n_trees", "n_leaves", "beta", "epsilon"})
        # A split search costs as much as there are bins, and a small sample cannot fill many.
        shared["max_bins"] = int(np.clip(len(events) // 10, 12, 256))
        model = BoostedTrees(variant, random_state=self.seed, **shared | changes)
        return model.fit(events.matrix, events.positive, events.weight, self.checkpoint)


@dataclass(frozen=True)
class Fitted:
    scorer: Scorer
    tuned: dict[str, Any] = field(default_factory=dict)
    rules: pd.DataFrame | None = None
