"""From a table to the events that the study trains on, with every refusal before any training."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.folds import dealing_order
from rcwidgets.core.parallel import random_stream
from rcwidgets.display.blocks import counted, listed, strong
from rcwidgets.io.columns import find_column, find_columns
from rcwidgets.io.dataset import Dataset, Notes
from rcwidgets.io.markers import Markers
from rcwidgets.studies.common.prepared import Prepared
from rcwidgets.studies.separation.folds import DealtFolds, event_keys, find_twins, fold_of
from rcwidgets.studies.separation.inputs import refuse_incomplete_variations, reserved_columns, varied_weights
from rcwidgets.studies.separation.model import with_own_columns
from rcwidgets.studies.separation.samples import Samples, gather_samples
from rcwidgets.studies.separation.settings import SeparationSettings
from rcwidgets.studies.separation.training import TrainingEvents
from rcwidgets.table.encoding import Features, Input, encode, numbers
from rcwidgets.table.prepare import PreparedTable, prepare_table

_FEWEST_IN_A_FOLD = 6
_FOR_THE_FIT = ("energy", "true_energy", "distance", "region", "signal_mass")


@dataclass(frozen=True, repr=False)
class PreparedSeparation(Prepared[SeparationSettings]):
    samples: Samples
    features: Features
    """Of all samples' events, as `fold` and `twin` are."""
    fold: np.ndarray
    twin: np.ndarray
    """Each event's own number, or that of the unshifted event that it was made from."""
    events: TrainingEvents
    """The unshifted simulation."""
    event_id: str | None
    dealt: DealtFolds | None
    models: list[str]
    carried: list[str]
    varied_weights: dict[str, str]
    """The name of each one's run, by column."""

    def counts(self) -> dict[str, str]:
        sizes = {f"{name} events": self.samples.rows(name).sum() for name in ("signal", "background", "data")}
        sizes |= {"shifted simulations": len(self.samples.variations), "inputs": len(self.features.inputs)}
        return {label: f"{size:,}" for label, size in sizes.items()}

    def score_table(self, score: np.ndarray) -> pd.DataFrame:
        """As the signal fit reads it: only the varied weights are named like weight_flux."""
        samples, labels = self.samples, self.samples.labels
        own = pd.DataFrame({"sample": labels["name"], "weight": labels["weight"], "score": score})
        own = own.assign(fold=self.fold + 1, row=labels["row"])
        carried = samples.frame[[name for name in self.carried if name not in self.varied_weights]]
        if samples.variations:
            own["variation"] = samples.labels["variation"]
            if "event" not in carried:
                own["event"] = self.twin
        repeats = [name for name in own if name in carried and own[name].equals(carried[name])]
        carried = carried.drop(columns=repeats)
        carried = carried.rename(
            columns={name: f"original_{name}" for name in carried if f"{name}_".startswith("weight_")}
        )
        varied = {
            f"weight_{run}": numbers(samples.frame[name]) * labels["scale"]
            for name, run in self.varied_weights.items()
        }
        return with_own_columns(pd.concat([own, pd.DataFrame(varied, own.index)], axis=1), carried)


def prepare(dataset: Dataset, settings: SeparationSettings) -> PreparedSeparation:
    """Gather the samples, choose the inputs, and give every event its fold."""
    settings, notes = dataset.complete(settings), Notes(list(dataset.audit))
    samples = gather_samples(dataset, settings, notes)
    frame, central = samples.frame, samples.central
    positive, reserved = samples.rows("signal")[central], reserved_columns(samples, settings, notes)
    table = prepare_table(
        frame[central].infer_objects(), pd.DataFrame({samples.target: positive}), settings, reserved, notes
    )
    refuse_incomplete_variations(samples, list(table.features.variables))
    inputs = _with_markers(table.features)
    matrix = encode(frame, inputs)
    event_id = settings.event_id and find_column(frame, settings.event_id, "event_id")
    keys = np.empty(len(frame), np.uint64)
    # Table by table, as `SavedModel` would meet them.
    for rows in frame.groupby([samples.labels["variation"], samples.rows("data")]).indices.values():
        keys[rows] = event_keys(matrix[rows], frame[event_id].iloc[rows] if event_id else None)
    groups, dealt = _dealt(table, keys[central], positive, settings, notes)
    fold, twin = fold_of(keys, settings.n_folds, settings.seed, dealt), _twins(samples, notes)
    kind_column = find_column(frame, settings.background_type or samples.target, "background_type")
    events = TrainingEvents(
        matrix[central],
        positive,
        samples.labels["weight"].to_numpy()[central],
        pd.factorize(frame[kind_column][central], use_na_sentinel=False)[0],
        groups,
        tuple(term for one in inputs for term in one.terms),
    )
    _refuse_thin_folds(events, fold[central], settings)
    if negative := int((events.weight < 0).sum()):
        note = f"{counted(negative, 'event')} of negative weight: not trained on, but counted with that sign"
        notes.add("(rows)", "left out of training", note)
        notes.warnings.append(f"The simulation has {note} in every figure.")
    if varied := varied_weights(samples, settings):
        notes.remarks.append(f"Handed to the signal fit as varied weights: {listed(map(strong, varied))}.")
    return PreparedSeparation(
        dataset=dataset,
        settings=settings,
        notes=notes,
        leaks=table.leaks,
        samples=samples,
        features=Features(inputs, matrix),
        fold=fold if event_id else fold[twin],
        twin=twin,
        events=events,
        event_id=event_id,
        dealt=dealt,
        models=_possible_models(events, settings, notes.warnings),
        carried=_carried(samples, table.features, settings),
        varied_weights=varied,
    )


