"""What a root cause run stores."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import AliasChoices, Field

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
    target: str = ""
    is_measured: bool = False
    """Whether the outcome is a measurement without limits. Then nothing fails."""
    mean: float = float("nan")
    sd: float = float("nan")
    """Like `mean`, of a measured target."""
    kinds: dict[str, int] = Field(default_factory=dict)
    """With several kinds of failure, the cases of each, the commonest first."""
    seconds_per_row: float | None = None
    n_stretches: int = 0
    """Of neighbouring rows, if splits keep such stretches whole."""

    @property
    def metrics(self) -> tuple[str, str]:
        """The names of a model's loss and of its merit."""
        return ("rmse", "r2") if self.is_measured else ("mce", "auc")

    @property
    def unit(self) -> str:
        return "row" if self.rows_per_unit == 1 else "unit"

    @property
    def failure_rate(self) -> float:
        return self.n_failures / self.n_rows


class ModelFits(Facts):
    """One model's fits. A split whose fit failed has NaN scores, no picks and an entry in `errors`."""

    loss: np.ndarray = Field(validation_alias=AliasChoices("loss", "mce"))
    merit: np.ndarray = Field(validation_alias=AliasChoices("merit", "auc"))
    """For each split: MCE and AUC, or for a measurement RMSE and R²."""
    scores: np.ndarray
    """Log odds, at equal class frequencies, of all the splits' test rows in turn. Empty for a measurement."""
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
    def none(cls) -> Self:
        """Where the cases are too few for any model."""
        return cls(n_train=np.ones(1), n_test=np.ones(1), labels=np.zeros(0, bool), fits={})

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
    kind: str = ""
    """Of failure, if there are several. Two limits make two."""
    is_clear: bool = True
    """Whether the range tells failures from good rows by itself."""


class Response(Facts):
    """A measured outcome against one variable."""

    variable: str
    direction: str
    effect: float
    """In the outcome's units, beside the other suspects."""
    per: str
    """What the effect is of, such as `for each rise of 2.5 (one SD)` or `at level C`."""
    bins: pd.DataFrame
    """x or level, rows, and the outcome's quartiles low, middle and high."""
    points: pd.DataFrame
    """x and y of some cases."""
    trend: pd.DataFrame
    """position, and the centres x and y."""


class Pair(Facts):
    variables: tuple[str, str]
    where: tuple[str, str]
    failures: list[int]
    rows: list[int]
    """Like `failures`: in neither region, the first only, the second only, and both."""
    p_value: float


class Reach(Facts):
    """What the tests could have shown. A shift is between the classes, or of a measurement for each SD."""

    budget: float
    """A typical variable's part of alpha."""
    error: float
    """The standard error of a typical variable's shift, in SD."""
    variable: str
    shift: float
    own_error: float
    """The variable with the largest shift, that shift, and its error once drift and lots are allowed for."""


class Verdicts(Facts):
    """The tests on all rows."""

    threshold: float
    """The correlation of the groups that share the error budget."""
    groups: pd.DataFrame
    """A line for each suspect, and for each other group: variable (the lead's number), log_p,
    log_p_ignoring_time, z, note and, except in files of the first release, kind and delay."""
    candidates: pd.DataFrame | None = None
    """line, variable and chance, the likeliest first. The first release had whole groups instead."""
    pairs: list[Pair]
    separating: list[str]
    """Variables that part the classes without error."""
    detectable_shift: float
    """The shift that would be supported four times in five, at an alpha of 0.05."""
    reach: Reach | None = None
    profiles: list[Profile]
    responses: list[Response] = Field(default_factory=list)
    drift: pd.DataFrame
    """position, rows, and failures or the quartiles low, middle and high: over time or row order."""
    other_order: pd.DataFrame | None = None
    """Where the rows may be in time order or just sorted: variable and log_p under the other reading."""


class Centred(Facts):
    """The models again, with the levels of a column removed from every variable."""

    column: str
    share: float
    """Of the inputs' variance that it explains."""
    splits: Splits


class SecondLook(Facts):
    """The study again, without the variables that separate perfectly."""

    variables: list[str]
    splits: Splits
    verdicts: Verdicts
