"""A table and settings, checked and turned into the arrays that the study works on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.display.blocks import listed, strong
from rcwidgets.io.columns import find_columns
from rcwidgets.io.dataset import Dataset, Notes
from rcwidgets.stats.clustering import unit_means
from rcwidgets.stats.terms import Terms, make_terms
from rcwidgets.studies.common.prepared import Prepared
from rcwidgets.studies.root_cause.facts import Setup
from rcwidgets.studies.root_cause.row_order import RowOrder, read_order
from rcwidgets.studies.root_cause.settings import RootCauseSettings
from rcwidgets.table.encoding import Features
from rcwidgets.table.grouping import Grouping
from rcwidgets.table.outcomes import Outcome, binary_outcome
from rcwidgets.table.prepare import prepare_table

FEWEST_PER_CLASS = 10
FEWEST_PER_SIDE = 5
_FEWEST_LOTS, _FEWEST_LOTS_PER_CLASS = 5, 3


@dataclass(frozen=True)
class Cases:
    """Rows in time order, or the units that they make up."""

    features: Features
    """For units, the mean of each number and the share of each level."""
    y: np.ndarray
    side: np.ndarray
    """0 for a good case; for a failure, 1, or -1 below the lower limit when both limits matter."""
    lots: tuple[np.ndarray, ...]
    """Each case's lot, for every way in which they cluster. The last is the coarsest."""
    strata: np.ndarray | None
    position: np.ndarray
    """Each case's time, or its row's number."""

    def by_unit(self, units: np.ndarray) -> "Cases":
        y = unit_means(self.y.astype(float), units) >= 0.5
        agreeing = np.flatnonzero(self.y == y[units])
        first = agreeing[np.unique(units[agreeing], return_index=True)[1]]
        features = replace(self.features, matrix=unit_means(self.features.matrix.T, units).T)
        lots = tuple(lots[first] for lots in self.lots if lots.max() < units.max())
        is_nested = self.strata is not None and (self.strata[first][units] == self.strata).all()
        strata = self.strata[first] if self.strata is not None and is_nested else None
        return Cases(features, y, self.side[first], lots, strata, self.position[first])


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
    measurement: np.ndarray | None
    lot: Grouping | None
    time: str | None
    order: RowOrder

    @property
    def groups(self) -> np.ndarray | None:
        """The rows that a split keeps together."""
        return self.rows.lots[-1] if self.rows.lots else None

    @property
    def models(self) -> tuple[str, ...]:
        narrow = ("nb_forward", "nb_backward") if len(self.rows.features.inputs) <= 50 else ()
        return tuple(dict.fromkeys(self.settings.models)) or (*narrow, "lasso", "rvm", "trees")

    @cached_property
    def setup(self) -> Setup:
        return Setup(
            rule=self.outcome.rule,
            n_rows=len(self.cases.y),
            n_failures=int(self.cases.y.sum()),
            variables=list(self.rows.features.variables),
            lot=self.lot.column if self.lot else None,
            n_lots=self.lot.size if self.lot else 0,
            time=self.time,
            rows_per_unit=len(self.rows.y) / len(self.cases.y),
            is_in_time_order=self.order.is_time,
        )

    def counts(self) -> dict[str, str]:
        setup = self.setup
        return {
            f"failures: {setup.rule}": f"{setup.n_failures:,}",
            f"good {setup.unit}s": f"{setup.n_rows - setup.n_failures:,}",
            "variables": f"{len(setup.variables):,}",
        }


