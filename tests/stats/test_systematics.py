import numpy as np
import pytest

from rcwidgets.stats.systematics import (
    multisim_precision,
    multisim_shifts,
    unisim_precision,
    unisim_shifts,
)


@pytest.mark.parametrize(("noise", "better"), [(0.01, "unisim"), (0.3, "multisim")])
def test_the_precision_of_each_method_is_as_predicted(noise, better):
    rng, repeats, n_parameters, n_runs = np.random.default_rng(0), 4000, 12, 30
    slopes = np.full(n_parameters, n_parameters**-0.5)
    one_by_one = slopes + rng.normal(0, noise * n_parameters**0.5, (repeats, n_parameters))
    at_random = rng.normal(size=(repeats, n_runs, n_parameters)) @ slopes
    at_random += rng.normal(0, noise * n_runs**0.5, at_random.shape)
    spread = {
        "unisim": np.sum(unisim_shifts(np.zeros(repeats), one_by_one) ** 2, axis=1).std(),
        "multisim": np.sum(multisim_shifts(at_random) ** 2, axis=1).std(),
    }
    assert spread["unisim"] == pytest.approx(unisim_precision(noise, n_parameters), rel=0.05)
    assert spread["multisim"] == pytest.approx(multisim_precision(noise, n_runs), rel=0.05)
    assert min(spread, key=spread.get) == better


def test_multisim_shifts_give_the_sample_covariance():
    runs = np.random.default_rng(0).normal(5, 1, (4, 9))
    assert multisim_shifts(runs) @ multisim_shifts(runs).T == pytest.approx(np.cov(runs))
