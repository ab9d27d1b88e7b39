"""Settings of the pruning study."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from rcwidgets.core.settings import Role
from rcwidgets.table.settings import TableSettings


class PruningSettings(TableSettings):
    template = "pruning"

    targets: Annotated[tuple[str, ...], Role.COLUMN, Role.MAIN] = ()
    """The responses: column names, or patterns such as y_*."""
    keep: Annotated[tuple[str, ...], Role.COLUMN, Role.MAIN] = ()
    """Columns to keep whatever the data say: names or patterns."""
    tolerance: Annotated[float, Role.LIVE, Role.MAIN] = Field(0.005, ge=0, le=0.2)
    """Share of the score (AUC or R²) that the responses may lose on average: 0.005 is 0.5%."""
    response_tolerance: Annotated[float, Role.LIVE] = Field(0.01, ge=0, le=0.5)
    """Share of its score that any one response may lose, beyond noise. A larger tolerance replaces it."""
    k: Annotated[int, Role.LIVE, Role.MAIN] = Field(0, ge=0)
    """Keep the top k variables. With 0, the tolerance decides."""
    penalties: tuple[PositiveFloat, ...] = ()
    """The L1 penalties of the path. By default it runs from every gate open to none."""
    depths: tuple[Annotated[int, Field(ge=1, le=4)], ...] = Field((1, 2), min_length=1)
    """Numbers of hidden layers for cross-validation to choose from."""
    weight_decays: tuple[PositiveFloat, ...] = Field((0.2, 0.005), min_length=1)
    """Weight decays for cross-validation to choose from, in units of 1 / sqrt(rows x responses)."""
    width: int | None = Field(None, ge=2, le=4096)
    """Units in a hidden layer. By default 64 to 256, by the number of responses."""
    n_steps: int | None = Field(None, ge=10)
    """Minibatch steps at each penalty. By default 150 to 400, by the number of rows."""
    n_folds: int = Field(3, ge=2, le=10)
    """Folds of the cross-validation."""
    test_fraction: float = Field(0.3, ge=0.1, le=0.5)
    """Share of the rows that the ranking never sees, on which each list is scored."""
    check_model: Literal["auto", "trees", "network"] = "auto"
    """What scores each list: trees for each response (auto, for up to 12), or one network for all."""
    example: Annotated[Literal["friedman", "many_binary"] | None, Role.READING] = None
    """The simulated table to study when no data is given. By default, friedman."""

    @property
    def response_limit(self) -> float:
        return max(self.tolerance, self.response_tolerance)
