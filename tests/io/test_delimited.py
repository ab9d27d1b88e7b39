import bz2
import codecs
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pytest

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Settings
from rcwidgets.io import parsing
from rcwidgets.io.columns import find_column
from rcwidgets.io.reading import read_table


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"sep": "\t"},
        {"sep": "|"},
        {"sep": " "},
        {"sep": ";"},
        {"sep": ";", "decimal": ","},
        {"sep": "\t", "decimal": ","},
        {"sep": " ", "decimal": ","},
        {"sep": ",", "decimal": ","},
        {"quoting": csv.QUOTE_ALL},
        {"lineterminator": "\r\n"},
        {"lineterminator": "\r"},
        {"lineterminator": "\r\r\n"},
        {"lineterminator": ",\n"},
        {"lineterminator": "\n\n"},
    ],
    ids=str,
)
def test_a_dialect_gives_the_clean_table(read, lots, assert_lots, form):
    dataset = read(lots.to_csv(index=False, **form))
    assert_lots(dataset)
    assert not dataset.source.warnings


def test_aligned_columns_and_padded_fields(read, lots, assert_lots):
    assert_lots(read(lots.to_string(index=False)))
    assert_lots(read(lots.to_csv(index=False).replace(",", " , ")))


def test_only_the_data_rows_have_a_trailing_separator(read, lots, assert_lots):
    header, body = lots.to_csv(index=False).split("\n", 1)
    assert_lots(read(header + "\n" + body.replace("\n", ",\n")))


def test_the_audit_says_how_the_file_was_read(read, lots):
    first = read("Title\n" + lots.to_csv(index=False, sep=";", decimal=",")).audit[0]
    assert first == ("(file)", "read", "utf-8 text separated by semicolons, decimal comma, names in row 2")


def test_what_follows_another_separator_is_no_unit(read):
    assert read("a;b;c\n" + "0.1257;-703,735.24;-544,258.98\n" * 8).frame["b"][0] == -703735.24


def test_other_separators_inside_cells_do_not_mislead(read):
    dataset = read("a|b,note;x,y\n" + "p|q,one two;three,1.5\n" * 5)
    assert dataset.frame.iloc[0].to_dict() == {"a|b": "p|q", "note;x": "one two;three", "y": 1.5}


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, bz2.compress, lzma.compress, lambda raw: zipped({"a/t.csv": raw, "a/._t.csv": b""})],
)
def test_a_compressed_file_is_known_by_its_content(read, lots, assert_lots, pack):
    packed = pack(lots.to_csv(index=False).encode())
    assert_lots(read(packed, "table.dat"))
    with pytest.raises(InputError, match="damaged or cut short"):
        read(packed[:-30])


@pytest.mark.parametrize(
    ("encoding", "mark"),
    [("utf-8", b""), ("utf-8-sig", b""), ("utf-16", b""), ("utf-16-be", codecs.BOM_UTF16_BE)],
)
def test_unicode_needs_no_warning(read, encoding, mark):
    dataset = read(mark + "température,温度\n1,2\n3,4\n".encode(encoding))
    assert list(dataset.frame) == ["température", "温度"]
    assert not dataset.source.warnings


def test_a_legacy_encoding_is_named_with_its_setting(read):
    dataset = read("Größe,€\n1,2\n3,4\n".encode("cp1252"))
    assert list(dataset.frame) == ["Größe", "€"]
    assert "Windows-1252" in dataset.source.warnings[0] and "`encoding`" in dataset.source.warnings[0]
    dataset = read("Давление,b\n1,2\n3,4\n".encode("cp1251"), encoding="cp1251")
    assert list(dataset.frame) == ["Давление", "b"]
    assert not dataset.source.warnings


