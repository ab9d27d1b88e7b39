import sys
from decimal import Decimal

import awkward as ak
import numpy as np
import pandas as pd
import pytest
import uproot

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Settings
from rcwidgets.io.reading import read_table


def of(frame, **settings):
    return read_table(frame, Settings(**settings))


def test_every_pandas_type_becomes_a_plain_one():
    days = pd.date_range("2024-01-01", periods=3, unit="us")
    given, expected = zip(
        (pd.array([1, None, 3], "Int64"), [1, np.nan, 3]),
        (pd.array([1, 2, 3], "UInt8"), [1, 2, 3]),
        (pd.array([0.5, None, 1], "float64[pyarrow]"), [0.5, np.nan, 1]),
        (pd.array([True, None, False], "boolean"), [1, np.nan, 0]),
        (pd.array([True, True, False], "boolean"), [True, True, False]),
        (pd.arrays.SparseArray([0.0, 0.0, 2.5]), [0, 0, 2.5]),
        (pd.Categorical([1, 2, None]), ["1", "2", None]),
        (pd.array(["a", None, "NA"], "string"), ["a", None, "NA"]),
        (["1", "2", "1"], ["1", "2", "1"]),
        (["1.5", "Bad", 2], [1.5, np.nan, 2]),
        ([Decimal("1.234"), None, Decimal(2)], [1.234, np.nan, 2]),
        ([[1], [2], [1]], ["[1]", "[2]", "[1]"]),
        ([None] * 3, [np.nan] * 3),
        (days.tz_localize("UTC"), days),
        (days.to_period(), days),
        (days.date, days),
        (days - days[0], [0.0, 86400, 172800]),
        strict=True,
    )
    frame = of(pd.DataFrame(dict(enumerate(given)))).frame
    wanted = pd.DataFrame({str(k): values for k, values in enumerate(expected)})
    pd.testing.assert_frame_equal(frame, wanted, check_dtype=False)
    assert all(isinstance(dtype, np.dtype) or dtype == "str" for dtype in frame.dtypes)


def test_the_callers_frame_is_not_changed():
    frame = pd.DataFrame({" x": [1.0, -999, np.inf], 7: ["a ", "A", "a"]}, index=[5, 3, 1])
    before = frame.copy()
    assert of(frame).frame.fillna(0).to_dict() == {"x": {0: 1, 1: 0, 2: 0}, "7": {0: "a", 1: "a", 2: "a"}}
    pd.testing.assert_frame_equal(frame, before)


def test_a_named_or_dated_index_and_two_levels_of_names(lots):
    assert list(of(lots.set_index("lot")).frame) == list(lots)
    assert of(lots.set_axis(pd.date_range("2024", periods=12))).frame.columns[0] == "time"
    levels = pd.MultiIndex.from_tuples([("etch", "temp"), ("fail", "")])
    assert list(of(pd.DataFrame([[1, 0]], columns=levels)).frame) == ["etch temp", "fail"]


def test_the_hash_follows_the_values_and_not_the_format(read, lots):
    digest = of(lots).source.sha256
    assert read(lots.to_csv(index=False, sep=";", decimal=",")).source.sha256 == digest
    assert of(lots.assign(temp=lots["temp"] + 1e-9)).source.sha256 != digest
    assert of(lots.assign(tool="EU")).source.sha256 != digest


def test_parquet(read, lots, assert_lots, monkeypatch):
    raw = lots.astype({"tool": "category"}).to_parquet()
    assert_lots(read(raw))
    with pytest.raises(InputError, match="damaged"):
        read(raw[:-20])
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match="`parquet` extra"):
        read(raw)


@pytest.mark.parametrize("make", ["mktree", "mkrntuple"])
def test_a_root_tree_gives_its_branches_and_the_leading_values_of_lists(read, tmp_path, make):
    events = {
        "energy": np.float32([1.5, -999, 2.5]),
        "signal": np.array([True, False, True]),
        "p": np.arange(6.0).reshape(3, 2),
        "hits": ak.Array([[1.0], [], [2.0, 3.0]]),
    }
    with uproot.recreate(tmp_path / "events.root") as file:
        getattr(file, make)("run/events", events)
    dataset = read((tmp_path / "events.root").read_bytes(), "run:1.root")
    np.testing.assert_array_equal(dataset.frame["energy"], [1.5, np.nan, 2.5])
    assert dataset.frame["signal"].tolist() == [True, False, True]
    assert dataset.frame["p[1]"].tolist() == [1, 3, 5]
    assert dataset.frame["nhits" if make == "mktree" else "hits.count"].tolist() == [1, 0, 2]
    np.testing.assert_array_equal(
        dataset.frame[["hits[0]", "hits[1]"]].T, [[1, np.nan, 2], [np.nan, np.nan, 3]]
    )


def test_a_leaf_list_gives_a_column_for_each_leaf(read, tmp_path, monkeypatch):
    """uproot cannot write a leaf list, so a branch of the same bytes is interpreted as one."""
    leaves = np.dtype([("x", ">f8"), ("y", ">f8")])
    with uproot.recreate(tmp_path / "events.root") as file:
        file.mktree("events", {"point": np.arange(6.0).reshape(3, 2)})
    monkeypatch.setattr(uproot.TBranch, "interpretation", property(lambda _: uproot.AsDtype(leaves)))
    frame = read((tmp_path / "events.root").read_bytes()).frame
    assert frame.to_dict("list") == {"point.x": [0, 2, 4], "point.y": [1, 3, 5]}


def test_sheet_names_the_tree(read, tmp_path, monkeypatch):
    with uproot.recreate(tmp_path / "two.root") as file:
        file.mktree("sig", {"x": np.ones(2)})
        file.mktree("bkg", {"x": np.zeros(3)})
    raw = (tmp_path / "two.root").read_bytes()
    assert len(read(raw, sheet="bkg").frame) == 3
    for content, message in [(raw, "'sig', 'bkg'. Set `sheet`"), (raw[:300], "damaged")]:
        with pytest.raises(InputError, match=message):
            read(content)
    monkeypatch.setitem(sys.modules, "uproot", None)
    with pytest.raises(InputError, match="`root` extra"):
        read(raw)
