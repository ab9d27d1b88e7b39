"""From a table to the rows that rank and the rows that check."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError, suggestion
from rcwidgets.core.folds import dealing_order
from rcwidgets.core.parallel import random_stream
from rcwidgets.display.blocks import listed
from rcwidgets.io.columns import find_columns
from rcwidgets.io.dataset import Dataset, Notes
from rcwidgets.models.gated.scaling import InputScale
from rcwidgets.models.gated.training_set import TrainingSet, rarest_label
from rcwidgets.studies.common.prepared import Prepared
from rcwidgets.studies.pruning.settings import PruningSettings
from rcwidgets.table.encoding import Features
from rcwidgets.table.prepare import prepare_table
from rcwidgets.table.responses import Responses, read_responses

_FEWEST_ROWS, _FEWEST_GROUPS = 60, 8


@dataclass(frozen=True, repr=False)
class PreparedPruning(Prepared[PruningSettings]):
    responses: Responses
    features: Features
    groups: np.ndarray | None
    held: np.ndarray
    """Which rows the ranking never sees."""
    forced: list[str]
    constant: list[str]
    """Columns that hold one value in every row, which nothing can need."""
    unjudged: list[str]
    """Columns that are neither inputs nor responses, such as dates, identifiers and excluded ones."""

    def counts(self) -> dict[str, str]:
        return {
            "rows": f"{len(self.held):,}",
            "inputs": f"{len(self.features.inputs):,}",
            f"responses: {listed(self.responses.names)}": f"{len(self.responses.names):,}",
        }

    def split(self) -> tuple[TrainingSet, TrainingSet]:
        """The ranking rows and the held-out rows."""
        responses, features = self.responses, self.features
        scale = InputScale.learn(features.matrix[~self.held], features.owner)
        x, forced = scale.apply(features.matrix), np.isin(features.variables, self.forced)
        whole = TrainingSet.of(x, scale.owner, responses.values, responses.binary, forced, self.groups)
        return whole.rows(~self.held), whole.rows(self.held)


def prepare(dataset: Dataset, settings: PruningSettings) -> PreparedPruning:
    """Read the responses, choose the inputs, and hold out whole groups of rows: with time, the latest."""
    frame, settings, notes = dataset.frame, dataset.complete(settings), Notes(list(dataset.audit))
    if not settings.targets:
        raise InputError(
            "Set `targets` to the responses, by name or by a pattern such as 'y_*'. "
            f"{suggestion('', frame.columns[::-1])}"
        )
    excluded = find_columns(frame, settings.exclude, "exclude")
    targets = [name for name in find_columns(frame, settings.targets, "targets") if name not in excluded]
    if not targets:
        raise InputError("Every column in `targets` is also in `exclude`. Take the responses out of it.")
    responses = read_responses(frame, targets, notes)
    values, binary = responses.values, responses.binary
    if len(values) < _FEWEST_ROWS:
        raise InputError(
            f"Only {len(values)} rows have a response. Ranking and checking need {_FEWEST_ROWS}."
        )
    rarer_is_one = np.where(binary & (np.nanmean(values, axis=0) > 0.5), 1 - values, values)
    outcomes, reserved = (
        pd.DataFrame(rarer_is_one, columns=responses.names),
        dict.fromkeys(targets, "a response"),
    )
    table = prepare_table(frame.iloc[responses.rows], outcomes, settings, reserved, notes)
    periods, share = table.periods(values, notes), settings.test_fraction
    groups = table.groups if periods is None else periods
    if groups is not None and groups.max() + 1 < _FEWEST_GROUPS:
        raise InputError(
            f"The rows make up only {groups.max() + 1} lots, and ranking and checking need {_FEWEST_GROUPS}. "
            "Check `lot`, or add rows of further lots."
        )
    if periods is None:
        place = dealing_order(rarest_label(values, binary), random_stream(settings.seed, 0), groups)
        held = np.floor((place + 1) * share) > np.floor(place * share)
    else:
        held = periods >= min(round((periods.max() + 1) * (1 - share)), periods.max() - 1)
    forced = [name for name in find_columns(frame, settings.keep, "keep") if name not in targets]
    others = frame.columns.difference([*table.features.variables, *targets, *forced], sort=False)
    constant = [name for name in others if name not in excluded and frame[name].nunique(dropna=False) == 1]
    unjudged = [name for name in others if name not in constant]
    return PreparedPruning(
        dataset,
        settings,
        notes,
        table.leaks,
        responses,
        table.features,
        groups,
        held,
        forced,
        constant,
        unjudged,
    )
