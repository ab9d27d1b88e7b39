"""One table, saved in the ways that people save it. Its one cause is `temp`, which fails above 100.7."""

import io
import tarfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import rcwidgets as rc
from rcwidgets.catalog import find_template

CLEAN = pd.DataFrame(
    np.random.default_rng(3).normal(100, 4, (200, 4)).round(3), columns=["temp", "pressure", "flow", "gap"]
)
CLEAN["result"] = np.where(CLEAN["temp"] > 100.7, "FAIL", "PASS")
NUMBERS = CLEAN.iloc[:, :4]
pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")


@pytest.fixture
def prepare(tmp_path):
    """What the root cause study makes of a table, a text or bytes, saved as a file."""

    def save_and_prepare(content, **values):
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (path := tmp_path / "lots").write_bytes(content if isinstance(content, bytes) else content.encode())
        template = find_template("root-cause")
        settings = template.settings.parse({"target": "result"} | values)
        return template.stages.prepare(template.load(path, settings), settings)

    return save_and_prepare


def assert_clean(prepared, expected=NUMBERS):
    assert prepared.rows.features.variables == tuple(expected)
    np.testing.assert_allclose(prepared.rows.features.matrix, expected, rtol=1e-12)
    np.testing.assert_array_equal(prepared.rows.y, CLEAN["result"] == "FAIL")


def spelt(spell):
    return CLEAN.assign(temp=[spell(k, value) for k, value in enumerate(CLEAN["temp"])])


def workbook(frame, **options):
    frame.to_excel(buffer := io.BytesIO(), **{"index": False} | options)
    return buffer.getvalue()


SPELLINGS = {
    "mixed units": lambda k, v: f"{v / 1000:.6f} V" if k % 3 == 1 else f"{v} mV",
    "a unit in late rows": lambda k, v: f"{v} C" if k > 150 else v,
    "metres in late rows": lambda k, v: f"{v} m" if k > 150 else v,
    "a unit in the first row": lambda k, v: v if k else f"{v} degC",
    "a Japanese unit": lambda k, v: f"{v}度",
    "Excel's text cells": lambda k, v: f'="{v}"',
    "an apostrophe": lambda k, v: f"'{v}",
    "an error": lambda k, v: f"{v} ± 0.1",
    "a tester's flag": lambda k, v: f"{v} (F)" if v > 105 else v,
    "zeros": lambda k, v: f"{v:09.3f}",
    "late commas": lambda k, v: f"{v:.3f}".replace(".", ",") if k > 150 else v,
    "early commas": lambda k, v: f"{v}".replace(".", ",") if k < 150 else v,
}


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize("save", [lambda frame: frame, workbook], ids=["csv", "xlsx"])
def test_a_spelling_of_the_cause_gives_the_clean_table(prepare, name, save):
    table = spelt(SPELLINGS[name])
    if name == "Excel's text cells" and save is workbook:
        table = spelt(lambda k, v: str(v))  # what Excel makes of them
    if name == "late commas" and save is workbook:  # real numbers do not show what the text's comma means
        with pytest.raises(rc.InputError, match="`decimal`"):
            prepare(save(table))
        return assert_clean(prepare(save(table), decimal="comma"))
    return assert_clean(prepare(save(table)))


def test_a_prefix_beside_plain_numbers_is_milli(prepare):
    prepared = prepare(spelt(lambda k, v: f"{v}m" if v < 100 else f"{v / 1000:.6f}"))
    assert_clean(prepared, NUMBERS.assign(temp=NUMBERS["temp"] / 1000))
    assert "converted to plain numbers in 'temp'" in prepared.source.warnings[0]


@pytest.mark.parametrize(
    ("spell", "message"),
    [
        (lambda k, v: f"{v} °C" if k % 3 else f"{v * 1.8 + 32:.2f} °F", "'°C' and '°F'"),
        (lambda k, v: f"{k}.5m" if k % 3 else f"{k}.5", "milli or metres"),
    ],
)
def test_units_that_cannot_be_settled_are_refused_by_name(prepare, spell, message):
    with pytest.raises(rc.InputError, match=f"'temp' holds .*{message}.*`exclude`"):
        prepare(spelt(spell))
    assert_clean(prepare(spelt(spell), exclude="te*"), NUMBERS.iloc[:, 1:])


