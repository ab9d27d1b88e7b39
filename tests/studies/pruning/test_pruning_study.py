import numpy as np
import pandas as pd
import pytest

import rcwidgets as rc
from rcwidgets.catalog import find_template
from rcwidgets.core.errors import Stopped
from rcwidgets.core.monitor import Monitor
from rcwidgets.display.html import section_html

TEMPLATE = find_template("pruning")
QUICK = {"targets": "y_*", "depths": 1, "weight_decays": 0.05, "width": 16, "n_steps": 60, "n_jobs": 1}
MARKUP = "<script>$_a$"


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1200, 12))).add_prefix("x").rename(columns={"x2": MARKUP})
    table["tool"] = rng.choice(list("abcd"), 1200)
    table["gappy"] = np.where(rng.random(1200) < 0.3, np.nan, rng.normal(size=1200))
    table["id"], table["flat"] = [f"row{i}" for i in range(1200)], 3
    noise = rng.normal(0, 0.4, (4, 1200))
    table["y_size"] = 1e5 * (table[MARKUP] + 2 * (table["tool"] == "c") + noise[0])
    table["y_fail"] = np.where(table["x7"] ** 2 + noise[1] > 1.5, "FAIL", "PASS")
    table["y_gap"] = (2 * table["gappy"].isna() + noise[2]).mask(rng.random(1200) < 0.5)
    table["y_noise"], table["y_rare"] = noise[3], np.arange(1200) < 3
    return table


@pytest.fixture(scope="module")
def result(frame):
    return rc.pruning(frame, keep="x9", **QUICK)


def start(frame, monitor, resume=None, **changes):
    settings = TEMPLATE.settings.parse(QUICK | changes)
    return TEMPLATE.run(TEMPLATE.load(frame, settings), settings, monitor, resume)


def html(result):
    sections = [*result.sections(), result.detail(result.subjects()[0])]
    return "".join(map(section_html, sections))


def test_a_category_a_bend_a_gap_and_a_forced_column_are_kept(result):
    assert result.keep[0] == "x9"
    assert set(result.keep) == {"x9", "tool", MARKUP, "x7", "gappy"}


def test_the_lists_cover_the_inputs_and_spare_other_columns(result, frame):
    assert sorted(result.keep + result.drop) == sorted(frame.columns.drop("id").drop(frame.filter(like="y_")))
    assert set(result.prune(frame)) == {*result.keep, "id", *frame.filter(like="y_")}
    ranking = result.tables["ranking"]
    assert list(ranking)[:3] == ["variable", "gate", "keep"]
    assert list(result.tables["curves"])[:3] == ["response", "n_variables", "score"]
    assert ranking.query("keep")["variable"].tolist() == result.tables["keep"]["variable"].tolist()
    assert set(ranking.nlargest(4, "permutation")["variable"]) == set(result.keep[1:])


def test_the_gates_beat_both_baselines(result):
    ours = result.lists.set_index("n_variables")["mean_change"]
    for baseline in result.baselines.values():
        change = result.curves.change(baseline.scores)[result.curves.judged].mean(axis=0)
        assert (ours[baseline.sizes].to_numpy() - change).max() > 0.05


def test_too_short_a_list_names_who_loses_and_what_they_need(result):
    shorter = result.adjust(k=4)
    worst = shorter.tables["responses"].iloc[0]
    assert worst["verdict"] == "sacrificed"
    assert worst["needs_dropped"].startswith(result.keep[4])
    assert f"sacrifices {worst['response']}" in str(shorter)
    assert "Another seed" not in section_html(shorter.sections()[0])


def test_k_spares_forced_columns_and_says_when_it_was_not_checked(result):
    assert result.bounds() == {"k": (0, 14)}
    assert result.adjust(k=1).keep == ["x9"]
    assert result.adjust(k=999).drop == ["flat"]
    unchecked = max(set(range(1, 14)) - set(result.curves.sizes))
    assert "nearest list that was checked" in str(result.adjust(k=unchecked))


def test_the_page_warns_of_unprotected_responses_and_escapes_names(result):
    page = html(result)
    assert "Not protected:</strong> y_rare" in page
    assert "Not protected:</strong> y_noise" in page
    assert "<script>" not in page


def test_neither_cores_nor_saving_nor_live_settings_change_the_fits(result, frame, tmp_path):
    rc.pruning(frame, keep="x9", tolerance=0.2, **QUICK | {"n_jobs": 2}).save(tmp_path / "result.zip")
    loaded = rc.load(tmp_path / "result.zip")
    for name, table in result.adjust(tolerance=0.2).tables.items():
        pd.testing.assert_frame_equal(loaded.tables[name], table)


def test_a_stop_gives_the_checks_so_far_or_nothing(frame, result):
    class Impatient(Monitor):
        def offer(self, partial):
            self.stop.set()

    monitor = Impatient()
    stopped = start(frame, monitor, keep="x9")
    assert stopped.variables == result.variables
    assert stopped.n_kept == 14
    assert "Not every check has run" in html(stopped)
    with pytest.raises(Stopped):
        start(frame, monitor)
    assert start(frame, monitor, result, keep="x9", k=3).n_kept == 3


def test_nothing_is_dropped_when_nothing_can_be_predicted(frame):
    result = rc.pruning(frame[:300], exclude=["y_size", "y_fail", "y_gap"], **QUICK)
    assert result.tables["ranking"]["keep"].all()
    assert "No response can be predicted" in html(result)


def test_the_held_out_rows_do_not_reach_the_ranking(frame):
    from rcwidgets.studies.pruning.prepare import prepare

    table = frame.assign(y_row=np.arange(1200.0))
    settings = TEMPLATE.settings.parse(QUICK)
    train, test = prepare(TEMPLATE.load(table, settings), settings).split()
    assert (len(train.x), len(test.x)) == (840, 360)
    assert not set(train.y[:, -1]) & set(test.y[:, -1])


def test_one_input_and_one_response(frame):
    assert str(rc.pruning(frame[["x7", "y_fail"]][:200], **QUICK)).startswith("Keep the only input")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"targets": []}, "Set `targets`"),
        ({"targets": "z*"}, "not a column"),
        ({"targets": "*"}, "not numbers"),
        ({"targets": "y_rare"}, "rarer class"),
        ({"keep": "x99"}, "`keep` names 'x99'"),
        ({"tolerance": 1}, "`tolerance` cannot be 1"),
        ({"penalties": [0]}, "`penalties` cannot be 0"),
    ],
)
def test_bad_input_names_its_cause(frame, changes, message):
    with pytest.raises(rc.InputError, match=message):
        rc.pruning(frame, **QUICK | changes)
