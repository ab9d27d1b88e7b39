import numpy as np
import pandas as pd
import pytest

import rcwidgets as rc
from rcwidgets.catalog import TEMPLATES
from rcwidgets.core.settings import Role
from rcwidgets.studies.separation.settings import SeparationSettings
from rcwidgets.widgets.controls import control_for


@pytest.mark.parametrize("name", TEMPLATES)
def test_every_study_gets_a_control_with_help_for_every_setting(explore, words, name):
    explorer = explore("no such file.csv", name)
    for setting in TEMPLATES[name].settings.describe():
        assert setting.help.replace("`", "")[:25] in words(explorer.bench.form.control(setting.name))
    assert explorer.settings.changed() == {}  # building and filling a control edits nothing


def test_each_kind_of_control_reaches_the_settings(explore, table):
    explorer = explore(table)
    control = explorer.bench.form.control
    control("target").input.matches.value = "result"
    control("models").input.matches.value = "rvm"
    control("models").input.matches.value = "lasso"
    control("n_splits").input.value = " 7 "
    control("spread").input.value = False
    control("decimal").input.value = "comma"
    control("alpha").slider.value = 0.1 + 0.02
    control("na_values").input.search.value = "9999"
    explorer.bench.form.commit()
    assert explorer.settings.changed() == {
        "target": "result",
        "models": ["rvm", "lasso"],
        "n_splits": 7,
        "spread": False,
        "alpha": 0.12,
        "na_values": ["9999"],
        "decimal": "comma",
    }


def test_an_emptied_control_means_none_or_else_the_default():
    heard = []
    for setting in TEMPLATES["semiconductor"].settings.describe():
        if setting.name in ("n_splits", "screen_top"):
            control = control_for(setting, heard.append)
            control.show(5)
            control.input.value = ""
    assert heard == [1000, None]


def test_an_invalid_value_is_explained_beside_its_control_and_is_not_clipped(explore, table, words):
    explorer = explore(table, target="result")
    control = explorer.bench.form.control("n_splits")
    control.input.value = "1"
    assert "greater than or equal to 2" in words(control)
    assert control.input.value == "1"
    with pytest.raises(rc.InputError, match="n_splits"):
        _ = explorer.settings
    explorer.run().wait()
    assert explorer.result is None
    assert "n_splits cannot be '1'" in words(explorer.bench.toolbar)
    control.input.value = "200"
    assert "cannot be" not in words(explorer.wait().bench)


def test_a_bad_combination_and_the_studys_refusal_go_beside_the_setting_that_they_name(explore, table, words):
    explorer = explore(table, target="result", positive="BROKEN")
    form = explorer.bench.form
    assert "rcw-invalid" in explorer.wait().bench.form.control("positive")._dom_classes
    explorer.change(positive=None)
    form.control("spec_low").input.value = "2"
    form.control("spec_high").input.value = "1"
    assert "must be below" in words(form.control("spec_low"))


def test_a_folded_control_unfolds_when_it_is_at_fault(explore, table, words):
    explorer = explore(table, target="result", time="no such column")
    assert "no such column" in words(explorer.bench.form.setup)


def test_a_misspelt_setting_is_refused_at_once(explore):
    with pytest.raises(rc.InputError, match="n_splits"):
        explore(n_split=3)


def test_the_built_in_tables_defaults_show_and_leave_with_it(explore, table):
    explorer = explore(template="abalone")
    target = explorer.bench.form.control("target").input
    assert target.chosen == [explorer.settings.target] != [None]
    table.to_csv("mine.csv", index=False)
    explorer.bench.source.path.value = "mine.csv"
    assert explorer.wait().settings.target is None
    assert target.chosen == []


def test_ten_thousand_columns_are_searched_and_never_sent_whole(explore):
    names = [f"Sensor {number}" for number in range(10_000)]
    explorer = explore(pd.DataFrame(np.random.default_rng(0).normal(size=(5, 10_000)), columns=names))
    picker = explorer.bench.form.control("target").input
    assert 0 < len(picker.matches.options) <= 100
    picker.search.value = "9876 sens"
    assert picker.matches.options == ("Sensor 9876",)
    picker.search.value = "Sensor 98"
    explorer.bench.form.commit()
    assert explorer.settings.target == "Sensor 98"


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_bounded_threshold_is_a_slider_that_stays_within_its_bounds(name):
    settings = TEMPLATES[name].settings
    for setting in settings.describe():
        if Role.LIVE in setting.roles and None not in (setting.low, setting.high):
            heard = []
            control = control_for(setting, heard.append)
            control.bound(setting.low, setting.high)
            control.slider.value = control.slider.max
            control.slider.value = control.slider.min
            assert [getattr(settings.parse({setting.name: v}), setting.name) for v in heard] == heard
            assert len(heard) == 2


def test_a_list_of_files_takes_patterns_and_keeps_them_in_full(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (setting,), edits = (s for s in SeparationSettings.describe() if s.name == "background"), []
    control = control_for(setting, edits.append)
    control.input.add("ww.root")
    control.input.add("z*.root")
    assert edits[-1] == [str(tmp_path / "ww.root"), str(tmp_path / "z*.root")]
