"""MiniBooNE's public neutrino-mode release of 2018 (Phys. Rev. Lett. 121, 221801), from your copy of it."""

from pathlib import Path

import numpy as np
import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.io.dataset import Dataset, describe_frame
from rcwidgets.stats.confidence import chi2_critical, span


def _numbers(folder: str | Path, pattern: str) -> np.ndarray:
    found = sorted(Path(folder).expanduser().glob(f"*{pattern}.txt*"))
    try:
        return np.loadtxt(found[0])
    except (IndexError, OSError, ValueError):
        raise InputError(
            f"{str(folder)!r} has no readable file named like *{pattern}.txt. Give the folder of MiniBooNE's "
            "2018 neutrino-mode release."
        ) from None


def load_release(folder: str | Path) -> Dataset:
    """The νe and νμ histograms, the fully oscillated events and the covariance, for `rc.signal_fit`."""
    edges, events = _numbers(folder, "binboundaries_nue_lowe"), _numbers(folder, "fullosc_ntuple")
    signal = pd.DataFrame(events, columns=["energy", "true_energy", "distance", "weight"])
    signal = signal.assign(distance=signal["distance"] / 100, weight=signal["weight"] / len(signal))  # MeV, m
    parts, backgrounds = [signal.assign(sample="signal", region="nue")], []
    for region, expected, seen in (("nue", "nuebgr_lowe", "nuedata_lowe"), ("numu", "numu", "numudata")):
        backgrounds.append(_numbers(folder, expected))
        energy = (edges[1:] + edges[:-1]) / 2 if region == "nue" else np.nan
        score = (
            0.0 if region == "nue" else np.arange(len(backgrounds[-1])) + 1.0
        )  # only their order is needed
        for sample, weight in (("background", backgrounds[-1]), ("data", _numbers(folder, seen))):
            columns = {"sample": sample, "region": region, "weight": weight, "yield_error": 0.0}
            parts.append(pd.DataFrame(columns | {"energy": energy, "score": score}))
    frame = pd.concat(parts, ignore_index=True).fillna({"score": 0.0})
    # The matrix holds the backgrounds' Poisson variance, which the likelihood would count a second time.
    poisson = np.r_[np.zeros(len(edges) - 1), 1 / np.concatenate(backgrounds)]
    defaults = {
        "signal_model": "oscillation",
        "control_regions": ["numu"],
        "energy_edges": edges.tolist(),
        "fractional_covariance": True,
        "simulation_noise": False,
        "position_low": 0.01,
        "position_high": 100,
        "n_positions": 201,
    }
    source = describe_frame(frame, "MiniBooNE 2018", credit="MiniBooNE, Phys. Rev. Lett. 121, 221801.")
    covariance = _numbers(folder, "fractcovmatrix_nu_lowe") - np.diag(poisson)
    return Dataset(frame, source, defaults=defaults, extras={"covariance": covariance})


def official_region(folder: str | Path, level: float = 0.9) -> pd.DataFrame:
    """The release's likelihood surface, cut at chi-square's critical value, laid out as a fit's `region`."""
    surface = pd.DataFrame(_numbers(folder, "surface"), columns=["delta_m2", "amplitude", "value"])
    surface["margin"] = np.sqrt(chi2_critical(level, 2)) - np.sqrt(surface["value"] - surface["value"].min())
    rows = [
        (delta_m2, *span(row["amplitude"].to_numpy(), row["margin"].to_numpy()))
        for delta_m2, row in surface.sort_values("amplitude").groupby("delta_m2")
        if row["margin"].max() >= 0
    ]
    return pd.DataFrame(rows, columns=["delta_m2", "low", "high"])
