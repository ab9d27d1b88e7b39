"""`GatedNet`: a multi-output network that selects its own inputs."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from rcwidgets.core.errors import InputError
from rcwidgets.core.monitor import Monitor
from rcwidgets.core.settings import Settings
from rcwidgets.models.gated.scaling import InputScale
from rcwidgets.models.gated.search import Grid, select
from rcwidgets.models.gated.training_set import TrainingSet

_CELLS: dict[str, Any] = {"dtype": (np.float64, np.float32), "ensure_all_finite": "allow-nan"}


class GatedNet(SelectorMixin, RegressorMixin, BaseEstimator):
    """A network behind an L1-penalised gate on each input. It predicts, and it selects columns in a pipeline.

    `y` has a column for each response, with NaN where a row is unlabelled. A column with two values is
    binary, and any other is continuous; a single column of text becomes one binary response for each label.
    `X` may hold NaN and needs no scaling.

    Parameters
    ----------
    penalties : the path. By default it runs from every gate open to none.
    depths, weight_decays : the numbers of hidden layers, and the decays of the layers after the first in
        units of 1 / sqrt(rows x responses). Cross-validation chooses among their pairs, and the penalty.
    width, n_steps : units in a hidden layer, and minibatch steps at each penalty. By default, from the data.
    groups : a label for each column. Columns with the same label, such as a category's, share one gate.
    max_features : select this many of the best gates, in place of those open at the chosen penalty.

    Attributes
    ----------
    penalties_, gate_path_ : the path, and each column's gate along it (penalties by columns).
    penalty_, best_params_, cv_loss_ : the choices, and the cross-validated loss along the chosen path.
    gates_ : each column's gate at `penalty_`.
    feature_importances_ : each column's mean gate from `penalty_` upward.
    ranking_ : each column's rank, from 1.
    """

    def __init__(
        self,
        penalties: Sequence[float] | None = None,
        depths: Sequence[int] = (1, 2),
        weight_decays: Sequence[float] = (0.2, 0.005),
        width: int | None = None,
        n_steps: int | None = None,
        n_folds: int = 3,
        groups: Sequence[Any] | None = None,
        max_features: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.penalties = penalties
        self.depths = depths
        self.weight_decays = weight_decays
        self.width = width
        self.n_steps = n_steps
        self.n_folds = n_folds
        self.groups = groups
        self.max_features = max_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        grid = self._grid()
        X = validate_data(self, X, ensure_min_samples=self.n_folds, **_CELLS)
        responses, binary = self._read_responses(y)
        check_consistent_length(X, responses)
        gate_of = np.arange(X.shape[1]) if self.groups is None else pd.factorize(pd.Series(self.groups))[0]
        if len(gate_of) != X.shape[1] or gate_of.min() < 0:
            raise InputError(f"`groups` must hold one label for each of the {X.shape[1]} columns.")
        self._by_gate = np.argsort(gate_of, kind="stable")
        X = X[:, self._by_gate]
        self._scale = InputScale.learn(X, gate_of[self._by_gate])
        forced = np.zeros(gate_of.max() + 1, bool)
        problem = TrainingSet.of(self._scale.apply(X), self._scale.owner, responses, binary, forced)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        workers = Settings.parse({"seed": seed, "n_jobs": None if self.n_jobs == -1 else self.n_jobs or 1})
        found = select(problem, grid, np.random.default_rng(seed), workers, Monitor())

        self._network, self._open, self._link = found.network, found.open, problem.rows(np.arange(0))
        recipe = found.recipes[found.best]
        self.best_params_ = {"depth": len(recipe.hidden), "weight_decay": recipe.decay}
        self.penalties_, self.penalty_ = found.penalties, float(found.penalties[found.chosen])
        self.cv_loss_ = found.cv_loss[found.best]
        self.gate_path_, self.gates_ = found.gates[:, gate_of], found.gates[found.chosen, gate_of]
        self.feature_importances_ = found.importance[gate_of]
        self.ranking_ = np.argsort(found.order)[gate_of] + 1
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each response's expected value: for one of 0 and 1, the probability of 1."""
        check_is_fitted(self)
        terms = self._scale.apply(validate_data(self, X, reset=False, **_CELLS)[:, self._by_gate])
        output = self._network.output(terms[:, self._open[self._scale.owner]].astype(float))
        link = self._link
        values = np.where(
            link.binary, self._low + self._span * link.expected(output), link.centre + link.spread * output
        )
        return values[:, 0] if self._one_response else values

    def _grid(self) -> Grid:
        penalties = np.atleast_1d(() if self.penalties is None else self.penalties)
        depths, decays = np.atleast_1d(self.depths), np.atleast_1d(self.weight_decays)
        counts = [1 if value is None else value for value in (self.width, self.n_steps, self.max_features)]
        if not (np.all(penalties >= 0) and len(decays) and np.all(decays >= 0)):
            raise InputError("`penalties` and `weight_decays` must be numbers of 0 or more.")
        if not len(depths) or min(*depths, *counts) < 1 or self.n_folds < 2:
            raise InputError(
                "`depths`, `width`, `n_steps` and `max_features` must be 1 or more, and `n_folds` 2 or more."
            )
        return Grid(
            penalties.tolist(), depths.tolist(), decays.tolist(), self.width, self.n_steps, self.n_folds
        )

    def _read_responses(self, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Rows by responses with the binary ones as 0 and 1, and which those are."""
        if y is None:
            raise InputError("GatedNet requires y to be passed, but the target y is None.")
        if (cells := np.asarray(y)).ndim == 1 and pd.api.types.infer_dtype(cells) == "string":
            y = pd.get_dummies(cells, dtype=float).mask(pd.Series(cells).isna(), axis=0)
        y = check_array(y, ensure_2d=False, dtype=float, ensure_all_finite="allow-nan", input_name="y")
        self._one_response = y.ndim == 1
        y = y.reshape(len(y), -1)
        if (empty := np.isnan(y).all(axis=0)).any():
            raise InputError(f"Response {empty.argmax()} is NaN in every row. Leave it out of y.")
        self._low, high = np.nanmin(y, axis=0), np.nanmax(y, axis=0)
        self._span = high - self._low
        binary = (self._span > 0) & ~((y > self._low) & (y < high)).any(axis=0)
        return np.where(binary, (y - self._low) / np.where(binary, self._span, 1), y), binary

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.gates_ > 0 if self.max_features is None else self.ranking_ <= self.max_features

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
