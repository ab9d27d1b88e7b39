"""The `where` setting: study only the rows that hold given values, or pass comparisons."""

import operator
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError, suggestion
from rcwidgets.io.columns import find_column
from rcwidgets.io.dataset import Dataset, Entry, describe_frame
from rcwidgets.io.words import folded
from rcwidgets.table.encoding import cell_labels, numbers

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_SIGN = re.compile(r"[<>!=]=|[<>=]")
_AND = re.compile(r"\s+and\s+|&&")


def distinct_values(column: pd.Series) -> list[str]:
    """Each value as `where` spells it, once, in order. An empty cell is the empty text."""
    return sorted({folded(text): text for text in cell_labels(column)[1][::-1]}.values(), key=folded)


def select_rows(dataset: Dataset, conditions: Sequence[str]) -> Dataset:
    """Rows that meet every condition, but values asked of one column are alternatives. No code is run."""
    frame = dataset.frame
    masks: dict[str | int, np.ndarray] = {}
    for number, (name, sign, value) in enumerate(
        part for text in conditions for part in _parsed(frame, text)
    ):
        if sign in ("=", "=="):
            masks[name] = masks.get(name, False) | _equal(frame[name], value)
        else:
            masks[number] = (
                ~_equal(frame[name], value) if sign == "!=" else _compared(frame, name, sign, value)
            )
    kept = np.logical_and.reduce([np.ones(len(frame), bool), *masks.values()])
    if kept.all():
        return dataset
    if not kept.any():
        raise InputError("No row meets all the conditions in `where`. Leave one out.")
    frame, wording = frame[kept].reset_index(drop=True), ", ".join(conditions)
    origin = dataset.source.model_dump(include={"path", "simulated", "credit", "warnings"})
    entry = Entry("(rows)", "left out", f"{int((~kept).sum()):,} that do not meet {wording}")
    source = describe_frame(frame, f"{dataset.source.name}, {wording}", **origin)
    return replace(dataset, frame=frame, source=source, audit=(*dataset.audit, entry))


def _parsed(frame: pd.DataFrame, condition: str) -> list[tuple[str, str, str]]:
    """Columns, signs and values. A column's name and a value may both hold a sign."""
    signs = list(_SIGN.finditer(condition))
    if not signs:
        raise InputError(f"`where` is {condition!r}. Write it like product=A7, met > 30 or 20 < met <= 50.")
    named = [sign for sign in signs if condition[: sign.start()].strip() in frame.columns]
    sign = (named or signs)[0]
    name, value = condition[: sign.start()].strip(), condition[sign.end() :]
    if len(parts := _AND.split(condition)) > 1 and all(map(_SIGN.search, parts)) and _AND.search(value):
        return [one for part in parts for one in _parsed(frame, part)]
    if (
        not named and sign[0] in _MIRRORED and len(signs) <= 2 and _is_number(name)
    ):  # 20 < met, or 20 < met < 50
        column = find_column(frame, _SIGN.split(value)[0].strip(), "where")
        return [(column, _MIRRORED[sign[0]], name), *(_parsed(frame, value) if len(signs) == 2 else [])]
    return [(find_column(frame, name, "where"), sign[0], value)]


def _is_number(text: str) -> bool:
    return not pd.isna(pd.to_numeric(text.strip(), errors="coerce"))


def _equal(column: pd.Series, value: str) -> np.ndarray:
    codes, texts = cell_labels(column)
    for spelling in (value, value.strip().strip("'\"")):
        if (matches := np.array([folded(text) == folded(spelling) for text in texts])).any():
            return matches[codes]
    if (
        column.dtype.kind in "biuf"
        and _is_number(value)
        and (matches := numbers(column) == float(value)).any()
    ):
        return matches
    raise InputError(
        f"`where` asks for {value!r}, which column {column.name!r} never holds. {suggestion(value, texts)}"
    )


def _compared(frame: pd.DataFrame, name: str, sign: str, value: str) -> np.ndarray:
    """With a number, a date or another column. An empty cell meets no comparison."""
    column, text = frame[name], value.strip().strip("'\"")
    is_date = column.dtype.kind == "M"
    if not is_date and column.dtype.kind not in "biuf":
        raise InputError(f"`where` compares column {name!r} by {sign}, but it holds text. Use = or != on it.")
    try:
        if text in frame.columns and not _is_number(text):
            limit: Any = frame[text]
        else:
            limit = pd.Timestamp(datetime.fromisoformat(text)) if is_date else float(text)
            limit = limit.tz_localize(column.dt.tz) if is_date and limit.tz is None else limit
        return _COMPARISONS[sign](column, limit).to_numpy(bool, na_value=False)
    except (TypeError, ValueError):
        wanted = "a date such as 2024-03-31" if is_date else "a number"
        raise InputError(
            f"`where` compares column {name!r} with {text!r}. Give {wanted}, or another such column. "
            "Formulas are not evaluated."
        ) from None
