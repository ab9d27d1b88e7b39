"""pyhf's answers for a workspace, as the peer and the oracle of the signal fit."""

import logging
from typing import Any

import numpy as np
from scipy.optimize import brentq


def pyhf_model(spec: dict[str, Any], optimizer: str = "scipy") -> tuple[Any, Any, list[float]]:
    """The module, the model and the data. The optimizers are set tighter than by default, to judge by."""
    import pyhf

    logging.getLogger("pyhf").setLevel(logging.CRITICAL)
    tight = pyhf.optimize.minuit_optimizer(tolerance=1e-3, strategy=1)
    pyhf.set_backend(
        "numpy", tight if optimizer == "minuit" else pyhf.optimize.scipy_optimizer(tolerance=1e-9)
    )
    workspace = pyhf.Workspace(spec)
    model = workspace.model()
    return pyhf, model, workspace.data(model)


def pyhf_discovery(spec: dict[str, Any], optimizer: str = "scipy") -> tuple[float, float]:
    """The best strength, and the significance."""
    pyhf, model, data = pyhf_model(spec, optimizer)
    best, free = pyhf.infer.mle.fit(data, model, return_fitted_val=True)
    _, held = pyhf.infer.mle.fixed_poi_fit(0.0, data, model, return_fitted_val=True)
    return float(best[model.config.poi_index]), float(np.sqrt(max(held - free, 0)))


def pyhf_cls(spec: dict[str, Any], strength: float, optimizer: str = "scipy") -> np.ndarray:
    """CLs at a strength: observed, then expected from -2σ to +2σ."""
    pyhf, model, data = pyhf_model(spec, optimizer)
    observed, expected = pyhf.infer.hypotest(strength, data, model, return_expected_set=True)
    return np.array([observed, *expected], float)


def pyhf_limit(spec: dict[str, Any], near: float, optimizer: str = "scipy") -> float:
    """The observed 95% limit, which must lie within a quarter of `near`."""
    return brentq(
        lambda mu: np.log(pyhf_cls(spec, mu, optimizer)[0] / 0.05), 0.8 * near, 1.25 * near, rtol=1e-3
    )
