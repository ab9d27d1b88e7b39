"""The records that a separation result holds."""

from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.core.facts import Facts
from rcwidgets.studies.separation.measures import Measure


class Overtraining(Facts):
    """The first fold's model on its own training events and on the others. Signal comes first."""

    edges: np.ndarray
    train: np.ndarray
    """Class by bin: shares of the weight."""
    test: np.ndarray
    test_error: np.ndarray
    p_values: list[float]
    train_auc: float
    test_auc: float


class Compared(Facts):
    measure: Measure
    overtraining: Overtraining
    tuned: list[dict[str, Any]]
    """What each fold's tuning chose."""
    rules: pd.DataFrame | None


class Point(Facts):
    """One model at one value of one setting."""

    scan: str
    model: str
    value: float
    measure: Measure


def along_scan(points: list[Point], scan: str, model: str = "adaboost") -> dict[float, Measure]:
    return dict(sorted({p.value: p.measure for p in points if (p.scan, p.model) == (scan, model)}.items()))


class Shape(Facts):
    """One input's histograms, as shares of each sample's weight."""

    edges: np.ndarray
    shares: dict[str, np.ndarray]
    """Of signal and background; with real data, also of those and of the simulation mixed to match."""


class Variables(Facts):
    counts: pd.DataFrame
    """variable, uses, gini_gain and first_use, in the order of the inputs."""
    linkage: np.ndarray
    shapes: dict[str, Shape]
    agreement: pd.DataFrame | None
    shifts: pd.DataFrame | None
