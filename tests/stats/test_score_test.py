from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.signal import lfilter
from scipy.special import expit
from scipy.stats import hypergeom, norm
from scipy.stats import t as student

from rcwidgets.stats.association.dependence import Drift, lot_factor
from rcwidgets.stats.association.risk_range import riskiest_range
from rcwidgets.stats.association.score_test import null_model
from rcwidgets.stats.comparison import at_real_rate, nadeau_bengio_interval


def test_the_score_is_raos():
    rng = np.random.default_rng(0)
    given, noise = rng.standard_normal((2, 2000))
    x = 0.6 * given + noise
    y = rng.random(2000) < expit(given + 0.2 * x - 1)
    design = np.stack([np.ones(2000), given, x])
    coef = minimize(lambda b: np.logaddexp(0, b @ design[:2]).sum() - b @ design[:2] @ y, [0, 0]).x
    chance = expit(coef @ design[:2])
    score, information = design @ (y - chance), design * chance * (1 - chance) @ design.T
    expected = np.sqrt(score @ np.linalg.solve(information, score))
    assert null_model(y, given[None]).rough_z(np.float32([x]))[0] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("n_set", "n_both"), [(10, 3), (10, 5), (40, 7), (200, 15)])
def test_the_tail_of_a_rare_flag_is_fishers_mid_p(n_set, n_both):
    y = np.arange(1200) < 30
    flag = np.float32([np.roll(np.arange(1200) < n_set, 30 - n_both)])
    null = null_model(y, np.empty((0, 1200)))
    law = hypergeom(1200, 30, n_set)
    mid_p = law.sf(n_both) + law.pmf(n_both) / 2
    assert 0.4 < norm.sf(null.tail_z(null.adjusted(flag))[0]) / mid_p < 2.5
    assert norm.sf(null.rough_z(flag)[0]) < mid_p / 10  # the normal tail is far too light here


def test_serial_factor_is_bartletts_with_its_margin():
    rng = np.random.default_rng(0)
    x, residual = lfilter([1], [1, -0.8], rng.standard_normal((2, 40_000)))
    factor, _ = Drift(residual, rng.random(40_000) < 0.5).factor(np.stack([x, rng.standard_normal(40_000)]))
    assert factor == pytest.approx([1 + 1.5 * 2 * 0.64 / (1 - 0.64), 1], rel=0.1)


def test_lot_factor_of_repeated_rows_is_the_lot_size():
    x, residual = np.random.default_rng(0).standard_normal((2, 30)).repeat(7, axis=1)
    assert lot_factor(x[None], residual, np.arange(210) // 7)[0] == pytest.approx(7)


def test_more_splits_cannot_shrink_the_corrected_interval_to_nothing():
    values = np.random.default_rng(0).normal(0.7, 0.1, 100_000)
    _, low, high = nadeau_bengio_interval(values, 3 / 7)
    assert high - low == pytest.approx(2 * 1.96 * 0.1 * np.sqrt(3 / 7), rel=0.01)


def test_a_balanced_probability_returns_to_the_real_rate():
    assert at_real_rate(0.5, 0.04) == pytest.approx(0.04)
    assert at_real_rate(0.9, 0.1) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("direction", "risky"),
    [
        ("high", lambda x: x > 12),
        ("low", lambda x: x < 8),
        ("either side", lambda x: (x < 7) | (x > 13)),
        ("middle", lambda x: (x > 9) & (x < 11)),
    ],
)
def test_the_planted_range_is_recovered(direction, risky):
    rng = np.random.default_rng(0)
    x = rng.normal(10, 2, 4000)
    found = riskiest_range(x, rng.random(4000) < np.where(risky(x), 0.5, 0.03))
    assert found.direction == direction
    assert np.mean(found.holds(x) == risky(x)) > 0.98


@pytest.mark.parametrize(("n_set", "n_both"), [(15, 5), (12, 4), (30, 5)])
def test_with_few_failures_a_flag_gets_fishers_exact_test(n_set, n_both):
    y, flag = np.arange(60) < 5, np.float32([np.roll(np.arange(60) < n_set, 5 - n_both)])
    null, counts = null_model(y, np.empty((0, 60))), np.arange(6)
    as_far = np.abs(counts - n_set / 12) >= abs(n_both - n_set / 12)
    expected = hypergeom(60, 5, n_set).pmf(counts)[as_far].sum()
    assert 2 * norm.sf(null.tail_z(null.adjusted(flag))[0]) == pytest.approx(expected)


def test_with_few_failures_a_number_gets_the_chance_of_every_choice():
    x, y = np.random.default_rng(0).integers(0, 49, 14), np.arange(14) < 4
    x[:2], x[-1] = 48, 0
    sums = np.array([sum(chosen) for chosen in combinations(x, 4)]) - 4 * x.mean()
    null = null_model(y, np.empty((0, 14)))
    expected = np.mean(np.abs(sums) >= abs(x[y].sum() - 4 * x.mean()) - 1e-9)
    assert 2 * norm.sf(abs(null.tail_z(null.adjusted(np.float32([x])))[0])) == pytest.approx(expected)


def test_the_linear_test_is_students():
    rng = np.random.default_rng(0)
    given, x, noise = rng.standard_normal((3, 40))
    y, design = given + 0.7 * x + noise, np.stack([np.ones(40), given, x], axis=1)
    coef, (squares,), *_ = np.linalg.lstsq(design, y)
    t = coef[2] / np.sqrt(squares / 37 * np.linalg.inv(design.T @ design)[2, 2])
    assert null_model(y, given[None]).rough_z(np.float32([x]))[0] == pytest.approx(
        norm.isf(student.sf(t, 37)), rel=0.02
    )


def test_a_range_is_a_minority_that_holds_most_of_what_it_explains():
    rng = np.random.default_rng(0)
    x = rng.standard_normal(3000)
    for risk in (np.where(x > 2.6, 0.0, 0.1), np.where(x > 2.7, 1, np.where(x > 0.5, 0.14, 0.1))):
        found = riskiest_range(x, rng.random(3000) < risk)
        assert 0.02 < found.holds(x).mean() <= 0.55