@pytest.mark.parametrize("digits", [0, 3])
def test_whole_measurements_padded_with_zeros(prepare, digits):
    whole = (NUMBERS["temp"] * 10**digits).round().astype(int)
    assert_clean(prepare(CLEAN.assign(temp=whole.map("{:07}".format))), NUMBERS.assign(temp=whole))


@pytest.mark.parametrize("huge", ["1.7976931348623157e+308", "-1.79769E+308", "3.4028235e38", "1e20"])
def test_one_huge_cell_is_a_gap(prepare, huge):
    prepared = prepare(spelt(lambda k, v: huge if k == 3 else v))
    assert_clean(prepared, NUMBERS.assign(temp=NUMBERS["temp"].mask(CLEAN.index == 3)))
    assert "missing value in 'temp'" in prepared.source.warnings[0]


def test_large_measurements_are_no_gaps(column):
    for values in (np.geomspace(1e-3, 1e40, 50), [0, 0, 2e30, 4e30, 0, 2e30]):
        np.testing.assert_allclose(column(values).frame["x"], values)


@pytest.mark.parametrize(("separator", "early", "late"), [",.,", ";,.", "\t.,"])
def test_the_decimal_mark_changes_far_down(column, separator, early, late):
    values = np.random.default_rng(0).normal(100, 4, 5200).round(3)
    cells = [f"{value:.3f}".replace(".", early if k < 5000 else late) for k, value in enumerate(values)]
    np.testing.assert_array_equal(column(cells, separator, f"0{early}25".strip()).frame["x"], values)


def test_thousands_are_still_thousands(column):
    counts = np.random.default_rng(0).integers(0, 100_000, 3000)
    np.testing.assert_array_equal(column([f"{n:,}" for n in counts]).frame["x"], counts)


def test_a_testers_rows_of_limits_are_no_parts(prepare):
    top = ",Part,temp,pressure,flow,gap\nTest Number,,100,110,120,130\nUpper Limit,,125,125,125,125\n"
    top += "Lower Limit,,75,75,75,75\nUnit,,C,kPa,sccm,mm\n"
    rows = NUMBERS.set_axis(pd.MultiIndex.from_tuples([(f"#{k}", k) for k in range(1, 201)]))
    prepared = prepare(top + rows.to_csv(header=False), target="gap", spec_high=105)
    assert (prepared.setup.n_rows, prepared.setup.n_failures) == (200, (CLEAN["gap"] > 105).sum())
    assert prepared.setup.variables == ["temp", "pressure", "flow"]


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("", ",125,125,125,125,USL\n,75,75,75,75,LSL\n"),
        ("", ",125,125,125,125,\n,75,75,75,75,\n,C,kPa,sccm,mm,\n"),
        ("", "High,125,125,125,125,1\nLow,75,75,75,75,0\n"),
        ("Hi Limit,125,125,125,125,\nLo Limit,75,75,75,75,\nUnits,C,kPa,sccm,mm,text\n", ""),
    ],
)
def test_other_rows_of_limits(prepare, above, below):
    text = CLEAN.to_csv(index_label="serial").replace("\n", "\n" + below, 1)
    assert_clean(prepare(above + text))


def test_first_rows_with_gaps_or_odd_names_are_data(read):
    table = NUMBERS.rename(index="W{}".format).rename(index={"W0": "golden"})
    table.iloc[1:4, 0] = np.nan
    pd.testing.assert_frame_equal(read(table.to_csv()).frame.iloc[:, 1:], table.reset_index(drop=True))


def test_an_appended_file_with_its_columns_in_another_order(prepare):
    later = CLEAN[60:].iloc[:, [1, 0, 2, 3, 4]].rename(columns=str.title)
    prepared = prepare(CLEAN[:60].to_csv(index=False) + later.to_csv(index=False))
    assert_clean(prepared)
    assert "matched by name" in prepared.source.warnings[0]


@pytest.mark.parametrize("unit", [" C", "度"])
def test_whole_numbers_with_a_unit_in_late_rows(prepare, unit):
    table = spelt(lambda k, v: f"{v:.0f}{unit * (k > 120)}")
    assert_clean(prepare(table), NUMBERS.assign(temp=NUMBERS["temp"].round()))


