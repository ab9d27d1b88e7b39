from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from iminuit import Minuit
from scipy.special import xlogy

from rcwidgets.stats.likelihood.linear import (
    chi2_forms,
    linear_pulls,
    principal_pulls,
    pull_errors,
    strength_error,
)
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.likelihood.scan import best_fits
from rcwidgets.stats.toys.experiments import draw, ratios


def random_parts(seed, n_bins=8, n_pulls=3, n_positions=1, events=30.0, shift=0.06):
    rng = np.random.default_rng(seed)
    background = events * rng.uniform(0.3, 2, n_bins)
    centres = np.linspace(0.2, 0.8, n_positions)[:, None]
    signal = np.sqrt(events) * np.exp(-0.5 * ((np.linspace(0, 1, n_bins) - centres) / 0.12) ** 2)
    return (
        background,
        signal,
        rng.normal(0, shift, (n_bins, n_pulls)),
        rng.normal(0, shift, (n_bins, n_pulls)),
    )


def random_model(*arguments, noise=0.05, **options):
    background, signal, *shifts = random_parts(*arguments, **options)
    return Model.of(background, signal, *shifts, (noise * background) ** 2, (noise * signal) ** 2)


def minuit_fit(parts, counts, strength=None):
    """Every nuisance is explicit here: the pulls, and each sample's noise in each bin."""
    background, (signal,), b_shifts, s_shifts = parts
    n, k = b_shifts.shape

    def objective(x):
        mu, pulls, b_noise, s_noise = x[0], x[1 : 1 + k], x[1 + k : 1 + k + n], x[1 + k + n :]
        b = background * (1 + b_shifts @ pulls) * (1 + 0.05 * b_noise)
        s = signal * (1 + s_shifts @ pulls) * (1 + 0.05 * s_noise)
        mean = np.maximum(b + mu * s, 1e-9)
        return 2 * np.sum(mean - counts + xlogy(counts, counts / mean)) + x[1:] @ x[1:]

    minuit = Minuit(objective, np.r_[1.0 if strength is None else strength, np.zeros(k + 2 * n)])
    minuit.limits[0], minuit.fixed[0], minuit.tol = (0, None), strength is not None, 1e-5
    return minuit.migrad()


@pytest.mark.parametrize(("events", "truth"), [(30, 3.0), (30, 0.0), (0.7, 2.0), (5000, 8.0)])
def test_best_fits_and_likelihood_ratios_agree_with_minuit(events, truth):
    model = random_model(1, events=events)
    counts = draw(model, 0, truth, 1, np.random.default_rng(2))[0, :8]
    ours = model.fit(counts, 0, [np.nan, 0.0, 5.0])
    theirs = [minuit_fit(random_parts(1, events=events), counts, strength) for strength in (None, 0.0, 5.0)]
    assert ours.value[0] == pytest.approx([fit.fval for fit in theirs], abs=1e-5)
    assert ours.strength[0, 0] == pytest.approx(theirs[0].values[0], abs=2e-3)
    assert ours.pulls[0, 0] == pytest.approx(theirs[0].values[1:4], abs=2e-3)


def test_errors_and_impacts_agree_with_hesse():
    model = random_model(3, events=200)
    covariance = np.array(minuit_fit(random_parts(3, events=200), model.nominal(0, 6.0)).hesse().covariance)
    errors, impacts = pull_errors(model, 0, 6.0)
    assert strength_error(model, 0, 6.0) == pytest.approx(covariance[0, 0] ** 0.5, rel=0.01)
    assert errors == pytest.approx(np.diag(covariance)[1:4] ** 0.5, rel=0.01)
    assert impacts == pytest.approx(covariance[0, 1:4] / errors, abs=0.01)


@given(st.integers(0, 10_000), st.integers(1, 12), st.integers(0, 40), st.floats(0, 6))
def test_pull_and_covariance_forms_agree_even_with_more_systematics_than_bins(
    seed, n_bins, n_pulls, strength
):
    model = replace(random_model(seed, n_bins, n_pulls), poisson=False)
    counts = draw(model, 0, 2.0, 1, np.random.default_rng(seed))[0, :n_bins]
    with_pulls = model.fit(counts, 0, strength).value.item()
    assert chi2_forms(model, counts, 0, strength) == pytest.approx([with_pulls] * 2, abs=1e-8)


@given(
    st.integers(0, 10_000),
    st.sampled_from([0.01, 0.5, 30, 1e6]),
    st.sampled_from([0, 0.03, 0.1]),
    st.booleans(),
)
def test_no_fit_fails_and_no_fixed_strength_beats_the_free_one(seed, events, shift, noisy):
    model = random_model(seed, events=events, shift=shift, noise=0.1 * noisy)
    counts = draw(model, 0, 2.0, 50, np.random.default_rng(seed))
    values = model.fit(counts, 0, np.r_[np.nan, np.linspace(0, 8, 9)]).value
    assert np.isfinite(values).all()
    assert (values[:, 1:] >= values[:, :1] - 1e-5).all()


def test_several_starts_find_the_deeper_of_two_minima():
    model, counts = random_model(130, events=0.5, shift=0.3, noise=0), np.array([4, 0, 0, 2, 2, 1, 0, 1])
    profile = model.fit(counts, 0, np.linspace(0, 8, 401)).value[0]
    assert profile[0] < profile[1]
    assert best_fits(model, counts).value.item() == pytest.approx(profile.min(), abs=1e-3)


@pytest.mark.parametrize("events", [0.05, 1, 30])
def test_dropping_hopeless_positions_early_loses_no_best_fit(events):
    model = random_model(4, n_bins=20, n_positions=25, events=events)
    counts = draw(model, 7, 1.5, 500, np.random.default_rng(0))
    exhaustive = model.fit(counts, 7, 1.5).value[:, 0] - model.fit(counts).value.min(axis=1)
    assert ratios(model, counts, 7, 1.5) == pytest.approx(exhaustive, abs=1e-4)


def test_many_systematics_reduce_to_the_few_ways_that_counts_can_move():
    model = random_model(5, n_bins=4, n_pulls=60, shift=0.02)
    reduced = principal_pulls(model, linear_pulls(model), signal_events=30, least=1e-6, name="mode")
    counts = draw(model, 0, 2.0, 20, np.random.default_rng(0))[:, :4]
    assert reduced.n_pulls <= 8
    assert reduced.fit(counts).value == pytest.approx(model.fit(counts).value, abs=1e-7)


def test_the_strength_stays_between_zero_and_its_ceiling():
    model = replace(Model.of([10.0], [5.0]), ceiling=1.0)
    assert model.fit([[2], [13], [40]]).strength[:, 0] == pytest.approx([0, 0.6, 1])


def test_the_scale_of_the_signal_changes_only_the_unit_of_strength():
    for scale in (1e-30, 1e12):
        assert Model.of([10.0, 0.0], [scale, scale]).fit([14, 4]).strength.item() * scale == pytest.approx(4)
