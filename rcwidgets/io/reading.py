"""A file or a DataFrame to a `Dataset`."""

import os
from pathlib import Path

import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Settings
from rcwidgets.io.cleaning import RawTable, clean_table
from rcwidgets.io.columnar import read_frame, read_parquet, read_root
from rcwidgets.io.columns import DOUBTS
from rcwidgets.io.dataset import Data, Dataset, Notes, describe_frame
from rcwidgets.io.delimited import read_delimited
from rcwidgets.io.unpacking import ZIP, unpacked_bytes
from rcwidgets.io.workbooks import read_workbook

FRAME_NAME = "DataFrame"
"""The source's name for a table that came from memory, and so has no path."""
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_table(data: Data, settings: Settings) -> Dataset:
    """The table, with an audit of how it was read. A file's format is told by its content."""
    if isinstance(data, Dataset):
        return data
    notes = Notes()
    if isinstance(data, pd.DataFrame):
        name, origin = FRAME_NAME, None
        frame = clean_table(read_frame(data, notes), settings, notes)
    elif isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        name, origin = path.name, str(path)
        try:
            frame = clean_table(_read_file(path, settings, notes), settings, notes)
        except OSError as error:
            raise InputError(f"Cannot read {origin!r}: {error.strerror}. Check the path.") from None
        except InputError as error:
            raise InputError(f"{name}: {_doubts(notes)}{error}") from None
        frame.attrs = {DOUBTS: _doubts(notes)} if _doubts(notes) else {}
    else:
        problem = "There is no table" if data is None else f"The data is of type {type(data).__name__}"
        raise InputError(f"{problem}. Give a pandas DataFrame or the path of a file.")
    source = describe_frame(frame, name, path=origin, warnings=notes.all_warnings())
    return Dataset(frame, source, tuple(notes.audit))


def _doubts(notes: Notes) -> str:
    """The warnings about the file as a whole, which may be the real cause of a refusal."""
    return "".join(f"{e.reason} " for e in notes.audit if e.column == "(file)" and e.reason in notes.warnings)


def _read_file(path: Path, settings: Settings, notes: Notes) -> RawTable:
    if path.is_file():  # a pipe can be read only once
        with path.open("rb") as stream:
            magic = stream.read(5)
        if magic == b"PAR1\x15":
            return read_parquet(path, notes)
        if magic == b"root\0":
            return read_root(path, settings.sheet, notes)
    raw = unpacked_bytes(path, notes)
    read = read_workbook if raw.startswith((ZIP, _OLD_EXCEL)) else read_delimited
    return read(raw, settings, notes)
