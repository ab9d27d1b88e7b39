"""The signal fit against pyhf, on simulated workspaces and on tables."""

import json

import numpy as np
import pandas as pd
import pytest

import rcwidgets as rc
from benchmarks.pyhf_peer import pyhf_cls, pyhf_discovery
from rcwidgets.data.workspaces import simulate_workspace

CLS = {"limit": "cls", "level": 0.95, "n_toys": 0}


def assert_agrees(result, spec):
    (interval,) = result.tables["intervals"].itertuples()
    strength, sigma = pyhf_discovery(spec)
    assert interval.best == pytest.approx(strength, abs=0.02 * result.fit.errors[2])
    assert result.tables["significance"]["sigma"].item() == pytest.approx(sigma, abs=0.02)
    assert pyhf_cls(spec, interval.high)[0] == pytest.approx(0.05, rel=0.02)


def one_bin(signal, background, count, **varied):
    table = pd.DataFrame({"sample": ["signal", "background", "data"], "weight": [signal, background, count]})
    return table.assign(**{f"weight_{run}": [np.nan, value, np.nan] for run, value in varied.items()})


@pytest.mark.parametrize("seed", [1, 2, 4])
def test_a_workspace_gives_pyhfs_strength_significance_and_limit(seed):
    spec = simulate_workspace(seed)
    result = rc.signal_fit(spec, **CLS)
    assert_agrees(result, spec)
    assert json.loads(result.fit.workspace) == spec


def test_the_expected_bands_are_pyhfs():
    spec = simulate_workspace(5)
    bands = rc.signal_fit(spec, **CLS).tables["sensitivity"].iloc[0]
    for place in (0, 2, 4):
        assert pyhf_cls(spec, bands.iloc[place])[1 + place] == pytest.approx(0.05, rel=0.02)


def test_free_bins_fixed_and_bounded_parameters_and_empty_bins():
    def sample(name, data, *modifiers):
        keys = ("name", "type", "data")
        return {"name": name, "data": data, "modifiers": [dict(zip(keys, m, strict=True)) for m in modifiers]}

    fakes, rate = ("fakes", "shapefactor", None), ("rate", "normfactor", None)
    search = [
        sample("signal", [2, 4, 3], ("mu", "normfactor", None)),
        sample("fakes", [1, 1, 0.1], fakes),
        sample("top", [9, 4, 0.8], rate, ("stat", "staterror", [1, 1, 1.2])),
        sample("z", [3, 1, 0.1], ("z", "normsys", {"hi": 1.3, "lo": 0.9})),
    ]
    stated = [{"name": "rate", "bounds": [[0.9, 1.1]]}, {"name": "z", "fixed": True, "inits": [0.5]}]
    spec = {
        "version": "1.0.0",
        "channels": [
            {"name": "a", "samples": search},
            {"name": "b", "samples": [sample("fakes", [9, 9, 9], fakes)]},
        ],
        "observations": [{"name": "b", "data": [12, 7, 9]}, {"name": "a", "data": [25, 14, 0]}],
        "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": stated}}],
    }
    result = rc.signal_fit(spec, **CLS)
    assert_agrees(result, spec)
    assert result.tables["normalisations"].set_index("parameter")["factor"]["rate"] == pytest.approx(1.1)


@pytest.mark.parametrize(
    ("table", "settings", "sigma"),
    [
        (one_bin(100, 1000, 1200, x_up=1150, x_down=1130), {}, 1.3),
        (one_bin(100, 1000, 1200, x_up=1150, x_down=1150), {}, 1.3),
        (one_bin(100, 1000, 1200, x_up=1200, x_down=980), {}, 1.0),
        (one_bin(100, 100, 300, x_up=150, x_down=100 / 1.5), {}, 2.7),
        (one_bin(100, 100, 300), {"normalisations": {"background": 1.5}}, 2.7),
        (one_bin(100, 100, 300), {"background_error": 0.5}, 2.7),
    ],
)
def test_lopsided_and_large_errors_are_no_discovery(table, settings, sigma):
    """The figures are pyhf's, for a histosys or a normsys."""
    thrown, asymptotic = rc.signal_fit(table, n_toys=200, n_jobs=1, **settings).tables["significance"][
        "sigma"
    ]
    assert asymptotic == pytest.approx(sigma, abs=0.05)
    assert thrown == pytest.approx(sigma, abs=0.15)


def test_cls_does_not_exclude_on_a_deficit_what_it_could_not_see():
    result = rc.signal_fit(one_bin(10, 100, 80), background_error=0.05, **CLS)
    assert result.tables["intervals"]["high"].item() == pytest.approx(1.24, rel=0.02)
    assert "95% CLs upper limit" in str(result)


def test_pyhf_reads_the_workspace_of_a_table_of_events_and_agrees(tmp_path):
    rng, parts = np.random.default_rng(0), []
    totals = {
        ("signal", "sr"): 30,
        ("top", "sr"): 150,
        ("fakes", "sr"): 60,
        ("top", "cr"): 900,
        ("fakes", "cr"): 9,
    }
    for (name, region), total in totals.items():
        for sample, size in ((name, 800), ("data", rng.poisson(total * (1.2 if name == "top" else 1)))):
            columns = {"sample": sample, "region": region, "weight": total / 800 if sample == name else 1}
            parts.append(pd.DataFrame(columns | {"score": rng.beta(3 if name == "signal" else 1, 2, size)}))
    table = pd.concat(parts, ignore_index=True)
    varied = {"jes_up": 1 + 0.2 * table["score"], "jes_down": 1.03 - 0.1 * table["score"], "flux": 1.04}
    table = table.assign(**{f"weight_{run}": table["weight"] * factor for run, factor in varied.items()})
    normalisations = {"top": "free", "fakes": 1.5}
    result = rc.signal_fit(table, control_regions="cr", normalisations=normalisations, bins=4, cut=0.2, **CLS)
    result.files()["workspace.json"](tmp_path / "workspace.json")
    assert_agrees(result, json.loads((tmp_path / "workspace.json").read_text()))
    again = rc.signal_fit(tmp_path / "workspace.json", **CLS)
    pd.testing.assert_frame_equal(again.tables["intervals"], result.tables["intervals"], rtol=1e-4)
    assert result.tables["yields"].query("region == 'cr'")["data"].sum() == len(
        table.query("sample == 'data' and region == 'cr'")
    )
