"""What each row of a table is: signal, a named background or data, and in which region."""

import re
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.display.blocks import listed
from rcwidgets.io.columns import find_column
from rcwidgets.io.words import folded
from rcwidgets.studies.signal_fit.settings import SignalFitSettings
from rcwidgets.table.encoding import cell_labels
from rcwidgets.table.samples import MOST_SAMPLES, find_name

SIGNAL, BACKGROUND, DATA = range(3)
_DATA_NAMES = ("data", "data_obs")
_LIKE_DATA = re.compile(r"(real.?|pseudo.?)?data(?!.?driven).*|obs(erved|ervations?)?|measured|asimov.*")
_LIKE_SIGNAL = re.compile(r"signal.*|sig([\W\d_].*)?")


@dataclass(frozen=True)
class Labels:
    """The distinct values of a column, whatever their case, in the order in which they first appear."""

    names: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, column: pd.Series, setting: str) -> "Labels":
        codes, texts = cell_labels(column)
        spelling: dict[str, str] = {}
        for code in pd.unique(codes):
            spelling.setdefault(folded(texts[code]), texts[code].strip())
        if "" in spelling:
            raise InputError(
                f"Column {column.name!r} is empty in some rows. Name the {setting} of every row."
            )
        if len(spelling) > MOST_SAMPLES:
            raise InputError(
                f"Column {column.name!r} has {len(spelling):,} values, too many to be {setting}s. Set "
                f"`{setting}` to another column, or merge some."
            )
        places = pd.Index(list(spelling), dtype=object).get_indexer([*map(folded, texts)])
        return cls(list(spelling.values()), places[codes])


def optional_column(frame: pd.DataFrame, settings: SignalFitSettings, setting: str) -> str | None:
    """A column that may be absent under its usual name, but not under a name that the user gave."""
    name = getattr(settings, setting)
    if name in settings.exclude or (name == setting and name not in frame.columns):
        return None
    return find_column(frame, name, setting)


def data_rows(frame: pd.DataFrame, settings: SignalFitSettings) -> np.ndarray:
    samples = Labels.of(frame[find_column(frame, settings.sample, "sample")], "sample")
    is_data = np.array([folded(name) in _DATA_NAMES for name in samples.names], bool)
    _refuse_alike(samples, ~is_data, _LIKE_DATA, "Call the observed events data", settings)
    return is_data[samples.codes]


def read_samples(frame: pd.DataFrame, settings: SignalFitSettings) -> tuple[Labels, np.ndarray]:
    """The samples, and by sample its kind."""
    samples = Labels.of(frame[find_column(frame, settings.sample, "sample")], "sample")
    kinds = np.full(len(samples.names), BACKGROUND)
    if not settings.signal:
        kinds[[folded(name) == "signal" for name in samples.names]] = SIGNAL
    kinds[[find_name(samples.names, name, "signal", "a sample") for name in settings.signal]] = SIGNAL
    kinds[samples.codes[data_rows(frame, settings)]] = DATA
    remedy = "Name the signal's samples in `signal`, and leave out any others with `where`"
    _refuse_alike(samples, kinds == BACKGROUND, _LIKE_SIGNAL, remedy, settings)
    return samples, kinds


def _refuse_alike(
    samples: Labels, chosen: np.ndarray, pattern: re.Pattern[str], remedy: str, settings: SignalFitSettings
) -> None:
    """A name that could mean signal or data is never taken for a background."""
    if unsure := [repr(name) for name in compress(samples.names, chosen) if pattern.fullmatch(folded(name))]:
        raise InputError(
            f"Column {settings.sample!r} holds {listed(unsure, 3)}, which would be fitted as background. "
            f"{remedy}; or if it is a background, rename it."
        )


def read_regions(frame: pd.DataFrame, settings: SignalFitSettings) -> tuple[Labels, np.ndarray]:
    """The regions, and by region whether it is a control region."""
    column = optional_column(frame, settings, "region")
    if column is None and settings.control_regions:
        raise InputError("`control_regions` needs a column that names each row's region. Set `region` to it.")
    regions = Labels.of(frame[column], "region") if column else Labels(["events"], np.zeros(len(frame), int))
    return regions, control_regions(regions.names, settings)


def control_regions(names: list[str], settings: SignalFitSettings) -> np.ndarray:
    is_control = np.zeros(len(names), bool)
    is_control[
        [find_name(names, name, "control_regions", "a region") for name in settings.control_regions]
    ] = True
    if is_control.all():
        raise InputError(
            "Every region is named in `control_regions`. Leave out the one that holds the signal."
        )
    return is_control
