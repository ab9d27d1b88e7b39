import numpy as np
import pandas as pd
import pytest

from rcwidgets.core.errors import InputError
from rcwidgets.io.dates import time_values
from rcwidgets.table.encoding import learn_inputs

NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "999", "12,345,678"], [1234.5, 999, 12345678]),
        (["1,234", "999"], [1234, 999]),
        (["1.234,5", "2.000", "7"], [1234.5, 2000, 7]),
        (["1\u00a0234,5", "2 000", "0,5"], [1234.5, 2000, 0.5]),
        (["1'234.5", "1,23,456"], [1234.5, 123456]),
        (["1.5", "2,5", "3.5"], [1.5, 2.5, 3.5]),
        (["12.5%", "7 %", "0"], [12.5, 7, 0]),
        (["$1,200.50", "-$3", "($4)"], [1200.5, -3, -4]),
        (["\u22121.5", "2.5-", "(3)", "１２"], [-1.5, -2.5, -3, 12]),
        (["1.5 mm", "2mm", "3"], [1.5, 2, 3]),
        (["1.5 mm", "2mm", "1.2 cm"], [1.5, 2, 12]),
        (["1.5 bar", "1.25 bar", "120 kPa"], [1.5, 1.25, 1.2]),
        (["90 min", "75 min", "1.5 h"], [90, 75, 90]),
        (["20.5 °C", "21.5℃", "19 degC"], [20.5, 21.5, 19]),
        (["950", "1.2k", "3.3M", "4.7u"], [950, 1200, 3.3e6, 4.7e-6]),
        (["950.5", "870", "1.2K"], [950.5, 870, 1200]),
        (["295.5", "301.5 K", "290.1K"], [295.5, 301.5, 290.1]),
        (["12.5%", "11%", "0.13"], [0.125, 0.11, 0.13]),
        (["101.5", "99.5 m", "100.5m"], [101.5, 99.5, 100.5]),
        (["1.5kg/h", "2.5 kg/h"], [1.5, 2.5]),
        (["1.5 mm ± 0.1", "2.5+/-0.1 mm", "3.5(2)", "'4.5"], [1.5, 2.5, 3.5, 4.5]),
        (["1.0D+03", "2E-12"], [1000, 2e-12]),
        (["<0.05", "0.4", "> 9"], [0.05, 0.4, 9]),
        (["1.5", "#DIV/0!", "Bad", "Inp OutRange", "NA", "n/a", "", "-"], [1.5, *[NAN] * 7]),
        (["1.5", "2.5", "3.5", *["Kaputt"] * 9], [1.5, 2.5, 3.5, *[NAN] * 9]),
        (["1.5", "inf", "-Infinity", "9.9E37"], [1.5, NAN, NAN, NAN]),
        (["1.5", "-999", "2.5", "-9999.0"], [1.5, NAN, 2.5, NAN]),
        (["-1001", "-999", "-1000", "-999", "-1000"], [-1001, -999, -1000, -999, -1000]),
        (["0:01:30", "25:00:00"], [90, 90000]),
        (["TRUE", "false", "", "True"], [1, 0, NAN, 1]),
    ],
    ids=lambda cells: str(cells)[:30],
)
def test_numbers_as_people_write_them(column, cells, expected):
    np.testing.assert_array_equal(column(cells).frame["x"].to_numpy(dtype=float), expected)


def test_every_emptied_cell_is_audited(column):
    dataset = column(
        ["1.5", "Bad", "Bad", "#REF!", "-999", "inf", "77", "lost", "2"], na_values=["77", "LOST"]
    )
    counts = [int(entry.reason.split()[-4]) for entry in dataset.audit if entry.action == "cells emptied"]
    assert sum(counts) == dataset.frame["x"].isna().sum() == 7
    assert dataset.source.warnings == ("-999 was taken to mark a missing value in 'x'.",)


def test_a_historians_words_are_named_in_the_audit(column):
    dataset = column(["1.5", "Scan Timeout", "Bad", "", "Bad", "2"])
    assert ("x", "cells emptied", "not a number: 'Bad', 'Scan Timeout', in 3 of its cells") in dataset.audit


def test_a_marker_among_real_values_shows_by_its_frequency(column):
    values = np.random.default_rng(0).normal(0, 1000, 300).round(2)
    assert column([*values, *[-999] * 20]).frame["x"].isna().sum() == 20
    assert column([*values, -999]).frame["x"].notna().all()


def test_a_stray_unit_of_another_kind_is_not_taken_for_the_first(column):
    dataset = column([*[f"{k}.5 mm" for k in range(30)], "1.2 kg"])
    assert np.isnan(dataset.frame["x"].iloc[-1])
    assert "digits and words" in dataset.source.warnings[0]


@pytest.mark.parametrize(
    ("separator", "cell", "point", "comma"), [(",", "1,234", 1234, 1.234), (";", "1.234", 1.234, 1234)]
)
def test_an_ambiguous_number_asks_for_the_decimal_mark(column, separator, cell, point, comma):
    with pytest.raises(InputError, match=f"'x' holds '{cell}'.*`decimal`"):
        column([cell, "7"], separator, other="1")
    assert column([cell, "7"], separator, other="1", decimal="point").frame["x"][0] == point
    assert column([cell, "7"], separator, other="1", decimal="comma").frame["x"][0] == comma


def test_the_other_columns_show_the_decimal_mark(read):
    frame = read("day;n;x\n31.01.2024;1.234;0,5\n01.02.2024;950;1,5\n").frame
    assert frame["n"].tolist() == [1234, 950]
    assert frame["day"].tolist() == [pd.Timestamp(2024, 1, 31), pd.Timestamp(2024, 2, 1)]
    assert read("n;x\n1.234;0.5\n950;1.5\n").frame["n"].tolist() == [1.234, 950]


