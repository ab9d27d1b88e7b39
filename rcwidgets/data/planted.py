"""Simulated wide tables whose causes are known."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter

WEIGHTS = (1, -0.8, 0.7, 0.6, -0.5, 0.4)


class Planted(NamedTuple):
    frame: pd.DataFrame
    """The inputs, and `fail`."""
    factor: dict[str, int]
    """The factor that each input measures. The first `len(weights)` factors are the causes."""


def planted_table(
    n_rows: int = 1500,
    n_failures: int = 100,
    n_columns: int = 1988,
    n_factors: int = 60,
    weights: tuple[float, ...] = WEIGHTS,
    seed: int = 0,
) -> Planted:
    """Groups of near copies, of very unequal size, that measure factors with 30% of their variance in common.

    The weighted sum of the causes, scaled to SD 1, plus noise of SD 0.8 decides: the highest rows fail.
    """
    rng = np.random.default_rng(seed)
    loadings = rng.standard_normal((3, n_factors))
    loadings /= np.linalg.norm(loadings, axis=0)
    factors = np.sqrt(0.3) * rng.standard_normal((n_rows, 3)) @ loadings
    factors += np.sqrt(0.7) * rng.standard_normal((n_rows, n_factors))
    sizes = 1 + rng.multinomial(n_columns - n_factors, rng.dirichlet(np.full(n_factors, 0.7)))
    factor = rng.permutation(np.repeat(np.arange(n_factors), sizes))
    values = factors[:, factor] + rng.uniform(0.08, 0.3, n_columns) * rng.standard_normal((n_rows, n_columns))
    drive = factors[:, : len(weights)] @ np.array(weights, dtype=float)
    risk = drive / drive.std() + 0.8 * rng.standard_normal(n_rows)
    names = [f"x{number}" for number in range(1, n_columns + 1)]
    fail = pd.Series((risk >= np.sort(risk)[-n_failures]).astype(int), name="fail")
    frame = pd.concat([pd.DataFrame(values, columns=names), fail], axis=1)
    return Planted(frame, dict(zip(names, factor.tolist(), strict=True)))


CHAIN_CAUSES = tuple(f"x{37 + 65 * number}" for number in range(len(WEIGHTS)))


def chain_table(n_rows: int = 1500, n_failures: int | None = 100, seed: int = 0) -> pd.DataFrame:
    """400 columns, each 0.97 of its neighbour plus noise, as in a spectrum. Six, 65 apart, are the causes.

    They decide as in `planted_table`. With no `n_failures`, the outcome is the measurement `y`.
    """
    rng = np.random.default_rng(seed)
    noise = rng.standard_normal((n_rows, 400))
    noise[:, 1:] *= np.sqrt(1 - 0.97**2)
    frame = pd.DataFrame(lfilter([1], [1, -0.97], noise), columns=[f"x{number}" for number in range(1, 401)])
    drive = frame[list(CHAIN_CAUSES)].to_numpy() @ np.array(WEIGHTS)
    y = drive / drive.std() + 0.8 * rng.standard_normal(n_rows)
    outcome = {"y": y} if n_failures is None else {"fail": (y >= np.sort(y)[-n_failures]).astype(int)}
    return pd.concat([frame, pd.DataFrame(outcome)], axis=1)
