"""Settings that give a number for each of some names, kept as `name=value` so that any form can hold them."""

import math
from collections.abc import Iterable, Mapping
from typing import Any


def as_pairs(values: Any, setting: str) -> Any:
    """The values of all settings, with a mapping for `setting` spelt out."""
    if not isinstance(values, dict) or not isinstance(given := values.get(setting), Mapping):
        return values
    return values | {setting: [f"{name}={value}" for name, value in given.items()]}


def named_numbers(pairs: Iterable[str], word: str | None = None) -> dict[str, float | None]:
    """`word` may stand in place of a number, and gives None. Raises a validator's `ValueError`."""
    found: dict[str, float | None] = {}
    for pair in pairs:
        name, _, text = (part.strip() for part in pair.rpartition("="))
        if name.casefold() in map(str.casefold, found):
            raise ValueError(f"Give {name!r} once")
        try:
            found[name] = number = None if text.casefold() == word else float(text)
        except ValueError:
            number = math.nan
        if not name or not math.isfinite(number or 0):
            raise ValueError(
                f"Write each as a name, an equals sign and a number{f' or {word}' if word else ''}"
            )
    return found
