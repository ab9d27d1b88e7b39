"""Excel and OpenDocument workbooks, through calamine."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import python_calamine as calamine

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Settings
from rcwidgets.io.cleaning import RawTable
from rcwidgets.io.columns import find_part, is_named
from rcwidgets.io.dataset import Entry, Notes
from rcwidgets.io.layout import HEAD_ROWS, Row, find_layout
from rcwidgets.io.limits import MOST_SHEET_CELLS, check_bytes, check_shape
from rcwidgets.io.margins import without_margins
from rcwidgets.io.orientation import is_transposed, transposed
from rcwidgets.io.unpacking import DAMAGE, ZIP
from rcwidgets.io.words import cell_text, quoted


def read_workbook(raw: bytes, settings: Settings, notes: Notes) -> RawTable:
    try:
        parts = _sheet_parts(raw) if raw.startswith(ZIP) else {}
        for part in parts.values():
            _check_size(part)
        sheet = _choose_sheet(calamine.CalamineWorkbook.from_filelike(io.BytesIO(raw)), settings.sheet, notes)
        check_shape(sheet.total_height, sheet.total_width, MOST_SHEET_CELLS)
        cells = sheet.to_python(skip_empty_area=False)
        formulas = _formulas_without_values(parts[sheet.name]) if sheet.name in parts else []
    except calamine.PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except (calamine.CalamineError, ElementTree.ParseError, KeyError, *DAMAGE) as error:
        raise InputError(f"The file is damaged or is no workbook ({error}). Save it again.") from None
    if is_turned := is_transposed(_head(cells, settings), cells, settings, notes):
        cells = transposed(cells)
    layout = find_layout(_head(cells, settings), settings.header_row, notes)
    notes.audit.insert(0, Entry("(file)", "read", f"sheet {sheet.name!r}, {layout.place}"))
    grid = np.array(cells[layout.first :], dtype=object).reshape(-1, len(cells[0]))
    grid[grid == ""] = np.nan
    if not is_turned:
        _fill_merged(grid, sheet, layout.first, notes)
    body = pd.DataFrame(grid, index=pd.RangeIndex(len(grid)) + layout.first + 1).infer_objects().copy()
    names, body = without_margins(body, layout, notes)
    for cell in formulas:
        row, column = _position(cell)
        is_excluded = is_named("".join(names[column - 1 : column]), settings.exclude)
        if is_turned or (row in body.index and not is_excluded):
            raise InputError(
                f"Cell {cell} holds a formula without a stored value. Open the workbook in Excel or "
                "LibreOffice and save it, or name the column in `exclude`."
            )
    return RawTable(names, body)


def _head(cells: list[Any], settings: Settings) -> list[Row]:
    n_shown = max(30, min(HEAD_ROWS, 100_000 // (len(cells[0]) + 1))) if cells else 0
    return [[cell_text(cell) for cell in row] for row in cells[: (settings.header_row or 0) + n_shown]]


def _fill_merged(grid: np.ndarray, sheet: Any, first: int, notes: Notes) -> None:
    """A cell that is merged downwards, such as a lot beside its wafers, holds for each of its rows."""
    merges: list[Any] = []
    with suppress(calamine.CalamineError):  # OpenDocument sheets do not give theirs
        merges = sheet.merged_cell_ranges or []
    tall = [(top - first, bottom - first, j) for (top, j), (bottom, _) in merges if first <= top < bottom]
    for top, bottom, j in tall:
        grid[top : bottom + 1, j : j + 1] = grid[top : top + 1, j : j + 1]
    if tall:
        notes.add("(rows)", "filled in", f"{len(tall):,} merged cells were repeated in each of their rows")


def _sheet_parts(raw: bytes) -> dict[str, zipfile.Path]:
    """The XML of each sheet, by the sheet's name, if this is an xlsx file."""
    folder = zipfile.Path(archive := zipfile.ZipFile(io.BytesIO(raw)), "xl/")
    check_bytes(sum(part.file_size for part in archive.infolist()), len(raw))
    if not (folder / "workbook.xml").exists():
        return {}
    links = ElementTree.XML((folder / "_rels/workbook.xml.rels").read_bytes())
    parts = {link.get("Id"): folder / link.attrib["Target"].removeprefix("/xl/") for link in links}
    sheets = ElementTree.XML((folder / "workbook.xml").read_bytes()).iterfind(".//{*}sheet")
    return {each.attrib["name"]: parts[v] for each in sheets for k, v in each.items() if k.endswith("}id")}


def _elements(part: zipfile.Path, *tags: str) -> Iterator[ElementTree.Element]:
    with part.open("rb") as stream:
        for _, element in ElementTree.iterparse(stream):
            if (tag := element.tag.rpartition("}")[2]) in tags:
                yield element
            if tag == "row":
                element.clear()


def _position(cell: str) -> tuple[int, int]:
    """The row and the column of a cell such as B7, from 1."""
    letters = cell.rstrip("0123456789")
    return int("0" + cell[len(letters) :]), sum((ord(c) - 64) * 26**k for k, c in enumerate(letters[::-1]))


def _check_size(part: zipfile.Path) -> None:
    """calamine fills the rectangle around a sheet's cells, so one stray cell can take all the memory."""
    n_rows = n_columns = 0
    for element in _elements(part, "dimension", "c"):
        if stated := element.get("ref"):  # it counts cells that hold only a format, too
            if np.prod(_position(stated.rpartition(":")[2]), dtype=float) <= MOST_SHEET_CELLS:
                return
        elif len(element):
            n_rows, n_columns = map(max, (n_rows, n_columns), _position(element.get("r", "")))
    check_shape(n_rows, n_columns, MOST_SHEET_CELLS)


def _formulas_without_values(part: zipfile.Path) -> list[str]:
    """A program that writes a formula does not work it out, and calamine gives an empty cell for it."""
    if b"f>" not in part.read_bytes():  # no formula ends here, and the parser is slow
        return []
    unvalued = (c for c in _elements(part, "c") if c.get("t") != "str" and not c.findtext("{*}v"))
    return [cell.get("r", "") for cell in unvalued if cell.find("{*}f") is not None]


def _choose_sheet(book: Any, wanted: str | None, notes: Notes) -> Any:
    """The sheet asked for; or the first visible one that is not dwarfed by another, as a cover sheet is."""
    if wanted is not None:
        return book.get_sheet_by_name(find_part(book.sheet_names, wanted, "sheet"))
    grids = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [each.name for each in grids if each.visible == calamine.SheetVisibleEnum.Visible]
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
