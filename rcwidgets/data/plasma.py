"""Simulated optical emission spectra of a plasma etch, and the etch rates that go with them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from rcwidgets.io.dataset import Dataset, describe_frame
from rcwidgets.table.spectra import moment_table, trace_moments

_OUT_OF_SPEC = 410

LINES = {  # species: (wavelength in nm, relative strength) of its emission lines
    "F": ((623.9, 0.15), (685.6, 0.6), (703.7, 0.9), (712.8, 0.35)),
    "SiF": ((436.8, 0.45), (440.1, 0.7), (443.0, 0.35)),
    "CO": ((451.1, 0.5), (483.5, 0.75), (519.8, 0.7), (561.0, 0.45), (608.0, 0.25)),
    "CF2": ((248.8, 0.3), (251.9, 0.45), (259.5, 0.55), (262.9, 0.5), (271.1, 0.4), (275.0, 0.35)),
    "O": ((615.7, 0.15), (777.2, 1.3), (844.6, 0.8)),
    "Ar": ((696.5, 0.7), (738.4, 0.8), (750.4, 2.0), (763.5, 1.7), (794.8, 0.7), (811.5, 2.2), (826.5, 0.6)),
    "H": ((410.2, 0.1), (656.3, 1.1)),
    "N2": ((315.9, 0.35), (337.1, 0.7), (357.7, 0.55), (380.5, 0.25)),
    "CN": ((386.2, 0.3), (388.3, 0.5), (421.6, 0.15)),
    "OH": ((306.4, 0.25), (308.9, 0.4)),
    "C2": ((469.7, 0.2), (473.7, 0.3), (512.9, 0.25)),
    "Si": ((221.7, 0.15), (288.2, 0.45)),
    "He": ((501.6, 0.2), (587.6, 0.6), (667.8, 0.3)),
    "Al": ((394.4, 0.15), (396.2, 0.25)),
}
PLANTED = {"F": 1.0, "CF2": -0.8, "SiF": 0.7, "O": 0.6, "CO": 0.5}
"""The weight of each species' standardised level in the etch rate."""

_LINE_WIDTH = 0.9  # nm: the spectrometer's resolution
_CLEANING_INTERVAL = 320  # wafers


@dataclass(frozen=True)
class Etch:
    wavelengths: np.ndarray
    emission: np.ndarray
    """Species, and last the continuum, by wavelengths."""
    densities: np.ndarray
    """Wafers by samples by emitters."""
    drive: np.ndarray
    """The part of the etch rate that the species explain."""
    rate: np.ndarray
    seed: int

    def traces(self, n_wafers: int = 16) -> Iterator[np.ndarray]:
        """Counts with shot and read noise, wafers by samples by wavelengths, a few wafers at a time."""
        rng = np.random.default_rng([self.seed, 1])
        for start in range(0, len(self.rate), n_wafers):
            counts = self.densities[start : start + n_wafers] @ self.emission
            noise = rng.standard_normal(counts.shape, np.float32)
            noise *= np.sqrt(4 * counts + 100)
            yield counts + noise

    def species(self) -> np.ndarray:
        """The emitter that accounts for most of each wavelength's variation between wafers."""
        variation = self.emission * self.densities.mean(axis=1).std(axis=0)[:, None]
        return np.array([*LINES, "continuum"])[variation.argmax(axis=0)]


def simulate_etch(
    n_wafers: int = 2194, n_samples: int = 32, n_wavelengths: int = 2048, seed: int = 0
) -> Etch:
    """Species' levels share the plasma's state, drift between chamber cleans, and vary by wafer."""
    rng = np.random.default_rng(seed)
    n_emitters = len(LINES) + 1
    wear = (np.arange(n_wafers) % _CLEANING_INTERVAL / _CLEANING_INTERVAL - 0.5) * np.sqrt(12)
    shared = np.column_stack([rng.standard_normal((n_wafers, 2)), 0.6 * wear])
    levels = shared @ rng.normal(0, 0.35, (3, n_emitters)) + 0.85 * rng.standard_normal(
        (n_wafers, n_emitters)
    )
    levels = (levels - levels.mean(axis=0)) / levels.std(axis=0)
    drive = levels[:, [list(LINES).index(name) for name in PLANTED]] @ np.array(list(PLANTED.values()))
    drive /= drive.std()
    rate = 520 + 14 * (drive + 0.7 * rng.standard_normal(n_wafers))  # nm per minute

    # Each trace rises at ignition, and steps up or down when the etch reaches its endpoint.
    clock = np.linspace(0, 1, n_samples)[None, :, None]
    ignition = 1 - 0.6 * np.exp(-clock / (0.05 * rng.lognormal(0, 0.25, (n_wafers, 1, n_emitters))))
    endpoint = 0.75 + 0.03 * rng.standard_normal((n_wafers, 1, 1))
    step = rng.uniform(-0.35, 0.35, n_emitters) + 0.05 * rng.standard_normal((n_wafers, 1, n_emitters))
    shape = ignition * (1 + step / (1 + np.exp((endpoint - clock) / 0.03)))
    window = 1 - 0.012 * wear[:, None, None]  # the viewport clouds until the next clean
    densities = np.exp(0.1 * levels)[:, None, :] * shape * window

    wavelengths = np.round(np.linspace(200, 900, n_wavelengths), 2)
    emission = [
        sum(height * np.exp(-0.5 * ((wavelengths - centre) / _LINE_WIDTH) ** 2) for centre, height in lines)
        for lines in LINES.values()
    ]
    emission.append(0.004 + 0.02 * np.exp(-0.5 * ((wavelengths - 480) / 150) ** 2))
    spectra = np.round(4000 * np.array(emission), 6)  # rounding keeps subnormal numbers out of the wings
    return Etch(wavelengths, spectra.astype(np.float32), densities.astype(np.float32), drive, rate, seed)


@cache
def simulated_spectra() -> Dataset:
    """As many wafers, wavelengths and failures as in the paper. The slowest etches are out of spec."""
    etch = simulate_etch()
    frame, extras = moment_table(
        np.concatenate([trace_moments(block) for block in etch.traces()]), etch.wavelengths
    )
    limit = float(np.round(np.sort(etch.rate)[_OUT_OF_SPEC - 1 : _OUT_OF_SPEC + 1].mean(), 3))
    frame.insert(0, "etch_rate", etch.rate)
    species = etch.species()
    extras["spectrum"] = extras["spectrum"].assign(species=species, planted=np.isin(species, list(PLANTED)))
    extras["truth"] = pd.DataFrame({"species": list(PLANTED), "weight": list(PLANTED.values())})
    extras["oracle"] = pd.DataFrame({"failed": etch.rate < limit, "score": -etch.drive})
    return Dataset(
        frame,
        describe_frame(frame, "Plasma-etch spectra", simulated=True),
        defaults={"target": "etch_rate", "spec_low": limit, "spread": False},
        extras=extras,
    )
