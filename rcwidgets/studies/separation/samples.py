"""One table or several to one list of events, each with its sample, its variation and its weight."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.pairs import named_numbers
from rcwidgets.display.blocks import strong
from rcwidgets.io.columns import find_column
from rcwidgets.io.dataset import Dataset, Notes
from rcwidgets.studies.separation.files import expanded, file_names, read_sample, stem
from rcwidgets.studies.separation.settings import SeparationSettings
from rcwidgets.table.outcomes import binary_outcome
from rcwidgets.table.samples import MOST_SAMPLES, NOMINAL, event_weights, find_name, run_numbers


@dataclass(frozen=True)
class Samples:
    frame: pd.DataFrame
    """The user's columns, for the events of all tables."""
    labels: pd.DataFrame
    """For each of them: `sample`, `name` (the same, but with the kind of background), `variation`, `scale`,
    `weight` (scaled), and `row`, its place in its own table."""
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
    split = bool(settings.background) or settings.background_sheet is not None
    target = settings.target or ("sample" if split or "sample" in dataset.frame else None)
    if target is None:
        raise InputError(
            "Set `target` to the column that tells signal from background, or `background` to a second file."
        )
    if not split:
        target = find_column(dataset.frame, target, "target")
    tables, aliases = _read_tables(dataset, settings, target, split, notes)
    frame = pd.concat(tables)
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
    labels["name"], labels["scale"] = (
        _named(labels, frame[target]),
        _scales(labels, frame[target], aliases, settings, notes),
    )
    labels["weight"] *= labels["scale"]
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
) -> tuple[list[pd.DataFrame], dict[str, str]]:
    """The tables, and the sample that each file's name stands for."""
    main = expanded([dataset.source.path], "data") if dataset.source.path else []
    real, shifted = (expanded(getattr(settings, name), name, main) for name in ("real_data", "variations"))
    backgrounds = expanded(settings.background, "background", [*main, *real, *shifted])

    def read(path: str, role: str, sheet: str | None = None) -> pd.DataFrame:
        alike = Path(path).suffix == Path(dataset.source.path or path).suffix
        return read_sample(
            path, role, settings.replace(sheet=sheet or (settings.sheet if alike else None)), notes
        )

    tables, aliases = [dataset.frame], {}
    if split:
        if not (paths := backgrounds or main):
            raise InputError("`background_sheet` needs a file. Set `background` to its path.")
        names = file_names(paths) if len(backgrounds) > 1 else ["background"] * len(paths)
        aliases = {stem(path): "signal" for path in main} | dict(
            zip(map(stem, backgrounds), names, strict=False)
        )
        tables = [dataset.frame.assign(**{target: "signal"})]
        for path, name in zip(paths, names, strict=True):
            tables.append(read(path, "background", settings.background_sheet).assign(**{target: name}))
    tables += [read(path, "real data").assign(**{target: "data"}) for path in real]
    for path, name in zip(shifted, file_names(shifted), strict=True):
        table = read(path, "a shifted simulation")
        if target not in table:
            raise InputError(f"{path!r} needs a column {target!r} that tells its signal from its background.")
        tables.append(table if "variation" in table else table.assign(variation=name))
    return tables, aliases


def _named(labels: pd.DataFrame, target: pd.Series) -> pd.Series:
    """Each event's sample, with the target's value for a background if there are a few kinds."""
    is_background, kinds = labels["sample"] == "background", target.astype("str").str.strip()
    central = kinds[is_background & (labels["variation"] == NOMINAL)].unique()
    if not 1 < len(central) <= MOST_SAMPLES - 2 or not kinds[is_background].isin(central).all():
        return labels["sample"]
    return labels["sample"].mask(is_background, kinds)


def _scales(
    labels: pd.DataFrame,
    target: pd.Series,
    aliases: dict[str, str],
    settings: SeparationSettings,
    notes: Notes,
) -> np.ndarray:
    """By event. A sample goes by its value in the target, by its file, or as signal or background."""
    scale = np.ones(len(labels))
    if not settings.scales:
        return scale
    own, simulated = target.astype("str").str.strip(), labels["sample"] != "data"
    members = {name: own == value for name, value in aliases.items()} | {
        name: own == name for name in own[simulated].unique()
    }
    members |= {name: labels["sample"] == name for name in ("signal", "background")}
    missed = set(labels["variation"][simulated & ~own.isin(own[labels["variation"] == NOMINAL])])
    for name, factor in named_numbers(settings.scales).items():
        rows = list(members.values())[find_name(list(members), name, "scales", "a simulated sample")]
        if missed and name.casefold() not in ("signal", "background"):
            raise InputError(
                f"The variation {min(missed)!r} does not name its samples as the unshifted simulation does, "
                f"so the scale of {name!r} cannot reach it. Name them alike in column {target.name!r}."
            )
        scale[rows] *= factor or 1
        notes.add("(rows)", "scaled", f"{name}: {rows.sum():,} events, by {factor:g}")
    return scale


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
