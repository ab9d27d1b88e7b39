"""A HistFactory workspace as the signal fit's data."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.facts import Source
from rcwidgets.core.settings import Role
from rcwidgets.display.blocks import listed
from rcwidgets.io.dataset import Dataset, Entry, Notes
from rcwidgets.io.reading import FRAME_NAME
from rcwidgets.io.unpacking import unpacked_bytes
from rcwidgets.stats.likelihood.workspace import read_workspace
from rcwidgets.studies.signal_fit.labels import control_regions
from rcwidgets.studies.signal_fit.prediction import Prediction, region_names
from rcwidgets.studies.signal_fit.settings import SignalFitSettings

_APPLY = {"level", "limit", "n_toys", "blind", "seed", "control_regions"}
"""A workspace declares all else itself."""


def load_workspace(data: object) -> Dataset | None:
    """A dict, or a file whose name ends in .json or .json.gz. None for anything else."""
    if isinstance(data, dict):
        return workspace_dataset(data, name=FRAME_NAME)
    if not isinstance(data, str | os.PathLike) or not os.fspath(data).lower().endswith((".json", ".json.gz")):
        return None
    path = Path(data).expanduser()
    try:
        spec = json.loads(unpacked_bytes(path, Notes()))
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid JSON ({error}). Export the workspace again.") from None
    return workspace_dataset(spec, name=path.name, path=str(path))


def workspace_dataset(spec: Any, **origin: Any) -> Dataset:
    """Its table is for looking at: a row for each bin, with each sample's yield."""
    model, regions, counts, _ = read_workspace(spec)
    yields = pd.DataFrame([sample.yields[0] for sample in model.samples], [s.name for s in model.samples])
    frame = yields.groupby(level=0, sort=False).sum().T.add_prefix("expected ")
    frame.insert(0, "region", region_names(regions))
    frame = frame if counts is None else frame.assign(data=counts)
    text = json.dumps(spec, sort_keys=True, default=lambda value: np.asarray(value).tolist())
    digest = hashlib.sha256(text.encode()).hexdigest()
    source = Source(sha256=digest, n_rows=len(frame), n_columns=frame.shape[1], **origin)
    audit = (Entry("(file)", "read", "HistFactory workspace, shown with a row for each bin"),)
    return Dataset(frame, source, audit, extras={"workspace": json.loads(text)})


def workspace_prediction(spec: dict[str, Any], settings: SignalFitSettings, notes: Notes) -> Prediction:
    stated = settings.replace(signal_model=None) if settings.signal_model == "strength" else settings
    if idle := [
        f"`{name}`" for name in stated.changed() if name not in _APPLY | settings.names(Role.COMPUTE)
    ]:
        raise InputError(
            f"A workspace declares its own bins, samples and systematics, so {listed(idle)} cannot apply. "
            "Leave that out, or edit the workspace."
        )
    model, regions, counts, remarks = read_workspace(spec)
    control_regions(list(regions), settings)
    notes.remarks += remarks
    names = [name for name, bins in regions.items() if (model.background[bins] < 0).any()]
    if names:
        raise InputError(
            f"The background is negative in a bin of {listed(names)}. Merge that bin with another."
        )
    edges = pd.DataFrame(index=range(len(model.background)))
    return Prediction(regions, edges, counts, np.zeros(1), lambda _: model, workspace=spec)
