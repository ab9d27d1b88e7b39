import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rcwidgets as rc
from rcwidgets.data.plasma import PLANTED, simulate_etch
from rcwidgets.display.html import section_html
from rcwidgets.table.spectra import trace_moments


def test_moments_match_scipy_and_skip_gaps():
    traces = np.random.default_rng(0).lognormal(size=(32, 4))
    traces[3, 1], traces[:, 3] = np.nan, 14.62
    omit = {"nan_policy": "omit"}
    live = traces[:, :3]
    expected = [
        np.nanmean(live, 0),
        np.nanvar(live, 0),
        stats.skew(live, **omit),
        stats.kurtosis(live, **omit),
    ]
    np.testing.assert_allclose(trace_moments(traces)[:3], np.transpose(expected))
    np.testing.assert_allclose(trace_moments(traces)[3], [14.62, 0, np.nan, np.nan])


@pytest.fixture(scope="module")
def own():
    etch = simulate_etch(500, 6, 300, seed=3)
    names = [f"{wavelength:g}" for wavelength in etch.wavelengths]
    spectra = pd.DataFrame(np.concatenate(list(etch.traces())).reshape(-1, 300), columns=names)
    keys = pd.DataFrame({"wafer": np.arange(500).repeat(6), "time": np.tile(np.arange(6), 500)})
    return etch, keys.join(spectra), pd.DataFrame({"wafer": np.arange(500), "etch_rate": etch.rate})


def test_own_spectra_are_joined_to_their_rates_by_wafer(own, tmp_path):
    etch, spectra, rates = own
    rates.sample(frac=1, random_state=0).iloc[3:].to_csv(tmp_path / "rates.csv", index=False)
    result = rc.run("semiconductor", spectra, etch_rates=tmp_path / "rates.csv", spec_low=510, n_splits=3)
    species = dict(zip(etch.wavelengths, etch.species(), strict=True))
    found = {species[float(name.split()[0])] for name in result.with_verdict("supported")}
    assert found
    assert found <= set(PLANTED)
    assert "3 wafers without an etch rate" in result.tables["audit"]["reason"].tolist()
    assert "simulated" not in "".join(map(section_html, result.sections())).lower()


def test_spectra_without_rates_name_the_setting(own):
    with pytest.raises(rc.InputError, match="Set `etch_rates`"):
        rc.run("semiconductor", own[1], spec_low=510)


def test_own_spectra_show_a_fault_on_both_sides(own):
    _, spectra, _ = own
    level = spectra.groupby("wafer")[spectra.columns[150]].transform("mean").rank(pct=True)
    odd = (level - 0.5).abs() + np.random.default_rng(0).normal(0, 0.05, 500).repeat(6) > 0.4
    result = rc.run("semiconductor", spectra.assign(bad=odd.astype(int)), target="bad", n_splits=3)
    assert result.tables["suspects"].loc[0, ["verdict", "direction"]].tolist() == ["supported", "either side"]
    assert result.tables["performance"]["auc_mean"].max() > 0.85
