"""A simulated production line, with the kinds of fault that real ones have."""

import numpy as np
import pandas as pd
from scipy.special import expit

from rcwidgets.io.dataset import Dataset, describe_frame

_STEPS = ("coat", "bake", "etch", "rinse", "anneal")
_READINGS = {  # usual value, SD
    "temperature": (182, 2.5),
    "pressure": (48, 1.2),
    "flow": (310, 9),
    "power": (1450, 22),
    "duration": (95, 3),
    "humidity": (41, 4),
    "vibration": (0.8, 0.1),
    "current": (12.5, 0.4),
}
CREDIT = (
    "Planted causes: a high bake_temperature, an etch_pressure on either side, and chamber C. The failure "
    "rate also rises over time for an unrecorded reason, which makes the innocent filter_age look guilty."
)


def production_line(n_lots: int = 96, lot_size: int = 25, seed: int = 0) -> Dataset:
    rng = np.random.default_rng(seed)
    n, lot = n_lots * lot_size, np.repeat(np.arange(n_lots), lot_size)
    age = np.linspace(0, 1, n)
    columns: dict[str, object] = {
        "time": pd.date_range("2026-03-02 06:00", periods=n, freq="50min"),
        "lot_id": [f"L{number:03d}" for number in lot + 1],
        "chamber": (chamber := rng.choice(list("ABCD"), n)),
        "filter_age": np.round(900 * age + rng.normal(0, 4, n) + 20, 1),
    }
    scores = {}
    for step in _STEPS:
        for reading, (usual, spread) in _READINGS.items():
            name = f"{step}_{reading}"
            scores[name] = 0.45 * rng.standard_normal(n_lots)[lot] + 0.89 * rng.standard_normal(n)
            digits = 2 - int(np.floor(np.log10(spread)))
            columns[name] = np.round(usual + spread * scores[name], digits)
            if reading in ("temperature", "flow"):  # these have a second sensor
                second = usual + spread * (scores[name] + 0.3 * rng.standard_normal(n))
                columns[f"{name}_2"] = np.where(rng.random(n) < 0.03, np.nan, np.round(second, digits))
    risk = (
        -5.7 + 1.1 * scores["bake_temperature"] + 0.55 * scores["etch_pressure"] ** 2 + 1.2 * (chamber == "C")
    )
    risk += 2.2 * age + 0.6 * rng.standard_normal(n_lots)[lot]
    frame = pd.DataFrame(columns | {"result": np.where(rng.random(n) < expit(risk), "FAIL", "PASS")})
    source = describe_frame(frame, "Production line", simulated=True, credit=CREDIT)
    return Dataset(frame, source, defaults={"target": "result"})
