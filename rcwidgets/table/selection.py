"""The `where` setting: study only the rows that hold given values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError, suggestion
from rcwidgets.io.columns import find_column
from rcwidgets.io.dataset import Dataset, Entry, describe_frame
from rcwidgets.io.words import folded
from rcwidgets.table.encoding import cell_labels


def distinct_values(column: pd.Series) -> list[str]:
    """Each value as `where` spells it, once, in order. An empty cell is the empty text."""
    return sorted({folded(text): text for text in cell_labels(column)[1][::-1]}.values(), key=folded)


def select_rows(dataset: Dataset, conditions: Sequence[str]) -> Dataset:
    """Rows that meet a condition on every column named; conditions on one column are alternatives."""
    frame = dataset.frame
    masks: dict[str, np.ndarray] = {}
    for condition in conditions:
        name, value = _parts(frame, condition)
        codes, texts = cell_labels(frame[name])
        matches = np.array([folded(text) == folded(value) for text in texts])
        if not matches.any():
            raise InputError(
                f"`where` asks for {value!r}, which column {name!r} never holds. {suggestion(value, texts)}"
            )
        masks[name] = masks.get(name, False) | matches[codes]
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


def _parts(frame: pd.DataFrame, condition: str) -> tuple[str, str]:
    """A column's name and a value may both hold an equals sign."""
    cuts = [at for at, character in enumerate(condition) if character == "="]
    if not cuts:
        raise InputError(f"`where` is {condition!r}. Write it as column=value, such as product=A7.")
    at = next((at for at in cuts if condition[:at] in frame.columns), cuts[0])
    return find_column(frame, condition[:at], "where"), condition[at + 1 :]
