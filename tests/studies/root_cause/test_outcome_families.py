import numpy as np
import pandas as pd
import pytest

import rcwidgets as rc
from rcwidgets.data import pitfalls
from rcwidgets.display.html import section_html


def study(frame, **settings):
    return rc.root_cause(frame, **{"target": "y", "n_splits": 4} | settings)


def table(n=800, seed=1):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.standard_normal((n, 8))).add_prefix("x")
    return frame.assign(tool=rng.choice(list("ABCD"), n)), rng


def page(result, tmp_path):
    """Of the result as it comes back from a file."""
    result.save(tmp_path / "result.zip")
    result = rc.load(tmp_path / "result.zip")
    return "".join(map(section_html, [*result.sections(), result.detail(result.subjects()[0])]))


def test_a_measurement_gets_effects_in_its_units_and_scores(tmp_path):
    frame, rng = table()
    frame["y"] = (
        95 + 2 * frame["x0"] - frame["x1"] ** 2 - 3 * (frame["tool"] == "C") + rng.standard_normal(800)
    )
    result = study(frame.assign(x0=10 * frame["x0"], day=pd.date_range("2026", periods=800)))
    found = result.tables["suspects"].query("verdict == 'supported'").set_index("variable")
    assert found["direction"].to_dict() == {"x0": "rises", "x1": "lower at either side", "tool": "level"}
    assert found["effect"][["x0", "tool"]].tolist() == pytest.approx([2, -3], rel=0.1)
    scores = result.tables["performance"].set_index("model")
    assert scores.index.tolist() == ["lasso", "rvm", "trees"]
    assert scores.loc["lasso", ["r2_mean", "rmse_mean"]].tolist() == pytest.approx(
        [1 - 1 / frame["y"].var(), 1], rel=0.1
    )
    assert f"y is {-found['effect']['tool']:.3g} lower at level C" in page(result, tmp_path)
    assert result.tables["past"]["r2"].max() > 0.8


def test_skew_and_wild_values_change_no_verdict():
    frame, rng = table()
    y = np.exp(frame["x0"] + rng.standard_normal(800))
    plain, wild = study(frame.assign(y=y)), study(frame.assign(y=y.mask(frame.index < 3, 1e9)))
    assert plain.with_verdict("supported") == wild.with_verdict("supported") == ["x0"]
    assert wild.tables["suspects"]["effect"][0] == pytest.approx(
        plain.tables["suspects"]["effect"][0], rel=0.3
    )


def test_limits_let_the_measurement_speak():
    hits = np.zeros(2)
    for seed in range(10):
        frame, rng = table(400, seed)
        y = 0.3 * frame["x0"] + rng.standard_normal(400)
        results = (
            study(frame.assign(y=y), spec_high=1.7, models="rvm"),
            study(frame.assign(y=y > 1.7), models="rvm"),
        )
        hits += ["x0" in result.with_verdict("supported") for result in results]
    assert hits[0] >= 9 > 5 >= hits[1]


def test_each_limit_has_its_own_direction_and_range(tmp_path):
    frame, rng = table(2000)
    result = study(
        frame.assign(y=frame["x0"] + 0.5 * rng.standard_normal(2000)), spec_low=-1.6, spec_high=2.2
    )
    assert result.tables["suspects"]["direction"][0] == "too high: high; too low: low"
    for profile in result.stored_plots("x0")[1:]:
        assert profile.inside[1] < 400
        assert profile.inside[0] > profile.outside[0]
    assert "the rate of “too low”" in page(result, tmp_path)


def test_a_cause_that_only_widens_the_scatter_shows_through_the_limits():
    frame, rng = table(2000)
    y = rng.standard_normal(2000) * np.where(frame["tool"] == "B", 2.5, 1)
    assert study(frame.assign(y=y), spec_low=-3, spec_high=3, models="rvm").with_verdict("supported") == [
        "tool"
    ]


def defects(labels):
    frame, rng = table(2000)
    risks = [
        2 + 0 * frame["x0"],
        1.5 * frame["x0"] - 1,
        2.5 * (frame["tool"] == "B") - 1,
        0 * frame["x0"] - 1,
    ]
    return frame.assign(y=np.array(labels)[(np.array(risks) + rng.gumbel(size=(4, 2000))).argmax(axis=0)])