@pytest.mark.parametrize("separator", ",\t")
def test_one_mistyped_comma_does_not_multiply_a_column(column, separator):
    values = column([f"20.{k}" for k in range(101, 140)] + ["20,12"], separator, other="1").frame["x"]
    assert values.between(20.1, 20.14).all()


def test_a_list_in_another_column_does_not_multiply_one(read):
    with pytest.raises(InputError, match="`decimal`"):
        read("x,slots\n" + '20.123,"1,2"\n21.456,"3,4"\n' * 3)


@pytest.mark.parametrize(
    "cells",
    [
        ["NA", "EU", "None", "null"],
        ["007", "7", "123"],
        ["123", "007", "NA"],
        ["12345678901234567891", "12345678901234567892"],
        ["1", "2", "3A", "3A", "1"],
        ["1A", "2A", "3A"],
        ["1 Etch", "2 Etch"],
        ["1 Marker 24", "2 Marker 24"],
        ["NA", "NA", "NA", "NA", "EU"],
        ["1", "2", "spare", "1"],
        [*map(str, range(1, 40)), *["3A"] * 5],
        ["1号機", "2号機"],
        ["1.2 beta", "1.3 rc", "1.3"],
        [f"{k}{row}" for k in range(1, 13) for row in "ABCD"],
        [f"{k:02}" for k in np.random.default_rng(0).permutation(25).tolist() * 3],
        [f"{k**3:05}" for k in range(30) for _ in range(k % 4 + 1)],
        ["1.2.3", "1.2.10", "2.1.11"],
        ["<script>", "a|b", "a*b*c", "cost_$_per_$", "_hidden", "=1+1", "温度"],
    ],
    ids=lambda cells: cells[0],
)
def test_text_stays_text(column, cells):
    assert column(cells).frame["x"].tolist() == cells


def test_spellings_of_one_label_become_the_commonest(column):
    dataset = column(["fail ", "FAIL", "FAIL", "ＦＡＩＬ", "Café", "Cafe\u0301", "#N/A"])
    assert dataset.frame["x"].fillna("").tolist() == ["FAIL"] * 4 + ["Café"] * 2 + [""]


MOMENTS = pd.to_datetime(["2024-01-31 15:04", "2024-02-01 00:30", "2024-03-12 12:00"])


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y/%m/%d %H:%M:%S",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%Y %H:%M:%S,000",
        "%d.%m.%y %H:%M",
        "%m/%d/%y %H:%M",
        "%d-%b-%y %H:%M:%S",
        "%a, %d %B %Y %H:%M GMT",
        "%b %d, %Y %I:%M %p",
        "%d.%m.%Y %H.%M.%S",
        "%d-%b-%y %I.%M.%S.%f000 %p",
        "%Y%m%d %H:%M:%S",
        "%Y%m%dT%H%M%S",
        "%Y-%m-%d-%H.%M.%S.%f",
        "%Y-%m-%d %H.%M",
        "%d%b%Y:%H:%M:%S",
        "%Y年%m月%d日 %H:%M",
    ],
)
def test_date_spellings(column, spelling):
    frame = column([*(moment.strftime(spelling) for moment in MOMENTS), "n/a"]).frame
    assert frame["x"].tolist() == [*MOMENTS, pd.NaT]


def test_german_months(column):
    assert column(["3. März 2024", "1. Okt. 2024"]).frame["x"].dt.strftime("%m%d").tolist() == [
        "0303",
        "1001",
    ]


def test_offsets_and_dates_saved_as_numbers(column):
    assert column(["2024-01-31T20:34+05:30", "2024-01-31T19:30-0500"]).frame["x"].tolist() == list(
        MOMENTS[:2]
    )
    for cells in (["45322", "45323"], ["20240131", "20240201"], ["1706659200", "1706745600"]):
        assert column(cells, name="date").frame["date"].tolist() == list(MOMENTS[:2].normalize())
        assert column(cells, name="speed").frame["speed"].tolist() == list(map(int, cells))


def test_day_and_month_are_never_guessed(column):
    cells = ["01/02/2024", "02/01/2024", "03/01/2024"] * 5
    dataset = column(cells)
    with pytest.raises(InputError, match="`date_order` to day-first or month-first"):
        time_values(dataset.frame, "x")
    assert "`date_order`" in dataset.source.warnings[0]
    assert column(cells, date_order="day-first").frame["x"][0] == pd.Timestamp(2024, 2, 1)
    assert column(cells, date_order="month-first").frame["x"][0] == pd.Timestamp(2024, 1, 2)
    assert ("x", "excluded", "a date") in learn_inputs(dataset.frame.assign(z=range(15)))[1]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["13/01/2024", "01/13/2024", "14/01/2024"], "day-first and month-first"),
        (["2024-11-01", "2024-12-01", "13/01/2024"], "swapped"),
        (["24/01/30", "24/01/31", "24/02/01"], "year-first"),
        (["early", "late"], "neither a date nor a number"),
    ],
)
def test_dates_that_cannot_order_rows(column, cells, message):
    with pytest.raises(InputError, match=message):
        time_values(column(cells).frame, "x")


def test_time_values_order_the_rows(column):
    np.testing.assert_array_equal(
        time_values(column(["2024-01-02", "", "2024-01-01"]).frame, "x"), [86400, NAN, 0]
    )
    np.testing.assert_array_equal(time_values(column(["010", "009"]).frame, "x"), [10, 9])
    np.testing.assert_array_equal(time_values(column(["2024-W10", "2023-W52"]).frame, "x"), [2, 1])
