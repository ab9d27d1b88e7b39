import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import rcwidgets as rc
from rcwidgets.catalog import find_template
from rcwidgets.core.monitor import Monitor
from rcwidgets.display.html import blocks_html, section_html
from rcwidgets.studies.common.changes import Outline, changes_table
from rcwidgets.studies.signal_fit import calibration

TEMPLATE = find_template("signal-fit")


def assert_same_tables(first, second):
    assert first.tables.keys() == second.tables.keys()
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], obj=name)


@pytest.fixture(scope="module")
def dataset(make_events):
    table = make_events().assign(**{"weight_<b>$flux$": lambda table: 1.05 * table["weight"]})
    return TEMPLATE.load(table, TEMPLATE.settings())


@pytest.fixture(scope="module")
def result(dataset):
    return rc.signal_fit(dataset, n_toys=1000, n_jobs=2)


def test_toys_agree_with_the_asymptotic_result_when_events_are_many(make_events):
    table = make_events(signal=200.0, background=8000.0, simulated=40_000)
    result, quick = (rc.signal_fit(table, cut=0.5, bins=10, n_toys=n_toys) for n_toys in (1000, 0))
    for name, columns in (
        ("intervals", ["best", "low", "high"]),
        ("sensitivity", ["median", "plus_1_sigma"]),
    ):
        assert result.tables[name][columns].to_numpy() == pytest.approx(
            quick.tables[name][columns].to_numpy(), abs=0.03
        )
    thrown, asymptotic = result.tables["significance"].itertuples()
    assert (thrown.method, asymptotic.method) == ("toys", "asymptotic")
    assert thrown.sigma == pytest.approx(asymptotic.sigma, abs=0.15)
    assert result.tables["coverage"]["chi2_coverage"][0] == pytest.approx(0.95, abs=0.025)


def test_results_do_not_depend_on_the_number_of_cores(dataset, result):
    assert_same_tables(result, rc.signal_fit(dataset, n_toys=1000, n_jobs=1))


def test_a_stopped_run_is_a_smaller_whole_one(dataset, result):
    class StopsAtFirstToys(Monitor):
        def offer(self, partial):
            if partial().toys:
                self.stop.set()

    stopped = TEMPLATE.run(dataset, result.settings.replace(n_toys=50_000), StopsAtFirstToys())
    assert stopped.settings.n_toys == 1000
    assert_same_tables(stopped, result)


def test_a_new_level_gives_what_its_own_settings_would(dataset, result):
    moved = result.adjust(level=0.68)
    assert moved.tables["intervals"]["method"].item() == "toys"
    assert_same_tables(moved, rc.signal_fit(dataset, **moved.settings.changed() | {"n_jobs": 1}))
    assert_same_tables(moved.adjust(level=0.9), result)


def test_a_counted_interval_at_a_new_level_says_that_it_has_no_toys(histogram):
    table = histogram([1], [3], [5])
    moved = rc.signal_fit(table, n_toys=100).adjust(level=0.68)
    assert moved.is_rough()
    assert_same_tables(moved, rc.signal_fit(table, **moved.settings.changed()))


def test_a_blind_result_holds_nothing_of_an_unblinded_baseline(dataset, result):
    baseline = rc.signal_fit(dataset, blind=True, n_toys=0).against(result).baseline
    assert (baseline.outline.figures, baseline.source.n_rows, baseline.source.sha256) == ({}, 0, "")


def test_a_figure_without_an_error_has_moved_only_if_that_shows():
    before, *later = (Outline(lists={}, figures={"limit": (x, np.nan)}) for x in (0.8521, 0.8523, 0.9))
    assert [changes_table(before, now)["change"].item() for now in later] == ["same", "rose"]


@pytest.mark.parametrize(
    "change", [{"cut": 0.3}, {"bins": 6}, {"score_bins": 1}, {"energy_edges": [0, 1, 2]}]
)
def test_a_new_cut_or_binning_never_shows_the_old_toys(dataset, result, change):
    moved = result.adjust(**change)
    assert moved.is_provisional()
    assert moved.tables["intervals"].empty
    assert moved.answer.toys is None
    refreshed = TEMPLATE.refresh(moved, dataset, Monitor())
    assert not refreshed.is_provisional()
    assert refreshed.bounds() == result.bounds()
    assert_same_tables(refreshed, rc.signal_fit(dataset, n_toys=0, **change))


def test_too_few_toys_for_the_level_are_not_passed_off_as_a_calibration(dataset):
    result = rc.signal_fit(dataset, n_toys=100, level=0.999)
    assert result.tables["intervals"]["method"].item() == "asymptotic"
    assert "Raise n_toys" in result._repr_html_()


def test_failed_toys_are_counted_and_shown(dataset, monkeypatch):
    fitted = calibration.ratios
    monkeypatch.setattr(calibration, "ratios", lambda *a, **k: np.r_[np.nan, fitted(*a, **k)[1:]])
    result = rc.signal_fit(dataset, n_toys=100)
    assert result.toys.n_failed == result.toys.n_thrown // 100 - 2
    assert f"{result.toys.n_failed} toys of" in result._repr_html_()
    assert np.isfinite(result.tables["intervals"]["high"].item())


def test_a_blind_result_is_the_same_whatever_the_data(events):
    is_data = events["sample"] == "data"
    other = pd.concat([events[~is_data], events[is_data].head(7).assign(weight=-1, energy=np.nan)])
    first, second = (rc.signal_fit(table, blind=True, n_toys=100) for table in (events, other))
    assert_same_tables(first, second)
    assert first.source == second.source
    assert first.tables["intervals"].empty
    assert "data" not in first.tables["yields"]
    assert str(first).startswith("Blind analysis")
    assert all(map(section_html, first.sections()))


def test_the_preview_counts_the_events(dataset, result):
    assert f"<b>{result.tables['yields']['data'].sum():.0f}</b>events observed" in blocks_html(
        TEMPLATE.stages.prepare(dataset, result.settings).blocks()
    )


def test_names_stay_text(result):
    page = "".join(map(section_html, result.sections()))
    assert "&lt;b&gt;" in page
    assert "<b>$" not in page


def test_a_saved_search_reopens_without_numba_and_draws_every_section(dataset, tmp_path):
    result = rc.signal_fit(dataset, signal_model="peak", n_positions=9, bins=8, n_toys=100)
    result.save(tmp_path / "result.zip")
    assert_same_tables(result, rc.load(tmp_path / "result.zip"))
    script = (
        "import sys, rcwidgets; from rcwidgets.display.html import section_html\n"
        "page = ''.join(map(section_html, rcwidgets.load(sys.argv[1]).sections()))\n"
        "assert 'Global' in page and not {'numba', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "result.zip"], check=True)
