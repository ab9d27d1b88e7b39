"""A loaded table, with its origin and the record of what was done to it."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from rcwidgets.core.facts import Source
from rcwidgets.core.settings import Settings
from rcwidgets.io.words import quoted

AnySettings = TypeVar("AnySettings", bound=Settings)


class Entry(NamedTuple):
    """One line of the audit. `column` is "(file)" or "(rows)" where no single column is meant."""

    column: str
    action: str
    reason: str


@dataclass
class Notes:
    """What there is to tell of a table: lines for the audit, and warnings and remarks for the summary."""

    audit: list[Entry] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    gathered: dict[str, dict[str, None]] = field(default_factory=dict)

    def add(self, column: str, action: str, reason: str) -> None:
        self.audit.append(Entry(column, action, reason))

    def warn(self, column: str, action: str, sentence: str) -> None:
        self.add(column, action, sentence)
        self.warnings.append(sentence)

    def emptied(self, column: str, count: int, what: str) -> None:
        self.add(column, "cells emptied", f"{what}, in {count:,} of its cells")

    def gather(self, sentence: str, column: str) -> None:
        """A warning that is given once for all the columns it concerns. They take the place of `{}`."""
        self.gathered.setdefault(sentence, {})[column] = None

    def all_warnings(self) -> tuple[str, ...]:
        return (*self.warnings, *(text.format(quoted([*of], 3)) for text, of in self.gathered.items()))


def audit_table(entries: Iterable[Entry]) -> pd.DataFrame:
    return pd.DataFrame(list(entries), columns=list(Entry._fields), dtype="str")


@dataclass(frozen=True, repr=False)
class Dataset:
    frame: pd.DataFrame
    """Unique text names, a range index, and columns that are numbers, booleans, dates or text."""
    source: Source
    audit: tuple[Entry, ...] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Settings that suit a built-in table, such as its target."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """What a study's loader passes on to its run, such as a simulator's planted truth."""

    def __repr__(self) -> str:
        return f"<{self.source.label}: {self.source.n_rows:,} rows, {self.source.n_columns:,} columns>"

    def complete(self, settings: AnySettings) -> AnySettings:
        """The settings, with this table's defaults wherever the user chose nothing."""
        return settings.with_defaults(self.defaults)


Data: TypeAlias = pd.DataFrame | Dataset | str | os.PathLike[str] | None


def number_columns(frame: pd.DataFrame) -> np.ndarray:
    """Which columns hold numbers or booleans."""
    return np.array([dtype.kind in "biuf" for dtype in frame.dtypes], dtype=bool)


def number_block(frame: pd.DataFrame, chosen: np.ndarray) -> np.ndarray:
    """The chosen columns as floats, in one call: pandas is slow column by column. It may be a view."""
    return frame.iloc[:, chosen].to_numpy(dtype=float, na_value=np.nan)


def describe_frame(frame: pd.DataFrame, name: str, **origin: Any) -> Source:
    """The source of a table in memory. `origin` holds further fields, such as `simulated`."""
    digest = hashlib.sha256("\0".join(map(str, frame.columns)).encode())
    numeric = number_columns(frame)
    digest.update(np.ascontiguousarray(number_block(frame, numeric).T).data)
    if not numeric.all():
        digest.update(pd.util.hash_pandas_object(frame.iloc[:, ~numeric], index=False).to_numpy().tobytes())
    return Source(name=name, sha256=digest.hexdigest(), n_rows=len(frame), n_columns=frame.shape[1], **origin)
