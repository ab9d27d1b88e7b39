"""scikit-learn's tree, forest, SVM and network. Each is tuned on a held-out part of its training events."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.model_selection import ParameterGrid
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from rcwidgets.models.trees.ensemble import Ensemble, bin_columns, find_edges
from rcwidgets.stats.metrics import auc
from rcwidgets.studies.separation.scorers import KernelMachine, NetworkScorer, Normalizer, Scorer
from rcwidgets.studies.separation.training import Fitted, TrainingEvents, TrainingJob

_FOREST_TREES, _FOREST_LEAVES, _FOREST_DRAWS = 200, 2000, 30_000
_LANDMARKS = 600
_MOST_EPOCHS, _PATIENCE, _EPOCH_EVENTS = 100, 6, 50_000


def _tune(
    fit: Callable[..., Scorer],
    grid: dict[str, list[Any]],
    events: TrainingEvents,
    job: TrainingJob,
    most: int,
) -> dict[str, Any]:
    """The point of the grid with the best held-out AUC, on `most` of the events."""
    if job.tuned:
        return job.tuned
    train, held = events.at_most(most, job.rng()).hold_out(3, job.rng())

    def merit(choice: dict[str, Any]) -> float:
        job.checkpoint()
        return auc(held.positive, fit(train, job, **choice).score(held.matrix), held.weight)

    return max(ParameterGrid(grid), key=merit)


def tree(events: TrainingEvents, job: TrainingJob) -> Fitted:
    grid: dict[str, list[Any]] = {"leaves": [job.settings.n_leaves, 400], "least_in_leaf": [5, 25, 100]}
    tuned = _tune(_tree, grid, events, job, 40_000)
    return Fitted(_tree(events, job, **tuned), tuned)


def _tree(events: TrainingEvents, job: TrainingJob, leaves: int, least_in_leaf: int) -> Ensemble:
    edges = find_edges(events.matrix, events.positive, 256)
    model = DecisionTreeClassifier(
        max_leaf_nodes=leaves, min_samples_leaf=least_in_leaf, random_state=job.seed
    )
    model.fit(bin_columns(events.matrix, edges).T, events.positive, events.balanced)
    return mean_purity([model], edges)


def forest(events: TrainingEvents, job: TrainingJob) -> Fitted:
    grid: dict[str, list[Any]] = {"variables_tried": ["sqrt", 0.3], "least_in_leaf": [2, 8]}
    tuned = _tune(_forest, grid, events, job, 9000)
    return Fitted(_forest(events, job, n_trees=_FOREST_TREES, **tuned), tuned)


def _forest(
    events: TrainingEvents, job: TrainingJob, variables_tried: Any, least_in_leaf: int, n_trees: int = 30
) -> Ensemble:
    edges = find_edges(events.matrix, events.positive, 256)
    codes, weight = bin_columns(events.matrix, edges).T.astype(np.float32), events.balanced
    model = RandomForestClassifier(
        max_features=variables_tried,
        min_samples_leaf=least_in_leaf,
        max_leaf_nodes=_FOREST_LEAVES,
        max_samples=min(len(events), _FOREST_DRAWS),
        warm_start=True,
        n_jobs=1,
        random_state=job.seed,
    )
    n_trees = min(n_trees, job.settings.n_trees)
    for size in [*range(5, n_trees, 5), n_trees]:
        job.checkpoint()
        model.set_params(n_estimators=size).fit(codes, events.positive, weight)
    return mean_purity(model.estimators_, edges)


def mean_purity(trees: list[DecisionTreeClassifier], edges: list[np.ndarray]) -> Ensemble:
    """scikit-learn's trees, fitted on bin numbers, in our own form."""
    n_leaves = max(2, *(one.get_n_leaves() for one in trees))
    splits, values = np.full((len(trees), n_leaves - 1, 3), -1, np.int32), np.zeros((len(trees), n_leaves))
    for number, nodes in enumerate(one.tree_ for one in trees):
        left, right = nodes.children_left, nodes.children_right
        inner, leaf = np.flatnonzero(left >= 0), np.zeros(nodes.node_count, int)
        for new, node in enumerate(inner, 1):  # a parent comes before its children
            leaf[left[node]], leaf[right[node]] = leaf[node], new
        splits[number, : len(inner)] = np.column_stack([leaf, nodes.feature, nodes.threshold])[inner]
        values[number, leaf[left < 0]] = nodes.value[left < 0, 0, 1] / len(trees)
    return Ensemble(edges=edges, splits=splits, values=values)


