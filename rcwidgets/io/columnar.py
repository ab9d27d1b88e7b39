"""Formats that state their own types: Parquet, ROOT, and DataFrames in memory."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.extras import import_extra
from rcwidgets.io.cleaning import RawTable
from rcwidgets.io.columns import find_part
from rcwidgets.io.dataset import Notes
from rcwidgets.io.limits import check_bytes, check_shape
from rcwidgets.io.words import cell_text, quoted

_FLAT = re.compile(
    r"(std::)?(bool|float|double|u?int\d+_t|Double32_t|Float16_t|string|TString|char\*)(\[\d+\])*"
    r"|std::array<[\w:]+, ?\d+>"
)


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
    """The branches that hold one value, or a fixed number of them, for each event."""
    uproot = import_extra("uproot", "root", "A ROOT file")
    try:
        # Given a name, uproot would take a colon in it for the start of a tree's name or of an address.
        with path.open("rb") as stream, uproot.open(stream) as file:
            trees = file.keys(filter_classname=["TTree", "TNtuple*", "ROOT::RNTuple"], cycle=False)
            if not trees:
                raise InputError("The ROOT file holds no tree. Choose a file of events.")
            if wanted is None and len(trees) > 1:
                raise InputError(f"The ROOT file holds the trees {quoted(trees, 8)}. Set `sheet` to one.")
            name = trees[0] if wanted is None else find_part(trees, wanted, "tree")
            notes.add("(file)", "read", f"ROOT tree {name!r}")
            columns = _branches(file[name], notes)
    except InputError:
        raise
    except Exception as error:  # uproot passes on whatever its decompressors and decoders raise
        raise InputError(f"The ROOT file is damaged ({error}). Copy it again.") from error
    return read_frame(pd.DataFrame(columns), notes)


def _branches(tree: Any, notes: Notes) -> dict[str, np.ndarray]:
    leaves = {
        name: branch for name, branch in tree.items() if not branch.keys() or "array<" in branch.typename
    }
    flat = {name: branch for name, branch in leaves.items() if _FLAT.fullmatch(branch.typename)}
    check_shape(tree.num_entries, len(flat))
    columns: dict[str, np.ndarray] = {}
    for name, branch in leaves.items():
        if name not in flat:
            notes.add(name, "left out", f"{branch.typename} is not one value for each event")
        elif (values := branch.array(library="np")).ndim == 1:
            columns[name] = values
        else:
            columns |= {f"{name}[{k}]": part for k, part in enumerate(values.reshape(len(values), -1).T)}
    return columns
