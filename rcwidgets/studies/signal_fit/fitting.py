"""The fit to the data, and all that follows from it without toys."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.optimize import minimize_scalar

from rcwidgets.core.errors import InputError
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.likelihood.scan import best_fits, discovery_strengths, scan
from rcwidgets.stats.toys.significance import search_length
from rcwidgets.studies.signal_fit.facts import Best, Fit, Method
from rcwidgets.studies.signal_fit.prepare import PreparedSignalFit

_FEW_PULLS = 8
_NEAR = 16.0
"""Positions whose likelihood ratio is within this may lie in a region."""
_ENOUGH_NEAR = 20


def simplified(model: Model, counts: np.ndarray | None, least: float) -> Model:
    """Without the combinations of many pulls that move the counts by under `least` statistical errors."""
    if model.n_pulls <= _FEW_PULLS:
        return model
    return model.rotated(model.principal_pulls(_signal_events(model, counts), least))


def _signal_events(model: Model, counts: np.ndarray | None) -> float:
    """As large a signal as a fit need consider."""
    total = model.background.sum()
    return 10 * np.sqrt(total + 1) + (0 if counts is None else max(counts.sum() - total, 0))


def fit_prediction(prediction: PreparedSignalFit) -> tuple[Fit, Model]:
    counts = prediction.observed
    positions, model = _resolved(prediction)
    model, names = _with_modes(model, prediction)
    quick = simplified(model, counts, 1e-6 if len(positions) == 1 else 0.01)
    keenest = int(np.argmin([quick.strength_error(m, 0.0) for m in range(len(positions))]))
    position, best, pulls = keenest, None, None
    if counts is not None:
        free = best_fits(quick, counts)
        lowest = int(np.argmin(np.nan_to_num(free.value, nan=np.inf)))
        position = lowest if free.strength[lowest] > 0 else keenest
        best, pulls = _best(model, counts, position)
    strength = best.strength if best else 0.0
    signal, background = prediction.whole.signal.nominal, prediction.whole.background.nominal
    scores = signal.score if len(signal.rows) else background.score
    fit = Fit(
        selection=prediction.settings.selection(),
        cut=prediction.cut,
        score_range=(scores.min(), scores.max()),
        kept=prediction.kept(),
        n_merged=sum(entry.action == "bin merged" for entry in prediction.notes.audit),
        counts_events=not len(signal.rows),
        positions=positions,
        position=position,
        keenest=keenest,
        surface=scan(quick, counts),
        best=best,
        search_length=search_length(quick),
        four_sigma=discovery_strengths(quick, keenest, np.array([4.0])).item(),
        yields=_yields(prediction, model, position, strength, pulls),
        pulls=_pulls(model, names, position, strength, pulls),
        errors=_errors(model, position, strength),
        methods=[_method(prediction, name) for name in prediction.variations.methods()],
        warnings=prediction.notes.warnings,
    )
    return fit, model


def _resolved(prediction: PreparedSignalFit) -> tuple[np.ndarray, Model]:
    """The positions, with enough added near the best fit to draw its region, and the best one itself."""
    counts, signal = prediction.observed, prediction.signal
    positions, totals = signal.positions, signal.totals(signal.positions)
    if counts is None or len(positions) == 1:
        return positions, prediction.model(*totals)

    def values(totals: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        found = simplified(prediction.model(*totals), counts, 0.01).fit(counts).value[0]
        return np.nan_to_num(found, nan=np.inf)

    def add(more: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
        joined, order = np.unique(np.r_[positions, more], return_index=True)
        yields, noise = (
            np.concatenate(pair)[order] for pair in zip(totals, signal.totals(more), strict=True)
        )
        return joined, (yields, noise)

    found = values(totals)
    for _ in range(6):
        near = found <= found.min() + _NEAR
        if near.sum() >= _ENOUGH_NEAR:
            break
        # A narrow valley can fall between two points, so the deepest few dips are searched as well.
        dips = np.flatnonzero((found <= np.r_[np.inf, found[:-1]]) & (found <= np.r_[found[1:], np.inf]))
        near[dips[np.argsort(found[dips])[:3]]] = True
        gaps = np.flatnonzero(near[:-1] | near[1:])
        positions, totals = add(np.linspace(positions[gaps], positions[gaps + 1], 4)[1:-1].ravel())
        found = values(totals)
    lowest = int(np.argmin(found))
    low, high = positions[max(lowest - 1, 0)], positions[min(lowest + 1, len(positions) - 1)]
    polished = minimize_scalar(
        lambda position: values(signal.totals(np.array([position]))).item(),
        bounds=(low, high),
        options={"xatol": 1e-4 * (high - low)},
    )
    if polished.fun < found[lowest] - 1e-8:
        positions, totals = add(np.array([polished.x]))
    return positions, prediction.model(*totals)


def _with_modes(model: Model, prediction: PreparedSignalFit) -> tuple[Model, list[str]]:
    """A multisim's runs are not parameters, so its pulls are the principal modes of their spread."""
    names = prediction.named_pulls()
    if len(names) == model.n_pulls:
        return model, names
    runs = model.rotated(np.eye(model.n_pulls)[:, len(names) :])
    modes = runs.principal_pulls(_signal_events(model, prediction.observed), 1e-5)
    modes = modes * np.where(runs.shifts(0, 0.0).sum(axis=0) @ modes < 0, -1, 1)
    labels = [f"multisim mode {number}" for number in range(1, modes.shape[1] + 1)]
    return model.rotated(block_diag(np.eye(len(names)), modes)), names + labels


