"""The settings of the signal fit."""

from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from rcwidgets.core.pairs import as_pairs, named_numbers
from rcwidgets.core.settings import Role, Settings

MOST_BINS = 200
LEAST_TOYS = 100

FUNCTIONS: dict[str, Callable[..., Any]] = {}
"""Users' signal functions by name. Settings hold only the name, so a settings file never runs code."""


class SignalFitSettings(Settings):
    template: ClassVar[str] = "signal-fit"

    signal_model: Annotated[
        Literal["strength", "oscillation", "peak", "function"] | None, Role.MAIN, Role.READING
    ] = None
    """What to fit: by default a strength, or for the built-in data an oscillation. In Python, also a function
    of the signal events and a position that returns a factor on each event's weight."""
    cut: Annotated[float | None, Role.MAIN, Role.LIVE] = None
    """Keep events that score at least this. By default it is chosen from the simulation alone."""
    bins: Annotated[int, Role.MAIN, Role.LIVE] = Field(20, ge=1, le=MOST_BINS)
    """Bins in all. Each slice of the score gets an equal number, in energy."""
    score_bins: Annotated[int, Role.MAIN, Role.LIVE] = Field(2, ge=1, le=10)
    """Slices of the score, with equal shares of the signal."""
    level: Annotated[float, Role.MAIN, Role.LIVE] = Field(0.9, ge=0.5, le=0.999)
    """Confidence level of intervals, regions and limits."""
    limit: Annotated[Literal["feldman-cousins", "cls"], Role.MAIN] = "feldman-cousins"
    """A unified interval, which toys calibrate, or an asymptotic CLs upper limit."""
    n_toys: Annotated[int, Role.MAIN] = Field(1000, ge=0, le=100_000)
    """Toy experiments at each tested value. With 0, the result is asymptotic."""
    blind: Annotated[bool, Role.MAIN, Role.READING] = False
    """Show the sensitivity only. The data rows are dropped unread."""
    statistic: Literal["poisson", "chi2"] = "poisson"
    """Fit by Poisson likelihood or by chi-square, either with a pull term for each systematic."""
    systematics: Literal["unisim", "multisim", "both", "none"] | None = None
    """Which varied runs give the errors. By default, the kind that the table holds."""
    normalisations: tuple[str, ...] = ()
    """Backgrounds whose size is fitted: ttbar=free, or fakes=1.5 for one known to that factor."""
    control_regions: tuple[str, ...] = ()
    """Regions that only constrain the background. Neither the cut nor the edges apply to them."""
    signal: tuple[str, ...] = ()
    """The samples that are signal. By default, the one named signal."""
    covariance: Annotated[str | None, Role.FILE] = None
    """File with the covariance matrix of the bins' backgrounds. The signal's bins may come first."""
    fractional_covariance: bool = False
    """The covariance is of relative changes, and not in events squared."""
    background_error: float = Field(0.0, ge=0, le=1)
    """A further relative error on the whole background, such as 0.1. It is log-normal."""
    signal_error: float = Field(0.0, ge=0, le=1)
    """A further relative error on the whole signal."""
    simulation_noise: bool = True
    """Allow for the finite size of the simulation. Turn it off if the weights are exact yields."""
    score_edges: Annotated[tuple[float, ...], Role.LIVE] = ()
    """Boundaries between the slices of the score, in place of `score_bins`."""
    energy_edges: Annotated[tuple[float, ...], Role.LIVE] = ()
    """Edges of the energy bins, in place of `bins`. Events outside them are left out."""
    position_low: float | None = None
    """Least value of the second parameter: a position, or Δm² in eV². By default, from the events."""
    position_high: float | None = None
    """Greatest value of the second parameter."""
    n_positions: int = Field(81, ge=5, le=1000)
    """Values of the second parameter to scan. More are added where the best fit needs them."""
    peak_width: float | None = Field(None, gt=0)
    """Standard deviation of the peak. By default, a peaked signal sample's own, or 5% of the energy range."""
    signal_function: str | None = None
    """Name of the Python function that was given as `signal_model`."""
    sample: Annotated[str, Role.COLUMN] = "sample"
    """Column that says signal or data. Any other name is a background."""
    region: Annotated[str, Role.COLUMN] = "region"
    """Column, if any, that names each row's region. Each has its own bins, and all are fitted together."""
    weight: Annotated[str, Role.COLUMN] = "weight"
    """Column of weights, scaled to the data's exposure. Columns named like weight_flux are varied weights."""
    yield_error: Annotated[str, Role.COLUMN] = "yield_error"
    """Column, if any, of each row's statistical error, where the rows are bins of a histogram."""
    score: Annotated[str, Role.COLUMN] = "score"
    """Column of classifier scores, higher for signal."""
    energy: Annotated[str, Role.COLUMN] = "energy"
    """Column of reconstructed energies. Without one, the bins are in the score alone."""
    variation: Annotated[str, Role.COLUMN] = "variation"
    """Column, if any, that names each row's varied run. It is empty or nominal in the central run."""
    weight_columns: Annotated[tuple[str, ...], Role.COLUMN] = ()
    """Further columns of varied weights, each standing in for the whole weight."""
    event: Annotated[str, Role.COLUMN] = "event"
    """Column, if any, that identifies an event which several varied runs share."""
    signal_mass: Annotated[str, Role.COLUMN] = "signal_mass"
    """Column, if any, of the mass at which each signal row was simulated, for a peak."""
    true_energy: Annotated[str, Role.COLUMN] = "true_energy"
    """Column of the signal's true energies in GeV, for oscillations."""
    distance: Annotated[str, Role.COLUMN] = "distance"
    """Column of the signal's flight distances in km, for oscillations. Metres go with MeV."""

    @model_validator(mode="before")
    @classmethod
    def _name_the_function(cls, values: Any) -> Any:
        function = values.get("signal_model") if isinstance(values, dict) else None
        if not callable(function):
            return values
        name = stem = getattr(function, "__name__", type(function).__name__)
        while FUNCTIONS.setdefault(name, function) is not function:
            name = f"{stem} ({len(FUNCTIONS)})"
        return values | {"signal_model": "function", "signal_function": name}

    @model_validator(mode="before")
    @classmethod
    def _spell_out_the_normalisations(cls, values: Any) -> Any:
        return as_pairs(values, "normalisations")

    @field_validator("normalisations")
    @classmethod
    def _free_or_a_factor(cls, pairs: tuple[str, ...]) -> tuple[str, ...]:
        if any(
            factor is not None and not 1 < factor <= 10 for factor in named_numbers(pairs, "free").values()
        ):
            raise ValueError("A factor must be above 1 and at most 10: 1.2 means an error of 20%")
        return pairs

    @property
    def normalisation_factors(self) -> dict[str, float | None]:
        """None for a free one."""
        return named_numbers(self.normalisations, "free")

    @field_validator("score_edges", "energy_edges")
    @classmethod
    def _rising(cls, edges: tuple[float, ...]) -> tuple[float, ...]:
        if any(low >= high for low, high in pairwise(edges)):
            raise ValueError("List the edges in rising order")
        return edges

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        low, high = self.position_low, self.position_high
        if len(self.energy_edges) == 1:
            raise ValueError("`energy_edges` has one edge. Give both ends of the range, and any between")
        if 0 < self.n_toys < LEAST_TOYS:
            raise ValueError(f"{self.n_toys} toys calibrate nothing. Set `n_toys` to 0 or {LEAST_TOYS} up")
        if low is not None and high is not None and low >= high:
            raise ValueError(f"`position_low` ({low:g}) must be below `position_high` ({high:g})")
        if self.statistic == "chi2" and None in self.normalisation_factors.values():
            raise ValueError(
                "Chi-square needs known variances, not a free normalisation. Set `statistic` to poisson"
            )
        if self.signal_model == "function" and (low is None or high is None):
            raise ValueError(
                "A signal function needs the range to scan. Set `position_low` and `position_high`"
            )
        return self

    def selection(self) -> dict[str, Any]:
        """The live settings that need the table to take effect."""
        return self.model_dump(
            mode="json", include={"cut", "bins", "score_bins", "score_edges", "energy_edges"}
        )
