"""Simulated HistFactory workspaces."""

from typing import Any

import numpy as np


def simulate_workspace(seed: int = 0) -> dict[str, Any]:
    """A signal region and one or two more, with lopsided systematics and a signal of strength 0 to 2.

    One background has a free normalisation and one a log-normal one. Some seeds add a luminosity error, and
    some a `shapesys` in place of the `staterror` on the smallest background.
    """
    rng = np.random.default_rng(seed)
    strength, rate = rng.choice([0.0, 1.0, 2.0]), rng.uniform(0.8, 1.25)
    has_lumi, has_shapesys, size = rng.random() < 0.5, rng.random() < 0.3, 10 ** rng.uniform(0.7, 2.5)
    channels, observations = [], []
    for region in ("signal_region", "control_top", "control_fakes")[: rng.integers(2, 4)]:
        x = np.linspace(0, 1, rng.integers(2, 7))
        peak = np.exp(-0.5 * ((x - 0.7) / 0.3) ** 2)
        yields = {
            "signal": np.sqrt(size) * peak * (1.0 if region == "signal_region" else 0.05),
            "top": size * np.exp(-rng.uniform(0, 2) * x) * (8 if region == "control_top" else 1),
            "fakes": size * np.exp(-2 * x) * (4 if region == "control_fakes" else 0.4),
            "diboson": size * rng.uniform(0.05, 0.2, len(x)),
        }
        samples = []
        for name, nominal in yields.items():
            found: list[tuple[str, str, Any]] = [
                (shape, "histosys", _lopsided(nominal, x, rng))
                for shape in ("energy_scale", "resolution", f"{name}_model")
                if rng.random() < 0.6
            ]
            up, down = 1 + rng.uniform(0.02, 0.4 if name == "fakes" else 0.15, 2)
            found.append((f"{name}_rate", "normsys", {"hi": up, "lo": 1 / down}))
            errors = (nominal * rng.uniform(0.02, 0.15, len(x))).tolist()
            if name == "diboson" and has_shapesys:
                found.append((f"diboson_{region}", "shapesys", errors))
            elif name != "signal":
                found.append((f"staterror_{region}", "staterror", errors))
            found += (
                [({"signal": "mu", "top": "top_norm"}[name], "normfactor", None)] if name in _SCALED else []
            )
            found += [("lumi", "lumi", None)] * (has_lumi and name != "fakes")
            modifiers = [dict(zip(("name", "type", "data"), one, strict=True)) for one in found]
            samples.append({"name": name, "data": nominal.tolist(), "modifiers": modifiers})
        mean = strength * yields["signal"] + rate * yields["top"] + yields["fakes"] + yields["diboson"]
        channels.append({"name": region, "samples": samples})
        observations.append({"name": region, "data": rng.poisson(mean).astype(float).tolist()})
    lumi = {"name": "lumi", "auxdata": [1.0], "sigmas": [0.03], "inits": [1.0], "bounds": [[0.5, 1.5]]}
    config = {"poi": "mu", "parameters": [{"name": "mu", "bounds": [[0.0, 50.0]]}, *[lumi] * has_lumi]}
    measurements = [{"name": "simulated", "config": config}]
    return {
        "version": "1.0.0",
        "channels": channels,
        "observations": observations,
        "measurements": measurements,
    }


_SCALED = ("signal", "top")


def _lopsided(nominal: np.ndarray, x: np.ndarray, rng: np.random.Generator) -> dict[str, list[float]]:
    """The lower side is a part of the upper one's mirror image, with a slope of its own."""
    up = rng.normal(0, 0.05) + rng.normal(0, 0.1) * (x - 0.5)
    down = -rng.uniform(-0.2, 1.5) * up + rng.normal(0, 0.03) * (x - 0.5)
    return {"hi_data": (nominal * (1 + up)).tolist(), "lo_data": (nominal * (1 + down)).tolist()}
