"""The built-in case: simulated events with a planted signal, and varied runs of both kinds."""

import numpy as np
import pandas as pd

from rcwidgets.data.events import PARAMETERS, YIELDS, reference_score, simulate_events
from rcwidgets.io.dataset import Dataset, describe_frame

OSCILLATION = (0.006, 0.9)
"""The planted sin²2θ and Δm²."""
PEAK = (0.6, 1.1, 0.1)
"""The planted strength, position and width."""

_SIZES = (6_000, 150_000)
_MULTISIM_RUNS, _MULTISIM_SIZES = 20, (1_500, 30_000)
_PRESELECTION = 0.5
_IN_WEIGHTS = ("pi0_rate", "beam_flux")
_COLUMNS = ["sample", "variation", "event", "weight", "score", "energy", "true_energy", "distance"]


def builtin_events(signal_model: str | None) -> Dataset:
    """Scored events that pass a loose first cut. The data hold a signal of the kind that will be fitted."""
    signal_model = signal_model or "oscillation"
    oscillation = OSCILLATION if signal_model == "oscillation" else None

    def run(name: str, sizes: tuple[int, int], seed: int, shifts: dict[str, float]) -> pd.DataFrame:
        events = simulate_events(*sizes, seed=seed, shifts=shifts, data=False, oscillation=oscillation)
        return _scored(events.assign(variation=name, event=events.index + seed * sum(_SIZES)))

    nominal = run("nominal", _SIZES, 0, {})
    in_weights = {
        "weight_pi0_rate": nominal["weight"] * (1 + PARAMETERS["pi0_rate"] * (nominal["process"] == "pi0")),
        "weight_beam_flux": nominal["weight"] * (1 + PARAMETERS["beam_flux"]),
    }
    runs = [run(name, _SIZES, 0, {name: 1.0}) for name in PARAMETERS if name not in _IN_WEIGHTS]
    draws = np.random.default_rng(0).standard_normal((_MULTISIM_RUNS, len(PARAMETERS)))
    for number, shifts in enumerate(draws, 1):
        runs.append(run(f"multisim_{number}", _MULTISIM_SIZES, 1, dict(zip(PARAMETERS, shifts, strict=True))))
    data, planted = _data(signal_model)
    frame = pd.concat([nominal.assign(**in_weights), *runs, data], ignore_index=True)[
        [*_COLUMNS, *in_weights]
    ]
    credit = f"The events were scored by a fixed formula, and kept from a score of {_PRESELECTION}. {planted}"
    source = describe_frame(frame, "Neutrino events", simulated=True, credit=credit)
    defaults = {"signal_model": signal_model, "systematics": "unisim"}
    return Dataset(
        frame, source, defaults=defaults | ({"peak_width": PEAK[2]} if signal_model == "peak" else {})
    )


def _scored(events: pd.DataFrame) -> pd.DataFrame:
    score = reference_score(events)
    return events.assign(score=score)[score >= _PRESELECTION]


def _data(signal_model: str) -> tuple[pd.DataFrame, str]:
    if signal_model == "oscillation":
        planted = "The data hold an oscillation with sin²2θ = {} and Δm² = {} eV².".format(*OSCILLATION)
        return _scored(simulate_events(0, 0, seed=2, oscillation=OSCILLATION)), planted
    if signal_model != "peak":
        return _scored(simulate_events(0, 0, seed=2)), "The data hold a signal of strength 1."
    strength, position, width = PEAK
    rng = np.random.default_rng(3)
    peak = _scored(simulate_events(rng.poisson(strength * YIELDS["signal"]), 0, seed=3, data=False))
    peak = peak.assign(sample="data", weight=1.0, energy=rng.normal(position, width, len(peak)))
    data = pd.concat(
        [_scored(simulate_events(0, 0, seed=2, strength=0)), peak.drop(columns=["true_energy", "distance"])]
    )
    return data, f"The data hold a peak of strength {strength} at {position} GeV."
