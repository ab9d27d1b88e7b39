from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from rcwidgets.data.workspaces import simulate_workspace
from rcwidgets.stats.chance import Chance, asymptotic_chance
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.likelihood.workspace import read_workspace
from rcwidgets.stats.toys.experiments import as_fitted, draw, ratios
from rcwidgets.stats.toys.significance import Tilts, search_length, tail_chance


def tilted_chance(model, observed, size=10_000):
    tilts = Tilts.towards(model, range(model.n_positions), np.sqrt([observed]))
    counts, log_weights = tilts.draw(model, size, np.random.default_rng(0))
    return tail_chance(ratios(model, counts, 0, 0.0), log_weights, observed)


def peak_search():
    x = np.linspace(0, 1, 16)
    signal = np.exp(-0.5 * ((x - np.linspace(0, 1, 31)[:, None]) / 0.08) ** 2)
    return Model.of(np.full(16, 400.0), signal, np.c_[np.full(16, 0.05), 0.05 * (x - 0.5)])


@pytest.mark.parametrize(("background", "count"), [(0.2, 4), (3, 13), (100, 143), (100, 300)])
def test_tilted_toys_give_the_poisson_tail_within_their_stated_error(background, count):
    model = Model.of([background], [1.0])
    chance = tilted_chance(model, ratios(model, [count], 0, 0.0).item())
    assert chance.relative_error < 0.06
    assert chance.p / stats.poisson.sf(count - 1, background) == pytest.approx(
        1, abs=3 * chance.relative_error
    )


def test_the_tail_allows_for_a_systematic_and_for_simulation_noise():
    model = replace(Model.of([100.0], [1.0], [[0.12]]), slack=81.0)
    means = np.linspace(1, 250, 2000)
    exact = np.average(stats.poisson.sf(174, means), weights=stats.norm.pdf(means, 100, 15))
    chance = tilted_chance(model, ratios(model, [175], 0, 0.0).item())
    assert 3.5 < chance.sigma < 4.5
    assert chance.relative_error < 0.05
    assert chance.p / exact == pytest.approx(1, abs=3 * chance.relative_error)


def test_the_global_chance_agrees_with_plain_toys_and_with_upcrossings():
    model = peak_search()
    counts = draw(model, 0, 0.0, 8000, np.random.default_rng(1))
    curves = model.fit(counts, 0, 0.0).value - model.fit(counts, tolerance=1e-5).value
    assert tilted_chance(model, 5.0, 4000).p == pytest.approx(np.mean(curves.max(axis=1) >= 5), rel=0.15)
    upcrossings = (np.diff((curves > 1).astype(int)) == 1).sum(axis=1).mean()
    assert search_length(model) / (2 * np.pi) * np.exp(-0.5) == pytest.approx(upcrossings, rel=0.05)
    assert tilted_chance(model, 16.0, 4000).p == pytest.approx(
        asymptotic_chance(16, search_length(model)).p, rel=0.25
    )


def test_chances_convert_to_sigmas_with_their_errors():
    chance = Chance(log_p=stats.norm.logsf(4), relative_error=0.01)
    assert chance.sigma == pytest.approx(4)
    assert chance.sigma_error == pytest.approx(4 - stats.norm.isf(1.01 * chance.p), rel=0.01)
    assert asymptotic_chance(2500).sigma == pytest.approx(50)
    assert asymptotic_chance(0).sigma == 0


def test_toys_of_log_normal_errors_draw_auxiliary_measurements_around_the_fit():
    """The oracle holds the truth at the fit, and builds each toy a model with its own measurements."""
    spec = simulate_workspace(2)
    for sample in (sample for channel in spec["channels"] for sample in channel["samples"]):
        sample["modifiers"] = [one for one in sample["modifiers"] if one["type"] != "histosys"]
        for modifier in (one for one in sample["modifiers"] if one["type"] == "normsys"):
            modifier["data"] = {"hi": 1.4, "lo": 1 / 1.4}
    model, _, counts, _ = read_workspace(spec)
    assert model.is_curved.any()
    null, rng, thrown = model.centred(counts, 0, 0.0), np.random.default_rng(0), []
    for _ in range(1000):
        centres = null.centres + rng.standard_normal(null.n_pulls) * ~null.is_free
        gains = rng.normal(null.gains, np.sqrt(null.group_noise[0]))
        thrown.append(
            ratios(replace(null, centres=centres, gains=gains), rng.poisson(null.nominal(0, 0.0)), 0, 0.0)
        )
    ours = tilted_chance(as_fitted(model, counts, 0, 0.0), 1.5, 4000)
    assert ours.p == pytest.approx(np.mean(np.array(thrown) >= 1.5), abs=0.03)
