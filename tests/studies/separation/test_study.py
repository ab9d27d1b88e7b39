import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import rcwidgets as rc
from rcwidgets.catalog import find_template
from rcwidgets.core.errors import Stopped
from rcwidgets.core.monitor import Monitor
from rcwidgets.data.events import simulate_events
from rcwidgets.display.html import blocks_html, section_html
from rcwidgets.models.trees.ensemble import bin_columns, find_edges
from rcwidgets.stats.metrics import auc
from rcwidgets.studies.separation.baselines import mean_purity
from rcwidgets.studies.separation.settings import MODELS, SCANS

HOSTILE = "<script>$a$</script>"


@pytest.fixture(scope="module")
def everything(study):
    def run(name, **shifts):
        return simulate_events(300, 900, shifts=shifts, data=not shifts, exposure=0.01).assign(variation=name)

    events = pd.concat([run("nominal"), run(HOSTILE, attenuation=1)]).rename(columns={"decay_hits": HOSTILE})
    return study(
        events, models="all", scans="all", background_type="process", exclude=["energy"], stability=True
    )


def test_every_model_separates_and_every_scan_has_its_points(everything):
    performance, scans = everything.tables["performance"], everything.tables["scans"]
    assert set(performance["model"]) == set(MODELS)
    assert list(performance.columns[:3]) == ["model", "auc", "kept_30"]
    assert (performance["auc"] > 0.93).all()
    assert (scans.groupby("scan")["value"].nunique()[list(SCANS)] > 1).all()
    full_length = scans.query("scan == 'trees' and value == 20").set_index("model")["auc"]
    assert full_length.to_dict() == performance.set_index("model")["auc"][full_length.index].to_dict()


def test_every_section_shows_users_text_as_text(everything):
    pages = [section_html(section) for section in (*everything.sections(), everything.detail(HOSTILE))]
    assert len(pages) == 14
    assert not any("<script>" in page for page in pages)
    assert sum("&lt;script&gt;" in page for page in pages) > 4


def test_doubling_a_variable_moves_no_model(everything):
    table = everything.tables["stability"]
    assert len(table) == 4 * len(MODELS)
    assert (table.query("change == 'doubled'")[["moved", "auc_change"]] == 0).all(axis=None)
    assert table.query("model == 'ann' and change == 'another seed'")["moved"].item() > 0


def test_a_saved_result_opens_without_numba_or_scikit_learn(everything, tmp_path):
    everything.save(tmp_path / "r.zip")
    for name, table in rc.load(tmp_path / "r.zip").tables.items():
        pd.testing.assert_frame_equal(table, everything.tables[name])
    script = "import sys, rcwidgets; rcwidgets.load(sys.argv[1]).tables"
    script += "; print({'numba', 'sklearn'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", script, tmp_path / "r.zip"], text=True).strip()
        == "set()"
    )


def test_the_cut_moves_without_a_refit(everything):
    row = everything.adjust(cut=0.305).tables["cuts"].query("cut == 0.305").iloc[0]
    passed = (
        everything.scores.query("variation == 'nominal' and score >= 0.305").groupby("sample")["weight"].sum()
    )
    assert row["signal_efficiency"] == pytest.approx(0.695, abs=0.01)
    assert [row["signal"], row["background"]] == pytest.approx([passed["signal"], passed["background"]])
    assert "too few to trust" in everything.adjust(cut=1.0)._repr_html_()


@pytest.mark.parametrize(
    "settings",
    [{"models": [name]} for name in ("ann", "svm", "cascade", "cascade_by_background")]
    + [{"decorrelate": True}],
)
def test_a_saved_model_repeats_the_out_of_fold_scores(study, events, settings, tmp_path):
    events["ring"] = np.where(events["second_ring"] > 1, "two", np.where(events["radius"] > 4, "edge", "one"))
    events.loc[::5, "radius"] = np.nan
    result = study(events, background_type="process", **settings)
    result.model.save(tmp_path / "model.zip")
    backwards = events.iloc[::-1, ::-1]
    np.testing.assert_allclose(
        rc.load_model(tmp_path / "model.zip").score(backwards)[::-1], result.scores["score"], atol=1e-4
    )


