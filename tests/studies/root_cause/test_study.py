import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import rcwidgets as rc
from rcwidgets.catalog import TEMPLATES
from rcwidgets.core.monitor import Monitor
from rcwidgets.display.html import section_html
from rcwidgets.studies.root_cause import fitting

QUICK = {"target": "fail", "n_splits": 6, "models": ["lasso", "rvm"]}
TEMPLATE = TEMPLATES["root-cause"]


def table(n=400, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.standard_normal((n, 6)), columns=list("abcdef"))
    frame["twin"] = frame["a"] + 0.2 * rng.standard_normal(n)
    frame["tool"] = rng.choice(["T1", "T2", "T3"], n)
    return frame.assign(fail=(frame["a"] + 0.6 * rng.standard_normal(n) > 1).astype(int))


def assert_same_tables(one, other, **options):
    assert one.tables.keys() == other.tables.keys()
    for name, expected in one.tables.items():
        assert_frame_equal(other.tables[name], expected, obj=name, **options)


@pytest.fixture(scope="module")
def result():
    return rc.root_cause(table(), target="fail", n_splits=6)


def test_tables_have_their_documented_columns(result):
    models = ["nb_forward", "nb_backward", "lasso", "rvm", "trees"]
    starts = {
        "performance": ["model", "mce_mean", "mce_sd", "auc_mean", "auc_sd", "selected_mean"],
        "ranking": ["variable", "group", *models],
        "group_ranking": ["group", "lead", "size", *models],
        "suspects": ["variable", "group", "verdict", "p_value"],
        "audit": ["column", "action", "reason"],
    }
    for name, columns in starts.items():
        assert list(result.tables[name].columns[: len(columns)]) == columns


def test_twins_share_their_credit_and_a_category_counts_once(result):
    top = result.tables["group_ranking"].iloc[0]
    assert (top["size"], top["lasso"], top["rvm"]) == (2, 100, 100)
    assert sorted(result.tables["ranking"]["variable"]) == [*"abcdef", "tool", "twin"]


def test_results_do_not_depend_on_the_number_of_jobs(result):
    assert_same_tables(result, rc.root_cause(table(), target="fail", n_splits=6, n_jobs=1), check_exact=True)


def test_results_do_not_depend_on_units(result):
    frame = table()
    frame["a"] = frame["a"] * 1e-12
    frame["b"] = frame["b"] * 1.8 + 1e6
    other = rc.root_cause(frame, target="fail", n_splits=6)
    for name in ("ranking", "performance"):
        assert_frame_equal(other.tables[name], result.tables[name], atol=2e-3)
    np.testing.assert_allclose(
        other.tables["suspects"]["p_value"], result.tables["suspects"]["p_value"], rtol=0.01
    )


def test_a_saved_result_opens_whole_without_the_solvers(result, tmp_path):
    result.save(tmp_path / "r.zip")
    assert_same_tables(result, rc.load(tmp_path / "r.zip"), check_exact=True)
    code = (
        "import sys, rcwidgets as rc; rc.load('r.zip').tables; print({'numba', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "set()"


def test_a_stopped_run_resumes_to_the_result_of_a_whole_one(result):
    class Impatient(Monitor):
        def offer(self, partial):
            if partial().settings.n_splits == 3:
                self.stop.set()

    dataset = TEMPLATE.load(table(), result.settings)
    stopped = TEMPLATE.run(dataset, result.settings, Impatient())
    assert stopped.settings.n_splits == 3
    assert all(section_html(section) for section in stopped.sections())
    assert_same_tables(
        rc.root_cause(table(), target="fail", n_splits=3), TEMPLATE.refresh(stopped, dataset, Monitor())
    )
    assert_same_tables(result, TEMPLATE.run(dataset, result.settings, Monitor(), resume=stopped))


def test_a_moved_threshold_regroups_at_once_and_leaves_the_verdicts(result):
    moved = result.adjust(cluster_threshold=0.999)
    assert moved.tables["group_ranking"]["size"].max() == 1
    assert not moved.is_provisional()
    assert_frame_equal(moved.tables["candidates"], result.tables["candidates"])
    assert_same_tables(rc.root_cause(table(), target="fail", n_splits=6, cluster_threshold=0.999), moved)
    with pytest.raises(rc.InputError, match="needs a refit"):
        result.adjust(train_fraction=0.5)


def test_the_decision_table_follows_its_threshold(result):
    lax, strict = (result.adjust(decision_threshold=cut).tables["decision"] for cut in (0.2, 0.8))
    assert (lax["recall"] > strict["recall"]).all()
    assert (lax["precision"] < strict["precision"]).all()
    np.testing.assert_allclose(lax[["caught", "missed", "false_alarms", "passed"]].sum(axis=1), 400)


def test_any_variable_can_be_inspected_with_the_table_at_hand():
    frame = table().join(pd.DataFrame(np.random.default_rng(1).random((400, 30))).add_prefix("n"))
    result = rc.root_cause(frame, **QUICK)
    name = next(name for name in result.subjects() if result.stored_profile(name) is None)
    assert "<img" not in section_html(result.detail(name))
    assert "<img" in section_html(result.detail(name, TEMPLATE.load(frame, result.settings)))


def test_a_failed_fit_is_counted_and_shown(monkeypatch):
    def broken(*_, **__):
        raise np.linalg.LinAlgError("not positive definite")

    monkeypatch.setattr(fitting, "fit_rvm", broken)
    result = rc.root_cause(table(), **QUICK)
    assert result.tables["performance"]["failed_fits"].tolist() == [0, 6]
    assert "6 of 6 RVM fits failed" in "".join(map(section_html, result.sections()))


def test_selecting_nothing_is_a_valid_result():
    result = rc.root_cause(table()[[*"bcd", "fail"]], **QUICK | {"models": "rvm", "rvm_evidence": 1000})
    assert result.tables["performance"].iloc[0, 1:6].tolist() == [0.5, 0, 0.5, 0, 0]
    assert "Nothing is supported" in "".join(map(section_html, result.sections()))


def test_gaps_and_constants_are_listed():
    frame = table().assign(flat=14.62)
    frame.loc[::7, "b"] = np.nan
    audit = rc.root_cause(frame, **QUICK).tables["audit"].set_index("column")["action"]
    assert (audit["flat"], audit["b"]) == ("excluded", "kept with gaps")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "fial"}, "Did you mean 'fail'"),
        ({"n_split": 5}, "Did you mean 'n_splits'"),
        ({"target": "a", "spec_high": table()["a"].nlargest(3).min()}, "too few failures"),
        ({"target": "a", "spec_high": 9}, "one class"),
        ({"target": "tool", "good": "T9"}, "never holds"),
        ({"good": "0", "positive": "1"}, "Give one of"),
        ({"max_delay": "2h"}, "needs a column of dates"),
        ({"max_delay": "soon"}, "a number of rows"),
        ({"target": "a", "models": "nb_forward"}, "needs two classes"),
        ({"spec_low": 2, "spec_high": 1}, "must be below"),
        ({"lot": "tool"}, "Use `center_within`"),
        ({"models": ["lassso"]}, "'lasso'"),
    ],
)
def test_bad_input_names_its_remedy(settings, message):
    with pytest.raises(rc.InputError, match=message):
        rc.root_cause(table(), **QUICK | settings)
