import io
import zipfile
from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rcwidgets.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def rows_of(frame):
    return [list(frame), *frame.to_numpy().tolist()]


@pytest.mark.parametrize("engine", ["openpyxl", "odf"])
@pytest.mark.parametrize("offset", [0, 3])
def test_a_sheet_gives_the_clean_table(read, lots, assert_lots, engine, offset):
    lots.to_excel(buffer := io.BytesIO(), engine=engine, index=False, startrow=offset, startcol=offset)
    assert_lots(read(buffer.getvalue(), "misnamed.csv"))
    assert_lots(read(buffer.getvalue(), header_row=offset + 1))


def test_title_units_and_totals_on_a_later_sheet(read, lots, assert_lots):
    names, *data = rows_of(lots)
    table = [["Week 41"], [], names, [None, None, "°C", "hPa"], *data, ["Total", None, 240, 18000, 50]]
    dataset = read(workbook(Cover=[["Author", "Kim"], ["Site", "Graz"], ["Week", 41]], Lots=table))
    assert_lots(dataset)
    assert dataset.audit[0].reason == "sheet 'Lots', names in row 3"
    assert not dataset.source.warnings


def test_a_choice_between_like_sheets_is_announced(read, lots):
    raw = workbook(May=rows_of(lots), June=rows_of(lots[:10]))
    assert "`sheet`" in read(raw).source.warnings[0]
    assert [len(read(raw, sheet=sheet).frame) for sheet in (None, "june", 2, 1)] == [12, 10, 10, 12]
    with pytest.raises(InputError, match=r"no such sheet. Did you mean 'June'"):
        read(raw, sheet="Juni")


def test_cells_keep_their_types(read):
    rows = [
        ["code", 400, "mixed", "day", "flag", "took", "tool"],
        ["007", 0.5, 1.234, date(2024, 2, 1), True, timedelta(seconds=90), 1],
        ["012", "#DIV/0!", "2,5", datetime(2024, 2, 2, 8), False, timedelta(hours=30), "2B"],
        ["100", 1.5, "Bad", date(2024, 2, 3), True, timedelta(0), 1],
    ]
    expected = {
        "code": ["007", "012", "100"],
        "400": [0.5, np.nan, 1.5],
        "mixed": [1.234, 2.5, np.nan],
        "day": [datetime(2024, 2, 1), datetime(2024, 2, 2, 8), datetime(2024, 2, 3)],
        "flag": [True, False, True],
        "took": [90.0, 108000.0, 0.0],
        "tool": ["1", "2B", "1"],
    }
    pd.testing.assert_frame_equal(read(workbook(Data=rows)).frame, pd.DataFrame(expected))


def test_a_cell_merged_downwards_holds_for_its_rows(read):
    book = openpyxl.load_workbook(
        io.BytesIO(workbook(Data=[["lot", "x"], ["A", 1], [None, 2], ["B", 3], [None, 4]]))
    )
    book.active.merge_cells("A2:A3")
    book.save(buffer := io.BytesIO())
    assert read(buffer.getvalue()).frame["lot"].fillna("").tolist() == ["A", "A", "B", ""]


def test_a_stray_cell_is_refused_and_a_stray_format_is_not(read, lots, assert_lots):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=rows_of(lots))))
    book.active["XFD1048576"].number_format = "0.00"
    book.save(buffer := io.BytesIO())
    assert_lots(read(buffer.getvalue()))
    book.active["XFD1048576"] = 1
    book.save(buffer := io.BytesIO())
    with pytest.raises(InputError, match=r"1,048,576 rows and 16,384 columns.*stray"):
        read(buffer.getvalue())


def test_empty_and_damaged_workbooks(read, lots):
    with zipfile.ZipFile(document := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
    for raw, message in [
        (workbook(Empty=[]), "empty"),
        (workbook(Names=[["a", "b"]]), "no rows"),
        (workbook(Data=rows_of(lots))[:900], "damaged"),
        (document.getvalue(), "no workbook"),
    ]:
        with pytest.raises(InputError, match=message):
            read(raw)
