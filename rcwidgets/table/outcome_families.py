"""A target without a rule for failure: two classes, several kinds of failure, or a measurement."""

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError, suggestion
from rcwidgets.display.blocks import strong
from rcwidgets.io.dataset import Notes
from rcwidgets.io.words import quoted
from rcwidgets.table.encoding import cell_labels
from rcwidgets.table.outcomes import Outcome, binary_outcome, is_good_word, plain_label, target_column

_MOST_KINDS = 20


def read_outcome(frame: pd.DataFrame, target: str | None, good: str | None, notes: Notes) -> Outcome:
    """`good` is the label of good rows, if the user gave one."""
    name, rows, column = target_column(frame, target, good, own := Notes())
    if good is None and column.dtype.kind in "iuf" and _is_measured(column):
        kind = None
    else:
        codes, texts = cell_labels(column)
        labels = np.array([plain_label(text) for text in texts], dtype=object)
        kind = pd.Series(texts[codes], dtype="str").groupby(labels[codes]).transform("first")
        if good is None and kind.nunique() <= 2:
            return binary_outcome(frame, target, notes=notes)
    notes.audit += own.audit
    notes.warnings += own.warnings
    if kind is not None:
        return _kinds(
            name, rows, kind, _good_labels(name, kind, good, column.dtype.kind in "iuf", notes), notes
        )
    values = column.to_numpy(dtype=float)
    notes.add(name, "read as the outcome", "a measurement")
    if column.nunique() <= _MOST_KINDS:
        notes.remarks.append(f"{strong(name)} was taken as a measurement. If it holds bins, set good.")
    return Outcome(name, rows, values, name, values)


def _is_measured(column: pd.Series) -> bool:
    """A few whole numbers are bins, unless they count from 0, or rise to a hump as a rounded reading does."""
    counts = column.value_counts().sort_index()
    if len(counts) <= 2 or (counts.index % 1 != 0).any():
        return len(counts) > 2
    if len(counts) > _MOST_KINDS:
        return counts.max() < len(column) / 2 or counts.idxmax() != 1
    sizes, top = counts.to_numpy(), int(counts.to_numpy().argmax())
    slopes = np.diff(np.sqrt(sizes)) * np.where(np.arange(len(sizes) - 1) < top, 1, -1)
    is_hump = (
        (slopes > -1.5).all() and np.ptp(counts.index) < 1.5 * len(sizes) and sizes.max() > 3 * sizes.min()
    )
    is_bins = top == 0 and (counts.index[0] == 1 or (sizes[0] > 5 * sizes[1] and sizes[1] < 3 * sizes[-1]))
    return bool((is_hump and not is_bins) or len(sizes) > len(column) / 5)


def _good_labels(name: str, kind: pd.Series, good: str | None, is_number: bool, notes: Notes) -> list[str]:
    counts = kind.value_counts()
    if good is not None:
        if not (found := [label for label in counts.index if plain_label(label) == plain_label(good)]):
            raise InputError(
                f"`good` is {good!r}, which column {name!r} never holds. {suggestion(good, counts.index)}"
            )
        return found
    if len(counts) > _MOST_KINDS and counts.iloc[:_MOST_KINDS].sum() < 0.8 * len(kind):
        raise InputError(
            f"Column {name!r} has {len(counts):,} distinct values that are not measurements, such as "
            f"{quoted(counts.index.tolist(), 2)}. Set `good` to the label of good rows, or `positive` to "
            "that of failures."
        )
    found = [label for label in counts.index if is_good_word(label)]
    if not found and counts.iloc[0] > len(kind) * (0.5 if is_number else 0.7):
        found = [counts.index[0]]
    guess = (
        f"{quoted(found)} was taken to mark good rows" if found else "no label was taken to mark good rows"
    )
    notes.warnings.append(f"{strong(name)} holds kinds of failure, and {guess}. If that is wrong, set good.")
    return found


def _kinds(name: str, rows: np.ndarray, kind: pd.Series, good: list[str], notes: Notes) -> Outcome:
    """Without good rows, the models tell the commonest kind from the rest."""
    failed = ~kind.isin(good).to_numpy()
    if not failed.any():
        raise InputError(f"There is one class only: {name} is {good[0]} in every row. Add rows that failed.")
    n_kinds = kind[failed].nunique()
    notes.add(name, "read as the outcome", f"{n_kinds:,} kinds of failure, in {failed.sum():,} rows")
    kinds = kind.where(failed, "") if n_kinds > 1 else None
    if good:
        return Outcome(name, rows, failed, f"{name} is not {' or '.join(good)}", kinds=kinds)
    commonest = kind.value_counts().index[0]
    return Outcome(name, rows, (kind == commonest).to_numpy(), f"{name} is {commonest}", kinds=kinds)
