"""Settings of the root cause study and of the paper's two presets."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from rcwidgets.core.settings import Role
from rcwidgets.table.settings import TableSettings

Model = Literal["nb_forward", "nb_backward", "lasso", "rvm", "trees"]
MODELS = {
    "lasso": "LASSO",
    "rvm": "RVM",
    "trees": "Trees",
    "nb_forward": "NB forward",
    "nb_backward": "NB backward",
}
METRICS = {"mce": "MCE", "auc": "AUC", "rmse": "RMSE", "r2": "R²"}


class RootCauseSettings(TableSettings):
    template = "root-cause"

    target: Annotated[str | None, Role.COLUMN, Role.MAIN] = None
    """The column that holds the outcome: pass or fail, kinds of failure, or a measurement."""
    positive: Annotated[str | None, Role.MAIN] = None
    """The target's value that marks a failure. Usual labels, such as 1 or FAIL, need no setting."""
    good: Annotated[str | None, Role.MAIN] = None
    """The target's value that marks a good row, when the others are kinds of failure."""
    spec_low: Annotated[float | None, Role.MAIN] = None
    """For a measured target: a row below this limit is a failure."""
    spec_high: Annotated[float | None, Role.MAIN] = None
    """For a measured target: a row above this limit is a failure."""
    models: Annotated[tuple[Model, ...], Role.MAIN] = ()
    """The models to fit. By default lasso, rvm and trees, and naive Bayes too for up to 50 variables."""
    n_splits: Annotated[int, Role.MAIN, Role.EFFORT] = Field(200, ge=2, le=100_000)
    """Monte Carlo train/test splits (K1 in the paper)."""
    n_repeats: int = Field(3, ge=1, le=100)
    """Five-fold cross-validations whose median sets a model's complexity (K2 in the paper)."""
    train_fraction: float = Field(0.7, ge=0.1, le=0.95)
    """Share of each split that is used for training."""
    max_class_rows: int = Field(2000, ge=10)
    """Most rows of each class on either side of a split. The verdicts always use every row."""
    screen_top: int | None = Field(None, ge=1)
    """Keep, in each training split, only this many variables: those most correlated with the target."""
    rvm_evidence: float | None = Field(None, ge=1)
    """Evidence that a variable needs to enter the RVM. 1 is the paper's; by default, ln of the term count."""
    spread: bool = True
    """Also look for faults on both sides of a variable's range, and guard the models against outliers."""
    center_within: Annotated[tuple[str, ...], Role.COLUMN] = ()
    """Columns, such as tool or recipe, whose levels are removed from every variable."""
    row_order: bool = True
    """Allow for drift between neighbouring rows. Turn it off if the rows are sorted by anything but time."""
    max_delay: str | None = None
    """Longest delay from a cause to the outcome, as 2h or in rows. By default 36 rows, if evenly spaced."""
    alpha: Annotated[float, Role.LIVE] = Field(0.05, ge=0.001, le=0.25)
    """Accepted chance that any supported suspect is false."""
    cluster_threshold: Annotated[float, Role.LIVE] = Field(0.8, ge=0.3, le=1)
    """Mean absolute correlation at which variables form one group of the ranking."""
    min_frequency: Annotated[float, Role.LIVE] = Field(0, ge=0, le=100)
    """Show only what some model selected in at least this percentage of the splits."""
    n_shown: Annotated[int, Role.LIVE] = Field(12, ge=1, le=100)
    """Rows shown of each ranking."""
    show_models: Annotated[tuple[Model, ...], Role.LIVE] = ()
    """The fitted models to show. By default, all."""
    decision_threshold: Annotated[float, Role.LIVE] = Field(0.5, ge=0.01, le=0.99)
    """Score above which a row is flagged. At 0.5, missed failures and false alarms weigh alike by class."""

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """A table's rule for failure belongs to its own target, and gives way whole to the user's."""
        own_rule = self.changed().keys() & {"positive", "good", "spec_low", "spec_high"}
        if own_rule or self.target not in (None, defaults.get("target")):
            defaults = {name: value for name, value in defaults.items() if name in ("target", "spread")}
        return super().with_defaults(defaults)

    @field_validator("rvm_evidence", mode="before")
    @classmethod
    def _auto_is_the_default(cls, value: Any) -> Any:
        return None if isinstance(value, str) and value == "auto" else value

    @field_validator("max_delay")
    @classmethod
    def _rows_or_a_duration(cls, value: str | None) -> str | None:
        if value is not None and not re.fullmatch(
            r"\d+|\d+(\.\d+)? ?(s|min|h|d|(second|minute|hour|day)s?)", value
        ):
            raise ValueError("Give a number of rows, or a time such as 30s, 15min, 2h or 1d")
        return value

    @model_validator(mode="after")
    def _one_kind_of_outcome(self) -> Self:
        if (self.positive, self.good).count(None) + (self.spec_low is None and self.spec_high is None) < 2:
            raise ValueError("Give one of `positive`, `good` and spec limits, and no other")
        if self.spec_low is not None and self.spec_high is not None and self.spec_low >= self.spec_high:
            raise ValueError(f"`spec_low` ({self.spec_low:g}) must be below `spec_high` ({self.spec_high:g})")
        return self


def _with_default(name: str, default: Any) -> Any:
    """The field `name`, with its limits, roles and help, and another default."""
    field = RootCauseSettings.model_fields[name]
    changed = Field(default, description=field.description)
    changed.metadata = list(field.metadata)
    return changed


class _PaperSettings(RootCauseSettings):
    n_splits: int = _with_default("n_splits", 1000)
    rvm_evidence: float | None = _with_default("rvm_evidence", 1.0)
    spread: bool | None = None  # type: ignore[assignment]
    """Also look for faults on both sides of a range. By default on, except for the paper's own table."""

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        return super().with_defaults({"spread": True, **defaults})


class AbaloneSettings(_PaperSettings):
    template = "abalone"

    models: tuple[Model, ...] = _with_default("models", ("nb_forward", "nb_backward", "lasso", "rvm"))


class SemiconductorSettings(_PaperSettings):
    template = "semiconductor"

    models: tuple[Model, ...] = _with_default("models", ("lasso", "rvm"))
    screen_top: int | None = _with_default("screen_top", 1988)
    etch_rates: Annotated[str | None, Role.FILE, Role.READING, Role.MAIN] = None
    """With your own spectra: a table with one row for each wafer and its etch rate."""
    wafer: Annotated[str, Role.READING] = "wafer"
    """With your own spectra: the column that names the wafer, in both tables."""