def _best(model: Model, counts: np.ndarray, position: int) -> tuple[Best, np.ndarray]:
    (value,), (strength,), (pulls,) = best_fits(model, counts, np.array([position]))
    without = model.fit(counts, position, 0.0).value.item()
    if np.isnan(value + without):
        raise InputError(
            f"The fit of {counts.sum():,.0f} events to a background of {model.background.sum():.3g} does not "
            "converge. Check that the weights are scaled to the data's exposure."
        )
    impossible = counts[model.background + model.background_noise == 0].any()
    best = Best(
        strength=strength,
        discovery=np.inf if impossible else max(without - value, 0.0) * (strength > 0),
        value=max(value, 0.0),
        chi2_pulls=replace(model, poisson=False).fit(counts, position, strength).value.item(),
        chi2_covariance=model.covariance_chi2(counts, position, strength),
    )
    return best, pulls


def _yields(
    prediction: PreparedSignalFit, model: Model, position: int, strength: float, pulls: np.ndarray | None
) -> pd.DataFrame:
    table = prediction.binning.table()
    table.insert(0, "bin", np.arange(1, len(table) + 1))
    if not prediction.whole.has_energy:
        table = table.drop(columns=["energy_low", "energy_high"])
    table = table.assign(
        signal=model.signal[position],
        background=model.background,
        systematic_error=np.linalg.norm(model.shifts(position, 0.0), axis=1),
        simulation_error=np.sqrt(model.background_noise),
    )
    if pulls is None:
        return table
    background, signal = model.yields(position, strength, pulls)
    return table.assign(data=prediction.observed, fitted_background=background, fitted_signal=signal)


def _pulls(
    model: Model, names: list[str], position: int, strength: float, pulls: np.ndarray | None
) -> pd.DataFrame:
    errors, impacts = model.pull_errors(position, strength)
    background, signal = model.background, model.signal[position]
    table = pd.DataFrame(
        {
            "systematic": pd.Series(names, dtype="str"),
            **({} if pulls is None else {"pull": pulls}),
            "error": errors,
            "impact": impacts,
            "background_shift": background @ model.background_shifts / (background.sum() or 1),
            "signal_shift": signal @ model.signal_shifts[position] / (signal.sum() or 1),
        }
    )
    return table.sort_values("impact", key=np.abs, ascending=False, kind="stable", ignore_index=True)


def _errors(model: Model, position: int, strength: float) -> tuple[float, float, float]:
    noisy = model.rotated(np.zeros((model.n_pulls, 0)))
    exact = replace(noisy, background_noise=0 * model.background_noise, signal_noise=0 * model.signal_noise)
    first, second, third = (each.strength_error(position, strength) for each in (exact, noisy, model))
    return first, second, third


def _method(prediction: PreparedSignalFit, name: str) -> Method:
    variations = prediction.variations
    members = variations.unisims.values() if name == "unisim" else variations.multisims.values()
    runs = {run for group in members for run in group} - {0}
    shifts = variations.shifts(prediction.background_totals[0], name)
    return Method(
        name=name,
        used=name in variations.used,
        n_runs=len(runs),
        n_parameters=len(variations.unisims) if name == "unisim" else 0,
        covariance=shifts @ shifts.T,
        noise=prediction.shift_noise(name),
    )
