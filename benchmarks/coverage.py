"""How often the 90% interval holds the truth, with lopsided systematics. All data are simulated."""

import numpy as np
import pandas as pd

from rcwidgets.stats.confidence import TIE
from rcwidgets.stats.toys.experiments import as_fitted, critical_value, draw, ratios
from rcwidgets.studies.signal_fit.prepare import prepare
from rcwidgets.studies.signal_fit.run import load
from rcwidgets.studies.signal_fit.settings import SignalFitSettings

X = np.linspace(0, 1, 8)
BACKGROUND = 80 * np.exp(-2 * X)
SIGNAL = 10 * np.exp(-0.5 * ((X - 0.6) / 0.15) ** 2)
SIDES = {"one_way": (0.15 * X, 0.1 * X), "uneven": (0.2 * (1 - X), -0.04 * (1 - X))}
RATE = 1.3


def lopsided_coverage(truth: float, n_experiments: int, n_toys: int) -> float:
    """Experiments are drawn apart from the package, with shifts that are straight on each side of zero."""
    samples = {("signal", ""): SIGNAL, ("background", ""): BACKGROUND}
    for name, (up, down) in SIDES.items():
        samples |= {
            ("background", f"{name}_{side}"): BACKGROUND * (1 + shift)
            for side, shift in (("up", up), ("down", down))
        }
    table = pd.concat(
        pd.DataFrame({"sample": sample, "variation": run, "energy": X, "weight": weight})
        for (sample, run), weight in samples.items()
    )
    settings = SignalFitSettings.parse({"normalisations": {"background": RATE}})
    model, rng, covered = prepare(load(table, settings), settings).model, np.random.default_rng(0), 0
    for rate, *pulls in rng.standard_normal((n_experiments, 3)):
        shift = sum(
            abs(pull) * sides[int(pull < 0)] for pull, sides in zip(pulls, SIDES.values(), strict=True)
        )
        counts = rng.poisson(BACKGROUND * (1 + shift) * RATE**rate + truth * SIGNAL)
        fitted = as_fitted(model, counts, 0, truth)
        toys = ratios(fitted, draw(fitted, 0, truth, n_toys, rng), 0, truth)
        covered += ratios(model, counts, 0, truth).item() <= critical_value(toys, 0.9) + TIE
    return covered / n_experiments