def prepare(dataset: Dataset, settings: RootCauseSettings) -> PreparedRootCause:
    """Read the outcome, choose the inputs, and find the rows that belong together."""
    s, notes = dataset.complete(settings), Notes(list(dataset.audit))
    outcome = binary_outcome(dataset.frame, s.target, s.positive, s.spec_low, s.spec_high, notes=notes)
    _check_classes(outcome)
    frame, y = dataset.frame.iloc[outcome.rows], outcome.positive
    within = find_columns(frame, s.center_within, "center_within")
    reserved = dict.fromkeys(within, "its levels are removed from every variable")
    reserved[outcome.column] = f"the outcome: a row fails when {outcome.rule}"
    outcomes = pd.DataFrame({outcome.column: y})
    measured = None if outcome.measurement is None else pd.Series(outcome.measurement, name=outcome.column)
    table = prepare_table(frame, outcomes, s, reserved, notes, measured, seeks_causes=True)
    features, time = table.features, table.time.column if table.time else None
    if table.groupings:
        _check_lots(table.groupings[-1], y, frame)
    if table.time is None:
        at = np.arange(len(y))
        order = read_order(frame[outcome.column], y, features.matrix) if s.row_order else RowOrder(False)
    else:
        at, order = np.argsort(table.time.values, kind="stable"), RowOrder(True)
        features = replace(features, matrix=np.take(features.matrix.T, at, axis=1).T)
    if s.row_order and not order.is_time:
        notes.remarks.append(f"The rows are sorted by {strong(outcome.column)}, so their order is not time.")
    strata = frame.groupby(within, dropna=False, sort=False).ngroup().to_numpy()[at] if within else None
    if strata is not None:
        numbers = pd.DataFrame(features.matrix[:, ~features.is_level])
        features.matrix[:, ~features.is_level] = numbers - numbers.groupby(strata).transform("median")
    groupings = [one._replace(codes=pd.factorize(one.codes[at])[0]) for one in table.groupings]
    lots = tuple(one.codes for one in groupings)
    rows = Cases(features, y[at], _sides(outcome)[at], lots, strata, _positions(frame, time, at))
    unit = next((one for one in groupings[::-1] if one.is_unit), None)
    cases = rows if unit is None else rows.by_unit(unit.codes)
    if unit is not None and unit.column is not None:
        notes.warnings.append(_unit_words(unit, cases))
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
        measurement=None if outcome.measurement is None else outcome.measurement[at],
        lot=next((one for one in groupings[::-1] if one.column), None),
        time=time,
        order=order,
    )


def _positions(frame: pd.DataFrame, time: str | None, at: np.ndarray) -> np.ndarray:
    if time is None or frame[time].dtype.kind not in "Mbiuf":
        return np.arange(1.0, len(frame) + 1)
    return (
        frame[time].ffill().bfill().to_numpy("datetime64[ms]" if frame[time].dtype.kind == "M" else float)[at]
    )


def _check_classes(outcome: Outcome) -> None:
    for count, word in ((outcome.positive.sum(), "failures"), ((~outcome.positive).sum(), "good rows")):
        if count < FEWEST_PER_CLASS:
            raise InputError(
                f"There are too few {word}: {count}, where a row fails when {outcome.rule}. The study needs "
                f"{FEWEST_PER_CLASS} of each class. Add rows, or change what counts as a failure."
            )


def _check_lots(lots: Grouping, y: np.ndarray, frame: pd.DataFrame) -> None:
    n_failed, n_good = (len(np.unique(lots.codes[rows])) for rows in (y, ~y))
    if lots.size < _FEWEST_LOTS or min(n_failed, n_good) < _FEWEST_LOTS_PER_CLASS:
        whose = (
            f"{lots.column!r} has {lots.size} lots" if lots.column else f"The rows repeat {lots.size} units"
        )
        which = f" ({listed(frame[lots.column][y].unique(), most=3)})" if lots.column else ""
        raise InputError(
            f"{whose}, {n_failed} of them with failures{which}. Telling a cause from chance needs "
            f"{_FEWEST_LOTS}, {_FEWEST_LOTS_PER_CLASS} with failures and {_FEWEST_LOTS_PER_CLASS} with good "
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


def _sides(outcome: Outcome) -> np.ndarray:
    side = outcome.side
    if side is not None and min((side > 0).sum(), (side < 0).sum()) >= FEWEST_PER_SIDE:
        return side
    return outcome.positive.astype(np.int8)
