import numpy as np
import pandas as pd
import pytest

from rcwidgets import InputError
from rcwidgets.data.events import INPUTS, simulate_events


def inputs(result):
    return set(result.tables["ranking"]["variable"])


def test_weights_identifiers_and_copies_of_the_label_stay_out(study, events):
    rng, signal = np.random.default_rng(0), events["sample"] == "signal"
    table = events[[*INPUTS, "process"]].assign(
        label=np.where(signal, "s", "b"),
        w=events["weight"],
        rescaled=events["weight"] * rng.uniform(3, 3.1, len(events)),
        KaggleWeight=rng.uniform(size=len(events)),
        EventId=rng.permutation(len(events)) + 10_000,
        run=np.where(signal, 5, rng.choice([2, 9], len(events))),
        truth=signal + rng.uniform(0, 0.9, len(events)),
    )
    result = study(table, target="label", weight="w")
    assert inputs(result) == set(INPUTS) == {one.name for one in result.model.inputs}
    assert {"EventId", "truth", "w", "label"} <= set(result.tables["scores"])
    assert "run and truth give label away" in str(result)
    assert "truth" in inputs(study(table, target="label", weight="w", keep=["truth", "w"]))
    assert "w" not in inputs(study(table, target="label", weight="w", keep=["w"]))


def test_two_files_give_what_one_table_gives(study, events, tmp_path):
    events = events[["sample", "weight", *INPUTS]].round(4)
    for name, part in events.groupby("sample"):
        part.drop(columns="sample").to_csv(tmp_path / f"{name}.csv", index=False)
    split = study(
        tmp_path / "signal.csv", background=tmp_path / "background.csv", weight="weight", where="veto_hits=0"
    )
    assert len(split.scores) == (events["veto_hits"] == 0).sum()
    pd.testing.assert_frame_equal(
        split.tables["performance"], study(events, where="veto_hits=0").tables["performance"]
    )


def test_two_trees_of_a_root_file(study, events, tmp_path):
    uproot = pytest.importorskip("uproot")
    with uproot.recreate(tmp_path / "mc.root") as file:
        for name, part in events.groupby("sample"):
            file[name] = {column: part[column].to_numpy() for column in ["weight", *INPUTS]}
    result = study(tmp_path / "mc.root", sheet="signal", background_sheet="background", weight="weight")
    assert result.tables["scores"]["sample"].value_counts().to_dict() == {"background": 1200, "signal": 400}
    assert result.tables["performance"]["auc"][0] > 0.97


def test_negative_weights_are_counted_but_not_trained_on(study, events):
    events["weight"] *= np.where(events.index % 9 == 0, -1, 1)
    result = study(events)
    assert result.tables["scores"]["weight"].equals(events["weight"])
    assert result.tables["cuts"]["background"][0] == pytest.approx(events["weight"][400:].sum())
    assert "negative weight" in result._repr_html_()


def test_real_data_is_scored_and_a_planted_fault_is_named(study, events, tmp_path):
    data = simulate_events(0, 0, seed=5, exposure=0.03, strength=100).drop(columns=["sample", "weight"])
    data.assign(radius=data["radius"] + 0.5).drop(columns="azimuth").to_csv(
        tmp_path / "data.csv", index=False
    )
    result = study(events, real_data=tmp_path / "data.csv")
    assert result.tables["agreement"].query("verdict == 'differs'")["variable"].tolist() == ["radius"]
    assert not inputs(result) & {"azimuth", "true_energy", "distance"}
    scored = result.tables["scores"].query("sample == 'data'")
    assert len(scored) == len(data)
    assert (scored["weight"] == 1).all()
    assert scored["energy"].notna().all()


def test_a_shifted_event_is_never_scored_by_a_model_that_saw_its_twin(study, events, tmp_path):
    shifted = simulate_events(400, 1200, data=False, shifts={"scintillation_yield": 3}).sample(
        frac=0.8, random_state=0
    )
    shifted.to_csv(tmp_path / "light.csv", index=False, float_format="%.17g")
    events.to_csv(tmp_path / "mc.csv", index=False, float_format="%.17g")
    result = study(tmp_path / "mc.csv", variations=[tmp_path / "light.csv"])
    central, moved = (
        result.tables["scores"].query(f"variation == '{name}'") for name in ("nominal", "light")
    )
    assert moved["event"].tolist() == shifted.index.tolist()
    assert moved["fold"].tolist() == central["fold"][shifted.index].tolist()
    assert result.tables["shifts"].nlargest(1, "gap")["variable"].item() in ("late_light", "prompt_light")


@pytest.mark.parametrize("by_id", [False, True])
def test_copies_of_an_event_cannot_flatter_a_model(study, by_id):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 4))).assign(y=rng.integers(2, size=400), key=range(400))
    table = pd.concat([table] * 4, ignore_index=True)
    if by_id:
        table[0] += 1e-4 * rng.normal(size=len(table))
    result = study(table, target="y", n_leaves=45, **{"event_id": "key"} if by_id else {"exclude": ["key"]})
    assert abs(result.tables["performance"]["auc"][0] - 0.5) < 0.09


def test_a_users_score_column_is_kept_under_another_name(study, events):
    scores = study(events.assign(score=events["radius"]), carry=["score"]).tables["scores"]
    assert scores["score_original"].equals(events["radius"].rename("score_original"))
    assert scores["score"].between(0, 1).all()


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda e: e.drop(columns="sample"), {}, "Set `target`"),
        (lambda e: e, {"weight": "wieght"}, "Did you mean 'weight'"),
        (lambda e: e.assign(weight=e["weight"].mask(e.index == 3)), {}, "empty or infinite in 1 row"),
        (lambda e: e.assign(weight=-e["weight"]), {}, "no total weight above zero"),
        (lambda e: e[395:], {}, "signal events of positive weight"),
        (lambda e: e, {"models": ["cascade_by_background"]}, "background_type"),
        (lambda e: e, {"background_sheet": "b"}, "needs a file"),
        (lambda e: e, {"models": ["xgboost"]}, "models"),
    ],
)
def test_bad_input_is_refused_with_its_remedy(study, events, change, settings, message):
    with pytest.raises(InputError, match=message):
        study(change(events), **settings)
