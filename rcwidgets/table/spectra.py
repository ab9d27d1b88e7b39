"""Time traces of spectra to one row for each wafer: four moments of every wavelength."""

import re

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Settings
from rcwidgets.io.columns import find_column
from rcwidgets.io.dataset import Data, Dataset, Entry, describe_frame
from rcwidgets.io.reading import read_table

MOMENTS = ("mean", "variance", "skewness", "kurtosis")
_WAVELENGTH = re.compile(r"[^\d]{0,12}?(\d+(?:[.,]\d+)?)\s*(?:nm)?", re.IGNORECASE)


def trace_moments(traces: np.ndarray) -> np.ndarray:
    """From (..., samples, wavelengths) to (..., wavelengths, 4). Kurtosis is the excess; NaN is skipped."""
    gaps = np.isnan(traces)
    has_gaps = gaps.any()
    count = (~gaps).sum(axis=-2).astype(traces.dtype) if has_gaps else traces.shape[-2]
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = (np.where(gaps, 0, traces) if has_gaps else traces).sum(axis=-2) / count
        centred = traces - mean[..., None, :]
        if has_gaps:
            centred[gaps] = 0
        squares = centred * centred
        variance = squares.sum(axis=-2) / count
        varies = variance > (16 * np.finfo(traces.dtype).eps * mean) ** 2  # beyond the mean's rounding
        third, fourth = (
            np.einsum("...ij,...ij->...j", squares, other) / count for other in (centred, squares)
        )
        shape = [
            np.where(varies, value, np.nan) for value in (third / variance**1.5, fourth / variance**2 - 3)
        ]
    return np.stack([mean, variance * varies, *shape], axis=-1)


def load_spectra(data: Data, etch_rates: str | None, wafer: str, settings: Settings) -> Dataset:
    """A long table of spectra joined to a table of etch rates."""
    if isinstance(data, Dataset):
        return data
    if data is None:
        raise InputError("`etch_rates` was given without spectra. Give the spectra's file as the data.")
    spectra = read_table(data, settings)
    key = find_column(spectra.frame, wafer, "wafer")
    numbers = spectra.frame.select_dtypes("number").columns.drop(key, errors="ignore")
    found = {name: float(m[1].replace(",", ".")) for name in numbers if (m := _WAVELENGTH.fullmatch(name))}
    if len(set(found.values())) < max(len(found), 1):
        raise InputError(
            "The spectra need one column for each wavelength, headed by it, such as 703.7 or 703.7 nm."
        )
    samples = spectra.frame.groupby(_wafer_names(spectra.frame[key]), sort=False).indices
    values = spectra.frame[list(found)].to_numpy(dtype=float, na_value=np.nan)
    moments = np.array([trace_moments(values[rows]) for rows in samples.values()])
    features, extras = moment_table(moments, np.array(list(found.values())))
    features.index = pd.Index(list(samples))
    outcomes, audit = _wafer_table(spectra, list(found), key, etch_rates, settings)
    shared = features.index.intersection(outcomes.index, sort=False)
    if shared.empty:
        raise InputError(f"No wafer is in both tables. Make the names in column {key!r} agree.")
    for lost, missing in (
        (len(features) - len(shared), "an etch rate"),
        (len(outcomes) - len(shared), "spectra"),
    ):
        audit += [Entry("(rows)", "left out", f"{lost:,} wafers without {missing}")] * (lost > 0)
    audit.append(Entry("(file)", "reduced", f"{len(found):,} wavelengths to four moments for each wafer"))
    frame = pd.concat([outcomes.loc[shared], features.loc[shared]], axis=1).reset_index(drop=True)
    origin = spectra.source.model_dump(include={"path", "warnings"})
    defaults = {"target": _rate_column(outcomes)}
    source = describe_frame(frame, spectra.source.name, **origin)
    return Dataset(frame, source, (*spectra.audit, *audit), defaults, extras)


def _wafer_names(column: pd.Series) -> pd.Series:
    """One table may hold a name as 7.0 and the other as 7."""
    return column.convert_dtypes().astype("str").str.strip()


def _wafer_table(
    spectra: Dataset, wavelengths: list[str], key: str, etch_rates: str | None, settings: Settings
) -> tuple[pd.DataFrame, list[Entry]]:
    """What is known of each wafer: from its own table, or else what stays constant along its trace."""
    if etch_rates is None:
        rest = spectra.frame.drop(columns=wavelengths)
        wafers = rest.drop(columns=key).groupby(_wafer_names(rest[key]), sort=False)
        table = wafers.first().loc[:, wafers.nunique().max() <= 1]
        if table.columns.empty:
            raise InputError(
                "The spectra hold no etch rate. Set `etch_rates` to a table of wafers and rates."
            )
        return table, []
    rates = read_table(etch_rates, settings.replace(sheet=None, header_row=None))
    own_key = find_column(rates.frame, key, "wafer")
    table = rates.frame.dropna(subset=own_key)
    table = table.drop(columns=own_key).set_index(_wafer_names(table[own_key]))
    if table.index.has_duplicates:
        twice = table.index[table.index.duplicated()][0]
        raise InputError(f"Wafer {twice!r} is in {etch_rates!r} twice. Keep one row for each wafer.")
    return table, list(rates.audit)


def _rate_column(outcomes: pd.DataFrame) -> str | None:
    numbers = list(outcomes.select_dtypes("number"))
    named = [name for name in numbers if "rate" in name.casefold()] or numbers
    return named[0] if len(named) == 1 else None


def moment_table(
    moments: np.ndarray, wavelengths: np.ndarray
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    names = [f"{wavelength:.10g} nm {moment}" for wavelength in wavelengths for moment in MOMENTS]
    intensity = pd.DataFrame(moments[:, :, 0]).mean()
    extras = {
        "variables": pd.DataFrame({"variable": names, "wavelength": wavelengths.repeat(len(MOMENTS))}),
        "spectrum": pd.DataFrame({"wavelength": wavelengths, "intensity": intensity}).sort_values(
            "wavelength"
        ),
    }
    return pd.DataFrame(moments.reshape(len(moments), -1), columns=names), extras
