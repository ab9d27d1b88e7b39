"""What the fit needs of a table or a workspace: bins, counts, and the model that predicts them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.stats.likelihood.linear import linear_pulls, principal_pulls
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.studies.signal_fit.facts import Method

_FEW_PULLS = 8


@dataclass(frozen=True, repr=False)
class Prediction:
    regions: dict[str, slice]
    """The bins of each."""
    edges: pd.DataFrame
    """By bin, as far as they are known: score_low, score_high, energy_low, energy_high."""
    observed: np.ndarray | None
    """None in a blind analysis, and for simulation alone."""
    positions: np.ndarray
    """The values of the second parameter to scan first."""
    model: Callable[[np.ndarray], Model]
    """At any such values."""
    cut: float = -np.inf
    score_range: tuple[float, float] = (0.0, 0.0)
    kept: tuple[float, float] = (1.0, 1.0)
    counts_events: bool = False
    is_narrowed: bool = False
    n_multisim_runs: int = 0
    """So many of the last pulls are runs, and not parameters."""
    methods: Callable[[], list[Method]] = list
    workspace: dict[str, Any] | None = None
    """The one that was read, if any."""


def region_names(regions: dict[str, slice]) -> list[str]:
    """By bin."""
    return [name for name, bins in regions.items() for _ in range(bins.start, bins.stop)]


def simplified(model: Model, counts: np.ndarray | None, least: float) -> Model:
    """Without the combinations of many linear pulls that move the counts by under `least` errors."""
    if model.n_pulls <= _FEW_PULLS or (linear := linear_pulls(model)).sum() <= _FEW_PULLS:
        return model
    return principal_pulls(model, linear, signal_events(model, counts), least, "mode")


def signal_events(model: Model, counts: np.ndarray | None) -> float:
    """As large a signal as a fit need consider."""
    total = model.background.sum()
    return 10 * np.sqrt(total + 1) + (0 if counts is None else max(counts.sum() - total, 0))
