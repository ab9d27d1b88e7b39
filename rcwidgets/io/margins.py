"""Rows below the header that are not data: blanks, totals, limits, notes, or the header once more."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from rcwidgets.io.dataset import Notes, number_block, number_columns
from rcwidgets.io.layout import Layout, Row, is_value
from rcwidgets.io.words import cell_text, folded, quoted

_SUMMARY = re.compile(
    r"((grand|sub|overall|column)[ -]?)?(totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|count"
    r"|range|std?\.? ?dev|std|sd|sigma|standard deviation|cpk?|summe|gesamt\w*|mittelwert|totale?|somme"
    r"|moyenne|合计|总计|合計|平均|итого"
    r"|[ul][sc]l|target|nominal|(upper|lower|high|low|hi|lo)[ _]?(spec|limit)( limit)?"
    r")( ?\(.*\))? ?:?"
)
_SUBTOTAL = r"(?i)\s*(?:sub-?total\b.*|.+ (?:sub)?total)\s*"
_MOST_AT_AN_EDGE = 20


def without_margins(body: pd.DataFrame, layout: Layout, notes: Notes) -> pd.DataFrame:
    """The rows of data. `body` is indexed by the file's row numbers and has NaN in its empty cells."""
    filled = body.notna().sum(axis=1)
    rows = body.index[filled > 0]
    if n_blank := int((filled.loc[: rows.max()] == 0).sum()) if len(rows) else 0:
        notes.add("(rows)", "left out", f"{n_blank:,} empty")
    rows = _before_next_table(body, rows, layout, notes)
    rows = rows.difference(_interruptions(body, rows, filled, layout, notes))
    for edge in (rows[:_MOST_AT_AN_EDGE], rows[::-1][:_MOST_AT_AN_EDGE]):
        for number in edge:
            if len(rows) < 3 or not (kind := _edge_kind(body, rows, number, layout)):
                break
            cells = list(filter(None, _texts(body, number)))
            notes.add("(rows)", "left out", f"row {number} holds {kind}: {quoted(cells, 3)}")
            rows = rows.drop(number)
    return body if len(rows) == len(body) else body.loc[rows]


def _texts(body: pd.DataFrame, number: int) -> Row:
    return [cell_text(cell) for cell in body.loc[number].tolist()]


def _before_next_table(body: pd.DataFrame, rows: pd.Index, layout: Layout, notes: Notes) -> pd.Index:
    for number in rows[1:][np.diff(rows) > 1][:_MOST_AT_AN_EDGE]:
        row = _texts(body, number)
        if number != rows[-1] and layout.profile.is_names(row) and not _is_header(row, layout):
            notes.warn(
                "(rows)",
                "left out",
                f"Another table starts in row {number}, and was left out. To read it, set `header_row`.",
            )
            return rows[rows < number]
    return rows


def _is_header(row: Row, layout: Layout) -> bool:
    return any(layout.names) and all(a == b for a, b in zip(row, layout.names, strict=False) if a)


def _interruptions(
    body: pd.DataFrame, rows: pd.Index, filled: pd.Series, layout: Layout, notes: Notes
) -> list[int]:
    """Repeated headers, comments and subtotals. Each shows in the first column, and makes it text."""
    j = next((j for j, name in enumerate(layout.names) if name), 0)
    if body.dtypes.iloc[j].kind in "biufM":
        return []
    first = body.iloc[:, j].loc[rows].dropna().astype("str")
    name = layout.names[j] if layout.names else None
    kinds: dict[str, Iterable[int]] = {
        "the header again": (
            n for n in first.index[first.str.strip() == name] if _is_header(_texts(body, n), layout)
        ),
        "a comment": (
            n for n in first.index[first.str.startswith("# ")] if 2 * filled[n] < len(layout.profile.used)
        ),
        "a subtotal": (
            n
            for n in first.index[first.str.fullmatch(_SUBTOTAL)][:1000]
            if not layout.profile.has_labels(["" if k == j else c for k, c in enumerate(_texts(body, n))])
            and 4 * (first == first[n]).sum() < len(rows)
        ),
    }
    dropped = []
    for kind, found in kinds.items():
        if numbers := list(found):
            notes.add("(rows)", "left out", f"{row_numbers(numbers)}: {kind}")
            dropped += numbers
    return dropped


def row_numbers(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:5]))}{more}"


def _edge_kind(body: pd.DataFrame, rows: pd.Index, number: int, layout: Layout) -> str | None:
    """What the first or last row holds, if that is not data."""
    row, profile = _texts(body, number), layout.profile
    j, label = next(((j, cell) for j, cell in enumerate(row) if cell), (0, ""))
    if profile.has_labels(row):
        return None
    if _SUMMARY.fullmatch(folded(label)) and (body.iloc[:, j] == body.iloc[:, j][number]).sum() == 1:
        return "a summary or a limit"
    if number != rows[-1]:
        return None
    is_alone = sum(map(bool, row)) == 1 and len(profile.used) > 1
    is_apart = np.any(np.diff(rows[-_MOST_AT_AN_EDGE:]) > 1) and not profile.is_full(row)
    if not is_value(label) and (is_alone or (is_apart and not profile.values(row))):
        return "a note"
    return "the sums of the rows above" if _adds_up(body, rows) else None


def _adds_up(body: pd.DataFrame, rows: pd.Index) -> bool:
    """Whether most numbers of the last row are the sums of their columns, whatever its label says."""
    some = np.flatnonzero(number_columns(body))[:50]
    numbers = number_block(body, some)[body.index.get_indexer(rows)]
    last, above = numbers[-1], np.nan_to_num(numbers[:-1]).clip(-1e290, 1e290)
    telling = np.isfinite(last) & (last != 0) & (np.count_nonzero(above, axis=0) >= 4)
    sums = np.isclose(last, above.sum(axis=0), rtol=1e-4, atol=0) & telling
    # A column that straddles zero may equal its sum by chance; one that does not, cannot.
    is_beyond = np.abs(last) > np.abs(above).max(axis=0, initial=0) * 2
    return bool(2 * sums.sum() > telling.sum() and (sums.sum() >= 4 or (sums & is_beyond).any()))
