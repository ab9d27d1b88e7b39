"""What a root cause run stores."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field

from rcwidgets.core.facts import Facts


class Setup(Facts):
    """How the table was put to the study."""

    rule: str
    n_rows: int
    """Or of units, where several rows share one outcome."""
    n_failures: int
    variables: list[str]
    lot: str | None
    n_lots: int
    time: str | None
    warnings: list[str] = Field(default_factory=list)
    """Files of the first release hold their guesses here, and later ones in the source."""
    rows_per_unit: float = 1
    is_in_time_order: bool = True

    @property
    def unit(self) -> str:
        return "row" if self.rows_per_unit == 1 else "unit"

    @property
    def failure_rate(self) -> float:
        return self.n_failures / self.n_rows


class ModelFits(Facts):
    """One model's fits. A split whose fit failed has NaN scores, no picks and an entry in `errors`."""

    mce: np.ndarray
    auc: np.ndarray
    scores: np.ndarray
    """Log odds, at equal class frequencies, of all the splits' test rows in turn."""
    n_picks: np.ndarray
    """How many entries of the three arrays below belong to each split."""
    variable: np.ndarray
    kind: np.ndarray
    coef: np.ndarray
    """Of the standardised term. For trees, its share of the gain; for naive Bayes, its shift in mean."""
    errors: list[str]

    @property
    def split(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.n_picks)), self.n_picks)


class Splits(Facts):
    """One split or many."""

    n_train: np.ndarray
    n_test: np.ndarray
    labels: np.ndarray
    """Whether each test row failed, in the order of `ModelFits.scores`."""
    fits: dict[str, ModelFits]

    def __len__(self) -> int:
        return len(self.n_test)

    @property
    def test_to_train(self) -> float:
        return float(self.n_test.mean() / self.n_train.mean())

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        def join(records: list, names: set[str]) -> dict[str, np.ndarray]:
            return {name: np.concatenate([getattr(record, name) for record in records]) for name in names}

        fits = {}
        for model in parts[0].fits:
            own = [part.fits[model] for part in parts]
            errors = [error for fit in own for error in fit.errors]
            fits[model] = ModelFits(errors=errors, **join(own, set(ModelFits.model_fields) - {"errors"}))
        return cls(fits=fits, **join(parts, {"n_train", "n_test", "labels"}))


class Profile(Facts):
    """One variable against the outcome, in bins."""

    variable: str
    direction: str
    where: str
    """Where the failures concentrate, such as `above 14.2`."""
    cuts: list[float]
    inside: tuple[int, int]
    outside: tuple[int, int]
    """Like `inside`: failures, and rows."""
    bins: pd.DataFrame
    """good and failed, with either left and right, or level."""
    trend: pd.DataFrame
    """position; the centre of the good and of the failed rows; for a number, the good rows' low and high."""
    empty: tuple[int, int]
    """Failures and rows where the cell is empty."""


class Pair(Facts):
    variables: tuple[str, str]
    where: tuple[str, str]
    failures: list[int]
    rows: list[int]
    """Like `failures`: in neither region, the first only, the second only, and both."""
    p_value: float


class Verdicts(Facts):
    """The tests on all rows, for the groups at one correlation threshold."""

    threshold: float
    groups: pd.DataFrame
    """variable (the number of the lead), log_p, log_p_ignoring_time, z and note, a row for each group."""
    pairs: list[Pair]
    separating: list[str]
    """Variables that part the classes without error."""
    detectable_shift: float
    """The difference between the classes' means, in SD, that would be supported four times in five."""
    profiles: list[Profile]
    drift: pd.DataFrame
    """position, rows and failures, over time or row order."""
    other_order: pd.DataFrame | None = None
    """Where the rows may be in time order or just sorted: variable and log_p under the other reading."""


class SecondLook(Facts):
    """The study again, without the variables that separate perfectly."""

    variables: list[str]
    splits: Splits
    verdicts: Verdicts
