"""Formats that state their own types: Parquet, ROOT, and DataFrames in memory."""

from pathlib import Path

import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.extras import import_extra
from rcwidgets.io.cleaning import RawTable
from rcwidgets.io.dataset import Notes
from rcwidgets.io.limits import check_bytes, check_shape
from rcwidgets.io.root_files import root_table
from rcwidgets.io.words import cell_text


def read_frame(frame: pd.DataFrame, notes: Notes) -> RawTable:
    """An index that has a name or holds dates becomes a column. The caller's frame is never changed."""
    check_shape(*frame.shape)
    names = [
        " ".join(filter(None, map(cell_text, name))) if isinstance(name, tuple) else cell_text(name)
        for name in frame.columns.tolist()
    ]
    body = frame.set_axis(range(len(names)), axis=1).reset_index(drop=True)
    labels = {}
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        name = cell_text(level.name) or ("time" if level.dtype.kind == "M" else "")
        if name and name not in names:
            # Whole numbers in an index label the rows. They measure nothing.
            labels[name] = level.astype("str").astype("category") if level.dtype.kind in "iu" else level
            notes.add(name, "read from the index", "the index has a name or holds dates")
    if labels:
        body = pd.concat([pd.DataFrame(labels), body], axis=1, ignore_index=True)
    return RawTable([*labels, *names], body, is_typed=True)


def read_parquet(path: Path, notes: Notes) -> RawTable:
    arrow = import_extra("pyarrow", "parquet", "A Parquet file")
    parquet = import_extra("pyarrow.parquet", "parquet", "A Parquet file")
    try:
        with path.open("rb") as stream, parquet.ParquetFile(stream) as file:
            about = file.metadata
            check_shape(about.num_rows, about.num_columns)
            size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
            check_bytes(size, path.stat().st_size)
            frame = file.read(use_pandas_metadata=True).to_pandas()
    except (arrow.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is damaged ({error}). Copy or export it again.") from None
    notes.add("(file)", "read", "Parquet")
    return read_frame(frame, notes)


def read_root(path: Path, wanted: str | None, notes: Notes) -> RawTable:
    return read_frame(root_table(path, wanted, notes), notes)