@pytest.mark.parametrize(
    ("labels", "settings"),
    [(["PASS", "open", "short", "dent"], {}), ([1, 7, 3, 12], {}), (["a", "b", "c", "d"], {"good": "A"})],
)
def test_each_kind_of_failure_gets_its_own_suspects(labels, settings, tmp_path):
    result, names = study(defects(labels), models="rvm", **settings), list(map(str, labels))
    found = result.tables["suspects"].query("verdict == 'supported'")
    assert set(zip(found["kind"], found["variable"], strict=True)) == {(names[1], "x0"), (names[2], "tool")}
    assert result.tables["pareto"]["rows"].tolist() == defects(labels)["y"].value_counts().tolist()[1:]
    assert result.tables["kind_matrix"].set_index("variable").at["tool", names[2]] == "at level B"
    assert "Kinds against suspects" in page(result, tmp_path)


def test_without_good_rows_each_kind_stands_against_the_rest():
    result = study(defects(["PASS", "open", "short", "dent"]).query("y != 'PASS'"), models="rvm")
    assert "tested against all the others" in result._repr_html_()
    assert result.tables["kind_matrix"].set_index("variable").at["x0", "open"].startswith("above")


def test_a_count_is_a_measurement():
    frame, rng = table()
    result = study(frame.assign(y=rng.poisson(np.exp(0.4 * frame["x0"]))), models="rvm")
    assert (result.setup.is_measured, result.with_verdict("supported")) == (True, ["x0"])


@pytest.mark.parametrize(("n_rows", "n_failures"), [(60, 5), (400, 8), (400, 3)])
def test_a_small_excursion_gets_verdicts_without_models(n_rows, n_failures, tmp_path):
    frame, _ = table(n_rows)
    worst = frame["x3"].nlargest(2 * n_failures - 2).index[::-1][:n_failures]
    result = study(frame.assign(y=frame.index.isin(worst)))
    assert result.with_verdict("supported") == ["x3"]
    assert result.tables["performance"].empty
    assert f"With {n_failures} failures, a tool or a range shows if" in page(result, tmp_path)


def test_rivals_are_one_suspect_under_one_name_at_any_threshold():
    frame, rng = table(1500)
    frame = frame.assign(
        twin=frame["x0"] + 0.05 * rng.standard_normal(1500), y=frame["x0"] + rng.standard_normal(1500) > 2
    )
    results = [study(frame, models="lasso", cluster_threshold=threshold) for threshold in (0.7, 1)]
    (name,) = results[0].with_verdict("supported")
    own = results[0].tables["candidates"].query("suspect == @name")
    assert (set(own["variable"]), own["chance"].sum()) == ({"x0", "twin"}, pytest.approx(1, abs=0.01))
    assert results[0].tables["candidates"].equals(results[1].tables["candidates"])
    assert results[0].tables["group_ranking"]["lead"][0] == name


def test_variables_that_only_the_fault_moves_together_are_no_group():
    frame, rng = table()
    failed, swing = rng.random(800) < 0.4, 10 * rng.standard_normal(800)
    result = study(
        frame.assign(x0=frame["x0"] + failed * swing, x1=frame["x1"] + failed * swing, y=failed), models="rvm"
    )
    assert len(result.members("x0")) == 1


def test_a_member_of_a_pair_is_described_as_that():
    assert "one of a pair" in study(pitfalls.corner_fault(0, 20), target="fail", models="trees")._repr_html_()


def test_what_could_have_shown_follows_alpha_and_names_what_drift_hides():
    result = study(
        pitfalls.drifting_rows(0, one_block=True)
        .join(table(1200)[0].add_prefix("fresh ").iloc[:, :8])
        .iloc[:, 57:],
        target="fail",
        models="rvm",
    )
    sentences = [
        result.adjust(alpha=alpha)._repr_html_().split("four times in five")[1][:120] for alpha in (0.01, 0.2)
    ]
    assert sentences[0] != sentences[1]
    assert "is not typical" in result._repr_html_()


def test_the_summary_and_the_ranking_filter_alike():
    frame, rng = table()
    result = study(
        frame.assign(y=frame["x0"] + rng.standard_normal(800) > 1), models=["lasso", "rvm"], n_splits=10
    )
    most = result.tables["ranking"].set_index("variable")[["lasso", "rvm"]].max(axis=1)
    alone = result.tables["suspects"].query("size == 1")
    assert alone["selected"].tolist() == most[alone["variable"]].tolist()


def test_a_recipe_that_moves_every_input_is_offered_with_its_score():
    frame, rng = table(1200)
    frame["y"] = frame["x0"] + 0.5 * rng.standard_normal(1200) > 1
    frame.iloc[:, :8] += 20 * rng.standard_normal((12, 8))[recipe := rng.integers(0, 12, 1200)]
    result = study(frame.assign(recipe=recipe.astype(str).astype(object) + "R"), models="rvm")
    assert result.tables["centred"]["auc_mean"][0] > 0.9 > 0.7 > result.tables["performance"]["auc_mean"][0]
    assert "name it in the setting center_within" in result._repr_html_()
