"""Tables that have broken other tools, through the root cause study. One variable, `cause`, is planted."""

import numpy as np
import pandas as pd
import pytest

import rcwidgets as rc
from rcwidgets.core.errors import InputError

N = 240
QUICK = {"target": "result", "models": ["lasso", "rvm", "trees", "nb_forward"], "n_splits": 6, "n_repeats": 1}
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def lots():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(N, 5)).round(4), columns=["a", "b", "cause", "c", "d"])
    return table.assign(result=np.where(table["cause"] + rng.normal(0, 0.6, N) > 0.8, "FAIL", "pass"))


@pytest.fixture(scope="module")
def clean(lots):
    return study(lots)


def study(data, **settings):
    return rc.root_cause(data, **QUICK | {"n_jobs": 1} | settings)


def supported(result):
    return result.tables["suspects"].query("verdict == 'supported'")["variable"].tolist()


def audited(result, column):
    return " ".join(
        result.tables["audit"].query("column == @column")[["action", "reason"]].agg(": ".join, axis=1)
    )


def assert_same(result, clean):
    for name in ("performance", "ranking", "suspects"):
        # `where` quotes a threshold in the column's own unit.
        pair = (each.tables[name].drop(columns="where", errors="ignore") for each in (result, clean))
        pd.testing.assert_frame_equal(*pair, rtol=1e-5)


def test_the_clean_table_gives_the_cause(clean):
    assert supported(clean) == ["cause"]
    assert "'FAIL' marks a failure" in audited(clean, "result")


def test_a_messy_file_gives_the_clean_result(lots, clean, tmp_path):
    messy = lots.assign(result=lots["result"].mask(lots.index % 3 == 0, lots["result"].str.lower() + " "))
    header, body = (
        messy.rename(columns={"result": "RESULT "}).to_csv(sep=";", decimal=",", index=False).split("\n", 1)
    )
    text = f"Prüfbericht\n\n{header}\nmm;°C;bar;%;-;\n{body}1;2;3;4;5;\nSumme;1;2;3;4;\n"
    (tmp_path / "lots.csv").write_text(text, encoding="cp1252", newline="\r\n")
    result = study(tmp_path / "lots.csv")
    assert_same(result, clean)
    assert "Windows-1252" in result._repr_html_() and "RESULT is FAIL" in result._repr_html_()


def test_a_column_that_says_passed_is_not_inverted(lots, clean):
    result = study(lots.assign(passed=(lots["result"] == "pass") * 1).drop(columns="result"), target="passed")
    assert_same(result, clean)
    assert "passed is 0" in result._repr_html_()


def test_a_constant_column_is_excluded_and_a_tiny_one_is_kept(lots, clean):
    result = study(lots.assign(flat=14.62, cause=lots["cause"] * 1e-12))
    assert_same(result, clean)
    assert audited(result, "flat") == "excluded: constant at 14.62"


def test_columns_that_are_empty_or_constant_in_some_splits(lots):
    once, twice = np.zeros(N), np.full(N, np.nan)
    once[7], twice[[3, 11]] = 1, [1, 2]
    result = study(lots.assign(once=once, twice=twice))
    assert supported(result) == ["cause"]
    assert (result.tables["performance"]["auc_mean"] > 0.8).all()
    assert {"once", "twice"} <= set(result.tables["ranking"]["variable"])


def test_names_that_differ_only_in_punctuation(lots):
    result = study(lots.rename(columns={"cause": "a.b", "a": "a_b", "b": "a b", "c": "a-b"}), exclude="a_b")
    assert supported(result) == ["a.b"]
    assert set(result.tables["ranking"]["variable"]) == {"a.b", "a b", "a-b", "d"}


def test_a_column_entered_twice(lots, clean):
    assert_same(study(pd.concat([lots, lots[["cause", "result"]]], axis=1)), clean)
    result = study(lots.assign(twin=lots["cause"]))
    (lead,) = supported(result)
    assert set(result.members(lead)["variable"]) == {"cause", "twin"}


def test_columns_in_another_order(lots, clean):
    result = study(lots.iloc[:, ::-1])
    assert supported(result) == ["cause"]
    p_values = [
        each.tables["suspects"].set_index("variable")["p_value"].sort_index() for each in (result, clean)
    ]
    pd.testing.assert_series_equal(*p_values, rtol=1e-4, atol=0)
    aucs = [each.tables["performance"]["auc_mean"] for each in (result, clean)]
    np.testing.assert_allclose(*aucs, atol=0.02)


def test_a_class_too_rare_for_the_folds(lots):
    def with_failures(n):
        return lots.assign(result=(lots["cause"] + lots["a"]).rank(ascending=False) <= n)

    with pytest.raises(InputError, match="too few failures: 2"):
        study(with_failures(2))
    for train_fraction in (0.7, 0.95):
        assert (
            study(with_failures(10), train_fraction=train_fraction)
            .tables["performance"]
            .notna()
            .all(axis=None)
        )


def test_perfect_separation(lots):
    result = study(lots.assign(result=lots["cause"] > 0.5))
    assert supported(result) == ["cause"]
    assert (result.tables["performance"]["auc_mean"] > 0.97).all()


def test_every_variable_pruned(lots):
    result = study(lots.drop(columns="cause"), models=["rvm"], rvm_evidence=1e6)
    performance = result.tables["performance"].iloc[0]
    assert (performance["selected_mean"], performance["auc_mean"], supported(result)) == (0, 0.5, [])
    assert all(list(section.blocks()) for section in result.sections())
    with pytest.raises(InputError, match="No column is left"):
        study(lots, exclude=["a", "b", "c", "d", "cause"])


def test_markers_and_words_do_not_hide_the_cause(lots):
    cause = lots["cause"].astype(object)
    cause[::20], cause[1::40], cause[2::60] = -999, "Bad", np.inf
    result = study(lots.assign(cause=cause))
    assert supported(result) == ["cause"]
    assert "22 of 240 cells are empty" in audited(result, "cause")


def test_dates_that_could_be_swapped_do_not_order_the_rows(lots):
    dated = lots.assign(day=[f"{1 + k % 12:02}/{1 + k // 20:02}/2024" for k in range(N)])
    with pytest.raises(InputError, match="`date_order`"):
        study(dated, time="day")
    assert study(dated, date_order="day-first", models=["lasso"]).setup.time == "day"
