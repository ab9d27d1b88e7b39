"""A table and settings, checked and turned into the arrays that the study works on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.display.blocks import listed, strong
from rcwidgets.io.columns import find_columns
from rcwidgets.io.dataset import Dataset, Notes
from rcwidgets.stats.terms import Terms, make_terms
from rcwidgets.studies.common.prepared import Prepared
from rcwidgets.studies.root_cause.cases import FEWEST_FAILURES, TOO_HIGH, TOO_LOW, Cases
from rcwidgets.studies.root_cause.facts import Setup
from rcwidgets.studies.root_cause.row_order import RowOrder, read_order
from rcwidgets.studies.root_cause.settings import RootCauseSettings
from rcwidgets.studies.root_cause.timing import Stretches, even_step, find_stretches, longest_delay
from rcwidgets.table.grouping import Grouping
from rcwidgets.table.outcome_families import read_outcome
from rcwidgets.table.outcomes import Outcome, binary_outcome
from rcwidgets.table.prepare import prepare_table

FEWEST_FOR_MODELS = 10
FEWEST_PER_SIDE = 5
MOST_KINDS = 20
_FEWEST_LOTS, _FEWEST_MEASURED = 5, 8


@dataclass(frozen=True, repr=False)
class PreparedRootCause(Prepared[RootCauseSettings]):
    outcome: Outcome
    rows: Cases
    """What the models see."""
    terms: Terms
    cases: Cases
    """What the verdicts count: the units, where several rows share one outcome."""
    units: np.ndarray | None
    """Each row's case, if not itself."""
    lot: Grouping | None
    time: str | None
    order: RowOrder
    stretches: Stretches | None

    @property
    def groups(self) -> np.ndarray | None:
        """The rows that a split keeps together."""
        return self.stretches.codes if self.stretches else self.rows.lots[-1] if self.rows.lots else None

    @property
    def models(self) -> tuple[str, ...]:
        """None, if the rows are too few to fit and test one."""
        y, is_measured = self.rows.y, self.rows.is_measured
        if (len(y) // 3 if is_measured else min(y.sum(), (~y).sum())) < FEWEST_FOR_MODELS:
            return ()
        narrow = ("nb_forward", "nb_backward") if len(self.rows.features.inputs) <= 50 else ()
        chosen = dict.fromkeys(self.settings.models or (*narrow, "lasso", "rvm", "trees"))
        return tuple(model for model in chosen if not (is_measured and model.startswith("nb_")))

    @cached_property
    def setup(self) -> Setup:
        cases, measured = self.cases, pd.Series(self.cases.measurement, dtype=float)
        kinds = (
            pd.Series(cases.kind[cases.kind != ""]).value_counts() if self.outcome.kinds is not None else {}
        )
        return Setup(
            rule=self.outcome.rule,
            n_rows=len(cases.y),
            n_failures=0 if cases.is_measured else int(cases.y.sum()),
            variables=list(self.rows.features.variables),
            lot=self.lot.column if self.lot else None,
            n_lots=self.lot.size if self.lot else 0,
            time=self.time,
            rows_per_unit=len(self.rows.y) / len(cases.y),
            is_in_time_order=self.order.is_time,
            target=self.outcome.column,
            is_measured=cases.is_measured,
            mean=measured.mean(),
            sd=measured.std(),
            kinds={kind: int(count) for kind, count in kinds.items()},
            seconds_per_row=even_step(cases.position) if cases.position.dtype.kind == "M" else None,
            n_stretches=int(self.stretches.codes.max()) + 1 if self.stretches else 0,
        )

    def counts(self) -> dict[str, str]:
        setup, counts = self.setup, {f"{self.setup.unit}s": self.setup.n_rows}
        if setup.kinds:
            counts["kinds of failure"] = len(setup.kinds)
        elif not setup.is_measured:
            counts = {
                f"failures: {setup.rule}": setup.n_failures,
                f"good {setup.unit}s": setup.n_rows - setup.n_failures,
            }
        return {
            label: f"{count:,}" for label, count in (counts | {"variables": len(setup.variables)}).items()
        }


def prepare(dataset: Dataset, settings: RootCauseSettings) -> PreparedRootCause:
    """Read the outcome, choose the inputs, and find the rows that belong together."""
    s, notes = dataset.complete(settings), Notes(list(dataset.audit))
    outcome = _outcome(dataset.frame, s, notes)
    frame, y, name = dataset.frame.iloc[outcome.rows], outcome.y, outcome.column
    within = find_columns(frame, s.center_within, "center_within")
    reserved = dict.fromkeys(within, "its levels are removed from every variable")
    reserved[name] = f"the outcome: a row fails when {outcome.rule}"
    table = prepare_table(
        frame, pd.DataFrame({name: y}), s, reserved, notes, _also(outcome), seeks_causes=True
    )
    features, time = table.features, table.time.column if table.time else None
    if table.groupings:
        _check_lots(table.groupings[-1], y, frame)
    if table.time is None:
        at = np.arange(len(y))
        order = read_order(frame[name], y, features.matrix) if s.row_order else RowOrder(False)
    else:
        at, order = np.argsort(table.time.values, kind="stable"), RowOrder(True)
        features = replace(features, matrix=np.take(features.matrix.T, at, axis=1).T)
    if s.row_order and not order.is_time:
        notes.remarks.append(f"The rows are sorted by {strong(name)}, so their order is not time.")
    strata = frame.groupby(within, dropna=False, sort=False).ngroup().to_numpy()[at] if within else None
    if strata is not None:
        numbers = pd.DataFrame(features.matrix[:, ~features.is_level])
        features.matrix[:, ~features.is_level] = numbers - numbers.groupby(strata).transform("median")
    groupings = [one._replace(codes=pd.factorize(one.codes[at])[0]) for one in table.groupings]
    measurement, lots = (
        None if outcome.measurement is None else outcome.measurement[at],
        tuple(one.codes for one in groupings),
    )
    rows = Cases(features, y[at], measurement, _kinds(outcome)[at], lots, strata, _positions(frame, time, at))
    unit = next((one for one in groupings[::-1] if one.is_unit and rows.has_one_kind(one.codes)), None)
    cases = rows if unit is None else rows.by_unit(unit.codes)
    if unit is not None and unit.column is not None:
        notes.warnings.append(_unit_words(unit, cases))
    longest_delay(cases, s, order.is_time)  # it may refuse
    return PreparedRootCause(
        dataset=dataset,
        settings=s,
        notes=notes,
        leaks=table.leaks,
        outcome=outcome,
        rows=rows,
        terms=make_terms(features.matrix, features.owner, features.is_level, s.spread),
        cases=cases,
        units=None if unit is None else unit.codes,
        lot=next((one for one in groupings[::-1] if one.column), None),
        time=time,
        order=order,
        stretches=find_stretches(rows) if order.is_time else None,
    )


def _outcome(frame: pd.DataFrame, s: RootCauseSettings, notes: Notes) -> Outcome:
    if (s.positive, s.spec_low, s.spec_high) == (None, None, None):
        outcome = read_outcome(frame, s.target, s.good, notes)
    else:
        outcome = binary_outcome(frame, s.target, s.positive, s.spec_low, s.spec_high, notes=notes)
    if outcome.y.dtype != bool:
        if len(outcome.y) < _FEWEST_MEASURED:
            raise InputError(
                f"Only {len(outcome.y)} rows have {outcome.column!r}, and the study needs {_FEWEST_MEASURED}."
            )
        if s.models and all(model.startswith("nb_") for model in s.models):
            raise InputError("Naive Bayes needs two classes. Choose other `models`, or give spec limits.")
        return outcome
    for count, word in ((outcome.y.sum(), "failures"), ((~outcome.y).sum(), "good rows")):
        if count < FEWEST_FAILURES:
            remedy = "Add rows, or " + (
                "change what counts as a failure." if outcome.side is None else "leave the limits out."
            )
            raise InputError(
                f"There are too few {word}: {count}, where a row fails when {outcome.rule}. The study needs "
                f"{FEWEST_FAILURES} of each class. {remedy}"
            )
    return outcome


def _also(outcome: Outcome) -> pd.DataFrame | None:
    """What else a column could give away: the measurement behind the limits, or one kind of failure."""
    if outcome.kinds is not None:
        common = outcome.kinds.value_counts().drop("", errors="ignore").head(MOST_KINDS).index
        return pd.DataFrame({f"{outcome.column} = {kind}": outcome.kinds == kind for kind in common})
    return None if outcome.side is None else pd.DataFrame({outcome.column: outcome.measurement})


def _kinds(outcome: Outcome) -> np.ndarray:
    if outcome.kinds is not None:
        return outcome.kinds.to_numpy(object)
    side = outcome.side
    if side is not None and min((side > 0).sum(), (side < 0).sum()) >= FEWEST_FAILURES:
        return np.array(["", TOO_HIGH, TOO_LOW], object)[side]
    return np.full(len(outcome.y), "", object)


def _positions(frame: pd.DataFrame, time: str | None, at: np.ndarray) -> np.ndarray:
    if time is None or frame[time].dtype.kind not in "Mbiuf":
        return np.arange(1.0, len(frame) + 1)
    return (
        frame[time].ffill().bfill().to_numpy("datetime64[ms]" if frame[time].dtype.kind == "M" else float)[at]
    )


def _check_lots(lots: Grouping, y: np.ndarray, frame: pd.DataFrame) -> None:
    if y.dtype != bool:
        if lots.size < _FEWEST_MEASURED:
            raise InputError(
                f"The rows make up {lots.size} lots, and telling a cause from chance needs "
                f"{_FEWEST_MEASURED}. Use `center_within` to compare rows within each, or `keep` if the "
                "column may be the cause."
            )
        return
    n_failed, n_good = (len(np.unique(lots.codes[rows])) for rows in (y, ~y))
    if lots.size < _FEWEST_LOTS or min(n_failed, n_good) < FEWEST_FAILURES:
        whose = (
            f"{lots.column!r} has {lots.size} lots" if lots.column else f"The rows repeat {lots.size} units"
        )
        which = f" ({listed(frame[lots.column][y].unique(), most=3)})" if lots.column else ""
        raise InputError(
            f"{whose}, {n_failed} of them with failures{which}. Telling a cause from chance needs "
            f"{_FEWEST_LOTS}, {FEWEST_FAILURES} with failures and {FEWEST_FAILURES} with good "
            "rows. Use `center_within` to compare rows within each, or `keep` if the column may be the cause."
        )


def _unit_words(unit: Grouping, cases: Cases) -> str:
    words = (
        f"Each {strong(unit.column)} has one outcome, so the verdicts count {unit.size:,} units and not rows."
    )
    shares = cases.features.matrix[:, cases.features.is_level]
    if ((shares > 0) & (shares < 1)).any():
        words += (
            " A unit's numbers were averaged, and its levels counted. If the rows are the steps of a lot "
            "history, a table with a row for each lot and a column for each step will show more."
        )
    return words
