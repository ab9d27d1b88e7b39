"""Rows below the header that are not data: blanks, totals, notes, or the top of an appended file."""

from functools import partial

import numpy as np
import pandas as pd

from rcwidgets.io.dataset import Notes, number_block, number_columns
from rcwidgets.io.layout import Layout, Row, is_value, rows_before_data
from rcwidgets.io.words import cell_text, folded, is_summary, quoted

_SUBTOTAL = r"(?i)\s*(?:sub-?total\b.*|.+ (?:sub)?total)\s*"
_MOST_AT_AN_EDGE = 20


def without_margins(body: pd.DataFrame, layout: Layout, notes: Notes) -> tuple[Row, pd.DataFrame]:
    """The names and the rows of data. `body` has the file's row numbers as index, and NaN in empty cells."""
    filled = body.notna().sum(axis=1)
    rows = body.index[filled > 0]
    if n_blank := int((filled.loc[: rows.max()] == 0).sum()) if len(rows) else 0:
        notes.add("(rows)", "left out", f"{n_blank:,} empty")
    headers = _later_headers(body, layout)
    rows = _before_next_table(body, rows.difference(headers), layout, notes)
    rows = rows.difference(_interruptions(body, rows, filled, layout, notes))
    if headers := [number for number in headers if len(rows) and number < rows[-1]]:
        notes.add("(rows)", "left out", f"{row_numbers(headers)}: the header again")
    names, files, cuts = list(layout.names), [], [0, *rows.searchsorted(headers), len(rows)]
    for k, header in enumerate([None, *headers]):
        file = body if cuts[k + 1] - cuts[k] == len(body) else body.loc[rows[cuts[k] : cuts[k + 1]]]
        if header is not None:
            file = _realigned(file, _texts(body, header), names, notes)
            numbered = zip(file.index, map(partial(_texts, file), file.index), strict=True)
            file = file.iloc[rows_before_data(numbered, layout.profile, notes) :]
        fewest = max(2, len(file) - _MOST_AT_AN_EDGE)
        while len(file) > fewest and (kind := _last_row_kind(file, layout, is_followed=k < len(headers))):
            cells = list(filter(None, _texts(file, file.index[-1])))
            notes.add("(rows)", "left out", f"row {file.index[-1]} holds {kind}: {quoted(cells, 3)}")
            file = file.iloc[:-1]
        files.append(file)
    return names, pd.concat(files).sort_index(axis=1) if headers else files[0]


def _texts(body: pd.DataFrame, number: int) -> Row:
    return [cell_text(cell) for cell in body.loc[number].tolist()]


def _later_headers(body: pd.DataFrame, layout: Layout) -> list[int]:
    """The rows that hold the names again, in any order. They make their columns text."""
    names, plain = set(map(folded, layout.names)) - {""}, set(map(str.lower, layout.names)) - {""}
    probes = body.iloc[:, [j for j in layout.profile.used[:4] if body.dtypes.iloc[j].kind not in "biufM"]]
    hits = probes.astype("str").apply(lambda column: column.str.strip().str.lower().isin(plain)).any(axis=1)
    rows = ((number, _texts(body, number)) for number in hits.index[hits.astype(bool)][:10_000])
    return [
        number
        for number, row in rows
        if (cells := set(map(folded, row)) - {""}) == names
        or (layout.profile.is_names(row) and len(cells & names) > max(1, len(cells) / 2))
    ]


def _realigned(file: pd.DataFrame, header: Row, names: Row, notes: Notes) -> pd.DataFrame:
    """An appended file's columns, each under its own name. Any new one is added to `names`."""
    places: dict[str, list[int]] = {}
    for j, name in enumerate(names):
        places.setdefault(folded(name), []).append(j)
    moved = {}
    for j, name in enumerate(header):
        if name or file[j].notna().any():
            moved[j] = (places.get(folded(name)) or [len(names)]).pop(0)
            names += [name] * (moved[j] == len(names))
            if moved[j] != j:
                notes.gather("An appended table has {} in other places. They were matched by name.", name)
    return file[list(moved)].rename(columns=moved).reindex(columns=range(max(file.shape[1], len(names))))


def _before_next_table(body: pd.DataFrame, rows: pd.Index, layout: Layout, notes: Notes) -> pd.Index:
    is_blank = body.loc[rows[1:][np.diff(rows) > 1][:_MOST_AT_AN_EDGE] - 1].isna().all(axis=1)
    for number in is_blank.index[is_blank] + 1:
        if number != rows[-1] and layout.profile.is_names(_texts(body, number)):
            what = f"Another table starts in row {number}, and was left out."
            notes.warn("(rows)", "left out", f"{what} To read it, set `header_row`.")
            return rows[rows < number]
    return rows


def _interruptions(
    body: pd.DataFrame, rows: pd.Index, filled: pd.Series, layout: Layout, notes: Notes
) -> list[int]:
    """Comments and subtotals. Each shows in the first column, and makes it text."""
    j = next((j for j, name in enumerate(layout.names) if name), 0)
    if body.dtypes.iloc[j].kind in "biufM":
        return []
    first = body.iloc[:, j].loc[rows].dropna().astype("str")
    comments = [n for n in first.index[first.str.match("# ")] if 2 * filled[n] < len(layout.profile.used)]
    subtotals = [
        n
        for n in first.index[first.str.fullmatch(_SUBTOTAL)][:1000]
        if not layout.profile.has_labels(["" if k == j else c for k, c in enumerate(_texts(body, n))])
        and 4 * (first == first[n]).sum() < len(rows)
    ]
    for kind, numbers in (("a comment", comments), ("a subtotal", subtotals)):
        if numbers:
            notes.add("(rows)", "left out", f"{row_numbers(numbers)}: {kind}")
    return comments + subtotals


def row_numbers(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:5]))}{more}"


def _last_row_kind(file: pd.DataFrame, layout: Layout, is_followed: bool) -> str | None:
    """What the last row holds, if that is not data. If another file follows, it may be that one's title."""
    row, profile = _texts(file, number := file.index[-1]), layout.profile
    j, label = next(((j, cell) for j, cell in enumerate(row) if cell), (0, ""))
    if is_followed and not is_value(label) and label in layout.titles:
        return "a title"
    if profile.has_labels(row):
        return None
    if is_summary(label) and (file[j] == file[j][number]).sum() == 1:
        return "a summary or a limit"
    is_alone = sum(map(bool, row)) <= 1 and len(profile.used) > 1
    is_apart = np.any(np.diff(file.index[-_MOST_AT_AN_EDGE:]) > 1) and not profile.is_full(row)
    if not is_value(label) and (is_alone or (is_apart and not profile.values(row))):
        return "a note"
    return "the sums of the rows above" if _adds_up(file) else None


def _adds_up(file: pd.DataFrame) -> bool:
    """Whether most numbers of the last row are the sums of their columns, whatever its label says."""
    numbers = number_block(file, np.flatnonzero(number_columns(file))[:50]).clip(-1e290, 1e290)
    last, above = numbers[-1], np.nan_to_num(numbers[:-1])
    telling = np.isfinite(last) & (last != 0) & (np.count_nonzero(above, axis=0) >= 4)
    sums = np.isclose(last, above.sum(axis=0), rtol=1e-4, atol=0) & telling
    # A column that straddles zero may equal its sum by chance; one that does not, cannot.
    is_beyond = np.abs(last) > np.abs(above).max(axis=0, initial=0) * 2
    return bool(2 * sums.sum() > telling.sum() and (sums.sum() >= 4 or (sums & is_beyond).any()))
