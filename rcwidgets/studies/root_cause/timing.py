"""For rows that are a series in time: stretches for the splits, and how far delays are sought."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.stats.association.series import memory
from rcwidgets.stats.clustering import unit_means
from rcwidgets.stats.terms import normal_scores
from rcwidgets.studies.root_cause.cases import Cases
from rcwidgets.studies.root_cause.settings import RootCauseSettings

_N_STRETCHES = 10
_USUAL_DELAY = 36


class Stretches(NamedTuple):
    codes: np.ndarray
    gap: int
    """Rows on each side of a test block that nothing is trained on."""


def drifts(outcome: np.ndarray) -> bool:
    """Whether neighbouring rows share much of their outcome, beyond chance."""
    return bool(memory(normal_scores(outcome)) > max(0.2, 2.5 / np.sqrt(len(outcome))))


def find_stretches(rows: Cases) -> Stretches | None:
    """Where the outcome and some inputs drift, a model would recognise a test row by its neighbours."""
    groups = rows.lots[-1] if rows.lots else np.arange(len(rows.y))
    y, matrix = unit_means(rows.y.astype(float), groups), rows.features.matrix
    if len(y) < 4 * _N_STRETCHES or not drifts(y):
        return None
    ranks = pd.DataFrame(unit_means(matrix[:, :: matrix.shape[1] // 200 + 1].T, groups).T).rank()
    if not rows.is_measured:  # an input that only follows the failures does not drift
        ranks -= ranks.groupby(y >= 0.5).transform("mean")
    if not (memory(ranks.fillna(ranks.mean()).to_numpy().T) > max(0.3, 3 / np.sqrt(len(y)))).any():
        return None
    # Half the cuts follow the rarer class, so that both sides of a split get some of it.
    weight = np.ones(len(y)) if rows.is_measured else y / max(y.sum(), 1) + (1 - y) / max((1 - y).sum(), 1)
    codes = pd.factorize(((np.cumsum(weight) - weight / 2) / weight.sum() * _N_STRETCHES).astype(int))[0][
        groups
    ]
    return Stretches(codes, max(int(np.bincount(codes).min()) // 4, 1))


def even_step(position: np.ndarray) -> float | None:
    """From one case to the next, in seconds for dates, if nine steps in ten are about the same."""
    steps = np.diff(position) / (np.timedelta64(1, "s") if position.dtype.kind == "M" else 1)
    step = float(np.median(steps))
    return step if step > 0 and np.mean(np.abs(steps - step) <= step / 5) >= 0.9 else None


def longest_delay(cases: Cases, settings: RootCauseSettings, is_time: bool) -> int:
    """In rows. Without a time column, only an outcome that drifts shows that the rows are a series."""
    wanted, is_dated = settings.max_delay, cases.position.dtype.kind == "M"
    if wanted is None:
        outcome = cases.y if cases.measurement is None else cases.measurement
        is_series = (is_dated or settings.time is not None or drifts(outcome)) and even_step(cases.position)
        return min(_USUAL_DELAY, len(outcome) // 25) if is_time and is_series else 0
    if not wanted.isdecimal():
        if not is_dated or not (step := np.median(np.diff(cases.position))):
            raise InputError(
                f"`max_delay` is {wanted!r}, which needs a column of dates with a new time in most rows. "
                "Name one in `time`, or give a number of rows."
            )
        wanted = str(round(pd.Timedelta(re.sub(r"(?<![a-z])d$", "D", wanted)) / step))
    if int(wanted) and not is_time:
        raise InputError(
            "`max_delay` needs rows in time order. Name the column in `time`, or turn `row_order` on."
        )
    if int(wanted) > len(cases.y) // 2:
        raise InputError(
            f"`max_delay` spans {int(wanted):,} of the {len(cases.y):,} rows. Give at most half."
        )
    return int(wanted)
