"""Built-in events: a simulation, its six shifted runs, and "data" from a detector that is a little off."""

import pandas as pd

from rcwidgets.data.events import PARAMETERS, simulate_events
from rcwidgets.io.dataset import Dataset, describe_frame

_SIZES = 4000, 16_000
_EXPOSURE = 0.5


def builtin_events() -> Dataset:
    def run(name: str, shifts: dict[str, float]) -> pd.DataFrame:
        return simulate_events(*_SIZES, shifts=shifts, data=False, exposure=_EXPOSURE).assign(variation=name)

    data = simulate_events(0, 0, shifts={"scintillation_yield": 1}, exposure=_EXPOSURE)
    runs = [
        run("nominal", {}),
        data.assign(variation="nominal"),
        *(run(name, {name: 1}) for name in PARAMETERS),
    ]
    frame = pd.concat(runs, ignore_index=True)
    credit = "Its data rows are simulated too, with the scintillation yield one sigma too high."
    return Dataset(
        frame,
        describe_frame(frame, "Toy neutrino detector", simulated=True, credit=credit),
        defaults={
            "target": "sample",
            "positive": "signal",
            "weight": "weight",
            "background_type": "process",
            "exclude": ["energy", "distance"],
        },
    )
