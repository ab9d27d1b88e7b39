import gzip
import json

import numpy as np
import pandas as pd
import pytest
import uproot
from scipy.stats import norm

import rcwidgets as rc
from rcwidgets.data.miniboone import load_release, official_region
from rcwidgets.data.workspaces import simulate_workspace
from rcwidgets.display.html import section_html

SIGNAL, FIRST, SECOND = (
    np.array([1.0, 30, 30, 1]),
    np.array([300.0, 20, 15, 200]),
    np.array([250.0, 25, 10, 90]),
)
DATA = SIGNAL + FIRST + SECOND


def rows(sample, weights, **more):
    return pd.DataFrame(
        {"sample": sample, "weight": weights, "energy": np.arange(len(weights)) + 0.5, **more}
    )


def fit(*parts, **settings):
    return rc.signal_fit(pd.concat(parts, ignore_index=True), n_toys=0, **settings)


def assert_same_answer(first, second):
    for name in ("intervals", "significance"):
        pd.testing.assert_frame_equal(first.tables[name], second.tables[name], rtol=1e-4)


@pytest.mark.parametrize("names", [("background", "background"), ("ww", "zz")])
def test_two_histograms_of_background_are_fitted_as_their_sum(names):
    signal, data = rows("signal", SIGNAL), rows("data", DATA)
    two = fit(signal, rows(names[0], FIRST), rows(names[1], SECOND), data)
    assert_same_answer(two, fit(signal, rows("background", FIRST + SECOND), data))
    assert len(two.tables["yields"]) == 4
    assert "read as exact yields" in two._repr_html_()


def test_a_histogram_keeps_its_bins_and_its_stated_errors():
    background = np.linspace(50, 5, 30)
    result = fit(rows("signal", np.ones(30)), rows("top", background, yield_error=background / 2))
    assert result.tables["yields"]["simulation_error"].to_numpy() == pytest.approx(background / 2)


def test_a_histogram_of_background_needs_no_signal_beside_it():
    result = fit(rows("background", np.full(30, 100.0)), signal_model="peak", n_positions=5)
    assert result.tables["yields"]["simulation_error"].tolist() == [0] * 30


def test_a_cls_search_has_a_limit_at_each_position_that_is_the_limit_of_that_signal():
    samples = rows("background", np.full(12, 100.0)), rows("data", 100 + np.arange(12) % 3 * 9.0)
    scan = {"signal_model": "peak", "peak_width": 1, "position_low": 4, "position_high": 8, "n_positions": 5}
    search = fit(*samples, limit="cls", **scan)
    single = fit(rows("signal", np.diff(norm.cdf(np.arange(13), 6))), *samples, limit="cls")
    limit = search.tables["region"].set_index("position")["high"][6.0]
    assert limit == pytest.approx(single.tables["intervals"]["high"].item(), rel=0.01)
    assert all(map(section_html, search.sections()))


def counting():
    return pd.DataFrame(
        [
            ("signal", "sr", 10),
            ("top", "sr", 50),
            ("data", "sr", 110),
            ("top", "cr", 500),
            ("data", "cr", 1000),
        ],
        columns=["sample", "region", "weight"],
    )


def test_a_control_region_measures_a_free_background():
    result = fit(counting(), control_regions=["cr"], normalisations={"top": "free"})
    (top,) = result.tables["normalisations"].itertuples()
    assert (top.factor, top.error) == pytest.approx((2, np.sqrt(1000) / 500), rel=1e-3)
    assert result.tables["intervals"]["best"].item() == pytest.approx(1, abs=1e-4)
    assert result.fit.errors[2] == pytest.approx(np.sqrt(110 + 10) / 10, rel=1e-3)
    assert "Regions: sr and cr. Backgrounds: top. Free: top normalisation." in result._repr_html_()
    assert all(map(section_html, result.sections()))


def test_a_free_background_that_looks_like_the_signal_is_named():
    result = fit(counting().query("region == 'sr'"), normalisations=["top=free"])
    assert result.tables["significance"]["sigma"].item() < 0.01
    assert "cannot tell top normalisation" in " ".join(result.warnings())


def test_a_run_that_lacks_one_background_leaves_it_unchanged():
    samples = rows("signal", SIGNAL), rows("ww", FIRST), rows("zz", SECOND)
    result = fit(*samples, rows("ww", 1.1 * FIRST, variation="xsec"))
    assert result.tables["yields"]["systematic_error"].to_numpy() == pytest.approx(0.1 * FIRST)


@pytest.mark.parametrize("fractional", [False, True])
def test_a_covariance_matrix_is_the_runs_that_it_was_made_from(tmp_path, fractional):
    shifts = np.array([[0.1, 0.1, 0.1, 0.1], [0.05, 0.2, -0.1, 0.0]]).T
    absolute = shifts * FIRST[:, None]
    np.savetxt(tmp_path / "matrix.txt", shifts @ shifts.T if fractional else absolute @ absolute.T)
    samples = rows("signal", SIGNAL), rows("top", FIRST), rows("data", FIRST + SIGNAL + [9, 0, 3, -4])
    runs = [rows("top", FIRST + shift, variation=name) for name, shift in zip("ab", absolute.T, strict=True)]
    given = fit(*samples, covariance=tmp_path / "matrix.txt", fractional_covariance=fractional)
    assert_same_answer(given, fit(*samples, *runs))


@pytest.mark.parametrize(
    ("text", "message"),
    [("1 0\n0 1", "should have 4 rows"), ("a,b\n1,2", "not a matrix"), ("1 2 2 2\n" * 4, "symmetric")],
)
def test_a_matrix_that_is_no_covariance_of_the_bins_is_refused(tmp_path, text, message):
    (tmp_path / "matrix.txt").write_text(text)
    with pytest.raises(rc.InputError, match=message):
        fit(rows("signal", SIGNAL), rows("top", FIRST), covariance=tmp_path / "matrix.txt")


