import pickle
from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rcwidgets.core.errors import Stopped
from rcwidgets.models.gated.descent import Descent
from rcwidgets.models.gated.network import GatedNetwork
from rcwidgets.models.gated.scaling import InputScale
from rcwidgets.models.gated.training_set import TrainingSet

OWNER = np.array([0, 1, 1, 1, 2, 3])
BINARY = np.array([False, True, True])


def mixed_problem(rng, n=40, scale=1.0):
    x = rng.normal(size=(n, 6)).astype(np.float32)
    y = np.column_stack([scale * (x[:, 0] + 0.3 * rng.normal(size=n)), x[:, 4] > 0, np.arange(n) % 20 == 0])
    y[1::3, 1] = np.nan
    return TrainingSet.of(x, OWNER, y, BINARY, np.zeros(4, bool))


@pytest.mark.parametrize("hidden", [(5,), (5, 4)])
def test_gradients_match_central_differences(hidden):
    rng = np.random.default_rng(0)
    problem = mixed_problem(rng)
    network = GatedNetwork(OWNER, 4, [*hidden, 3], np.float64)
    network.vector[:] = rng.normal(0, 0.6, len(network.vector))
    gradient = network.blank()
    network.gradient(problem, gradient)

    def loss_at(index, shift):
        moved = pickle.loads(pickle.dumps(network))
        moved.vector[index] += shift
        return problem.losses(moved.output(problem.x)).mean()

    numerical = [(loss_at(i, 1e-6) - loss_at(i, -1e-6)) / 2e-6 for i in range(len(network.vector))]
    assert np.abs(gradient.gates).min() > 1e-4
    np.testing.assert_allclose(gradient.vector, numerical, atol=1e-7)


@given(st.floats(-8, 8), st.integers(0, 99))
def test_every_response_counts_equally_whatever_its_scale_rarity_or_gaps(exponent, seed):
    problem = mixed_problem(np.random.default_rng(seed), scale=10**exponent)
    constant = np.broadcast_to(problem.constant_output, problem.y.shape)
    np.testing.assert_allclose(problem.losses(constant).mean(axis=0), 1, rtol=1e-4)


def test_useless_gates_reach_zero_and_leave_the_computation():
    rng = np.random.default_rng(1)
    problem = mixed_problem(rng, n=600)
    descent = Descent(problem, GatedNetwork.random(problem, (16,), rng), rng)
    descent.settle(0.02, 0.001, 500, 0.01)
    assert (descent.gates() != 0).tolist() == [True, False, True, False]
    assert descent.problem.x.shape[1] == len(descent.network.weights[0]) == 2
    assert descent.output(problem.x, OWNER).dtype == np.float32


def test_training_obeys_a_stop():
    rng, stop = np.random.default_rng(0), Event()
    problem = mixed_problem(rng)
    stop.set()
    with pytest.raises(Stopped):
        Descent(problem, GatedNetwork.random(problem, (4,), rng), rng, stop).settle(0.1, 0.1, 10, 0.01)


@given(st.floats(-30, 30), st.floats(-1e3, 1e3))
def test_scaled_inputs_do_not_depend_on_units(exponent, offset):
    x = np.random.default_rng(0).lognormal(size=(50, 2))
    moved = (x + offset) * 10**exponent
    terms = [InputScale.learn(values, np.arange(2)).apply(values) for values in (x, moved)]
    np.testing.assert_allclose(*terms, atol=1e-4)


def test_an_outlier_does_not_flatten_its_column_and_a_gap_gets_a_term():
    x = np.random.default_rng(0).normal(size=(1000, 2))
    x[0, 0], x[:100, 1] = 1e12, np.nan
    scale = InputScale.learn(x, np.arange(2))
    terms = scale.apply(x)
    assert terms[1:, 0].std() > 0.7
    assert scale.owner.tolist() == [0, 1, 1]
    np.testing.assert_array_equal(terms[:, 2] > 0, np.isnan(x[:, 1]))
