"""Excel and OpenDocument workbooks, through calamine."""

import io
import re
import zipfile
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Settings
from rcwidgets.io.cleaning import RawTable
from rcwidgets.io.columns import find_part
from rcwidgets.io.dataset import Entry, Notes
from rcwidgets.io.layout import HEAD_ROWS, find_layout
from rcwidgets.io.limits import MOST_SHEET_CELLS, check_bytes, check_shape
from rcwidgets.io.margins import without_margins
from rcwidgets.io.unpacking import DAMAGE, ZIP
from rcwidgets.io.words import cell_text, quoted

_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^>/]*><[^/]')


def read_workbook(raw: bytes, settings: Settings, notes: Notes) -> RawTable:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    try:
        if raw.startswith(ZIP):
            _check_size(raw)
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(io.BytesIO(raw)), settings.sheet, notes)
        check_shape(sheet.total_height, sheet.total_width, MOST_SHEET_CELLS)
        cells = sheet.to_python(skip_empty_area=False)
    except PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except (CalamineError, *DAMAGE) as error:
        raise InputError(f"The file is damaged or is no workbook ({error}). Save it again.") from None
    n_shown = (settings.header_row or 0) + max(30, min(HEAD_ROWS, 100_000 // (sheet.width + 1)))
    head = [[cell_text(cell) for cell in row] for row in cells[:n_shown]]
    layout = find_layout(head, settings.header_row, notes)
    notes.audit.insert(0, Entry("(file)", "read", f"sheet {sheet.name!r}, {layout.place}"))
    grid = np.array(cells[layout.first :], dtype=object).reshape(-1, len(cells[0]))
    grid[grid == ""] = np.nan
    _fill_merged(grid, sheet, layout.first, notes)
    body = pd.DataFrame(grid, index=pd.RangeIndex(len(grid)) + layout.first + 1).infer_objects().copy()
    return RawTable(layout.names, without_margins(body, layout, notes))


def _fill_merged(grid: np.ndarray, sheet: Any, first: int, notes: Notes) -> None:
    """A cell that is merged downwards, such as a lot beside its wafers, holds for each of its rows."""
    from python_calamine import CalamineError

    merges: list[Any] = []
    with suppress(CalamineError):  # OpenDocument sheets do not give theirs
        merges = sheet.merged_cell_ranges or []
    tall = [(top - first, bottom - first, j) for (top, j), (bottom, _) in merges if first <= top < bottom]
    for top, bottom, j in tall:
        grid[top : bottom + 1, j : j + 1] = grid[top : top + 1, j : j + 1]
    if tall:
        notes.add("(rows)", "filled in", f"{len(tall):,} merged cells were repeated in each of their rows")


def _check_size(raw: bytes) -> None:
    """calamine fills the rectangle around a sheet's cells, so one stray cell can take all the memory."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        check_bytes(sum(part.file_size for part in archive.infolist()), len(raw))
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            with archive.open(name) as part:
                stated = _DIMENSION.search(opening := part.read(4096))
                if stated and _column_number(stated[1]) * int(stated[2]) <= MOST_SHEET_CELLS:
                    continue
                n_rows, letters = 0, set()  # the stated size counts cells that hold only a format
                for cell in _FILLED_CELL.finditer(opening + part.read()):
                    n_rows = max(n_rows, int(cell[2]))
                    letters.add(cell[1])
            check_shape(n_rows, max(map(_column_number, letters), default=0), MOST_SHEET_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose_sheet(book: Any, wanted: str | None, notes: Notes) -> Any:
    """The sheet asked for; or the first visible one that is not dwarfed by another, as a cover sheet is."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if wanted is not None:
        return book.get_sheet_by_name(find_part(book.sheet_names, wanted, "sheet"))
    grids = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in grids if each.visible == SheetVisibleEnum.Visible]
    sheets = [book.get_sheet_by_name(name) for name in names or book.sheet_names]
    if not sheets:
        raise InputError("The workbook has no sheet. Save it again.")
    tables = [sheet for sheet in sheets if sheet.height > 2 and sheet.width > 1] or sheets
    largest = max(sheet.height * sheet.width for sheet in tables)
    chosen = next(sheet for sheet in tables if 3 * sheet.height * sheet.width >= largest)
    if others := [name for name in book.sheet_names if name != chosen.name]:
        sentence = f"Sheet {chosen.name!r} was read, and not {quoted(others)}. To change that, set `sheet`."
        has_rival = any(s is not chosen and 10 * s.height >= chosen.height and s.height > 9 for s in tables)
        (notes.warn if has_rival else notes.add)("(file)", "sheet chosen", sentence)
    return chosen