def test_one_new_event_is_read_as_the_training_table_was(study, events):
    events.loc[::3, "radius"] = -999
    result = study(events, models=["ann"])
    alone = [result.model.score(events[row : row + 1])[0] for row in range(0, 30, 3)]
    np.testing.assert_allclose(alone, result.scores["score"][:30:3], atol=1e-4)


def test_a_cut_means_the_same_on_new_events(study, events):
    result, new = study(events, n_trees=100), simulate_events(3000, 3000, seed=9, data=False)
    score, signal = result.model.score(new), (new["sample"] == "signal").to_numpy()
    assert (score[signal] >= 0.5).mean() == pytest.approx(0.5, abs=0.06)
    assert auc(signal, score, new["weight"].to_numpy()) == pytest.approx(
        result.measures["adaboost"].auc, abs=0.01
    )


def test_noise_is_overtrained_on_and_separates_nothing(study):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1500, 8))).assign(y=rng.integers(2, size=1500))
    result = study(table, target="y", n_trees=60, n_leaves=45)
    assert str(result).startswith("No model clearly tells signal from background")
    assert result.tables["overtraining"]["overtrained"].item() == "yes"
    assert (abs(result.tables["scans"]["auc"] - 0.5) < 0.05).all()


def test_twins_share_their_credit_and_noise_comes_last(study):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(4000, 5)), columns=["strong", "weak", "n1", "n2", "n3"])
    table["y"] = 1.2 * table["strong"] + table["weak"] + rng.normal(size=4000) > 0
    ranking = study(table.assign(twin=table["strong"] + 0.02 * rng.normal(size=4000)), target="y").tables[
        "ranking"
    ]
    assert ranking["variable"][0] == "weak"
    assert set(ranking.query("group == 1")["variable"]) == {"strong", "twin"}
    assert set(ranking["variable"][3:]) == {"n1", "n2", "n3"}


def test_a_claim_follows_the_figures(study):
    x = np.random.default_rng(0).uniform(size=(6000, 2))
    board = pd.DataFrame(x).assign(y=((x[:, 0] * 5).astype(int) + (x[:, 1] ** 2 * 5).astype(int)) % 2)
    claims = study(board, target="y", n_trees=10).tables["claims"].set_index("claim")["verdict"]
    assert claims["45 leaves beat 8"] == "holds"


def test_results_depend_neither_on_workers_nor_on_the_other_models(study, events):
    alone = study(events, models=["adaboost_forest"]).tables["performance"]
    together = study(events, models=["tree", "adaboost_forest"], n_jobs=2).tables["performance"]
    pd.testing.assert_frame_equal(together.query("model == 'adaboost_forest'").reset_index(drop=True), alone)


def test_a_stopped_run_keeps_the_finished_models(events):
    class Impatient(Monitor):
        def offer(self, partial):
            self.stop.set()

    template = find_template("separation")
    settings = template.settings.parse({"n_trees": 10, "scans": ["beta"], "n_jobs": 1})
    dataset, monitor = template.load(events, settings), Impatient()
    assert "signal events" in blocks_html(template.stages.prepare(dataset, settings).blocks())
    result = template.run(dataset, settings, monitor)
    assert (result.settings.models, result.settings.scans) == (("adaboost",), ())
    assert "not finished" in result._repr_html_()
    with pytest.raises(Stopped):
        template.run(dataset, settings, monitor)


def test_scikit_learns_forest_survives_its_translation():
    X = np.random.default_rng(0).normal(size=(600, 4))
    y = X[:, 0] * X[:, 1] > 0
    edges = find_edges(X, y, 256)
    codes = bin_columns(X, edges).T
    forest = RandomForestClassifier(5, max_leaf_nodes=30, random_state=0).fit(codes[:300], y[:300])
    np.testing.assert_allclose(
        mean_purity(forest.estimators_, edges).score(X), forest.predict_proba(codes)[:, 1]
    )
