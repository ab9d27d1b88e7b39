"""The cells of one column in one unit, where they were written in several, or some with none."""

import re

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.io.dataset import Notes

_PREFIXES = dict(zip("pnuµμmchkMG", (1e-12, 1e-9, *[1e-6] * 3, 1e-3, 1e-2, 1e2, 1e3, 1e6, 1e9), strict=True))
_PREFIXED = re.compile(r"([pnuµμmchkMG]?)(m|g|s|V|A|W|Hz|Pa|bar|Torr|[Oo]hm|Ω|F|H|N|J|[lL]|eV|Wh|B)")
_SIZES: dict[str, tuple[str, float]] = {
    **{"bar": ("Pa", 1e5), "Torr": ("Pa", 101325 / 760), "psi": ("Pa", 6894.757), "Å": ("m", 1e-10)},
    **{"min": ("s", 60), "sec": ("s", 1), "h": ("s", 3600), "hr": ("s", 3600), "slm": ("sccm", 1e3)},
    **{"%": ("", 1e-2), "‰": ("", 1e-3), "ppm": ("", 1e-6), "ppb": ("", 1e-9), "l": ("L", 1)},
    **dict.fromkeys(["ohm", "Ohm"], ("Ω", 1)) | dict.fromkeys(["°C", "℃", "degC", "deg C"], ("C", 1)),
}
UNIT = rf"{_PREFIXED.pattern}|{'|'.join(_SIZES)}|[€$£¥KC]|°F?|rpm|sccm|degF?|dBm?"
_LONE_PREFIX = re.compile("[pnuµμmkMG]?")


def _size(unit: str) -> tuple[str, float]:
    """What a unit measures, and how much of it: mV is a thousandth of V."""
    prefix, stem = match.groups() if (match := _PREFIXED.fullmatch(unit)) else ("", unit)
    base, size = _SIZES.get(stem, (stem, 1))
    return base.casefold(), size * _PREFIXES.get(prefix, 1)


def in_one_unit(name: str, cells: pd.DataFrame, is_wanted: bool, notes: Notes) -> pd.Series:
    """Each distinct cell, given by `value`, `unit` and `count`: converted, or NaN if of another kind."""
    values, is_plain = cells["value"], cells["value"].notna() & (cells["unit"] == "")
    counts = cells.dropna().groupby("unit")["count"].sum()
    unit, *_ = named = sorted(filter(None, counts.index), key=lambda each: (-counts[each], _size(each)[1]))
    are_prefixes = all(map(_LONE_PREFIX.fullmatch, named))
    kinds = {each: ("", _PREFIXES[each]) if are_prefixes else _size(each) for each in named}
    sizes = {each: size for each, (base, size) in kinds.items() if base == kinds[unit][0]}
    strays, wanted = [each for each in named if each not in sizes], sizes[unit]
    logs = np.log10(values.abs().replace([0, np.inf], np.nan))
    plain, own = logs[is_plain], logs + np.log10(cells["unit"].map(sizes) / wanted)
    are_apart = plain.min() > own.max() + 0.5 or plain.max() < own.min() - 0.5
    is_few, is_whole = len(cells) <= 20, not (values % 1).any()
    is_known, is_varied = bool(re.fullmatch(UNIT, unit)), (cells["unit"] == unit).sum() >= 8 and not strays
    is_doubtful = unit.isalpha() and (len(unit) == 1 or not is_known)
    is_doubtful &= not (is_varied and (is_known or (len(plain) and not are_apart)))
    is_rare = not are_prefixes and 2 * counts[named].sum() < counts.sum()
    is_mixed = counts[strays].sum() > counts.sum() / 20
    are_words = is_doubtful and ((is_whole and (is_few or is_mixed)) or (is_rare and (is_whole or are_apart)))
    if not is_wanted or are_words or (is_mixed and (is_few or len(strays) > 3)):  # such as 2A, or 1.2 beta
        return values.where(is_plain)
    if is_mixed or (named == ["m"] and len(plain) and not are_apart and own.max() - own.min() > 1.5):
        what = f"both {unit!r} and {strays[0]!r}" if strays else "cells with an m that may be milli or metres"
        raise InputError(f"Column {name!r} holds {what}. Write it in one unit, or name it in `exclude`.")
    if len(counts) > 1 and are_prefixes and named not in (["m"], ["M"]):
        unit, wanted = "", 1
    elif are_apart:  # the plain cells are in whichever unit brings them nearest to the others
        middle = own.median() + np.log10(wanted) - plain.median()
        unit, wanted = min((sizes | {"": 1}).items(), key=lambda item: abs(np.log10(item[1]) - middle))
    if (factors := cells["unit"].map(sizes).mask(is_plain, wanted) / wanted).nunique() == 1:
        return values * factors
    notes.gather(f"Mixed units were converted to {unit or 'plain numbers'} in {{}}.", name)
    return (values * factors).map(lambda value: float(f"{value:.14g}"))
