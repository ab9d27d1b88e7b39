"""What a model is made of: named samples, and the nuisance parameters that move them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

NEARLY_NONE = 1e-10
"""The least value of a linear factor. Above zero, a sample's slope can be had from its yield."""


class Pull(NamedTuple):
    """A nuisance parameter, which is 0 in the nominal prediction. By default, a unit Gaussian."""

    name: str
    free: bool = False
    """Whether only the data constrain it."""
    low: float = -np.inf
    high: float = np.inf
    events: float = 0.0
    """If positive, the constraint is a Poisson count τ of mean τ + θ√τ, in place of a Gaussian."""

    @classmethod
    def normalisation(cls, name: str) -> "Pull":
        """A free one, for the linear factor 1 + θ."""
        return cls(name, free=True, low=NEARLY_NONE - 1)


class Factor(NamedTuple):
    """A pull's factor on a sample. `up` and `down` may be arrays by position."""

    pull: int
    up: float | np.ndarray
    """At θ = 1."""
    down: float | np.ndarray | None = None
    """At θ = -1, for a log-normal factor. Without it, the factor is linear in θ."""
    bins: slice = slice(None)


@dataclass(frozen=True)
class Sample:
    """Arrays by position, bin and pull. A background has one position."""

    name: str
    yields: np.ndarray
    shifts: np.ndarray
    """Half of the yields at θ = 1 less those at θ = -1."""
    bends: np.ndarray
    """The mean of those two, less the nominal yields. It is zero for a linear pull."""
    factors: tuple[Factor, ...] = ()
    group: int | np.ndarray = 0
    """In each bin, the samples of one group share a factor for the noise of their simulation."""


def relative_variance(variance: np.ndarray, yields: np.ndarray) -> np.ndarray:
    """Zero where there is no yield to scale."""
    return np.divide(np.sqrt(variance), yields, out=np.zeros(np.shape(yields)), where=yields > 1e-100) ** 2
