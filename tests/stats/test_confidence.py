import numpy as np
import pytest

from rcwidgets.stats.confidence import accepted, asymptotic_limits
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.likelihood.scan import discovery_strengths, scan
from rcwidgets.stats.toys.experiments import Belt, critical_value, draw, ratios

GAUSSIAN = Model.of([1e8], [1e4])  # a unit of strength is one standard error


@pytest.mark.parametrize(
    ("x", "low", "high"), [(-2, 0, 0.40), (-1, 0, 0.81), (0, 0, 1.64), (2, 0.58, 3.64), (50, 48.36, 51.65)]
)
def test_asymptotic_intervals_are_feldman_and_cousins_for_a_bounded_gaussian(x, low, high):
    region = asymptotic_limits(scan(GAUSSIAN, np.array([1e8 + 1e4 * x])), 0.9).region
    assert (region.low.item(), region.high.item()) == pytest.approx((low, high), abs=0.012)


def test_expected_limits_are_the_limits_of_data_at_each_band():
    surface, rng = scan(GAUSSIAN, None), np.random.default_rng(0)
    published = [0.40, 0.81, 1.64, 2.64, 3.64]
    assert asymptotic_limits(surface, 0.9).expected[:, 0] == pytest.approx(published, abs=0.012)
    belt = Belt.over(surface)
    toys = [ratios(GAUSSIAN, draw(GAUSSIAN, *h, 2000, rng), *h) for h in belt.hypotheses()[0]]
    exclusions = belt.exclusions(GAUSSIAN, draw(GAUSSIAN, 0, 0, 5000, rng))
    thrown = belt.limits(0.9, belt.critical_values(toys, 0.9), belt.banded(exclusions))
    assert thrown.expected[:, 0] == pytest.approx(published, abs=0.1)


def test_few_toys_do_not_widen_the_interval_on_average():
    belt, rng, widths = Belt.over(scan(GAUSSIAN, np.array([1e8 + 4e4]))), np.random.default_rng(0), []
    for _ in range(20):
        toys = [ratios(GAUSSIAN, draw(GAUSSIAN, *h, 100, rng), *h) for h in belt.hypotheses()[0]]
        region = accepted(belt.surface, belt.surface.ratio, belt.critical_values(toys, 0.9))
        widths.append(region.high - region.low)
    assert np.mean(widths) == pytest.approx(2 * 1.645, abs=0.1)


def test_a_signal_error_that_could_hide_any_signal_gives_no_false_limit():
    model = Model.of([1.0], [1.0], signal_noise=1.0)
    assert asymptotic_limits(scan(model, np.ones(1)), 0.9).region.high.item() == np.inf


def test_discovery_strengths_follow_the_counting_formula():
    (s,) = discovery_strengths(Model.of([5.0], [1.0]), 0, np.array([4.0]))
    assert np.sqrt(2 * ((s + 5) * np.log(1 + s / 5) - s)) == pytest.approx(4, abs=0.02)


def test_critical_values_skip_failed_toys_and_never_overreach():
    assert critical_value(np.r_[np.arange(1.0, 100), np.nan], 0.9) == 90
    assert critical_value(np.arange(20.0), 0.99) == np.inf
