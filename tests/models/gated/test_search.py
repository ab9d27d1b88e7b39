import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rcwidgets.core.folds import dealing_order
from rcwidgets.models.gated.scout import promising
from rcwidgets.models.gated.search import choose_penalty
from rcwidgets.models.gated.training_set import TrainingSet, rarest_label


def test_the_screen_finds_a_line_a_bend_and_a_pure_pair():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 40)).astype(np.float32)
    y = np.column_stack([3 * x[:, 7] + np.sin(np.pi * x[:, 20] * x[:, 31]), x[:, 12] ** 2])
    problem = TrainingSet.of(
        x, np.arange(40), y + rng.normal(0, 0.3, y.shape), np.zeros(2, bool), np.zeros(40, bool)
    )
    found = set(np.flatnonzero(promising(problem, (16,), 100, rng, None)))
    assert found >= {7, 12, 20, 31}
    assert len(found) <= 6


@given(st.integers(0, 999))
def test_rare_labels_are_shared_evenly_among_folds(seed):
    rng = np.random.default_rng(seed)
    y = np.column_stack([rng.random(300) < 0.5, rng.permutation(300) < 12]).astype(float)
    fold = dealing_order(rarest_label(y, np.ones(2, bool)), rng) % 3
    assert np.bincount(fold, y[:, 1]).tolist() == [4, 4, 4]


def test_the_penalty_stops_short_of_hurting_one_response_for_the_others_gain():
    means = np.tile(np.linspace(0.5, 0.4, 6)[:, None], 50)
    noise = np.random.default_rng(0).normal(0, 0.01, (6, 90, 50))
    assert choose_penalty((means[:, None] + noise) / 90) == (5, False)
    means[4:, 7] += 0.1
    assert choose_penalty((means[:, None] + noise) / 90) == (3, True)
