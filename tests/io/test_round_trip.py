"""Generated tables, written in random dialects, must come back as they were."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rcwidgets.core.errors import InputError

NAMES = [
    "<script>",
    "a|b",
    "a*b*c",
    "cost_$_per_$",
    "_hidden",
    "=1+1",
    'say "hi"',
    "温度",
    "x, y",
    "a;b",
    "Größe",
]
LABELS = ["NA", "None", "a b", "x,y", "p;q", '5" wafer', "é", "中文", "=1+1"]


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n = draw(st.integers(8, 40))
    kinds = {
        "small": lambda: rng.normal(size=n).round(4),
        "large": lambda: rng.normal(0, 1e6, n).round(2),
        "gappy": lambda: np.where(rng.random(n) < 0.3, np.nan, rng.random(n).round(4)),
        "whole": lambda: rng.integers(0, 5000, n).astype(float),
        "label": lambda: rng.choice(rng.choice(LABELS, 3), n),
        "code": lambda: [f"{k:03}" for k in rng.permutation(n)],
        "day": lambda: pd.date_range("2024-01-25", periods=n, freq="19h"),
    }
    chosen = draw(
        st.permutations(["small", *draw(st.lists(st.sampled_from(list(kinds)), min_size=2, max_size=6))])
    )
    names = draw(st.permutations(NAMES))
    return pd.DataFrame({name: kinds[kind]() for name, kind in zip(names, chosen, strict=False)})


DIALECTS = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "marks": st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ",")]),
        "gap": st.sampled_from(["", "NA", "#N/A", "Bad", "-999"]),
        "dates": st.sampled_from(["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "line_end": st.sampled_from(["\n", "\r\n", "\r"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
        "extras": st.sets(st.sampled_from(["title", "units", "trailing", "blank", "footer", "gzip"])),
    }
)


def written(table, separator, marks, gap, dates, quoting, line_end, encoding, extras):
    def spell(cell):
        if isinstance(cell, float):
            digits = f"{cell:,.12g}".translate({ord(","): marks[0], ord("."): marks[1]})
            return gap if np.isnan(cell) else digits
        return cell.strftime(dates) if isinstance(cell, pd.Timestamp) else cell

    rows = [list(table), *([spell(cell) for cell in row] for row in table.to_numpy(object))]
    if "blank" in extras:
        rows.insert(4, [])
    if "units" in extras:
        rows.insert(1, ["mm" if dtype.kind == "f" else "" for dtype in table.dtypes])
    if "trailing" in extras:
        rows = [[*row, ""] for row in rows]
    rows = (
        [["Line 3 report"], []] * ("title" in extras) + rows + [[], ["End of report"]] * ("footer" in extras)
    )
    csv.writer(
        text := io.StringIO(), delimiter=separator, quoting=quoting, lineterminator=line_end
    ).writerows(rows)
    raw = text.getvalue().encode(encoding)
    return gzip.compress(raw) if "gzip" in extras else raw


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(tables(), DIALECTS)
def test_a_table_survives_any_dialect(read, table, dialect):
    raw, mark = written(table, **dialect), {".": "point", ",": "comma"}[dialect["marks"][1]]
    try:
        frame = read(raw).frame
    except InputError as error:  # only a mark that is odd for its separator may be asked about
        assert "`decimal`" in str(error) and dialect["separator"] + mark in (",comma", ";point")
        frame = read(raw, decimal=mark).frame
    pd.testing.assert_frame_equal(frame, table, check_dtype=False, rtol=1e-14, atol=0)


def measurements(seed, n_rows=None):
    rng = np.random.default_rng(seed)
    values = rng.normal(rng.uniform(20, 900, 4), 4, (n_rows or rng.integers(30, 90), 4)).round(3)
    table = pd.DataFrame(values, columns=["temp", "line pressure", "流量", "gap"])
    table.insert(0, "part", [f"P{k}" for k in range(len(table))])
    return table.assign(result=rng.choice(["PASS", "FAIL"], len(table)))


SCALES = [
    {"mV": 1, "V": 1e3, "µV": 1e-3},
    {"kPa": 1, "bar": 100, "mbar": 0.1},
    {"s": 1, "min": 60, "ms": 1e-3},
]
SEEDS = st.integers(0, 10**6)
with_files = settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])


@with_files
@given(SEEDS, st.sampled_from(SCALES), st.sampled_from(["", " "]), st.sampled_from(",;\t"), st.floats(0, 0.3))
def test_a_table_survives_mixed_units(read, seed, scales, gap, separator, share):
    table, rng = measurements(seed), np.random.default_rng(seed)
    usual = next(iter(scales))
    units = np.where(np.arange(len(table)) < share * len(table), rng.choice([*scales], len(table)), usual)
    cells = [f"{v / scales[unit]:.12g}{gap}{unit}" for v, unit in zip(table["gap"], units, strict=True)]
    cells[-1] = str(table["gap"].iloc[-1])
    text = table.assign(gap=cells).to_csv(index=False, sep=separator)
    frame = read(text.replace(".", ",") if separator == ";" else text).frame
    pd.testing.assert_frame_equal(frame, table, check_dtype=False, rtol=1e-10)


def saved(table, title="", captions=(), separator=","):
    """With a row under the names for each caption, which stands in the column `part`."""
    rows = [
        {"part": caption} | dict.fromkeys(table.select_dtypes(float), "mm" if caption == "Unit" else 100 + k)
        for k, caption in enumerate(captions)
    ]
    top = pd.DataFrame(rows, columns=table.columns, dtype=object)
    return (
        title
        + top.to_csv(index=False, sep=separator)
        + table.to_csv(index=False, header=False, sep=separator)
    )


CAPTIONS = st.lists(
    st.sampled_from(
        ["Test Number", "Upper Limit", "LoLimit", "USL", "Spec Min", "Unit", "下限", "Pin", "Guard"]
    ),
    unique=True,
    max_size=6,
)


@with_files
@given(SEEDS, CAPTIONS, st.sampled_from(",;\t"))
def test_a_table_survives_rows_of_limits(read, seed, captions, separator):
    table = measurements(seed)
    pd.testing.assert_frame_equal(read(saved(table, "", captions, separator)).frame, table, check_dtype=False)


@with_files
@given(
    SEEDS,
    st.integers(1, 3),
    st.sampled_from(["", "\ufeff", "\n", "Line 3 report\n\n", "Lot,A{k}\nStation,{k}\n"]),
    CAPTIONS,
    st.sampled_from(["same", "shuffled", "fewer", "more"]),
)
def test_a_table_survives_appended_files(read, seed, n_appended, title, captions, change):
    table, rng = measurements(seed, 90), np.random.default_rng(seed)
    parts = [table.iloc[rows] for rows in np.array_split(np.arange(90), n_appended + 1)]
    if change == "shuffled":
        parts[1:] = [
            part[rng.permutation(table.columns) if not captions else part.columns[[0, 2, 1, 4, 3, 5]]]
            for part in parts[1:]
        ]
    elif change == "fewer":
        parts[-1] = parts[-1].drop(columns="temp")
    elif change == "more":
        parts[0] = parts[0].drop(columns="temp")
    text = "".join(saved(part, title.format(k=k), captions) for k, part in enumerate(parts))
    pd.testing.assert_frame_equal(read(text).frame, pd.concat(parts), check_dtype=False)