def test_minitabs_column_numbers_are_not_the_names(prepare):
    assert_clean(prepare("C1,C2,C3,C4,C5-T\n" + CLEAN.to_csv(index=False)))
    parts = prepare("C1,C2,C3,C4,C5\npF,pF,nF,nF,\n" + CLEAN.to_csv(index=False, header=False), target="C5")
    assert parts.setup.variables == ["C1", "C2", "C3", "C4"]


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:xz"])
def test_a_tar_archive_of_one_table(prepare, tmp_path, mode):
    (tmp_path / "export").mkdir()
    CLEAN.to_csv(tmp_path / "export/lots.csv", index=False)
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode) as tar:
        tar.add(tmp_path / "export", "export")
    assert_clean(prepare(buffer.getvalue()))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("header", [True, False])
def test_a_transposed_table(prepare, order, header):
    turned = CLEAN.rename(index="W{:03}".format).T[::order]
    for content in ("Week 41\n" + turned.to_csv(header=header), workbook(turned, index=True, header=header)):
        prepared = prepare(content)
        assert_clean(prepared, NUMBERS.iloc[:, ::order])
        assert "transposed" in prepared.source.warnings[0]


def test_a_wide_table_is_transposed_only_if_it_was(prepare):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 600)).round(3)).add_prefix("x")
    wide = wide.assign(y=wide["x0"] + wide["x1"])
    for content in (wide.T.to_csv(), "Title\n" + wide.iloc[:, ::-1].to_csv(index=False)):
        assert prepare(content, target="y", spec_high=1).setup.n_rows == 200


def test_formulas_without_stored_values_are_refused(prepare):
    with pytest.raises(rc.InputError, match=r"Cell A2 holds a formula without a stored value.*save it"):
        prepare(formulas := workbook(spelt(lambda k, v: f"={v}+0")))
    assert_clean(prepare(formulas, exclude="temp"), NUMBERS.iloc[:, 1:])
    book = openpyxl.load_workbook(io.BytesIO(workbook(CLEAN)))
    book.active.append(["Total", "=SUM(B2:B201)"])
    book.create_sheet("Notes", 0).append(["=1+1"])
    book.save(buffer := io.BytesIO())
    assert_clean(prepare(buffer.getvalue()))


def test_dotted_times_are_the_time(prepare):
    moments = pd.date_range("2024-01-03 08:00", periods=200, freq="25h")
    prepared = prepare(CLEAN.assign(stamp=moments.strftime("%d.%m.%Y %H.%M.%S")))
    assert (prepared.time, prepared.dataset.frame["stamp"].tolist()) == ("stamp", list(moments))


def test_null_and_a_number_in_a_settings_file_mean_empty(prepare, tmp_path):
    from rcwidgets.core.settings_file import read_settings_file

    (tmp_path / "settings.yaml").write_text("na_values: [NULL, 9999]\n")
    table = spelt(lambda k, v: {3: "NULL", 4: 9999}.get(k, v))
    prepared = prepare(table, **read_settings_file(tmp_path / "settings.yaml").values)
    assert_clean(prepared, NUMBERS.assign(temp=NUMBERS["temp"].mask(CLEAN.index.isin([3, 4]))))


@pytest.mark.parametrize(
    ("good", "bad"),
    [("OK", "NG"), ("ＯＫ", "ＮＧ"), ("良品", "不良"), ("良品", "不良品"), ("合格", "不合格")],
)
def test_usual_labels_need_no_setting(prepare, good, bad):
    assert_clean(prepare(CLEAN.replace({"PASS": good, "FAIL": bad})))


def test_garbled_names_and_labels_are_blamed_on_the_encoding(prepare):
    labelled = CLEAN.replace({"PASS": "良品", "FAIL": "不良"})
    for table, target in ((CLEAN.rename(columns={"result": "判定"}), "判定"), (labelled, "result")):
        raw = table.to_csv(index=False).encode("shift_jis")
        with pytest.raises(rc.InputError, match=r"^The file is not Unicode.*`encoding`"):
            prepare(raw, target=target)
        assert_clean(prepare(raw, target=target, encoding="shift_jis"))


@pytest.mark.parametrize(
    "spell",
    [
        lambda k, v: f"{v} to {v + 1}",
        lambda k, v: f"T={v}",
        lambda k, v: f"[{v}]",
        lambda k, v: f"{v:.0f} or so",
        lambda k, v: f"{k:04}",
        lambda k, v: 0,
        lambda k, v: "",
    ],
)
def test_a_column_of_numbers_never_leaves_without_a_word(prepare, spell):
    source = prepare(spelt(spell).assign(result=CLEAN["result"].to_numpy()[::-1])).source
    assert "temp" in " ".join([*source.warnings, *source.remarks])
