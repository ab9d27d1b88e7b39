"""A column to a two-valued outcome."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError, suggestion
from rcwidgets.display.blocks import counted, strong
from rcwidgets.io.columns import DOUBTS, find_column
from rcwidgets.io.dataset import Notes
from rcwidgets.io.numerals import numeral
from rcwidgets.io.words import NO_VALUE, SHEET_ERROR, cell_text, folded, quoted
from rcwidgets.table.encoding import cell_labels

_FAILURE = "a failure"
_FAILURES = {
    *("fail", "bad", "ng", "nok", "notok", "nio", "ko", "nogo", "reject", "scrap", "defect", "fault"),
    *("abnormal", "anomaly", "oos", "outofspec", "nonconforming", "schlecht", "不良", "不合格"),
    *("不良品", "异常", "異常", "불량", "불합격", "否", "signal", "sig"),
}
_SUCCESSES = {
    *("pass", "good", "ok", "io", "go", "accept", "normal", "success", "inspec", "conforming", "healthy"),
    *("valid", "yield", "gut", "良品", "合格", "background", "bkg"),
    *("良", "合格品", "正常", "양품", "합격", "合"),
}
_SAME_WORD = {
    **dict.fromkeys(["failed", "failure", "fails", "failing", "failures"], "fail"),
    **dict.fromkeys(["passed", "passes", "passing"], "pass"),
    **dict.fromkeys(["defective", "defects"], "defect"),
    **{"rejected": "reject", "accepted": "accept", "scrapped": "scrap", "faulty": "fault", "okay": "ok"},
    **{"successful": "success", "true": "1", "false": "0"},
}
_LETTERS = {frozenset("pf"): "f", frozenset("sb"): "s"}
_ANSWERS = [("1", "0"), ("1", "-1"), ("yes", "no"), ("y", "n"), ("t", "f"), ("ja", "nein"), ("oui", "non")]
_NEGATIONS = {"no", "not", "non", "free", "without", "zero"}
_FILLERS = {"is", "was", "has", "flag", "test", "qc", "qa", "final", "part", "unit", "lot", "wafer", "result"}


@dataclass(frozen=True)
class Outcome:
    column: str
    rows: np.ndarray
    """Positions of the table's rows that have an outcome. The arrays below follow these rows."""
    y: np.ndarray
    """Whether each row is positive; for a measurement without limits, that measurement."""
    rule: str
    """What makes a row positive, such as `result is FAIL`."""
    measurement: np.ndarray | None = None
    """The column's values, if they are measured."""
    side: np.ndarray | None = None
    """When limits decide: -1 below the lower one, 1 above the upper one, otherwise 0."""
    kinds: pd.Series | None = None
    """With several kinds of failure, each row's kind; empty for a good row."""


def binary_outcome(
    frame: pd.DataFrame,
    target: str | None,
    positive: str | None = None,
    low: float | None = None,
    high: float | None = None,
    meaning: str = _FAILURE,
    notes: Notes | None = None,
) -> Outcome:
    """One value against the rest, or a measurement against its limits."""
    notes = Notes() if notes is None else notes
    name, rows, column = target_column(frame, target, positive, notes)
    if low is None and high is None:
        outcome = Outcome(name, rows, *_by_value(name, column, positive, meaning, notes))
    else:
        side, rule = _by_limits(name, column, low, high)
        outcome = Outcome(name, rows, side != 0, rule, column.to_numpy(dtype=float), side)
    if outcome.y.all() or not outcome.y.any():
        raise InputError(
            f"There is one class only: {outcome.rule} in {'every' if outcome.y.any() else 'no'} row. "
            "Check `target` and what marks the outcome, or add rows of the other kind."
        )
    return outcome


def target_column(
    frame: pd.DataFrame, target: str | None, label: str | None, notes: Notes
) -> tuple[str, np.ndarray, pd.Series]:
    """Its name, the rows that have an outcome, and those outcomes. `label` is one that the user named."""
    if target is None:
        raise InputError(
            f"Set `target` to the column that holds the outcome. {suggestion('', frame.columns)}"
        )
    name = find_column(frame, target, "target")
    rows = np.flatnonzero(has_outcome(frame[name], notes, label))
    if not len(rows):
        raise InputError(f"Column {name!r} is empty. Set `target` to the column that holds the outcome.")
    column = frame[name].iloc[rows]
    if lost := len(frame) - len(rows):
        notes.add("(rows)", "left out", f"{lost:,} without a value of {name}")
    return name, rows, column


def is_good_word(text: str) -> bool:
    return plain_label(text) in _SUCCESSES | NO_VALUE | {"none"}


def plain_label(value: object) -> str:
    """One spelling for `FAIL`, `fail ` and `Failed`; for 1, 1.0, `01` and True; for `not OK` and `not_ok`."""
    text = folded(cell_text(value))
    if (number := numeral(text)) and number.point is not None and not (number.unit or number.is_bound):
        return cell_text(number.point)
    word = re.sub(r"[ _./-]", "", text)
    return _SAME_WORD.get(word, word if word in _FAILURES or word in _SUCCESSES else text)