def test_the_headers_of_numpy_and_r(read):
    assert read("# a b\n1 2.5\n3 4.5\n5 6.5\n").frame.to_dict("list") == {
        "a": [1, 3, 5],
        "b": [2.5, 4.5, 6.5],
    }
    frame = read('"a" "b"\n"1" 7 2.5\n"2" 8 4.5\n"3" 7 6.5\n').frame
    assert frame[["a", "b"]].to_dict("list") == {"a": [7, 8, 7], "b": [2.5, 4.5, 6.5]}


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("", {}, "empty"),
        ("a,b\n", {}, "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n8,9\n", {}, "Row 3 has more fields"),
        ("a,b\n" + "1,2\n" * 700 + "3,4,5\n", {}, "Row 702 has more fields"),
        ("lot,x,y\nA,1,5,pass\nB,2,5,fail\nC,3,5,pass\n", {}, "Row 2 has more fields"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n9 1 2\n", {}, "too few values in row 3"),
        ('a,b\n1,2\n3,"x\n4,5\n', {}, "quotation mark in row 3"),
        ('a,b,c\n1,x,2\n3,",4\n5,y,6\n7,",8\n9,z,1\n', {}, "quotation mark in row 3"),
        ('[{"a": 1, "b": 2}]', {}, "not a table"),
        ("<html><table><tr><td>1</td></tr></table>", {}, "not a table"),
        ("a,b\n1,2\n", {"encoding": "klingon"}, "`encoding`"),
        (b"\xe4,b\n1,2\n", {"encoding": "utf-8"}, "`encoding`"),
        ("a,b\n1,2\n", {"header_row": 9}, "`header_row`"),
        (zipped({"a.csv": "x", "b.csv": "y"}), {}, "2 files"),
    ],
    ids=lambda value: repr(value)[:25],
)
def test_a_file_that_cannot_be_read_gets_its_cause(read, content, settings, message):
    with pytest.raises(InputError, match=message):
        read(content, **settings)


@pytest.mark.parametrize(
    "content",
    [
        *(np.random.default_rng(seed).bytes(3000) for seed in range(4)),
        *(("a,判定\n" + "1,2\n" * 9).encode(code) for code in ("utf-16-le", "utf-16-be", "shift_jis", "gbk")),
        ("temp,flow\n" + "1,2\n" * 9).encode("utf-16-le"),
    ],
    ids=lambda content: repr(content[:8]),
)
def test_a_name_that_is_lost_to_the_encoding_is_blamed_on_it(read, content):
    with pytest.raises(InputError, match="`encoding`"):
        find_column(read(content).frame, "判定", "target")


def test_the_padding_and_end_marks_of_old_programs_are_not_data(read, lots, assert_lots):
    assert_lots(read(lots.to_csv(index=False).replace("pass", "pass\0\0", 1)))
    for mark in ("\x1a", "\0" * 500):
        assert_lots(read(lots.to_csv(index=False) + mark))


def test_a_missing_file_a_folder_and_another_type(tmp_path):
    for data, message in [
        (tmp_path / "no.csv", "Check the path"),
        (tmp_path, "Check the path"),
        ([1], "list"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(data, Settings())


def test_a_short_row_is_reported_and_an_empty_last_cell_is_not(read):
    dataset = read("a,b,c\n1,2\n3,4,\n5,6,7\n8,9,1\n")
    assert dataset.frame["a"].tolist() == [1, 3, 5, 8]
    assert "fewer fields than names in row 2." in dataset.source.warnings[0]


def test_a_cell_may_hold_line_breaks(read):
    frame = read('"oven\ntemp",note,y\n1,"two\nlines",0\n2,x,1\n3,x,1\n').frame
    assert list(frame) == ["oven temp", "note", "y"]
    assert frame["note"][0] == "two\nlines"


def test_surprises_far_below_the_header(read, monkeypatch):
    monkeypatch.setattr(parsing, "_CELLS_AT_ONCE", 1000)
    rows = [f"{100 + k},{k / 8},{k % 2}" for k in range(1200)]
    frame = read("\n".join(["code,x,y", *rows, "007,Bad,1"])).frame
    assert frame["code"].iloc[[0, -1]].tolist() == ["100", "007"]
    np.testing.assert_array_equal(frame["x"], [*np.arange(1200) / 8, np.nan])
    assert frame["y"].sum() == 601