def svm(events: TrainingEvents, job: TrainingJob) -> Fitted:
    """A Gaussian kernel through a fixed number of landmarks, so that the time grows only linearly."""
    tuned = _tune(_svm, {"reach": [0.1, 0.4], "C": [0.3, 3.0, 30.0]}, events, job, 6000)
    return Fitted(_svm(events.at_most(100_000, job.rng()), job, **tuned), tuned)


def _svm(events: TrainingEvents, job: TrainingJob, reach: float, C: float) -> KernelMachine:
    normalizer = Normalizer.of(events.matrix, events.balanced)
    points = normalizer.apply(events.matrix).astype(float)
    gamma = reach / events.matrix.shape[1]
    kernel = Nystroem(gamma=gamma, n_components=min(_LANDMARKS, len(events)), random_state=job.seed)
    mapped = kernel.fit_transform(points)
    job.checkpoint()
    model = LinearSVC(C=C, dual=False, tol=1e-3).fit(mapped, events.positive, events.balanced)
    return KernelMachine(
        normalizer=normalizer,
        landmarks=kernel.components_,
        gamma=gamma,
        coefficients=kernel.normalization_.T @ model.coef_[0],
        offset=model.intercept_[0],
    )


def ann(events: TrainingEvents, job: TrainingJob) -> Fitted:
    """The held-out events choose the layers, the weight decay and when to stop."""
    normalizer = Normalizer.of(events.matrix, events.balanced)
    train, held = events.hold_out(7, job.rng())
    grid = [
        {"layers": [64], "weight_decay": 1e-3},
        *ParameterGrid({"layers": [[128, 64]], "weight_decay": [1e-3, 3e-2]}),
    ]
    tried = [
        (*_network(normalizer, train, held, job, **one), one) for one in ([job.tuned] if job.tuned else grid)
    ]
    _, network, tuned = min(tried, key=lambda candidate: candidate[0])
    return Fitted(network, tuned)


def _network(
    normalizer: Normalizer,
    train: TrainingEvents,
    held: TrainingEvents,
    job: TrainingJob,
    layers: list[int],
    weight_decay: float,
) -> tuple[float, NetworkScorer]:
    """The least held-out loss, and the network that had it: a running mean of the weights over epochs."""
    points, held_points = normalizer.apply(train.matrix), normalizer.apply(held.matrix)
    weight, rng = train.balanced.astype(np.float32), job.rng()
    model = MLPClassifier(
        layers,
        alpha=weight_decay,
        batch_size=min(len(train), int(np.clip(len(train) // 20, 16, 256))),
        learning_rate_init=3e-3,
        shuffle=False,
        random_state=job.seed,
    )
    history: list[tuple[float, NetworkScorer]] = []
    mean: list[np.ndarray] = []
    for epoch in range(_MOST_EPOCHS):
        job.checkpoint()
        rows = rng.permutation(len(train))[:_EPOCH_EVENTS]
        model.partial_fit(points[rows], train.positive[rows], weight[rows], classes=[False, True])
        now = [*model.coefs_, *model.intercepts_]
        mean = [0.7 * old + 0.3 * new for old, new in zip(mean or now, now, strict=True)]
        network = NetworkScorer(
            normalizer=normalizer, weights=mean[: len(layers) + 1], offsets=mean[len(layers) + 1 :]
        )
        margin = np.where(held.positive, 1, -1) * network.forward(held_points)
        history.append((float(np.logaddexp(0, -margin) @ held.balanced) / len(held), network))
        if epoch - np.argmin([loss for loss, _ in history]) >= _PATIENCE:
            break
    return min(history, key=lambda step: step[0])
