"""A covariance matrix of the binned yields, as the independent ways in which they can move."""

import io
from pathlib import Path

import numpy as np

from rcwidgets.core.errors import InputError
from rcwidgets.io.dataset import Notes
from rcwidgets.io.unpacking import unpacked_bytes

_ROUNDING = 1e-2
"""How far rounded entries may leave the correlations from symmetric, or an eigenvalue below zero."""


def read_matrix(path: str) -> np.ndarray:
    """Bare numbers, a row to a line, parted by spaces, commas or semicolons."""
    try:
        text = unpacked_bytes(Path(path).expanduser(), Notes()).decode("utf-8-sig")
        return np.loadtxt(io.StringIO(text.replace(",", " ").replace(";", " ")), ndmin=2)
    except OSError as error:
        raise InputError(f"Cannot read {path!r}: {error.strerror}. Check `covariance`.") from None
    except ValueError:
        raise InputError(
            f"{path!r} is not a matrix. Write bare numbers with decimal points, a row to a line, with no "
            "headings."
        ) from None


def covariance_modes(
    matrix: np.ndarray, background: np.ndarray, signal: np.ndarray, is_fractional: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Relative shifts of the background and of the signal, by bin and unit Gaussian pull.

    The matrix has a row for each bin of the background. Rows for the signal may come first: one for each
    bin, or for each bin that has signal.
    """
    n_bins, size = len(background), len(matrix)
    choices = [np.zeros(n_bins, bool), signal > 0, np.ones(n_bins, bool)]
    rows = next((rows for rows in choices if rows.sum() + n_bins == size), None)
    if rows is None or matrix.shape != (size, size):
        raise InputError(
            f"The covariance matrix is {size} by {matrix.shape[1]}. The fit has {n_bins} bins, so it should "
            f"have {n_bins} rows and columns, or {n_bins + choices[1].sum()} with the signal's first. Give "
            "the samples as histograms, or set `energy_edges` and `score_bins`; the data audit names merged "
            "bins."
        )
    modes = _root(matrix)
    if not is_fractional:
        yields = np.r_[signal[rows], background][:, None]
        modes = np.divide(modes, yields, out=np.zeros_like(modes), where=yields > 0)
    of_signal = np.zeros((n_bins, modes.shape[1]))
    of_signal[rows] = modes[:-n_bins]
    return modes[-n_bins:], of_signal


def _root(matrix: np.ndarray) -> np.ndarray:
    """D, by falling share of the correlation, such that the matrix is D Dᵀ."""
    if np.isfinite(matrix).all():
        errors = np.sqrt(np.abs(np.diag(matrix)))
        correlation = matrix / np.maximum(np.outer(errors, errors), 1e-150)
        values, axes = np.linalg.eigh(correlation)
        if np.abs(correlation - correlation.T).max() <= _ROUNDING and values[0] >= -_ROUNDING * values[-1]:
            modes = (errors[:, None] * axes * np.sqrt(np.abs(values)))[:, values > 1e-9][:, ::-1]
            return modes * np.where(modes.sum(axis=0) < 0, -1, 1)
    raise InputError(
        "The covariance matrix is not finite, symmetric and positive semi-definite. Give the whole matrix, "
        "with enough digits."
    )
