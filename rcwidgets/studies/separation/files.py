"""The files of a study's samples: patterns spelt out, names given, and each read as the main table is."""

import os
from collections.abc import Iterable
from glob import glob, has_magic
from pathlib import Path

import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.io.dataset import Dataset, Notes, describe_frame
from rcwidgets.io.reading import read_table
from rcwidgets.studies.separation.settings import SeparationSettings
from rcwidgets.table.samples import is_nominal
from rcwidgets.table.selection import select_rows


def is_pattern(path: object) -> bool:
    return (
        isinstance(path, str | os.PathLike)
        and has_magic(os.fspath(path))
        and not Path(path).expanduser().exists()
    )


def expanded(paths: Iterable[str], setting: str, taken: Iterable[str] = ()) -> list[str]:
    """Each file once. A pattern passes over the files that are `taken` for another purpose."""
    others = {Path(path).expanduser().resolve() for path in taken}
    found: dict[Path, str] = {}
    for path in paths:
        matches = [path]
        if is_pattern(path):
            matches = sorted(glob(str(Path(path).expanduser())))  # noqa: PTH207
            matches = [
                match for match in matches if Path(match).is_file() and Path(match).resolve() not in others
            ]
        if not matches:
            raise InputError(f"`{setting}` is {path!r}, which matches no further file. Check the pattern.")
        found |= {Path(match).expanduser().resolve(): match for match in matches}
    return list(found.values())


def stem(path: str) -> str:
    return Path(Path(path).name.removesuffix(".gz")).stem


def file_names(paths: list[str]) -> list[str]:
    """Their stems; or where that would be ambiguous, their paths."""
    stems = [stem(path).casefold() for path in paths]
    return [
        path if stems.count(name) > 1 or is_nominal(name) or name in ("signal", "data") else stem(path)
        for path, name in zip(paths, stems, strict=True)
    ]


def read_sample(path: str, role: str, settings: SeparationSettings, notes: Notes) -> pd.DataFrame:
    table = read_table(path, settings)
    try:
        table = select_rows(table, settings.where)  # a preselection must hold for every sample
    except InputError as error:
        raise InputError(f"{table.source.name}: {error}") from None
    source = table.source
    notes.add("(file)", f"read as {role}", f"{source.name}, {source.n_rows:,} rows")
    notes.audit.extend(entry._replace(reason=f"{entry.reason} (in {source.name})") for entry in table.audit)
    notes.warnings.extend(f"{source.name}: {warning}" for warning in source.warnings)
    return table.frame


def read_pattern(pattern: str, settings: SeparationSettings) -> Dataset:
    """The files that match, one after another, as the main table."""
    notes = Notes()
    frames = [
        read_sample(path, "a part of the main table", settings, notes) for path in expanded([pattern], "data")
    ]
    frame = pd.concat(frames, ignore_index=True)
    source = describe_frame(frame, Path(pattern).name, path=pattern, warnings=tuple(notes.warnings))
    return Dataset(frame, source, tuple(notes.audit))
