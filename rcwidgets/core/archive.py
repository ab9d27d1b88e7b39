"""A zip of one JSON manifest and NumPy arrays. Nothing in it is pickled, so opening one runs no code."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
from pydantic import BaseModel

from rcwidgets.core.errors import InputError
from rcwidgets.core.writing import writing_to

FORMAT = 1
MOST_BYTES = 4 * 10**9
"""Unpacked. A result holds no copy of the table, and is far smaller."""
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),  # the zip
    *(LookupError, TypeError, ValueError, AttributeError),  # the manifest
    *(MemoryError, OverflowError, SyntaxError, TokenError),  # an array's header
)


def write_archive(path: str | Path, kind: str, content: Mapping[str, Any]) -> None:
    """Write `content` whole or not at all. `kind` says what it is, such as "result"."""
    path = Path(path).expanduser()
    arrays: list[np.ndarray] = []
    manifest = {"format": FORMAT, "kind": kind, "content": _encode(content, arrays)}
    draft = path.with_name(f".{uuid4().hex}.partial")
    with writing_to(path, "Choose another place."):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.writestr("manifest.json", json.dumps(manifest))
                for number, array in enumerate(arrays):
                    with archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as member:
                        np.lib.format.write_array(member, array, allow_pickle=False)
            draft.replace(path)
        finally:
            if draft.exists():
                draft.unlink()


def is_archive(path: str | Path) -> bool:
    """Whether a file is one of these archives, and not some other zip such as a workbook."""
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            return "manifest.json" in archive.namelist()
    except (OSError, *_DAMAGE):
        return False


@contextmanager
def open_archive(path: str | Path, kind: str) -> Iterator[dict[str, Any]]:
    """The content of an archive. If it cannot be rebuilt inside the block, the file is reported damaged."""
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise InputError(
                    f"{str(path)!r} unpacks to more than {MOST_BYTES / 1e9:g} GB, the limit. "
                    f"Check that it is a saved {kind}."
                )
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"{str(path)!r} was saved by a newer rcwidgets (format {manifest['format']}; "
                    f"this one reads {FORMAT}). Upgrade rcwidgets."
                )
            if manifest["kind"] != kind:
                raise InputError(f"{str(path)!r} holds a {manifest['kind']}. Choose a saved {kind}.")
            yield _decode(manifest["content"], archive)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from None
    except _DAMAGE as error:
        raise InputError(
            f"{str(path)!r} is damaged, or is not a {kind} that this rcwidgets knows. "
            "Copy it again, upgrade rcwidgets, or rerun the study."
        ) from error


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """Every JSON object in the output has one key that names its type, so user text is never a key."""
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, pd.DataFrame):
        if not value.columns.is_unique:
            raise ValueError("A stored table needs unique column names.")
        return {"table": [[name, _encode_column(column, arrays)] for name, column in value.items()]}
    if isinstance(value, BaseModel | Mapping):
        return {"record": [[key, _encode(item, arrays)] for key, item in dict(value).items()]}
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _encode_column(column: pd.Series, arrays: list[np.ndarray]) -> Any:
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return _encode(column.to_numpy(), arrays)
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = _encode_column(column.cat.categories.to_series(), arrays)
        return {"category": [_encode(column.cat.codes.to_numpy(), arrays), levels, column.cat.ordered]}
    cells = column.astype(object).where(column.notna(), None).tolist()
    plain = [cell if isinstance(cell, str | int | float | None) else str(cell) for cell in cells]
    return {"cells": [str(column.dtype), plain]}


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_decode(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, body),) = value.items()
    if tag == "array":
        with archive.open(f"arrays/{body}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    if tag == "cells":
        return pd.Series(body[1], dtype=body[0])
    if tag == "category":
        return pd.Categorical.from_codes(*_decode(body, archive))
    if tag not in ("table", "record"):
        raise ValueError(f"unknown tag {tag!r}")
    items = {key: _decode(item, archive) for key, item in body}
    return pd.DataFrame(items) if tag == "table" else items
