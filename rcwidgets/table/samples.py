"""The runs and weights of simulated events, as the separation study and the signal fit both read them."""

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError, suggestion
from rcwidgets.display.blocks import counted
from rcwidgets.io.words import folded
from rcwidgets.table.encoding import cell_labels, numbers

MOST_CHANGE = 3.0
"""A varied run whose total is this many times the nominal one, or this share of it, is wrongly scaled."""
MOST_SAMPLES = 50
NOMINAL = "nominal"
_UNSHIFTED = ("", NOMINAL, "central", "cv", "none")


def is_nominal(name: str) -> bool:
    return name.casefold() in _UNSHIFTED


def find_name(names: list[str], wanted: str, setting: str, what: str) -> int:
    if folded(wanted) not in (known := [*map(folded, names)]):
        raise InputError(f"`{setting}` names {wanted!r}, which is not {what}. {suggestion(wanted, names)}")
    return known.index(folded(wanted))


def run_numbers(column: pd.Series, is_data: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Each row's run, and the names of the varied ones. The central run and real data are run 0."""
    codes, texts = cell_labels(column.mask(is_data))
    names = [text for text in dict.fromkeys(texts) if not is_nominal(text)]
    run = (pd.Index(names, dtype=object).get_indexer(texts) + 1)[codes]
    if names and run[~is_data].all():
        raise InputError(
            f"Column {column.name!r} has no central run, only such as {names[0]!r}. Leave it empty, or write "
            f"{NOMINAL}, in the central run's rows."
        )
    return run, names


def event_weights(column: pd.Series, is_data: np.ndarray) -> np.ndarray:
    """Real data need no weight."""
    weight = numbers(column)
    weight = np.where(is_data & np.isnan(weight), 1.0, weight)
    if bad := int((~np.isfinite(weight)).sum()):
        raise InputError(
            f"Column {column.name!r} is empty or infinite in {counted(bad, 'row')}. Give every simulated "
            "event a weight, in every table, or remove those rows."
        )
    return weight
