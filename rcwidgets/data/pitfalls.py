"""Simulated tables on which a careless test names a false suspect. The outcome is the column `fail`."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def _table(x: np.ndarray, risk: np.ndarray, n_failures: int) -> pd.DataFrame:
    frame = pd.DataFrame(x, columns=[f"x{number}" for number in range(1, x.shape[1] + 1)])
    fail = pd.Series((risk >= np.sort(risk)[-n_failures]).astype(int), name="fail")
    return pd.concat([frame, fail], axis=1)


def lognormal_inputs(seed: int, n_columns: int = 500) -> pd.DataFrame:
    """Useless, heavily skewed inputs, and only 30 failures."""
    rng = np.random.default_rng(seed)
    return _table(rng.lognormal(0, 1.5, (1200, n_columns)), rng.random(1200), 30)


def rare_flags(seed: int, n_columns: int = 500) -> pd.DataFrame:
    """Useless flags that are set in 0.3% to 5% of the rows, and only 30 failures."""
    rng = np.random.default_rng(seed)
    flags = rng.random((1200, n_columns)) < np.geomspace(0.003, 0.05, n_columns)
    return _table(flags.astype(int), rng.random(1200), 30)


def drifting_rows(seed: int, one_block: bool = False) -> pd.DataFrame:
    """Sixty useless inputs and a risk that each drift as AR(0.95). With `one_block`, the last rows fail."""
    rng = np.random.default_rng(seed)
    series = lfilter([np.sqrt(1 - 0.95**2)], [1, -0.95], rng.standard_normal((1400, 61)), axis=0)[200:]
    if one_block:
        return _table(series[:, 1:], np.arange(1200), 500)
    return _table(series[:, 1:], series[:, 0] + 0.5 * rng.standard_normal(1200), 150)


def clustered_lots(seed: int, shuffled: bool = False, skewed: bool = False) -> pd.DataFrame:
    """48 lots of 25, which share half the variance of sixty useless inputs and of the risk.

    With `skewed`, a few lots stand far out instead: in each input, and in the risk.
    """
    rng = np.random.default_rng(seed)
    lot = np.repeat(np.arange(48), 25)
    levels = 3.0 * (rng.random((48, 61)) < 0.08) if skewed else rng.standard_normal((48, 61))
    values = levels[lot] + rng.standard_normal((1200, 61))
    frame = _table(values[:, 1:], values[:, 0], 120).assign(lot=[f"L{number:02d}" for number in lot])
    return frame.iloc[rng.permutation(1200)].reset_index(drop=True) if shuffled else frame


def corner_fault(seed: int, n_columns: int = 200) -> pd.DataFrame:
    """25% of 3000 rows fail when x1 and x2 are both above their upper quartiles, and 4% otherwise."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((3000, n_columns))
    corner = (x[:, :2] > np.quantile(x[:, :2], 0.75, axis=0)).all(axis=1)
    failed = rng.random(3000) < np.where(corner, 0.25, 0.04)
    return _table(x, failed, failed.sum())


def repeated_rows(seed: int, noise: float = 0.0, n_units: int = 300, times: int = 5) -> pd.DataFrame:
    """Thirty useless inputs of units of which a fifth fail, each measured several times, shuffled."""
    rng = np.random.default_rng(seed)
    units = _table(rng.standard_normal((n_units, 30)), rng.random(n_units), n_units // 5)
    frame = units.iloc[rng.permutation(n_units * times) % n_units].reset_index(drop=True)
    frame.iloc[:, :30] += noise * rng.standard_normal((len(frame), 30))
    return frame


def whole_lots(seed: int, n_lots: int = 16) -> pd.DataFrame:
    """Lots of 25 shuffled rows, which share half the variance of thirty useless inputs, and fail whole."""
    rng = np.random.default_rng(seed)
    lot = rng.permutation(25 * n_lots) % n_lots
    x = rng.standard_normal((n_lots, 30))[lot] + rng.standard_normal((len(lot), 30))
    return _table(x, rng.random(n_lots)[lot], 25 * (n_lots // 2)).assign(
        lot=[f"L{number:02d}" for number in lot]
    )


def lot_history(seed: int, n_lots: int = 800) -> pd.DataFrame:
    """A row for each of a lot's 30 steps, merged with whether it is one of the 20 that failed."""
    rng = np.random.default_rng(seed)
    lot, step = np.divmod(np.arange(30 * n_lots), 30)
    return pd.DataFrame(
        {
            "lot": [f"L{number}" for number in lot],
            "step": [f"S{number}" for number in step],
            "tool": [f"T{number}{rng.choice(list('ABC'))}" for number in step],
            "moved": pd.Timestamp("2026-01-01")
            + pd.to_timedelta(2 * lot + 10 * step + rng.random(len(lot)), "h"),
            "fail": (rng.permutation(n_lots) < 20).astype(int)[lot],
        }
    )
