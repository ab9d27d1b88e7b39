"""The settings of the separation study."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from rcwidgets.core.pairs import as_pairs, named_numbers
from rcwidgets.core.settings import Role
from rcwidgets.table.settings import TableSettings

ModelName = Literal[
    "adaboost", "eps_boost", "eps_logit_boost", "eps_hinge_boost", "logit_boost", "real_adaboost",
    "gentle_adaboost", "smooth_adaboost", "smooth_eps_boost", "adaboost_forest", "cascade",
    "cascade_by_background", "rule_fit", "tree", "forest", "svm", "ann", "all",
]  # fmt: skip
ScanName = Literal["trees", "leaves", "variables", "beta", "epsilon", "decorrelation", "all"]

MODELS = {
    "adaboost": "AdaBoost",
    "eps_boost": "ε-Boost",
    "eps_logit_boost": "ε-LogitBoost",
    "eps_hinge_boost": "ε-HingeBoost",
    "logit_boost": "LogitBoost",
    "real_adaboost": "Real AdaBoost",
    "gentle_adaboost": "Gentle AdaBoost",
    "smooth_adaboost": "Smooth AdaBoost",
    "smooth_eps_boost": "Smooth ε-Boost",
    "adaboost_forest": "AdaBoosted forest",
    "cascade": "Cascade by cut",
    "cascade_by_background": "Cascade by background",
    "rule_fit": "RuleFit",
    "tree": "Single tree",
    "forest": "Random forest",
    "svm": "SVM",
    "ann": "Neural network",
}
BOOSTED = tuple(MODELS)[:10]
"""The models that are one run of the boosting loop."""
RANKINGS = {"uses": "most used", "gini_gain": "Gini gain", "first_use": "used first"}
SCANS = {
    "trees": "Number of trees",
    "leaves": "Leaves in a tree",
    "variables": "Number of variables",
    "beta": "β of AdaBoost",
    "epsilon": "ε of ε-Boost",
    "decorrelation": "Decorrelated inputs",
}


class SeparationSettings(TableSettings):
    template = "separation"

    target: Annotated[str | None, Role.COLUMN, Role.MAIN] = None
    """Column that tells signal from background. By default, a column named sample."""
    positive: Annotated[str | None, Role.MAIN] = None
    """The target's value for signal. Other values are background, and the value "data" marks real data."""
    weight: Annotated[str | None, Role.COLUMN, Role.MAIN] = None
    """Column of event weights. It is never an input. Negative weights count everywhere but in training."""
    models: Annotated[tuple[ModelName, ...], Role.MAIN] = Field(
        ("adaboost", "eps_boost", "forest", "ann"), min_length=1
    )
    """Classifiers to compare. The first one gives the scores and the saved model."""
    cut: Annotated[float, Role.LIVE, Role.MAIN] = Field(0.5, ge=0, le=1)
    """Lowest score that is kept. A cut at 0.7 rejects 70% of the signal."""
    n_trees: int = Field(1000, ge=1)
    """Trees in a boosted model. The random forest has 200 at most."""
    n_leaves: int = Field(45, ge=2, le=1024)
    """Leaves in a boosted tree."""
    beta: float = Field(0.5, gt=0)
    """Strength of AdaBoost."""
    epsilon: float = Field(0.01, gt=0)
    """Step of the ε variants."""
    smoothing: float = Field(0.5, ge=0)
    """Exponent b of the two smooth models."""
    decorrelate: bool = False
    """Make the inputs normal and uncorrelated before training."""
    n_folds: int = Field(2, ge=2, le=20)
    """Parts that the events are split into. Each is scored by models trained on the others."""
    scans: tuple[ScanName, ...] = ()
    """Settings to vary, one at a time."""
    top_k: int | None = Field(None, ge=1)
    """Variables to retrain on. By default, half."""
    cluster_threshold: Annotated[float, Role.LIVE] = Field(0.8, ge=0, le=1)
    """Rank correlation at which variables form a group and share their credit."""
    stability: bool = True
    """Retrain with a variable entered twice, one doubled, and all reordered."""
    background: Annotated[tuple[str, ...], Role.FILE] = ()
    """Files or patterns of background, each file a named sample. The main table is then all signal."""
    scales: tuple[str, ...] = ()
    """Factors on the weights of named samples, such as ww=0.35 or signal=2."""
    weight_columns: Annotated[tuple[str, ...], Role.COLUMN] = ()
    """Varied weights for the signal fit, besides the columns named like the weight with a suffix."""
    background_sheet: str | None = None
    """Sheet or ROOT tree of background events, in those files or else in the main one."""
    real_data: Annotated[tuple[str, ...], Role.FILE] = ()
    """Files of real events, to score and to compare with the simulation."""
    variations: Annotated[tuple[str, ...], Role.FILE] = ()
    """Files of shifted simulation, to score and to compare. A column named variation can also mark it."""
    background_type: Annotated[str | None, Role.COLUMN] = None
    """Column that names each event's kind of background. By default, the target's values."""
    event_id: Annotated[str | None, Role.COLUMN] = None
    """Column whose equal values mark the same event. Such rows stay in one fold."""
    carry: Annotated[tuple[str, ...], Role.COLUMN] = ()
    """Inputs or excluded columns to copy into the scores table. It has the other columns anyway."""

    @model_validator(mode="before")
    @classmethod
    def _in_any_form(cls, values: Any) -> Any:
        """Saved settings may have None for no file."""
        if isinstance(values, dict):
            values = values | {
                name: () for name in ("background", "real_data") if values.get(name, ()) is None
            }
        return as_pairs(values, "scales")

    @field_validator("scales")
    @classmethod
    def _positive(cls, pairs: tuple[str, ...]) -> tuple[str, ...]:
        if not all(scale and scale > 0 for scale in named_numbers(pairs).values()):
            raise ValueError("A scale must be above zero")
        return pairs

    @property
    def model_names(self) -> list[str]:
        return _spelt_out(self.models, MODELS)

    @property
    def scan_names(self) -> list[str]:
        return _spelt_out(self.scans, SCANS)


def in_words(model: str) -> str:
    """A model's name as it stands inside a sentence."""
    label = MODELS[model]
    if model in ("adaboost_forest", "svm"):
        return f"the {label}"
    return f"the {label.lower()}" if model in ("tree", "forest", "ann") or "cascade" in model else label


def _spelt_out(chosen: tuple[str, ...], known: dict[str, str]) -> list[str]:
    return list(dict.fromkeys(name for item in chosen for name in (known if item == "all" else [item])))
