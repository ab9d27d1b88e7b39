"""The fit to the data, and all that follows from it without toys."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from rcwidgets.core.errors import InputError
from rcwidgets.stats.likelihood import linear
from rcwidgets.stats.likelihood.export import with_observations, write_workspace
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.likelihood.scan import best_fits, discovery_strengths, scan
from rcwidgets.stats.toys.significance import search_length
from rcwidgets.studies.signal_fit.facts import Best, Fit
from rcwidgets.studies.signal_fit.prediction import Prediction, region_names, signal_events, simplified
from rcwidgets.studies.signal_fit.prepare import PreparedSignalFit

_NEAR = 16.0
"""Positions whose likelihood ratio is within this may lie in a region."""
_ENOUGH_NEAR = 20


def fit_prediction(prepared: PreparedSignalFit) -> tuple[Fit, Model]:
    prediction, counts = prepared.prediction, prepared.prediction.observed
    positions = _resolved(prediction)
    model = _with_modes(prediction.model(positions), prediction)
    quick = simplified(model, counts, 1e-6 if len(positions) == 1 else 0.01)
    null = quick if counts is None else quick.centred(counts, 0, 0.0)
    keenest = int(np.argmin([linear.strength_error(null, m, 0.0) for m in range(len(positions))]))
    position, strength, best, fitted = keenest, 0.0, None, model
    if counts is not None:
        free = best_fits(quick, counts)
        lowest = int(np.argmin(np.nan_to_num(free.value, nan=np.inf)))
        position = lowest if free.strength[lowest] > 0 else keenest
        best = _best(model, counts, position)
        strength, fitted = best.strength, model.centred(counts, position, best.strength)
    surface, (pulls, normalisations) = (
        scan(quick, counts),
        _pulls(prediction, model, fitted, position, strength),
    )
    samples = _samples(prediction, model, fitted, position, strength)
    fit = Fit(
        selection=prepared.settings.selection(),
        cut=prediction.cut,
        score_range=prediction.score_range,
        kept=prediction.kept,
        n_merged=sum(entry.action == "bin merged" for entry in prepared.notes.audit),
        counts_events=prediction.counts_events,
        positions=positions,
        position=position,
        keenest=keenest,
        surface=surface,
        best=best,
        search_length=search_length(null),
        four_sigma=discovery_strengths(null, keenest, np.array([4.0])).item(),
        yields=_yields(prediction, model, position, samples),
        pulls=pulls,
        errors=linear.strength_errors(fitted, position, strength),
        methods=prediction.methods(),
        warnings=prepared.notes.warnings,
        samples=samples,
        normalisations=normalisations,
        is_narrowed=prediction.is_narrowed,
        from_workspace=prediction.workspace is not None,
        workspace=_workspace(prediction, model, surface.strengths.max()) if len(positions) == 1 else None,
    )
    return fit, model


def _resolved(prediction: Prediction) -> np.ndarray:
    """The positions, with enough added near the best fit to draw its region, and the best one itself."""
    counts, positions = prediction.observed, prediction.positions
    if counts is None or len(positions) == 1:
        return positions

    def values(at: np.ndarray) -> np.ndarray:
        found = simplified(prediction.model(at), counts, 0.01).fit(counts).value[0]
        return np.nan_to_num(found, nan=np.inf)

    found = values(positions)
    for _ in range(6):
        near = found <= found.min() + _NEAR
        if near.sum() >= _ENOUGH_NEAR:
            break
        # A narrow valley can fall between two points, so the deepest few dips are searched as well.
        dips = np.flatnonzero((found <= np.r_[np.inf, found[:-1]]) & (found <= np.r_[found[1:], np.inf]))
        near[dips[np.argsort(found[dips])[:3]]] = True
        gaps = np.flatnonzero(near[:-1] | near[1:])
        positions = np.union1d(positions, np.linspace(positions[gaps], positions[gaps + 1], 4)[1:-1])
        found = values(positions)
    lowest = int(np.argmin(found))
    low, high = positions[max(lowest - 1, 0)], positions[min(lowest + 1, len(positions) - 1)]
    polished = minimize_scalar(
        lambda position: values(np.array([position])).item(),
        bounds=(low, high),
        options={"xatol": 1e-4 * (high - low)},
    )
    return np.union1d(positions, polished.x) if polished.fun < found[lowest] - 1e-8 else positions


def _with_modes(model: Model, prediction: Prediction) -> Model:
    """A multisim's runs are not parameters, so its pulls are the principal modes of their spread."""
    if not prediction.n_multisim_runs:
        return model
    runs = np.arange(model.n_pulls) >= model.n_pulls - prediction.n_multisim_runs
    return linear.principal_pulls(
        model, runs, signal_events(model, prediction.observed), 1e-5, "multisim mode"
    )