def test_root_histograms_are_samples_in_regions_with_their_runs(tmp_path):
    histograms = {
        "hww": SIGNAL,
        "top": FIRST,
        "top_jesUp": 1.1 * FIRST,
        "top_jesDown": FIRST - 3,
        "data_obs": DATA,
    }
    with uproot.recreate(tmp_path / "shapes.root") as file:
        for name, values in histograms.items():
            file[f"sr/{name}"] = values, np.arange(5.0)
    runs = [rows("top", histograms[f"top_{run}"], variation=run) for run in ("jesUp", "jesDown")]
    stated = [
        rows(name, values, yield_error=np.sqrt(values))
        for name, values in (("signal", SIGNAL), ("top", FIRST))
    ]
    result = rc.signal_fit(tmp_path / "shapes.root", signal="hww", n_toys=0)
    assert_same_answer(result, fit(*stated, *runs, rows("data", DATA)))
    assert result.tables["pulls"]["systematic"].tolist() == ["jes"]


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: t, {"normalisations": {"tpo": "free"}}, "'tpo', which is not a sample"),
        (lambda t: t, {"normalisations": {"top": 0.2}}, "above 1"),
        (lambda t: t, {"normalisations": {"signal": "free"}}, "is the strength"),
        (lambda t: t, {"normalisations": ["top=free", "top=2"]}, "once"),
        (lambda t: t, {"control_regions": ["sr", "cr"]}, "Every region"),
        (lambda t: t.drop(columns="region"), {"control_regions": ["cr"]}, "needs a column"),
        (lambda t: t.head(4), {}, "'cr' has no data rows"),
        (lambda t: t.replace("top", "signal_300"), {}, "would be fitted as background"),
        (lambda t: t.replace("data", "Data2018"), {"blind": True}, "would be fitted as background"),
        (lambda t: t.assign(yield_error=-1), {}, "negative or infinite"),
    ],
)
def test_unclear_samples_and_regions_are_refused(change, settings, message):
    with pytest.raises(rc.InputError, match=message):
        fit(change(counting()), **settings)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"normsys"', '"morphing"', "type 'morphing', which is not supported"),
        ('"poi": "mu"', '"poi": "xs"', "not a normfactor"),
        ('"channels"', '"regions"', "lacks 'channels'"),
        ('"name": "mu", "bounds"', '"name": "top_rate", "sigmas"', "sets 'sigmas'"),
        ('{"version"', "{version", "not valid JSON"),
    ],
)
def test_a_workspace_is_fitted_as_declared_or_refused(tmp_path, old, new, message):
    (tmp_path / "w.json").write_text(json.dumps(simulate_workspace()).replace(old, new))
    with pytest.raises(rc.InputError, match=message):
        rc.signal_fit(tmp_path / "w.json")


def test_a_workspace_takes_no_setting_that_it_would_ignore():
    with pytest.raises(rc.InputError, match="`background_error` cannot apply"):
        rc.signal_fit(simulate_workspace(), background_error=0.1)


def test_a_blind_workspace_is_the_same_whatever_its_data():
    spec, other = simulate_workspace(), simulate_workspace()
    other["observations"][0]["data"][0] += 50
    first, second = (rc.signal_fit(one, blind=True, limit="cls", n_toys=0) for one in (spec, other))
    assert (first.source, first.fit.workspace, str(first)) == (
        second.source,
        second.fit.workspace,
        str(second),
    )


def test_the_default_cut_keeps_the_events_that_constrain_the_background(make_events):
    table = make_events(0.0, background=4000.0, simulated=20_000).drop(columns="energy")
    chosen, *fixed = (
        rc.signal_fit(table, cut=cut, background_error=0.3, blind=True, n_toys=0)
        .tables["sensitivity"]["median"]
        .item()
        for cut in (None, 0, 0.4, 0.8)
    )
    assert chosen <= 1.03 * min(fixed) < fixed[-1]


def test_a_simulated_release_in_miniboones_layout_gives_back_its_planted_oscillation(tmp_path):
    rng, edges = np.random.default_rng(0), np.array([200.0, 400, 600, 900, 1500])
    energy, nue, numu = rng.uniform(200, 1500, 2000), np.full(4, 300.0), np.array([4e4, 2e4])
    seen = 0.01 * 5e4 / 2000 * np.sin(1.27 * 0.8 * 530 / energy) ** 2
    amplitudes = np.linspace(0.001, 0.02, 39)
    files = {
        "binboundaries_nue_lowe": edges,
        "fullosc_ntuple": np.c_[energy, energy, np.full(2000, 53_000), np.full(2000, 5e4)],
        "nuebgr_lowe": nue,
        "nuedata_lowe": nue + np.histogram(energy, edges, weights=seen)[0],
        "numu": numu,
        "numudata": numu,
        "fractcovmatrix_nu_lowe": 0.01 + np.diag(np.r_[np.zeros(4), 1 / nue, 1 / numu]),
        "surface": np.c_[np.ones(39), amplitudes, ((amplitudes - 0.01) / 0.002) ** 2],
    }
    for name, values in files.items():
        with gzip.open(tmp_path / f"simulated_{name}.txt.gz", "wt") as file:
            np.savetxt(file, values)
    result = rc.signal_fit(load_release(tmp_path), n_toys=0)
    assert result.tables["intervals"]["best"].tolist() == pytest.approx([0.01, 0.8], rel=0.01)
    assert "Provisional until toys" in str(result)
    assert official_region(tmp_path).iloc[0].tolist() == pytest.approx([1, 0.00571, 0.01429], rel=1e-3)
