"""Uncertainty of scores from repeated splits, and probabilities at the real failure rate."""

import numpy as np
from scipy.special import expit, logit, stdtrit


def nadeau_bengio_error(n_splits: int, test_to_train: float) -> float:
    """The standard error of a mean over splits, in units of their SD, after Nadeau and Bengio.

    The splits reuse the same rows, so the variance of the mean is not s²/K but s² (1/K + n_test/n_train).
    """
    return float(np.sqrt(1 / n_splits + test_to_train))


def nadeau_bengio_interval(values: np.ndarray, test_to_train: float) -> tuple[float, float, float]:
    """The mean over splits and its 95% interval."""
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return np.nan, np.nan, np.nan
    half = (
        stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) * nadeau_bengio_error(len(values), test_to_train)
    )
    return values.mean(), values.mean() - half, values.mean() + half


def at_real_rate(balanced_probability: float, failure_rate: float) -> float:
    """Undo the undersampling: add the real log odds of failure to the logit."""
    return float(expit(logit(balanced_probability) + logit(failure_rate)))


def auc_error(area: float, n_positive: float, n_negative: float) -> float:
    """Hanley and McNeil's standard error of an AUC."""
    spread = area * (1 - area)
    spread += (n_positive - 1) * (area / (2 - area) - area**2)
    spread += (n_negative - 1) * (2 * area**2 / (1 + area) - area**2)
    return float(np.sqrt(max(spread, 0) / (n_positive * n_negative)))
