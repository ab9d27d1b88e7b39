"""Feldman and Cousins' published intervals, and coverage in simulated experiments."""

import numpy as np
import pandas as pd
import pytest

import rcwidgets as rc
from benchmarks.coverage import lopsided_coverage
from rcwidgets.stats.confidence import accepted
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.likelihood.scan import scan
from rcwidgets.stats.toys.experiments import Belt, draw, ratios

PUBLISHED = [(0, 0, 0, 2.44), (1, 0, 0.11, 4.36), (10, 0, 5.50, 16.50), (10, 3, 2.63, 13.50)]


def one_bin(count, background, simulated=1):
    weights = {
        "signal": [1 / simulated] * simulated,
        "background": [background / simulated] * simulated,
        "data": [1.0] * count,
    }
    rows = [(sample, weight) for sample, values in weights.items() for weight in values]
    table = pd.DataFrame(rows, columns=["sample", "weight"]).assign(score=1.0, energy=1.0)
    (interval,) = rc.signal_fit(table, bins=1, n_toys=100).tables["intervals"].itertuples()
    return interval.low, interval.high


@pytest.mark.parametrize(("count", "background", "low", "high"), PUBLISHED)
def test_one_bin_gives_the_published_intervals(count, background, low, high):
    assert one_bin(count, background) == pytest.approx((low, high), abs=0.02)


def test_a_little_simulation_noise_changes_a_limit_only_a_little():
    assert one_bin(0, 0, simulated=2000) == pytest.approx((0, 2.44), abs=0.02)
    assert one_bin(10, 3, simulated=2000) == pytest.approx((2.63, 13.50), abs=0.05)


def test_more_background_never_loosens_the_limit_after_no_events():
    limits = [one_bin(0, background)[1] for background in (2.0, 2.35, 3.0, 3.5)]
    assert (np.diff(limits) <= 0.02).all()


X = np.linspace(0, 1, 20)
BACKGROUND = 12 * np.exp(-2.5 * X)
SHIFTS = np.column_stack([0.08 / (k + 1) * np.cos(np.pi * k * X) for k in range(6)])


def peak(position):
    return 3 * np.exp(-0.5 * ((X - position) / 0.1) ** 2)


def experiments(signal, rng):
    """Drawn here, apart from the package's toys: a detector that is off by its errors, then counts."""
    return rng.poisson(BACKGROUND * (1 + rng.standard_normal((1000, 6)) @ SHIFTS.T) + signal)


def critical_values(model, belt, n_toys, rng):
    toys = [ratios(model, draw(model, *h, n_toys, rng), *h) for h in belt.hypotheses()[0]]
    return belt.critical_values(toys, 0.9)


@pytest.mark.parametrize("truth", [0.0, 2.0])
def test_the_interval_covers_the_truth(truth):
    model, rng = Model.of(BACKGROUND, peak(0.6), SHIFTS), np.random.default_rng(0)
    belt = Belt.over(scan(model, model.nominal(0, 2.0)))
    critical, covered = critical_values(model, belt, 2000, rng)[0], 0
    for counts in experiments(truth * peak(0.6), rng):
        ratio = model.fit(counts, 0, belt.strengths).value - model.fit(counts).value
        region = accepted(belt.surface, np.maximum(ratio, 0), critical[None])
        covered += region.low.item() <= truth <= region.high.item()
    assert 880 <= covered <= 930


def test_the_region_of_two_parameters_covers_the_truth_between_the_points_of_its_belt():
    positions, rng = np.linspace(0.1, 0.9, 27), np.random.default_rng(0)
    model = Model.of(BACKGROUND, [peak(position) for position in positions], SHIFTS)
    belt = Belt.over(scan(model, None))
    critical = belt.spread(critical_values(model, belt, 1000, rng))
    between = np.setdiff1d(np.arange(27), belt.positions)[3]
    for truth in (0.0, 2.0):
        counts = experiments(truth * peak(positions[between]), rng)
        inside = ratios(model, counts, between, truth) <= np.interp(
            truth, belt.surface.strengths[between], critical[between]
        )
        assert 880 <= inside.sum() <= 930


@pytest.mark.parametrize("truth", [0.0, 2.0])
def test_the_interval_covers_with_lopsided_systematics_and_toys_around_each_fit(truth):
    assert 0.88 <= lopsided_coverage(truth, n_experiments=1500, n_toys=49) <= 0.93