def has_outcome(column: pd.Series, notes: Notes, positive: str | None = None) -> np.ndarray:
    """Which rows have an outcome. A label such as `n/a` is none, unless it is plainly one of the classes."""
    if column.dtype.kind in "biuf":
        return np.isfinite(column.to_numpy(dtype=float, na_value=np.nan))
    codes, texts = cell_labels(column)
    labels, rows = (
        np.array([plain_label(text) for text in texts[:100]], dtype=object),
        np.bincount(codes)[:100],
    )
    is_gap = np.array([label in NO_VALUE or bool(SHEET_ERROR.fullmatch(label.upper())) for label in labels])
    is_gap &= (labels != plain_label(positive)) if positive else True
    real = set(labels[~is_gap])
    if not (real & _SUCCESSES or _by_meaning(real) or _answers(real)):
        if len(real) > 1 and all(len(label) == 2 for label in real):  # NA among EU and JP is a region
            is_gap &= labels != "na"
        if rows[is_gap & (labels != "")].sum() > rows[~is_gap].max(initial=0) or len(real) == 1:
            is_gap &= labels == ""  # in a column of defects, the commonest label stands for no defect
    if marked := [text for text in texts[:100][is_gap] if text]:
        count = counted(int(rows[is_gap & (labels != "")].sum()), "row")
        notes.warnings.append(
            f"{quoted(marked)} in {strong(column.name)} was taken as no outcome, in {count}."
        )
    return column.notna().to_numpy() & ~np.isin(codes, np.flatnonzero(is_gap))


def _by_value(
    name: str, column: pd.Series, positive: str | None, meaning: str, notes: Notes
) -> tuple[np.ndarray, str]:
    codes, cells = cell_labels(column)
    texts = cells.tolist()
    labels = np.array([plain_label(text) for text in texts], dtype=object)
    if positive is None:
        wanted = _usual_positive(name, labels[codes], texts, meaning, column.attrs.get(DOUBTS, ""))
    elif (wanted := plain_label(positive)) not in labels:
        raise InputError(
            f"`positive` is {positive!r}, which column {name!r} never holds. {suggestion(positive, texts)}"
        )
    flags = (labels == wanted)[codes]
    shown = texts[np.bincount(codes[flags]).argmax()]
    rest = quoted([text for text, label in zip(texts, labels, strict=True) if label != wanted], 8)
    reason = (
        f"{quoted([shown])} marks {meaning}, in {flags.sum():,} rows; {(~flags).sum():,} rows hold {rest}"
    )
    notes.add(name, "read as the outcome", reason)
    if meaning == _FAILURE and 2 < len(set(labels)) <= 12:
        notes.remarks.append(f"Every other value of {strong(name)} counts as good: {rest}.")
    return flags, f"{name} is {shown}"


def _by_meaning(labels: set[str]) -> str | None:
    if len(labels & _FAILURES) == 1 and len(labels & _SUCCESSES) == 1:
        return (labels & _FAILURES).pop()
    return _LETTERS.get(frozenset(labels))


def _answers(labels: set[str]) -> tuple[str, str] | None:
    return next((pair for pair in _ANSWERS if labels == set(pair)), None)


def _usual_positive(name: str, labels: np.ndarray, texts: list[str], meaning: str, doubts: str) -> str:
    """The label that can only mean a failure (or signal). Anything less than certain is asked."""
    distinct = set(labels)
    if len(distinct) == 1:
        return labels[0]
    problem = f"has {len(distinct):,} distinct values"
    if len(distinct) == 2:
        if wanted := _by_meaning(distinct):
            return wanted
        if pair := _answers(distinct):
            says_yes = _yes_is_positive(name, float(np.mean(labels == pair[0])), meaning == _FAILURE)
            if says_yes is not None:
                return pair[0] if says_yes else pair[1]
        problem = f"does not show which of its two values is {meaning}"
    is_measured = meaning == _FAILURE and len(distinct) > 10 and all(map(numeral, texts[:10]))
    limits = " If it is a measurement, set `spec_low` or `spec_high` instead." if is_measured else ""
    raise InputError(
        f"{doubts}Column {name!r} {problem}. Set `positive` to the one that marks {meaning}. "
        f"{suggestion('', texts)}{limits}"
    )


def _yes_is_positive(name: str, share_of_yes: float, seeks_failures: bool) -> bool | None:
    """1 is a failure under `failed` and a success under `passed`. None if the name leaves it open."""
    parts = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    words = {plain_label(part) for part in parts} - _FILLERS
    if (
        whole := plain_label("".join(part for part in parts if plain_label(part) not in _FILLERS))
    ) in _FAILURES | _SUCCESSES:
        words = {whole}
    bad, good = words & _FAILURES, words & _SUCCESSES
    if bad and good:  # Pass/Fail
        return True if share_of_yes < 0.25 or not seeks_failures else None
    if (bad or good) and words & _NEGATIONS:
        return None
    if good:
        return False if words == good and (seeks_failures or good <= {"background", "bkg"}) else None
    # Under a name such as `result`, a 1 in nearly every row is more likely a pass.
    return True if bad or share_of_yes < 0.75 or not seeks_failures else None


def _by_limits(name: str, column: pd.Series, low: float | None, high: float | None) -> tuple[np.ndarray, str]:
    if column.dtype.kind not in "biuf" and not column.astype("str").str.isdecimal().all():
        raise InputError(
            f"Limits need a column of numbers, and {name!r} holds {cell_text(column.iloc[0])!r}. "
            "Set `positive` instead."
        )
    values = column.to_numpy(dtype=float)
    side = np.zeros(len(values), np.int8)
    words = []
    if low is not None:
        side[values < low] = -1
        words.append(f"below {low:.12g}")
    if high is not None:
        side[values > high] = 1
        words.append(f"above {high:.12g}")
    return side, f"{name} is {' or '.join(words)}"
