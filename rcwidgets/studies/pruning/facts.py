"""What a pruning result stores."""

import numpy as np
import pandas as pd

from rcwidgets.core.facts import Facts

SMALLEST_BASE = 0.25
"""A change is a share of the full table's score, but of at least this: an R² near 0 is no yardstick."""


class PenaltyPath(Facts):
    """Variables are in the order of the ranking."""

    penalties: np.ndarray
    gates: np.ndarray
    """Penalties by variables."""
    importance: np.ndarray
    chosen: int
    recipes: pd.DataFrame
    """depth, width and weight_decay of each network tried."""
    cv_loss: np.ndarray
    """Recipes by penalties."""
    best: int

    @property
    def n_open(self) -> int:
        return int(np.count_nonzero(self.gates[self.chosen]))


class Curves(Facts):
    """Held-out scores of the top of the ranking, for lists of ascending size. The last is the full table."""

    sizes: np.ndarray
    scores: np.ndarray
    """Responses by lists."""
    covariance: np.ndarray
    """Responses by lists by lists."""
    judged: np.ndarray
    """The responses that some list predicts better than chance. Only they count."""
    mean_covariance: np.ndarray
    """Of the mean over those responses of score / base."""

    @property
    def base(self) -> np.ndarray:
        return np.fmax(self.scores[:, -1], SMALLEST_BASE)

    def change(self, scores: np.ndarray) -> np.ndarray:
        """Scores (responses by anything) as a relative change from the full table's."""
        return (scores - self.scores[:, -1:]) / self.base[:, None]


class BaselineScores(Facts):
    """Scores of the top of another ordering."""

    sizes: np.ndarray
    scores: np.ndarray
    """Responses by lists."""


class Permutation(Facts):
    """The rise in each response's loss when a variable is shuffled: variables by responses."""

    rise: np.ndarray
    error: np.ndarray
