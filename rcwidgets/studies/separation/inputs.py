"""The columns that only this study keeps from the inputs: weights, and those that some sample lacks."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.display.blocks import listed, strong
from rcwidgets.io.columns import find_column, find_columns
from rcwidgets.io.dataset import Notes
from rcwidgets.studies.separation.samples import Samples
from rcwidgets.studies.separation.settings import SeparationSettings
from rcwidgets.table.samples import MOST_CHANGE, NOMINAL
from rcwidgets.table.weights import likely_weights


def reserved_columns(samples: Samples, settings: SeparationSettings, notes: Notes) -> dict[str, str]:
    """Each with its reason."""
    frame = samples.frame
    usual = {"variation": "marks shifted simulation"}
    usual |= dict.fromkeys(["true_energy", "signal_mass"], "known in simulation only")
    reserved = {name: reason for name, reason in usual.items() if name in frame}
    for setting, reason in {
        "background_type": "the kind of background",
        "event_id": "the event's identifier",
    }.items():
        if (name := getattr(settings, setting)) is not None:
            reserved[find_column(frame, name, setting)] = reason
    reserved |= {samples.weight: "the event weight"} if samples.weight else {}
    reserved |= dict.fromkeys(varied_weights(samples, settings), "a varied weight, for the signal fit")
    reserved[samples.target] = "the target"
    named = [
        name
        for setting in ("exclude", "keep")
        for name in find_columns(frame, getattr(settings, setting), setting)
    ]
    free = frame.columns.difference([*reserved, *named], sort=False).tolist()
    doubtful = dict(_absent(samples, free, bool(settings.background or settings.background_sheet)))
    central = frame[samples.central]
    weights = likely_weights(
        central[free], samples.rows("signal")[samples.central], central.get(samples.weight)
    )
    why = (
        "looks like another weight"
        if samples.weight
        else "looks like event weights: name it in the setting weight"
    )
    if doubtful := dict.fromkeys(weights, why) | doubtful:
        reasons = listed([f"{strong(name)} ({why})" for name, why in doubtful.items()])
        notes.warnings.append(
            f"Kept out of the inputs: {reasons}. To use a real measurement, name it in the setting keep."
        )
    return reserved | doubtful


def varied_weights(samples: Samples, settings: SeparationSettings) -> dict[str, str]:
    """The name of the run that each such column is.

    Beside those in `weight_columns`, they are named like the weight with a suffix, and are of its size: a
    factor or a measurement of such a name is not one. An excluded one counts, or its error would be lost.
    """
    frame, prefix = samples.frame, f"{samples.weight}_"
    declared = find_columns(frame, settings.weight_columns, "weight_columns")
    if samples.weight is None:
        if declared:
            raise InputError("`weight_columns` stand in for the weight. Set `weight` too.")
        return {}
    others = find_columns(frame, settings.keep, "keep")
    alike = frame.loc[samples.central, [n for n in frame if n.startswith(prefix) and n not in others]]
    nominal = frame.loc[samples.central, samples.weight].abs()
    sizes = {
        name: column.abs().fillna(nominal).sum() for name, column in alike.select_dtypes("number").items()
    }
    found = [name for name, size in sizes.items() if 1 / MOST_CHANGE < size / nominal.sum() < MOST_CHANGE]
    runs = {
        name: name.removeprefix(prefix).removeprefix("weight_") for name in dict.fromkeys([*found, *declared])
    }
    if len(set(runs.values())) < len(runs):
        raise InputError(f"Two of the varied weights {listed(runs)} would name the same run. Rename one.")
    return runs


def _filled(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """That no event has a third muon does not make `muon[2]` absent: the first of a list speaks for it."""
    firsts = [re.sub(r"\[\d+\]$", "[0]", name) for name in names]
    firsts = [first if first in frame else name for first, name in zip(firsts, names, strict=True)]
    return frame[names].notna() | frame[firsts].notna().to_numpy()


def _absent(samples: Samples, names: list[str], is_split: bool) -> Iterator[tuple[str, str]]:
    """Within one table, a column that is empty for one class is a leak like any other."""
    filled = _filled(samples.frame, names).to_numpy()
    for sample, words in (("data", "real data"), ("signal", "signal"), ("background", "background")):
        if (rows := samples.rows(sample)).any() and (is_split or sample == "data"):
            lacking = filled[samples.central].any(axis=0) & ~filled[rows].any(axis=0)
            if names and lacking.all():
                raise InputError(
                    f"The {words} has none of the columns {listed(names)}. Give all tables the same names."
                )
            yield from ((names[j], f"absent from the {words}") for j in np.flatnonzero(lacking))


def refuse_incomplete_variations(samples: Samples, names: list[str]) -> None:
    shifted = samples.labels["variation"] != NOMINAL
    filled = _filled(samples.frame[shifted], names).groupby(samples.labels["variation"][shifted]).any()
    for variation, row in filled.iterrows():
        if not row.all():
            raise InputError(
                f"The variation {variation!r} lacks {listed(row.index[~row])}. Add the columns, or name them "
                "in `exclude`."
            )
