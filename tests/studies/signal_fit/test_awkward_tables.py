import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rcwidgets as rc
from rcwidgets.display.html import section_html


def merges(result):
    return " ".join(result.tables["audit"].query("action == 'bin merged'")["reason"])


def assert_sound(result):
    for name, table in result.tables.items():
        assert not table.isna().any(axis=None), name
    assert "nan" not in str(result).split()


def test_a_negative_bin_is_named_and_merged(histogram):
    result = rc.signal_fit(histogram([1, 2, 3], [9, -1, 5], [9, 1, 7]), n_toys=0)
    assert "energy 1 to 2: the expected background is negative" in merges(result)
    assert list(result.tables["yields"]["background"]) == [9, 4]


def test_data_where_nothing_is_expected_are_named_and_merged(histogram):
    result = rc.signal_fit(histogram([1, 2, 0], [9, 5, 0], [9, 6, 2]), n_toys=0)
    assert "nothing at all is expected; it holds 2 data events" in merges(result)
    assert list(result.tables["yields"]["data"]) == [9, 8]
    beyond = rc.signal_fit(histogram([1, 2], [9, 5], [9, 6, 2]), n_toys=0)
    assert "2 data events beyond the simulation" in " ".join(beyond.tables["audit"]["reason"])


def test_a_bin_that_the_simulation_missed_is_no_discovery(make_events):
    result = rc.signal_fit(make_events(0.0, simulated=300), cut=0, bins=200, score_bins=10, n_toys=0)
    yields = result.tables["yields"]
    assert "effective background events" in merges(result)
    assert ((yields["background"] / yields["simulation_error"]) ** 2 > 9.99).all()
    assert result.tables["significance"]["sigma"].max() < 3


def test_a_cut_that_no_simulated_background_passes_is_no_discovery(events):
    top = events.loc[events["sample"] == "background", "score"].max()
    one = pd.concat([events[events["sample"] != "data"], events.tail(1).assign(score=1.0)])
    assert rc.signal_fit(one, cut=top + 1e-9, n_toys=0).tables["significance"]["sigma"].max() < 3


def test_zero_background_is_valid(histogram):
    seen, unseen = (
        rc.signal_fit(histogram([0.5, 0.5], [0, 0], data), n_toys=2000) for data in ([2, 1], [0, 0])
    )
    assert "no background is expected" in str(seen)
    assert seen.tables["intervals"]["best"].item() == pytest.approx(3)
    assert unseen.tables["intervals"]["high"].item() == pytest.approx(2.44, abs=0.25)
    assert_sound(seen)
    assert_sound(unseen)


@pytest.mark.parametrize(
    ("signal", "settings"),
    [(1e-9, {}), (0.0, {}), (60.0, {"cut": 2.0}), (1e-3, {"signal_model": "oscillation", "n_positions": 9})],
)
def test_a_signal_too_small_to_see_gives_no_sensitivity(make_events, signal, settings):
    result = rc.signal_fit(make_events(0.0, signal=signal), n_toys=100, **settings)
    assert str(result).startswith("No sensitivity")
    assert_sound(result)
    assert all(map(section_html, result.sections()))


counts = st.lists(st.sampled_from([0, 0, 0.01, 1, 7, 300]), min_size=3, max_size=3)


@given(counts, counts, counts, st.sampled_from([0, 0.5]), st.sampled_from(["strength", "peak"]))
def test_any_histogram_is_fitted_or_refused(histogram, signal, background, data, error, model):
    try:
        result = rc.signal_fit(
            histogram(signal, background, np.round(data)),
            background_error=error,
            signal_model=model,
            n_positions=9,
            n_toys=0,
        )
    except rc.InputError as refusal:
        assert "hardly varies" in str(refusal) or sum(signal) + sum(background) == 0
        return
    assert_sound(result)
    assert result.tables["intervals"].eval("low <= best <= high").all()


def test_simulation_alone_gives_the_sensitivity(events):
    result = rc.signal_fit(events[events["sample"] != "data"], n_toys=0)
    assert "sensitivity only" in str(result)
    assert result.tables["intervals"].empty


def test_without_an_energy_the_bins_are_in_the_score(events):
    yields = rc.signal_fit(events.drop(columns="energy"), bins=5, cut=0.2, n_toys=0).tables["yields"]
    assert len(yields) == 5
    assert yields["signal"].to_numpy() == pytest.approx(yields["signal"].mean(), rel=0.01)


def test_the_chosen_cut_ignores_the_data_and_helps(make_events):
    table = make_events(background=4000.0)
    chosen, none = (rc.signal_fit(table, bins=1, cut=cut, n_toys=0) for cut in (None, 0))
    assert chosen.fit.cut == rc.signal_fit(table[table["sample"] != "data"], bins=1, n_toys=0).fit.cut
    assert chosen.tables["sensitivity"]["median"].item() < 0.6 * none.tables["sensitivity"]["median"].item()


def test_rows_without_a_score_are_left_out_and_told_of(events):
    events.loc[events.index[-3:], "score"] = np.nan
    assert "3 data rows" in rc.signal_fit(events, n_toys=0).fit.warnings[0]


def test_a_missing_background_shows_as_a_poor_fit(histogram):
    assert (
        "fits the data poorly"
        in rc.signal_fit(histogram([5, 1, 0], [50, 50, 50], [50, 50, 120]), n_toys=200)._repr_html_()
    )


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: t.drop(columns="weight"), {}, "`weight` names"),
        (lambda t: t.replace({"sample": {"data": "observed"}}), {}, "'observed'"),
        (lambda t: t[t["sample"] != "signal"], {}, "Add simulated signal"),
        (lambda t: t.assign(weight=t["weight"].mask(t.index == 0)), {}, "empty or infinite in 1 row"),
        (lambda t: t.assign(score="high"), {}, "should hold numbers"),
        (lambda t: t.assign(variation="shifted"), {}, "no central run"),
        (
            lambda t: t.assign(weight=t["weight"].mask(t["sample"] == "background", -1)),
            {},
            "background is negative",
        ),
        (lambda t: t.assign(score=t["score"].mask(t["sample"] == "data", 5)), {"cut": 2}, "Nothing at all"),
        (lambda t: t.assign(true_energy=0), {"signal_model": "oscillation"}, "true_energy"),
        (lambda t: t, {"cut": 0.99, "statistic": "chi2"}, "too few for chi-square"),
        (lambda t: t, {"energy_edges": [2, 1]}, "rising"),
        (lambda t: t, {"variation": "run"}, "`variation` names"),
    ],
)
def test_bad_input_names_its_cause(events, change, settings, message):
    with pytest.raises(rc.InputError, match=message):
        rc.signal_fit(change(events), **settings)
