import numpy as np
import pandas as pd
import pytest

import rcwidgets as rc

QUICK = {"models": ["adaboost"], "n_trees": 5, "stability": False, "n_jobs": 1}


def events(shift, seed, size=300):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "x": rng.normal(shift, 1, size),
            "met": rng.uniform(0, 100, size),
            "w_final": rng.uniform(0.5, 1, size),
        }
    )


@pytest.fixture
def labelled():
    return pd.concat(
        [events(1, 0).assign(sample="signal"), events(0, 1).assign(sample="background")], ignore_index=True
    )


def test_each_file_of_a_list_or_a_pattern_is_a_named_sample_with_its_scale(tmp_path):
    tables = {
        name: events(name.startswith("top"), seed)
        for seed, name in enumerate(["top1", "top2", "ww", "wz", "zz"])
    }
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    settings = {
        "background": [tmp_path / "ww.csv", tmp_path / "*.csv"],
        "weight": "w_final",
        "where": "met > 30",
    }
    scores = rc.separation(tmp_path / "top*.csv", scales={"zz": 3}, **settings, **QUICK).tables["scores"]
    total = {name: table.query("met > 30")["w_final"].sum() for name, table in tables.items()}
    expected = {
        "signal": total["top1"] + total["top2"],
        "ww": total["ww"],
        "wz": total["wz"],
        "zz": 3 * total["zz"],
    }
    assert scores.groupby("sample")["weight"].sum().to_dict() == pytest.approx(expected)
    fitted = rc.signal_fit(scores, cut=0, n_toys=0).tables["samples"]
    assert fitted.groupby("sample")["expected"].sum().to_dict() == pytest.approx(expected)
    for wrong, message in (
        ({"scales": {"tt": 2}}, "not a simulated sample"),
        ({"background": "none*.csv"}, "matches no"),
    ):
        with pytest.raises(rc.InputError, match=message):
            rc.separation(tmp_path / "top1.csv", **settings | wrong)


def test_varied_weights_reach_the_fit_whatever_the_weight_is_called(labelled):
    weight = labelled["w_final"]
    table = labelled.assign(w_final_xsec_up=1.3 * weight, w_final_xsec_down=0.8 * weight, pileup=1.1 * weight)
    result = rc.separation(
        table, weight="w_final", weight_columns=["pileup"], scales={"signal": 0.1}, **QUICK
    )
    fit = rc.signal_fit(result.tables["scores"], n_toys=0)
    shifts = fit.tables["pulls"].set_index("systematic")["signal_shift"]
    assert shifts.to_dict() == pytest.approx({"xsec": 0.3, "pileup": 0.1})
    assert "Systematics fitted: xsec and pileup." in fit._repr_html_()


def test_other_weights_do_not_become_systematics(labelled):
    table = labelled.assign(weight=1.2 * labelled["w_final"], weight_gen=0.9 * labelled["w_final"])
    scores = rc.separation(table, weight="w_final", **QUICK).tables["scores"]
    assert scores["original_weight"].to_numpy() == pytest.approx(table["weight"])
    assert rc.signal_fit(scores, n_toys=0).tables["pulls"].empty


def test_a_list_that_is_shorter_in_one_file_is_not_absent_from_it(tmp_path):
    events(0, 1).assign(**{"muon[0]": np.arange(300) % 7, "muon[1]": np.arange(300) % 5}).to_csv(
        tmp_path / "zz.csv", index=False
    )
    signal = events(1, 0).assign(**{"muon[0]": np.arange(300) % 7, "muon[1]": np.nan})
    result = rc.separation(signal, background=tmp_path / "zz.csv", weight="w_final", **QUICK)
    assert "absent" not in " ".join(result.warnings())
