"""One table or several to one list of events, each with its sample, its variation and its weight."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.display.blocks import strong
from rcwidgets.io.columns import find_column
from rcwidgets.io.dataset import Dataset, Notes
from rcwidgets.io.reading import read_table
from rcwidgets.studies.separation.settings import SeparationSettings
from rcwidgets.table.outcomes import binary_outcome
from rcwidgets.table.samples import NOMINAL, event_weights, is_nominal, run_numbers
from rcwidgets.table.selection import select_rows


@dataclass(frozen=True)
class Samples:
    frame: pd.DataFrame
    """The user's columns, for the events of all tables."""
    labels: pd.DataFrame
    """For each of them: `sample`, `variation`, `weight`, and `row`, its place in its own table."""
    target: str
    weight: str | None

    def rows(self, sample: str, variation: str = NOMINAL) -> np.ndarray:
        return ((self.labels["sample"] == sample) & (self.labels["variation"] == variation)).to_numpy()

    @property
    def central(self) -> np.ndarray:
        """The unshifted simulation, on which models are trained and measured."""
        return self.rows("signal") | self.rows("background")

    @property
    def variations(self) -> list[str]:
        return [name for name in self.labels["variation"].unique() if name != NOMINAL]


def gather_samples(dataset: Dataset, settings: SeparationSettings, notes: Notes) -> Samples:
    split = settings.background is not None or settings.background_sheet is not None
    target = settings.target or ("sample" if split or "sample" in dataset.frame else None)
    if target is None:
        raise InputError(
            "Set `target` to the column that tells signal from background, or `background` to a second file."
        )
    if not split:
        target = find_column(dataset.frame, target, "target")
    frame = pd.concat(_read_tables(dataset, settings, target, split, notes))
    row, frame = frame.index.to_numpy(), frame.reset_index(drop=True)
    labels = pd.DataFrame(
        {"sample": _sample_of(frame[target], "signal" if split else settings.positive, notes)}
    )
    labels = labels.assign(variation=NOMINAL, weight=1.0, row=row)
    frame, labels = (table[labels["sample"].notna()].reset_index(drop=True) for table in (frame, labels))
    is_data = (labels["sample"] == "data").to_numpy()
    if "variation" in frame:
        run, names = run_numbers(frame["variation"], is_data)
        labels["variation"] = np.array([NOMINAL, *names])[run]
    weight = settings.weight or ("weight" if target == "sample" and "weight" in frame else None)
    if weight is not None:
        weight = find_column(frame, weight, "weight")
        labels["weight"] = event_weights(frame[weight], is_data)
        notes.remarks += [f"{strong(weight)} was taken as the events' weight."] * (settings.weight is None)
    samples = Samples(frame, labels, target, weight)
    for name in ("signal", "background"):
        if not labels["weight"][samples.rows(name)].sum() > 0:
            raise InputError(
                f"The unshifted {name} has no events, or no total weight above zero. Check `target` and "
                f"`weight`. In a column named variation, leave unshifted events empty or call them {NOMINAL}."
            )
    return samples


def _read_tables(
    dataset: Dataset, settings: SeparationSettings, target: str, split: bool, notes: Notes
) -> list[pd.DataFrame]:
    def read(path: str, role: str, sheet: str | None = None) -> pd.DataFrame:
        alike = Path(path).suffix == Path(dataset.source.path or path).suffix
        other = read_table(path, settings.replace(sheet=sheet or (settings.sheet if alike else None)))
        other = select_rows(other, settings.where)  # a preselection must hold for every sample
        source = other.source
        notes.add("(file)", f"read as {role}", f"{source.name}, {source.n_rows:,} rows")
        notes.audit.extend(
            entry._replace(reason=f"{entry.reason} (in {source.name})") for entry in other.audit
        )
        notes.warnings.extend(f"{source.name}: {warning}" for warning in source.warnings)
        return other.frame

    tables = [dataset.frame]
    if split:
        if (path := settings.background or dataset.source.path) is None:
            raise InputError("`background_sheet` needs a file. Set `background` to its path.")
        background = read(path, "background", settings.background_sheet)
        tables = [dataset.frame.assign(**{target: "signal"}), background.assign(**{target: "background"})]
    if settings.real_data is not None:
        tables.append(read(settings.real_data, "real data").assign(**{target: "data"}))
    names = [Path(Path(path).name.removesuffix(".gz")).stem for path in settings.variations]
    for path, name in zip(settings.variations, names, strict=True):
        table = read(path, "a shifted simulation")
        if target not in table:
            raise InputError(f"{path!r} needs a column {target!r} that tells its signal from its background.")
        label = path if names.count(name) > 1 or is_nominal(name) else name
        tables.append(table if "variation" in table else table.assign(variation=label))
    return tables


def _sample_of(column: pd.Series, positive: str | None, notes: Notes) -> pd.Series:
    """Signal, background or data; empty where the target is."""
    text = column.astype("str").str.strip().str.casefold()
    real = ((text == "data") & ((positive or "").casefold() != "data")).to_numpy()
    if positive is None and (text == "signal").any():
        positive = "signal"
    outcome = binary_outcome(
        column[~real].to_frame(), str(column.name), positive, meaning="signal", notes=notes
    )
    sample = np.where(real, np.array("data", object), np.array(None))
    sample[np.flatnonzero(~real)[outcome.rows]] = np.where(outcome.y, "signal", "background")
    return pd.Series(sample, dtype="str")
