import threading
import time

import numpy as np
import pandas as pd
import pytest

import rcwidgets as rc
from rcwidgets.catalog import Template
from rcwidgets.display.blocks import Plot, Text
from rcwidgets.widgets.background import Lane, Progress
from rcwidgets.widgets.page import Page


def assert_same_tables(shown, expected):
    assert shown.tables.keys() == expected.tables.keys()
    for name, table in expected.tables.items():
        pd.testing.assert_frame_equal(shown.tables[name], table)


def test_run_shows_the_summary_of_what_python_gives(finished, table, words):
    assert_same_tables(finished.result, rc.root_cause(table, **finished.settings.changed()))
    assert str(finished.result) in words(finished.bench.tabs.page)


def test_stop_keeps_what_is_done_and_more_adds_to_it(explore, table, words):
    explorer = explore(table, target="result", models=["lasso"], n_splits=100_000, n_repeats=1).run()
    while explorer.result is None:
        assert explorer.bench.runner.is_running
        time.sleep(0.01)
    toolbar = explorer.bench.toolbar
    toolbar.stop.click()
    done = explorer.wait().result.settings.n_splits
    assert f"Stopped after {done} splits" in words(toolbar)
    assert "Stale" not in words(toolbar)
    assert toolbar.run.description == "Continue"
    assert not explorer.result.is_provisional()
    toolbar.more.click()
    assert explorer.wait().settings.n_splits == 2 * done
    assert_same_tables(explorer.result, rc.root_cause(table, **explorer.settings.changed()))


def test_a_threshold_regroups_without_a_refit(finished, table, words):
    before = finished.result
    finished.bench.tabs.strip.value = "Ranking"
    assert "4 groups" in words(finished.wait().bench.tabs.page)
    finished.bench.form.control("cluster_threshold").slider.value = 0.98
    assert "5 groups" in words(finished.wait().bench.tabs.page)
    assert finished.result.splits is before.splits
    assert_same_tables(finished.result, rc.root_cause(table, **finished.settings.changed()))


def test_thresholds_work_while_another_control_is_invalid(finished):
    finished.bench.form.control("n_splits").input.value = "many"
    finished.bench.form.control("n_shown").slider.value = 2
    assert finished.wait().result.settings.n_shown == 2


def test_results_are_stale_until_the_controls_match_again(finished, table, words):
    toolbar = finished.bench.toolbar
    finished.change(seed=1, n_jobs=1, alpha=0.1)
    assert "before you changed seed." in words(toolbar)
    assert toolbar.more.disabled
    finished.change(seed=0)
    assert "Stale" not in words(toolbar)
    table.head(200).to_csv("fewer.csv", index=False)
    finished.bench.source.path.value = "fewer.csv"
    assert "before you changed the data" in words(finished.wait().bench.toolbar)
    finished.change(cluster_threshold=0.98).wait()  # which is settled on the result's own table
    assert not finished.result.is_provisional()
    assert finished.run().wait().result.source.n_rows == 200
    assert "Stale" not in words(toolbar)


def test_an_unforeseen_error_appears_in_the_widget_and_keeps_the_result(finished, words, monkeypatch):
    before = finished.result
    monkeypatch.setattr(Template, "run", lambda *_: 1 / 0)
    finished.run().wait()
    assert "ZeroDivisionError" in words(finished.bench.toolbar)
    assert finished.result is before
    assert not finished.bench.toolbar.run.disabled


def test_drill_down_shows_the_chosen_variable_and_its_group(finished, words):
    tabs = finished.bench.tabs
    tabs.strip.value = "Drill down"
    assert "Its group: 2 variables" in words(finished.wait().bench.tabs.page)
    tabs.subjects.matches.value = "flow"
    assert "Its group: 1 variable" in words(finished.wait().bench.tabs.page)
    assert any("<img" in slot.value for slot in tabs.page.children)


def test_a_later_run_is_compared_with_the_pinned_one(finished, words):
    tabs, pin = finished.bench.tabs, finished.bench.toolbar.pin
    pin.click()
    finished.change(exclude=["heat", "twin"]).run().wait()
    tabs.strip.value = "Against pinned"
    assert "Vanished among the supported suspects: heat" in words(finished.wait().bench.tabs.page)
    pin.click()
    assert tabs.strip.value == "Summary"


def test_a_study_keeps_its_result_while_another_is_in_view(finished):
    before = finished.result
    finished.study.value = "pruning"
    assert finished.wait().result is None
    assert finished.bench.inputs.dataset.source.sha256 == before.source.sha256
    finished.study.value = "root-cause"
    assert finished.result is before


def test_a_lane_drops_the_jobs_that_a_newer_one_overtook():
    lane, started, ran = Lane(pytest.fail), threading.Event(), []
    release = threading.Event()
    lane.submit(lambda stop: (started.set(), release.wait(), ran.append(("first", stop.is_set()))))
    started.wait()
    for name in ("second", "third"):
        lane.submit(lambda stop, name=name: ran.append((name, stop.is_set())))
    release.set()
    lane.wait()
    assert ran == [("first", True), ("third", False)]


def test_text_does_not_wait_for_a_figure_and_an_overtaken_figure_is_dropped(words):
    page, drawing, release = Page(), threading.Event(), threading.Event()
    page.show("one", lambda: [Plot(lambda: (drawing.set(), release.wait(), 1 / 0), ""), Text("first")], 0)
    drawing.wait()
    assert "first" in words(page)
    page.show("two", lambda: [Text("second")], 0)
    page.writer.wait()
    release.set()
    page.painter.wait()
    assert words(page) == "second"


def test_time_left_follows_the_pace_so_far():
    assert str(Progress("Splits", 50, 1000, 10)) == "Splits: 50 of 1,000, about 3 min left"


def test_pruning_another_table_shows_that_tables_list(explore):
    rng = np.random.default_rng(0)
    inputs = pd.DataFrame(rng.standard_normal((300, 4)), columns=list("abcd"))
    first, second = (inputs.assign(y=inputs[name] + 0.3 * rng.standard_normal(300)) for name in "ab")
    explorer = explore(first, "pruning", targets="y", depths=1, width=8, n_steps=30).run().wait()
    assert explorer.result.keep[0] == "a"
    explorer.bench.inputs.choose(second)
    assert explorer.run().wait().result.keep[0] == "b"
