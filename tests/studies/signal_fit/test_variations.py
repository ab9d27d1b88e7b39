import numpy as np
import pandas as pd
import pytest

import rcwidgets as rc

BACKGROUND = np.array([100.0, 80, 60, 40])
SLOPES = np.array([[5.0, 4, 3, 2], [3, 1, -1, -2], [0, 2, 2, 0]]).T
TRUE_COVARIANCE = SLOPES @ SLOPES.T


@pytest.fixture
def table(histogram):
    return histogram([1, 10, 10, 1], BACKGROUND, [104, 95, 71, 38])


def with_weights(table, runs):
    is_background = table["sample"] == "background"
    columns = {
        f"weight_{name}": pd.Series(yields, table.index[is_background]) for name, yields in runs.items()
    }
    return pd.concat([table, pd.DataFrame(columns)], axis=1)


def with_samples(table, runs):
    background = table[table["sample"] == "background"]
    return pd.concat([table, *(background.assign(variation=name, weight=w) for name, w in runs.items())])


def covariance(result, method):
    return result.tables["covariance"].pivot(index="bin", columns="other_bin", values=method).to_numpy()


def multisim(n_runs):
    draws = np.random.default_rng(0).standard_normal((n_runs, 3))
    return {f"multisim_{number}": BACKGROUND + SLOPES @ draw for number, draw in enumerate(draws)}


UNISIM = {name: BACKGROUND + slope for name, slope in zip("abc", SLOPES.T, strict=True)}


@pytest.mark.parametrize("add", [with_weights, with_samples])
def test_both_methods_converge_on_the_covariance_of_a_linear_model(table, add):
    errors = []
    for n_runs in (10, 600):
        result = rc.signal_fit(add(table, UNISIM | multisim(n_runs)), systematics="multisim", n_toys=0)
        errors.append(
            np.linalg.norm(covariance(result, "multisim") - TRUE_COVARIANCE) / np.linalg.norm(TRUE_COVARIANCE)
        )
    assert covariance(result, "unisim") == pytest.approx(TRUE_COVARIANCE)
    assert errors[1] < min(errors[0], 0.12)
    assert len(result.tables["pulls"]) == 3
    by_unisim = rc.signal_fit(add(table, UNISIM), n_toys=0)
    assert result.tables["intervals"]["high"].item() == pytest.approx(
        by_unisim.tables["intervals"]["high"].item(), rel=0.03
    )


def test_runs_on_both_sides_are_one_systematic(table):
    runs = {"fluxUp": 1.12 * BACKGROUND, "fluxDown": 0.92 * BACKGROUND, "gain_down": 0.97 * BACKGROUND}
    pulls = rc.signal_fit(with_samples(table, runs), n_toys=0).tables["pulls"].set_index("systematic")
    assert pulls["background_shift"].to_dict() == pytest.approx({"flux": 0.12, "gain": 0.03})
    assert pulls["background_shift_down"].to_dict() == pytest.approx({"flux": -0.08, "gain": -0.03})
    assert (pulls["signal_shift"] == 0).all()
    assert pulls.loc["flux", "impact"] < 0


def test_independent_multisim_families_add(table):
    runs = multisim(30)
    two = {f"{family}_{name}": yields for family in ("flux", "xsec") for name, yields in runs.items()}
    one, both = (covariance(rc.signal_fit(with_weights(table, r), n_toys=0), "multisim") for r in (runs, two))
    assert both == pytest.approx(2 * one)


def test_plainly_numbered_runs_are_a_multisim_only_on_request(table):
    numbered = with_samples(table, {name.replace("multisim_", "run"): w for name, w in multisim(20).items()})
    assert "set systematics to multisim" in rc.signal_fit(numbered, n_toys=0).fit.warnings[0]
    assert len(rc.signal_fit(numbered, systematics="multisim", n_toys=0).tables["pulls"]) == 3


def test_the_noise_of_varied_runs_is_measured(make_events):
    nominal = make_events().assign(event=lambda table: table.index)
    fresh = [make_events(seed=seed).assign(variation=f"fresh_{seed}") for seed in range(1, 7)]
    noisy = rc.signal_fit(pd.concat([nominal, *(run[run["sample"] != "data"] for run in fresh)]), n_toys=0)
    assert noisy.fit.methods[0].noise_share > 0.7
    assert "runs&#x27; own noise" in noisy._repr_html_()
    same = nominal[nominal["sample"] != "data"].assign(
        variation="flux", weight=lambda table: 1.1 * table["weight"]
    )
    assert rc.signal_fit(pd.concat([nominal, same]), n_toys=0).fit.methods[0].noise_share < 0.1


def test_a_small_simulation_widens_the_interval(make_events):
    table = make_events(simulated=400)
    wide, narrow = (
        rc.signal_fit(table, bins=1, cut=0.5, simulation_noise=on, n_toys=0) for on in (True, False)
    )
    (row,) = wide.tables["yields"].itertuples()
    assert row.simulation_error == pytest.approx(np.sqrt(row.background))  # each simulated event weighs 1
    assert np.ptp(wide.tables["intervals"][["low", "high"]].to_numpy()) > 1.25 * np.ptp(
        narrow.tables["intervals"][["low", "high"]].to_numpy()
    )


@pytest.mark.parametrize(
    ("runs", "settings", "message"),
    [
        (UNISIM | multisim(3), {}, "both unisim and multisim"),
        (multisim(1), {}, "one run"),
        (multisim(3), {"systematics": "unisim"}, "no such runs"),
        ({"flux": np.full(4, 1.05)}, {}, "not factors"),
        ({"a": BACKGROUND, "a_up": BACKGROUND}, {}, "Two runs"),
    ],
)
def test_ambiguous_runs_are_refused(table, runs, settings, message):
    with pytest.raises(rc.InputError, match=message):
        rc.signal_fit(with_weights(table, runs), **settings)