def _with_markers(features: Features) -> list[Input]:
    usual, first = sorted(Markers([]).usual), np.searchsorted(features.owner, np.arange(len(features.inputs)))
    lows, highs = np.nanmin(features.matrix, axis=0)[first], np.nanmax(features.matrix, axis=0)[first]
    return [
        one if one.levels else Input(name=one.name, markers=tuple(m for m in usual if not low <= m <= high))
        for one, low, high in zip(features.inputs, lows, highs, strict=True)
    ]


def _dealt(
    table: PreparedTable, keys: np.ndarray, positive: np.ndarray, settings: SeparationSettings, notes: Notes
) -> tuple[np.ndarray, DealtFolds | None]:
    """Each event's group, and their folds unless a hash keeps the groups whole already."""
    event, periods = pd.factorize(keys)[0], table.periods(positive[:, None].astype(float), notes)
    groups = table.groups if periods is None else periods
    first = np.unique(event, return_index=True)[1]
    if groups is None or (groups[first] == np.arange(len(first))).all():
        return event, None
    fold = dealing_order(positive[first], random_stream(settings.seed, 1), groups[first]) % settings.n_folds
    return groups[first][event], DealtFolds(hashes=keys[first], folds=fold.astype(np.int8))


def _carried(samples: Samples, features: Features, settings: SeparationSettings) -> list[str]:
    """What is neither an input nor excluded, and what `carry` names or the signal fit needs."""
    frame = samples.frame
    wanted = {*find_columns(frame, settings.carry, "carry"), *_FOR_THE_FIT}
    unwanted = {*features.variables, *find_columns(frame, settings.exclude, "exclude")} - wanted
    return [
        name for name in frame if name not in unwanted and (name != "variation" or not samples.variations)
    ]


def _twins(samples: Samples, notes: Notes) -> np.ndarray:
    twin = np.arange(len(samples.frame))
    for variation in samples.variations:
        n_paired = 0
        for sample in ("signal", "background"):
            central, shifted = (np.flatnonzero(samples.rows(sample, *name)) for name in ((), (variation,)))
            if len(shifted):
                found = find_twins(samples.frame.iloc[central], samples.frame.iloc[shifted])
                twin[shifted[found >= 0]] = central[found[found >= 0]]
                n_paired += int((found >= 0).sum())
        reason = f"{variation}: {n_paired:,} events share the fold of an unshifted event"
        notes.add("(rows)", "scored as a variation", reason)
    return twin


def _refuse_thin_folds(events: TrainingEvents, fold: np.ndarray, settings: SeparationSettings) -> None:
    for name, members in (("signal", events.positive), ("background", ~events.positive)):
        sizes = np.bincount(fold[members & (events.weight > 0)], minlength=settings.n_folds)
        totals = np.bincount(fold[members], events.weight[members], settings.n_folds)
        if sizes.min() < _FEWEST_IN_A_FOLD or totals.min() <= 0:
            raise InputError(
                f"The {settings.n_folds} folds hold {listed(sizes)} {name} events of positive weight. Each "
                f"needs {_FEWEST_IN_A_FOLD} or more, and a total weight above zero. Add events, lower "
                "`n_folds`, or check that `event_id`, `lot` and `time` leave many groups of each class."
            )


def _possible_models(events: TrainingEvents, settings: SeparationSettings, warnings: list[str]) -> list[str]:
    models = settings.model_names
    if "cascade_by_background" in models and len(np.unique(events.kind[~events.positive])) < 2:
        need = "needs two or more kinds of background. Set `background_type` to the column that names them."
        if models[0] == "cascade_by_background":
            raise InputError(f"The cascade by background {need}")
        models.remove("cascade_by_background")
        warnings.append(f"The cascade by background was left out: it {need}")
    return models
