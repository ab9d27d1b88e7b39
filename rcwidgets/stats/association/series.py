"""Rows in time: how much a series remembers, what is new in each row, and causes that act after a delay."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import fft

from rcwidgets.stats.association.association_test import POOLED, AssociationTest
from rcwidgets.stats.clustering import centred, standardised
from rcwidgets.stats.terms import LEVEL, VALUE, normal_scores

_ORDER = 8
_SLOW = 0.8
_DELAYED_SHARE = 0.3


def memory(x: np.ndarray) -> np.ndarray:
    """The mean autocorrelation of each row of `x` over the first three lags."""
    x = centred(x)
    products = sum((x[..., lag:] * x[..., :-lag]).sum(axis=-1) for lag in (1, 2, 3))
    return products / 3 / np.maximum((x * x).sum(axis=-1), 1e-30)


def shifted(x: np.ndarray, delay: int, fill: float = 0) -> np.ndarray:
    """For each row, the value `delay` rows before it."""
    return np.append(np.full(delay, fill, x.dtype), x[: len(x) - delay])


def innovations(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What is new in each row of `x`, and in the outcome. An empty cell holds the last value.

    Each series is whitened, turned into normal scores so that a few jumps do not decide, and whitened again.
    """
    series = standardised(np.vstack([y, pd.DataFrame(x.T).ffill().bfill().to_numpy().T]))
    if memory(normal_scores(y)) > _SLOW:
        series = np.diff(series, prepend=series[:, :1])
    new = standardised(_whitened(np.array([normal_scores(row) for row in _whitened(series).round(9)])))
    return new[1:].astype(np.float32), new[0]


def _whitened(series: np.ndarray) -> np.ndarray:
    """Each row less what an autoregression on its own past predicts, by the Yule-Walker equations."""
    series, n, lags = centred(series), series.shape[1], np.arange(_ORDER)
    moments = np.stack(
        [np.einsum("ij,ij->i", series[:, k:], series[:, : n - k]) for k in range(_ORDER + 1)], 1
    )
    system = moments[:, np.abs(lags[:, None] - lags)] + 1e-9 * n * np.eye(_ORDER)
    taps, new = np.linalg.solve(system, moments[:, 1:, None]), series[:, _ORDER:].copy()
    for lag in lags:
        new -= taps[:, lag] * series[:, _ORDER - 1 - lag : n - 1 - lag]
    return np.pad(new, ((0, 0), (_ORDER, 0)))


def with_delays(test: AssociationTest, most: int) -> AssociationTest:
    """With each plain term once more at its best delay, which pays for all the delays that were tried."""
    plain = np.flatnonzero(np.isin(test.kind, (VALUE, LEVEL)) & (test.variable != POOLED))
    size, residual = (
        fft.next_fast_len(len(test.y) + most, real=True),
        test.null([]).residual.astype(np.float32),
    )
    spectra = np.conj(fft.rfft(test.x[plain], size, axis=1)) * fft.rfft(residual, size)
    ties = np.abs(fft.irfft(spectra, size, axis=1)[:, : most + 1])
    delay = ties.argmax(axis=1)
    is_late = (delay > 0) & (ties.max(axis=1) > 3 * np.linalg.norm(residual))
    plain, delay = plain[is_late], delay[is_late]
    shares = (
        test.share[plain] / np.bincount(test.group, test.share * (test.variable != POOLED))[test.group[plain]]
    )
    return replace(
        test,
        x=np.vstack([test.x, *map(shifted, test.x[plain], delay)]),
        variable=np.append(test.variable, test.variable[plain]),
        kind=np.append(test.kind, test.kind[plain]),
        group=np.append(test.group, test.group[plain]),
        share=np.append(test.share * (1 - _DELAYED_SHARE), shares * _DELAYED_SHARE / most),
        delay=np.append(test.delay, delay),
    )
