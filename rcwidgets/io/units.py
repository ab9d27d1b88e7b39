"""The cells of one column in one unit, where they were written in several, or some with none."""

import re

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.io.dataset import Notes

_PREFIXES = {"p": 1e-12, "n": 1e-9, "m": 1e-3, "c": 1e-2, "h": 1e2, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
_PREFIXES |= dict.fromkeys("uµμ", 1e-6)
_PREFIXED = re.compile(r"([pnuµμmchkKMG]?)(m|g|s|V|A|W|Hz|Pa|bar|Torr|[Oo]hm|Ω|F|H|N|J|[lL]|eV|Wh|B)")
_SIZES: dict[str, tuple[str, float]] = {
    **{"bar": ("Pa", 1e5), "Torr": ("Pa", 101325 / 760), "psi": ("Pa", 6894.757), "Å": ("m", 1e-10)},
    **{"min": ("s", 60), "sec": ("s", 1), "h": ("s", 3600), "hr": ("s", 3600), "slm": ("sccm", 1e3)},
    **{"%": ("", 1e-2), "‰": ("", 1e-3), "ppm": ("", 1e-6), "ppb": ("", 1e-9), "l": ("L", 1)},
    **dict.fromkeys(["ohm", "Ohm"], ("Ω", 1)) | dict.fromkeys(["°C", "℃", "degC", "deg C"], ("C", 1)),
}
UNIT = rf"{_PREFIXED.pattern}|{'|'.join(_SIZES)}|[€$£¥KC]|°F?|rpm|sccm|degF?|dBm?"
_ALSO_UNITS = {"m": "milli or metres", "K": "kilo or kelvin", "M": "mega or molar"}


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
    are_prefixes = set(named) <= _PREFIXES.keys() - {"c", "h"}
    kinds = {each: ("", _PREFIXES[each]) if are_prefixes else _size(each) for each in named}
    sizes = {each: size for each, (base, size) in kinds.items() if base == kinds[unit][0]}
    strays, wanted = [each for each in named if each not in sizes], sizes[unit]
    is_mixed = counts[strays].sum() > counts.sum() / 20
    # The orders of magnitude show whether the cells without a unit are in that of the others.
    logs = np.log10(values.abs().replace([0, np.inf], np.nan))
    plain, own = logs[is_plain], logs + np.log10(cells["unit"].map(sizes) / wanted)
    are_apart = plain.min() > own.max() + 0.5 or plain.max() < own.min() - 0.5
    is_odd = not are_prefixes and 2 * counts[named].sum() < counts.sum() and are_apart
    if not is_wanted or _are_labels(cells, unit, strays, is_mixed, is_odd):
        return values.where(is_plain)
    is_either = named == [unit] and unit in _ALSO_UNITS
    if is_mixed or (is_either and len(plain) and not are_apart and own.max() - own.min() > 1.5):
        what = f"both {unit!r} and {strays[0]!r}" if strays else f"{unit!r}, which is {_ALSO_UNITS[unit]}"
        raise InputError(f"Column {name!r} holds {what}. Write it in one unit, or name it in `exclude`.")
    if len(counts) > 1 and are_prefixes and not is_either:
        unit, wanted = "", 1
    elif are_apart:
        middle = own.median() + np.log10(wanted) - plain.median()
        unit, wanted = min((sizes | {"": 1}).items(), key=lambda item: abs(np.log10(item[1]) - middle))
    if (factors := cells["unit"].map(sizes).mask(is_plain, wanted) / wanted).nunique() == 1:
        return values * factors
    notes.gather(f"Mixed units were converted to {unit or 'plain numbers'} in {{}}.", name)
    return (values * factors).map(lambda value: float(f"{value:.14g}"))


def _are_labels(cells: pd.DataFrame, unit: str, strays: list[str], is_mixed: bool, is_odd: bool) -> bool:
    """Whether the letters are no unit, as in 2A or `1.2 beta`. `is_odd` if their few cells do not fit in."""
    is_few, is_whole, n_own = len(cells) <= 20, not (cells["value"] % 1).any(), (cells["unit"] == unit).sum()
    if is_mixed and (is_few or len(strays) > 3):
        return True
    is_known = re.fullmatch(UNIT, unit) is not None
    if not unit.isalpha() or (is_known and len(unit) > 1):
        return False
    is_varied = n_own >= 8 and not is_mixed and (is_known or not is_few or n_own < len(cells))
    return is_odd or (is_whole and not is_varied and (is_few or unit not in _PREFIXES or is_mixed))
