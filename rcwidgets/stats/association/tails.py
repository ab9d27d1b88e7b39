"""Tails of a score that hold for skewed terms, rare flags and few failures."""

import numpy as np
from numba import njit
from scipy.special import ndtri

_N_STEPS = 48


def exact_z(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The normal deviate with the two-sided chance of each score over all ways to pick the rarer class.

    For a flag this is Fisher's exact test. Other terms are first rounded to 49 values.
    """
    rare = y if y.mean() <= 0.5 else ~y
    low, span = x.min(axis=1, keepdims=True), np.ptp(x, axis=1, keepdims=True)
    z = np.zeros(len(x))
    for t, steps in enumerate(np.rint((x - low) / np.maximum(span, 1e-9) * _N_STEPS).astype(int)):
        ways = _ways_to_sum(np.bincount(steps), int(rare.sum()))
        away = np.arange(len(ways)) - rare.sum() * steps.mean()
        seen = away[steps[rare].sum()]
        z[t] = -ndtri(ways[np.abs(away) >= abs(seen) - 1e-9].sum() / ways.sum() / 2) * np.sign(seen)
    return z if rare is y else -z


@njit(cache=True, nogil=True)
def _ways_to_sum(counts: np.ndarray, k: int) -> np.ndarray:
    """In how many ways k rows give each sum, when `counts[v]` rows have the value v."""
    ways = np.zeros((k + 1, k * (len(counts) - 1) + 1))
    ways[0, 0] = 1
    for value in range(len(counts)):
        for taken in range(k, 0, -1):
            choices = 1.0
            for more in range(1, min(taken, counts[value]) + 1):
                choices *= (counts[value] - more + 1) / more
                for total in range((taken - more) * value + 1):
                    ways[taken, total + more * value] += choices * ways[taken - more, total]
    return ways[k]


@njit(cache=True, nogil=True, error_model="numpy")
def saddlepoint_z(x: np.ndarray, chance: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """Barndorff-Nielsen's r* for Σ x (y - chance), with each y drawn at its own chance."""
    z = np.zeros(len(x))
    for t in range(len(x)):
        score = variance = expected = 0.0
        for i in range(len(chance)):
            score += x[t, i] * residual[i]
            expected += x[t, i] * chance[i]
            variance += x[t, i] ** 2 * chance[i] * (1 - chance[i])
        z[t] = score / np.sqrt(variance + 1e-12)
        if abs(z[t]) < 1:
            continue
        sign, target = np.sign(score), abs(score) + np.sign(score) * expected
        tilt, low, high = abs(score) / variance, 0.0, np.inf
        slope = curvature = exponent = 0.0
        for attempt in range(60):  # Newton's method on K'(tilt) = score, kept inside a bracket
            cumulant = slope = curvature = 0.0
            for i in range(len(chance)):
                value = sign * x[t, i]
                shrunk = np.exp(-abs(tilt * value))
                one, zero = (
                    chance[i] * (1 if value > 0 else shrunk),
                    (1 - chance[i]) * (shrunk if value > 0 else 1),
                )
                tilted = one / (one + zero)
                cumulant += np.log(one + zero) + max(tilt * value, 0.0)
                slope += value * tilted
                curvature += value * value * tilted * (1 - tilted)
            exponent = tilt * target - cumulant
            if (target - slope) ** 2 < 1e-4 * curvature or attempt == 59:
                break
            low, high = (tilt, high) if slope < target else (low, tilt)
            tilt += (target - slope) / (curvature + 1e-300)
            if not low < tilt < min(high, 4 * low if low > 0 else high):
                tilt = (low + high) / 2 if high < np.inf else 2 * low
        root = np.sqrt(max(2 * exponent, 1e-6))
        # At the edge of the score's range the correction diverges; Chernoff's bound holds there.
        ratio = max(tilt * np.sqrt(curvature) / root, 1 / (2.5066 * root))
        z[t] = sign * max(root + min(np.log(ratio) / root, 1.0), 0.0)
    return z
