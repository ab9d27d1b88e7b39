"""ROOT files: a tree of events, or histograms."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.extras import import_extra
from rcwidgets.io.columns import find_part
from rcwidgets.io.dataset import Notes
from rcwidgets.io.limits import check_shape
from rcwidgets.io.words import quoted

LEADING = 4
"""Values kept of a branch of varying length. It is fixed, so that all files give the same columns."""

_NUMBER = r"(std::)?(bool|float|double|u?int\d+_t|Double32_t|Float16_t)"
_FLAT = re.compile(rf"({_NUMBER}|(std::)?string|TString|char\*)(\[\d+\])*|std::array<[\w:]+, ?\d+>")
_VARYING = re.compile(rf"{_NUMBER}\[\]|(std::vector|ROOT::(VecOps::)?RVec)<{_NUMBER}>")
_LEAF_LIST = re.compile(r"struct \{.*\}(\[\d*\])*")
_VARIED = re.compile(r".+(Up|Down|[\W_](up|down))")


def root_table(path: Path, wanted: str | None, notes: Notes) -> pd.DataFrame:
    """A row for each event of a tree; in a file without one, for each bin of its histograms."""
    uproot = import_extra("uproot", "root", "A ROOT file")
    try:
        # Given a name, uproot would take a colon in it for the start of a tree's name or of an address.
        with path.open("rb") as stream, uproot.open(stream) as file:
            trees = file.keys(filter_classname=["TTree", "TNtuple*", "ROOT::RNTuple"], cycle=False)
            if not trees:
                return _histograms(file, notes)
            if wanted is None and len(trees) > 1:
                raise InputError(f"The ROOT file holds the trees {quoted(trees, 8)}. Set `sheet` to one.")
            name = trees[0] if wanted is None else find_part(trees, wanted, "tree")
            notes.add("(file)", "read", f"ROOT tree {name!r}")
            return pd.DataFrame(dict(_branches(file[name], notes)))
    except InputError:
        raise
    except Exception as error:  # uproot passes on whatever its decompressors and decoders raise
        raise InputError(f"The ROOT file is damaged ({error}). Copy it again.") from error


def _branches(tree: Any, notes: Notes) -> Iterator[tuple[str, np.ndarray]]:
    readable = {}
    for name, branch in tree.items():
        if any(kind.fullmatch(branch.typename) for kind in (_FLAT, _VARYING, _LEAF_LIST)):
            readable[name] = branch
        elif not branch.keys():
            notes.add(name, "left out", f"{branch.typename} is neither a value nor a list of numbers")
    check_shape(
        tree.num_entries, sum(1 if _FLAT.fullmatch(b.typename) else LEADING for b in readable.values())
    )
    for name, branch in readable.items():
        if _FLAT.fullmatch(branch.typename):
            yield from _fixed(name, branch.array(library="np"))
        else:
            counter = getattr(branch, "count_branch", None)
            is_counted = counter is not None and counter.name in readable
            yield from nested_columns(name, branch.array(library="ak"), is_counted, notes)


def _fixed(name: str, values: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    if values.ndim == 1:
        yield name, values
    else:
        yield from ((f"{name}[{k}]", part) for k, part in enumerate(values.reshape(len(values), -1).T))


def nested_columns(
    name: str, values: Any, is_counted: bool, notes: Notes
) -> Iterator[tuple[str, np.ndarray]]:
    """Of an Awkward array: each leaf of a leaf list, and a varying list as its count and first values."""
    ak = import_extra("awkward", "root", "A ROOT file")
    if values.fields:
        for leaf in values.fields:
            yield from nested_columns(f"{name}.{leaf}", values[leaf], is_counted, notes)
    elif "var" not in str(values.type):
        yield from _fixed(name, ak.to_numpy(values))
    else:
        if not is_counted:
            yield f"{name}.count", ak.to_numpy(ak.num(values))
        leading = ak.pad_none(ak.values_astype(values, float), LEADING, clip=True)
        notes.add(name, "split", f"varies in length: its count and its first {LEADING} values are kept")
        yield from _fixed(name, np.ma.filled(ak.to_numpy(leading), np.nan))


def _histograms(file: Any, notes: Notes) -> pd.DataFrame:
    """A folder is a region. Beside `ttbar`, the histogram `ttbar_jesUp` is that sample in the run `jesUp`."""
    paths = list(dict.fromkeys(file.keys(filter_classname="TH1*", cycle=False)))
    if not paths:
        raise InputError(
            "The ROOT file holds no tree and no histogram of one dimension. Choose another file."
        )
    parts, n_rows = [], 0
    for path in paths:
        histogram, (folder, _, name) = file[path], path.rpartition("/")
        owners = [other for other in paths if path.startswith(f"{other}_") and not _VARIED.fullmatch(other)]
        owner = max(owners, key=len) if owners and _VARIED.fullmatch(name) else path
        check_shape(n_rows := n_rows + len(histogram.axis()), 6)
        columns = {
            "sample": owner.rpartition("/")[2],
            "region": folder or "events",
            "variation": path[len(owner) + 1 :] or "nominal",
            "energy": (histogram.axis().edges()[1:] + histogram.axis().edges()[:-1]) / 2,
            "weight": histogram.values().astype(float),
            "yield_error": histogram.errors(),
        }
        parts.append(pd.DataFrame(columns))
        if histogram.values(flow=True)[[0, -1]].any():
            notes.gather("The underflow and overflow of {} were left out.", path)
    notes.add("(file)", "read", f"{len(paths):,} ROOT histograms, with each bin's centre as its energy")
    return pd.concat(parts, ignore_index=True)