def _best(model: Model, counts: np.ndarray, position: int) -> Best:
    (value,), (strength,), (pulls,) = best_fits(model, counts, np.array([position]))
    without = model.fit(counts, position, 0.0).value.item()
    if np.isnan(value + without):
        raise InputError(
            f"The fit of {counts.sum():,.0f} events to a background of {model.background.sum():.3g} does not "
            "converge. Check that the weights are scaled to the data's exposure."
        )
    possible = model.background + model.noise(0, 0.0) + np.abs(model.sides(0, 0.0)).sum(axis=(0, 2))
    assumed = replace(model, centres=np.where(model.is_free, pulls, model.centres))
    with_pulls, with_covariance = linear.chi2_forms(assumed, counts, position, strength)
    return Best(
        strength=strength,
        discovery=np.inf if counts[possible == 0].any() else max(without - value, 0.0) * (strength > 0),
        value=max(value, 0.0),
        chi2_pulls=with_pulls,
        chi2_covariance=with_covariance,
    )


def _samples(
    prediction: Prediction, model: Model, fitted: Model, position: int, strength: float
) -> pd.DataFrame:
    n_bins, n_samples = len(model.background), len(model.samples)
    table = pd.DataFrame(
        {
            "bin": np.tile(np.arange(1, n_bins + 1), n_samples),
            "region": region_names(prediction.regions) * n_samples,
            "sample": [sample.name for sample in model.samples for _ in range(n_bins)],
            "is_signal": np.repeat(np.arange(n_samples) >= len(model.backgrounds), n_bins),
            "expected": model.yields(position, 1.0).ravel(),
        }
    )
    return (
        table
        if prediction.observed is None
        else table.assign(fitted=fitted.yields(position, strength).ravel())
    )


def _yields(prediction: Prediction, model: Model, position: int, samples: pd.DataFrame) -> pd.DataFrame:
    def total(column: str, of_signal: bool) -> np.ndarray:
        return np.bincount(samples["bin"] - 1, samples[column] * (samples["is_signal"] == of_signal))

    table = prediction.edges.assign(
        signal=total("expected", True),
        background=total("expected", False),
        systematic_error=np.linalg.norm(np.hypot(*model.sides(position, 0.0)), axis=1),
        simulation_error=np.sqrt(model.noise(position, 0.0)),
    )
    table.insert(0, "bin", np.arange(1, len(table) + 1))
    if prediction.observed is not None:
        table = table.assign(
            data=prediction.observed,
            fitted_background=total("fitted", False),
            fitted_signal=total("fitted", True),
        )
    return table.assign(region=region_names(prediction.regions)) if len(prediction.regions) > 1 else table


def _pulls(
    prediction: Prediction, model: Model, fitted: Model, position: int, strength: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The constrained parameters and the free ones, each by falling impact. Fixed ones are in neither."""
    errors, impacts = linear.pull_errors(fitted, position, strength)
    values = np.zeros(model.n_pulls) + fitted.centres
    searched = max(prediction.regions.values(), key=lambda bins: model.signal[position, bins].sum())
    steps = (
        np.r_[np.zeros((1, model.n_pulls)), np.eye(model.n_pulls), -np.eye(model.n_pulls)] * ~model.is_free
    )
    totals = model.yields(position, 1.0, model.centres + steps)[..., searched].sum(axis=2)
    (background, background_down), (signal, signal_down) = (
        np.split((moved[1:] - moved[0]) / (moved[0] or 1), 2)
        for moved in (part.sum(axis=1) for part in np.split(totals, [len(model.backgrounds)], axis=1))
    )
    table = pd.DataFrame(
        {
            "systematic": pd.Series([pull.name for pull in model.pulls], dtype="str"),
            **({} if prediction.observed is None else {"pull": values}),
            "error": errors,
            "impact": impacts,
            "background_shift": background,
            "signal_shift": signal,
            "background_shift_down": background_down,
            "signal_shift_down": signal_down,
        }
    )
    free = table[["systematic", "error", "impact"]].rename(columns={"systematic": "parameter"})
    free.insert(1, "factor", 1 + values)
    moves = np.array([pull.low < pull.high for pull in model.pulls], bool)
    constrained, free = (
        part.sort_values("impact", key=np.abs, ascending=False, kind="stable", ignore_index=True)
        for part in (table[~model.is_free], free[model.is_free & moves])
    )
    return constrained, free


def _workspace(prediction: Prediction, model: Model, most_strength: float) -> str:
    """Without data, its observations are the expected background."""
    counts = model.nominal(0, 0.0) if prediction.observed is None else prediction.observed
    if prediction.workspace is not None:
        return json.dumps(with_observations(prediction.workspace, prediction.regions, counts))
    return json.dumps(
        write_workspace(model, prediction.regions, counts, float(f"{max(most_strength, 10):.2g}"))
    )
