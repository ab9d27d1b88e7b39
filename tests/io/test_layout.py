import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize(
    "above",
    [
        "Weekly report\n\n",
        "Weekly report,,,,,\n,,,,,\n",
        "sep=,\n",
        "# Exported: 2024-01-31\n# Source: line 3, hall B\n",
        "Operator,Kim,Date,2024-01-31\nTool,7,Recipe,12\n",
        "Operator:,Kim,Site:,Graz,Shift:,night\n\n",
        "Details,,Values,,,\n",
        "".join(f"key {k},{k}\n" for k in range(200)),
        "```csv\n",
    ],
    ids=lambda text: text[:20],
)
def test_rows_above_the_header_are_left_out_and_audited(read, lots, assert_lots, above):
    dataset = read(above + lots.to_csv(index=False))
    assert_lots(dataset)
    assert any("above the table" in entry.reason for entry in dataset.audit)
    assert not dataset.source.warnings


@pytest.mark.parametrize(
    "below",
    [
        ",,°C,mbar,-,",
        "-,-,[degC],[hPa],[1],-",
        "Unit,,K,Pa,1,",
        ",,-,-,-,",
        "USL,,30,2000,9,\nLSL,,10,1000,0,",
    ],
)
def test_units_and_limits_below_the_header(read, lots, assert_lots, below):
    dataset = read(lots.to_csv(index=False).replace("\n", f"\n{below}\n", 1))
    assert_lots(dataset)
    assert any(entry.reason.startswith("row 2 holds") for entry in dataset.audit)


def test_a_row_of_descriptions_is_left_out_with_a_warning(read, lots, assert_lots):
    dataset = read(
        lots.to_csv(index=False).replace("\n", "\nbatch,site,oven heat,line,particles,verdict\n", 1)
    )
    assert_lots(dataset)
    assert "`header_row` to 2" in dataset.source.warnings[0]


@pytest.mark.parametrize(
    "ending",
    [
        "Total,,{temp},{pressure},{count},",
        "\nMean,,20.1,1500,4,\nStd dev,,3,200,2,",
        ",,{temp},{pressure},{count},",
        "Yhteensä,,{temp},{pressure},{count},",
        "\nExported by Kim, quality\n(12 rows affected)",
        ",,,,,\n,,,,,",
    ],
)
def test_totals_and_notes_below_the_table(read, lots, assert_lots, ending):
    assert_lots(read(lots.to_csv(index=False) + ending.format(**lots.sum())))


def test_rows_of_data_that_resemble_margins_stay(read):
    frame = read("who,x,result\nMin,Bad,pass\nKim,2.5,fail\nLee,3.5,pass\nAda,1.5,fail\nMax,7.5,pass\n").frame
    assert frame["who"].tolist() == ["Min", "Kim", "Lee", "Ada", "Max"]
    outage = "time,a,b\n2024-01-01,Offline,Offline\n" + "".join(
        f"2024-01-{d},{d}.5,{d}.1\n" for d in range(10, 30)
    )
    assert len(read(outage).frame) == 21


def test_joined_files_comments_and_subtotals(read, lots, assert_lots):
    text = (
        lots[:6].to_csv(index=False)
        + "Subtotal,,120,9000,20,\n# second shift\n\n"
        + lots[6:].to_csv(index=False)
    )
    dataset = read(text)
    assert_lots(dataset)
    reasons = {entry.reason for entry in dataset.audit}
    assert {"row 8: a subtotal", "row 9: a comment", "row 11: the header again", "1 empty"} <= reasons


def test_a_second_table_is_not_joined_to_the_first(read, lots, assert_lots):
    dataset = read(lots.to_csv(index=False) + "\nsite,hall,rate,cost,staff\nGraz,B,1,2,3\nLinz,C,4,5,6\n")
    assert_lots(dataset)
    assert "row 15" in dataset.source.warnings[0]


@pytest.mark.parametrize("first", [["sample"], [""], []])
@pytest.mark.parametrize("last", [["fail"], []])
@pytest.mark.parametrize("title", ["", "Spectra\n\n"])
def test_wavelengths_are_names(read, first, last, title):
    rng = np.random.default_rng(0)
    waves = ["400", "400.50", "401", "401.50", "402", "402.50"]
    rows = [
        [f"s{k}"] * len(first) + [f"{v:.3f}" for v in rng.random(6)] + [str(k % 2)] * len(last)
        for k in range(9)
    ]
    frame = read(title + "\n".join(map(",".join, [first + waves + last, *rows]))).frame
    assert (list(frame)[len(first) :], len(frame)) == (waves + last, 9)


@pytest.mark.parametrize("names", ["0,1,2", "4711,1002,2090", "7,3,x1"])
def test_other_numbers_as_names(read, names):
    assert list(read(names + "\n1.2,3.4,0\n1.3,3.1,1\n1.1,2.9,0\n").frame) == names.split(",")


def test_a_file_without_a_header_keeps_its_first_row(read, lots):
    for text in (lots.to_csv(index=False, header=False), "0.5 3 1\n0.1 7 0\n0.9 2 1\n0.2 4 1\n"):
        dataset = read(text)
        assert (dataset.frame.columns[0], len(dataset.frame)) == ("column 1", text.count("\n"))
        assert "`header_row`" in dataset.source.warnings[0]


def test_header_row_settles_it(read):
    text = "3,1,2\n0.5,3,1\n0.1,7,0\n"
    assert list(read(text, header_row=1).frame) == ["3", "1", "2"]
    assert len(read("a,b\nc,d\ne,f\n", header_row=0).frame) == 3


def test_group_names_tell_repeated_names_apart(read):
    frame = read("lot,Etch,,Bake,\n,temp,time,temp,time\n" + "A,1,2,3,4\nB,5,6,7,8\n" * 2).frame
    assert list(frame) == ["lot", "Etch temp", "Etch time", "Bake temp", "Bake time"]


def test_repeated_names(read):
    dataset = read("x,x,x,x (2),y\n1,1,5,0,0\n2,2,6,9,1\n3,3,7,0,0\n")
    expected = pd.DataFrame({"x": [1, 2, 3], "x (3)": [5, 6, 7], "x (2)": [0, 9, 0], "y": [0, 1, 0]})
    pd.testing.assert_frame_equal(dataset.frame, expected)
    assert [entry.action for entry in dataset.audit[1:]] == ["copy left out", "renamed"]


def test_tables_of_words_only_and_of_few_cells(read):
    assert read("Title\ntool,result\nA,pass\nB,fail\n").frame.to_dict("list") == {
        "tool": ["A", "B"],
        "result": ["pass", "fail"],
    }
    sparse = pd.DataFrame(np.where(np.eye(12), 1.5, np.nan), columns=list("abcdefghijkl"))
    pd.testing.assert_frame_equal(read(sparse.to_csv(index=False)).frame, sparse)
