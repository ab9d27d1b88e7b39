"""A random forest on LightGBM, with a sparse rule for which variables it relies on."""

from typing import NamedTuple

import lightgbm
import numpy as np
from scipy.special import logit

_N_TREES = 100
_MOST_COLUMNS = 700


class ForestFit(NamedTuple):
    booster: lightgbm.Booster
    used: np.ndarray
    """The terms that the booster's first inputs are."""
    strength: np.ndarray
    """Each term's share of the gain, or zero if a column of noise gained as much."""

    def predict(self, x: np.ndarray) -> np.ndarray:
        """The measurement, or log odds at equal class frequencies. The columns of noise are held at 0."""
        rows = np.zeros((x.shape[1], self.booster.num_feature()), np.float32)
        rows[:, : len(self.used)] = x[self.used].T
        mean = (
            np.asarray(self.booster.predict(rows, raw_score=True, num_threads=1)) / self.booster.num_trees()
        )
        if self.booster.params["objective"] == "l2":
            return mean
        # A leaf is one Newton step from a chance of 1/2, which is 4 (share of failures - 1/2).
        return logit(np.clip(0.5 + mean / 4, 1e-3, 1 - 1e-3))


def fit_forest(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> ForestFit:
    """Fit terms by rows. For two classes each tree draws a balanced sample, so no row is wasted."""
    # Continuous noise offers a tree more cuts than a flag does, so it is the harder yardstick.
    columns = np.vstack([x, rng.standard_normal((max(10, len(x) // 5), len(y)), np.float32)])
    kept = _most_promising(columns, y)
    rows, used = columns[kept].T, kept[kept < len(x)]
    drawn, family = 0.5 * len(y), dict[str, object](objective="l2")
    if y.dtype == bool:
        rarer = min(y.sum(), (~y).sum())
        drawn = 0.8 * rarer if rarer >= 8 else float(rarer)  # a bag must never come out empty
        family = {
            "objective": "binary",
            "pos_bagging_fraction": drawn / y.sum(),
            "neg_bagging_fraction": drawn / (~y).sum(),
        }
    parameters = family | {
        "boosting": "rf",
        "boost_from_average": False,
        "num_leaves": int(np.clip(drawn // 8, 8, 31)),
        "min_data_in_leaf": int(np.clip(drawn // 16, 1, 10)),
        "min_data_in_bin": 1,
        "max_bin": 16,
        "feature_fraction": float(np.clip(140 / rows.shape[1], 0.02, 0.5)),
        "bagging_freq": 1,
        "bagging_fraction": 0.8,
        "enable_bundle": False,
        "feature_pre_filter": False,
        "force_col_wise": True,
        "num_threads": 1,
        "seed": int(rng.integers(2**31)),
        "verbose": -1,
    }
    booster = lightgbm.train(parameters, lightgbm.Dataset(rows, y), _N_TREES, keep_training_booster=True)
    gain = booster.feature_importance("gain")
    real, strength = gain[: len(used)], np.zeros(len(x))
    strength[used] = np.where(real > gain[len(used) :].max(initial=0), real / max(gain.sum(), 1e-300), 0)
    return ForestFit(booster, used, strength)


def _most_promising(columns: np.ndarray, y: np.ndarray) -> np.ndarray:
    """On a wide table, the columns whose level or spread follows the outcome most closely.

    The trees could look at each column only once or twice. The noise faces the same screen, so that
    it remains a fair measure of luck.
    """
    if len(columns) <= _MOST_COLUMNS:
        return np.arange(len(columns))
    contrast, closeness = (y - y.mean()).astype(np.float32), np.zeros(len(columns))
    for view in (columns, np.abs(columns)):
        closeness = np.maximum(closeness, np.abs(view @ contrast) / np.maximum(view.std(axis=1), 1e-6))
    return np.sort(np.argpartition(-closeness, _MOST_COLUMNS)[:_MOST_COLUMNS])
