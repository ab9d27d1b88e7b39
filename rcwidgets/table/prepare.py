"""From a table and its outcomes to inputs, groups of rows and times: the one way there for every study.

A guess that can change the answer is made from the data, never from a name, and goes into the notes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from rcwidgets.core.facts import Leak
from rcwidgets.display.blocks import counted, listed, strong
from rcwidgets.io.columns import find_column, find_columns
from rcwidgets.io.dataset import Notes, number_columns
from rcwidgets.io.dates import time_values
from rcwidgets.stats.clustering import centred, unit_means, variance_between
from rcwidgets.table import roles
from rcwidgets.table.encoding import Features, encode, learn_inputs, tell_of_lost_numbers
from rcwidgets.table.grouping import Grouping, find_groupings
from rcwidgets.table.leaks import find_leaks
from rcwidgets.table.settings import TableSettings

_N_PERIODS = 20


class Time(NamedTuple):
    column: str
    values: np.ndarray
    """Numbers that put the rows in order. A row without a time stays beside its neighbour in the file."""
    is_named: bool


@dataclass(frozen=True)
class PreparedTable:
    """Rows are in the table's own order."""

    features: Features
    groupings: list[Grouping]
    """From the finest to the coarsest."""
    time: Time | None
    leaks: list[Leak]

    @property
    def groups(self) -> np.ndarray | None:
        """The rows that a split must keep together have one number here."""
        return self.groupings[-1].codes if self.groupings else None

    def periods(self, outcomes: np.ndarray, notes: Notes) -> np.ndarray | None:
        """Each row's period in time, with groups kept whole: if time was named, or if an outcome drifts."""
        if self.time is None:
            return None
        groups = np.arange(len(outcomes)) if self.groups is None else self.groups
        place = np.argsort(np.argsort(unit_means(self.time.values, groups), kind="stable"))
        period = np.unique(place * _N_PERIODS // len(place), return_inverse=True)[1]
        p_values = variance_between(centred(unit_means(outcomes.T, groups)), period)[1]
        if not self.time.is_named and not p_values.min() * len(p_values) < 0.01:
            return None
        notes.warnings.append(
            f"Rows were split by periods of {strong(self.time.column)}, since neighbours in time would "
            "flatter a model that is tested on them."
        )
        return period[groups]


def prepare_table(
    frame: pd.DataFrame,
    outcomes: pd.DataFrame,
    settings: TableSettings,
    reserved: Mapping[str, str],
    notes: Notes,
    also: pd.DataFrame | None = None,
    seeks_causes: bool = False,
) -> PreparedTable:
    """`outcomes` has a column of numbers for each outcome, in which 1 marks the class of interest.

    `reserved` gives the columns that the study has its own use for, each with the reason. `also` holds
    further outcomes that a column could give away. Leaks are set aside. A study that `seeks_causes` keeps
    those that are measurements, and minds a flag that marks only a few of the class, which others would want.
    """
    excluded, keep = (find_columns(frame, getattr(settings, name), name) for name in ("exclude", "keep"))
    notes.audit = [entry for entry in notes.audit if entry.column not in excluded]  # they may quote its cells
    time = _time(frame.drop(columns=[] if settings.time else excluded), settings, notes)
    lot = settings.lot and find_column(frame, settings.lot, "lot")
    taken = {**({time.column: "the time"} if time else {}), **({lot: "the lot"} if lot else {}), **reserved}
    categories = find_columns(frame, settings.categories, "categories")
    free = frame.drop(columns=[*taken, *keep])
    whole, y = roles.whole_numbers(free.drop(columns=categories, errors="ignore")), outcomes.to_numpy(float)
    y_rows = centred(y.T)
    aside = dict.fromkeys(excluded, "named in `exclude`") | taken
    counters = {
        name: why
        for name in whole
        if name not in aside and (why := roles.counter_reason(frame[name], y_rows))
    }
    if counters:
        notes.remarks.append(f"Not used, because they only count or name the rows: {_names(counters)}.")
    aside |= counters

    def learnt() -> tuple[Features, list]:
        inputs, audit = learn_inputs(frame.drop(columns=list(aside)), categories)
        return Features(inputs, encode(frame, inputs)), audit

    features, audit = learnt()
    keys = (
        free.loc[:, ~number_columns(free) | free.columns.isin([*whole, *categories])]
        if settings.detect
        else None
    )
    groupings = find_groupings(keys, features, y, time and time.values, frame[lot] if lot else None)
    for one in (one for one in groupings if not lot or one.column != lot):
        is_slight = one.size > 0.99 * len(frame)
        (notes.remarks if is_slight else notes.warnings).append(_grouping_words(one, len(frame)))
    found = {one.column: "the lot" for one in groupings if one.column and one.column not in aside}
    aside |= found
    rows = np.arange(len(frame))
    units = next((one.codes for one in groupings[::-1] if one.is_unit), rows)
    groups = groupings[-1].codes if groupings else rows
    numbered = [
        n
        for n in whole
        if n not in aside and roles.is_numbered_category(frame[n], y_rows, groups, len(whole))
    ]
    if numbered:
        notes.remarks.append(f"Used as categories, because their order means nothing: {_names(numbered)}.")
        categories += numbered
        features, audit = learnt()
    features = features.without(found)
    judged = outcomes if also is None else pd.concat([also, outcomes], axis=1)
    leaks = [
        leak
        for leak in find_leaks(features, judged, units, groups, 0 if seeks_causes else 0.9).values()
        if leak.variable not in keep
    ]
    if len(leaks) < len(features.inputs):
        aside |= {
            leak.variable: f"gives {leak.outcome} away"
            for leak in leaks
            if not (seeks_causes and leak.is_range)
        }
        features = features.without(aside)
    told = {entry.column for entry in notes.audit if entry.action == "read as the outcome"}
    for name in (name for name in aside if name not in told):
        notes.add(name, "not an input", aside[name])
    notes.audit += (audit := [entry for entry in audit if entry.column not in aside])
    tell_of_lost_numbers(frame, audit, notes)
    return PreparedTable(features, groupings, time, leaks)


def _names(columns: Mapping[str, str] | list[str]) -> str:
    return listed(map(strong, columns))


def _time(frame: pd.DataFrame, settings: TableSettings, notes: Notes) -> Time | None:
    if settings.time is not None:
        name = find_column(frame, settings.time, "time")
    else:
        dates = frame.select_dtypes(["datetime", "datetimetz"]) if settings.detect else frame[[]]
        usable = [name for name in dates if dates[name].nunique() > 2 and dates[name].notna().mean() > 0.9]
        if len(usable) > 1:
            notes.remarks.append(
                f"None of {_names(usable)} was taken as the time. Name one in the setting time."
            )
        if len(usable) != 1:
            return None
        notes.remarks.append(f"{strong(name := usable[0])} was taken as the time.")
    return Time(
        name, pd.Series(time_values(frame, name)).ffill().bfill().to_numpy(), settings.time is not None
    )


def _grouping_words(grouping: Grouping, n_rows: int) -> str:
    together = f"The {n_rows:,} rows count as {grouping.size:,} in splits and tests."
    if grouping.kind == "copies":
        return f"Copies of another row's inputs are in {counted(n_rows - grouping.size, 'row')}. {together}"
    if grouping.column is None and grouping.kind == "lots":
        return (
            f"The rows were taken as {grouping.size:,} lots, because the inputs jump together between them. "
            "If that is wrong, name the lots' column in the setting lot, or turn off detect."
        )
    if grouping.column is None:
        return (
            f"Some rows are so alike that they were taken as repeated measurements of one unit. {together} "
            "If a column names the units, give it as the setting lot."
        )
    why = (
        "the outcome is the same within each"
        if grouping.is_unit
        else "the outcome and the inputs cluster in them"
    )
    return (
        f"{strong(grouping.column)} was taken as the lot, because its {grouping.size:,} values group "
        f"the rows and {why}. If it could itself be the cause, name it in the setting keep."
    )
