"""Numbers that stand for no measurement: -999 and its kin, overflows, and those that the user lists."""

from collections.abc import Iterable

import numpy as np

from rcwidgets.io.dataset import Notes

_USUAL = (
    *(-999.0, -9999.0, -99999.0, -999999.0, -999.9, -999.99, -9999.9, -9999.99, -999.25),
    *(9.9e37, -9.9e37, 9.91e37),  # an overload, or no reading, from an instrument that speaks SCPI
)
_HUGE = 1e15


class Markers:
    def __init__(self, listed: Iterable[float]) -> None:
        self.listed, self.usual = _with_twins(listed), _with_twins(_USUAL)
        self.every = np.unique([*self.listed, *self.usual])

    def may_be_in(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Which columns need a closer look, given their least and greatest values."""
        is_huge = (low <= -_HUGE) | (high >= _HUGE)
        return is_huge | (np.searchsorted(self.every, low) < np.searchsorted(self.every, high, "right"))

    def emptied(self, name: str, values: np.ndarray, notes: Notes) -> np.ndarray | None:
        """The column with NaN for its markers, or None if it has none."""
        is_suspect = self.every.take(np.searchsorted(self.every, values), mode="clip") == values
        is_huge, gone = np.abs(values) >= _HUGE, np.zeros(len(values), bool)
        if 0 < len(np.unique(values[is_huge])) <= 4 < len(np.unique(values)):  # such as the largest float
            is_suspect |= is_huge & (np.abs(values) / 1e9 > np.nanmax(np.abs(values[~is_huge]), initial=0))
        for marker in sorted(set(values[is_suspect | np.isinf(values)].tolist())):
            count = int((cells := values == marker).sum())
            if np.isinf(marker) or marker in self.listed:
                why = "an infinity" if np.isinf(marker) else f"{marker:g}, which is listed in `na_values`"
            elif _stands_out(values[~is_suspect], marker, count):
                why = f"{marker:g}, a marker for a missing value"
                notes.gather(f"{marker:g} was taken to mark a missing value in {{}}.", name)
            else:
                advice = "If it marks a gap, add it to `na_values`"
                notes.add(name, "kept as it is", f"{marker:g} lies among the other values. {advice}")
                continue
            notes.emptied(name, count, why)
            gone |= cells
        return np.where(gone, np.nan, values) if gone.any() else None


def _with_twins(values: Iterable[float]) -> set[float]:
    """Each value also as single precision leaves it, and as a parser may that is off in the last place."""
    exact = np.array(list(values), dtype=float)
    with np.errstate(over="ignore"):
        twins = [exact, exact.astype(np.float32), np.nextafter(exact, np.inf), np.nextafter(exact, -np.inf)]
    return set(np.concatenate(twins).tolist())


def _stands_out(others: np.ndarray, marker: float, count: int) -> bool:
    """A marker is far from the measurements, or much more frequent than any measurement near it."""
    near = others[np.abs(others / marker - 1) < 0.5]
    if len(near):
        return bool(count >= 5 * np.unique(near, return_counts=True)[1].max())
    # A column that is spread thinly on both sides of the marker may hit it once by chance.
    return bool(count > 1 or min((others < marker).sum(), (others > marker).sum()) < 3)
