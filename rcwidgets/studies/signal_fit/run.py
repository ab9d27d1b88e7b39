"""The stages of the signal fit: fit the binned events, and calibrate that fit with toys."""

from typing import NamedTuple

from rcwidgets.core.monitor import Monitor, watching
from rcwidgets.io.dataset import Data, Dataset, audit_table
from rcwidgets.io.reading import read_table
from rcwidgets.stats.likelihood import Model
from rcwidgets.studies.signal_fit.builtin import builtin_events
from rcwidgets.studies.signal_fit.calibration import calibrate
from rcwidgets.studies.signal_fit.fitting import fit_prediction
from rcwidgets.studies.signal_fit.from_workspace import load_workspace
from rcwidgets.studies.signal_fit.prepare import PreparedSignalFit, blinded, prepare
from rcwidgets.studies.signal_fit.result import SignalFitResult
from rcwidgets.studies.signal_fit.settings import SignalFitSettings
from rcwidgets.table.selection import select_rows

__all__ = ["fit", "judge", "load", "prepare"]


class AsymptoticFit(NamedTuple):
    result: SignalFitResult
    """By the large-sample distribution of the likelihood ratio."""
    model: Model


def load(data: Data, settings: SignalFitSettings) -> Dataset:
    """A table or a HistFactory workspace; with None, simulated events. If blind, without the data."""
    if (workspace := load_workspace(data)) is not None:
        return blinded(workspace, settings)
    whole = builtin_events(settings.signal_model) if data is None else read_table(data, settings)
    return select_rows(blinded(whole, settings), settings.where)


def fit(prepared: PreparedSignalFit, monitor: Monitor | None = None) -> AsymptoticFit:
    """Find the best fit, and scan the likelihood ratio around it."""
    with watching(monitor):
        found, model = fit_prediction(prepared)
    settings, audit = prepared.settings.replace(n_toys=0), audit_table(prepared.notes.audit)
    source = prepared.dataset.source.model_copy(update={"remarks": tuple(prepared.notes.remarks)})
    return AsymptoticFit(SignalFitResult(settings=settings, source=source, audit=audit, fit=found), model)


def judge(
    prepared: PreparedSignalFit, fitted: AsymptoticFit, monitor: Monitor | None = None
) -> SignalFitResult:
    """Calibrate the region and the significance with toy experiments."""
    settings, so_far = prepared.settings, None
    if not settings.n_toys or not fitted.model.signal.any():
        return fitted.result.updated(settings=settings)

    def latest() -> SignalFitResult:
        if so_far is None:
            return fitted.result
        toys = so_far()
        return fitted.result.updated(settings=settings.replace(n_toys=toys.n_toys), toys=toys)

    with watching(monitor) as monitor:
        monitor.offer(latest)
        counts = prepared.prediction.observed
        for so_far in calibrate(fitted.model, counts, fitted.result.fit, settings, monitor):  # noqa: B007
            monitor.offer(latest)
    return latest()


def refresh(prepared: PreparedSignalFit, _: SignalFitResult, monitor: Monitor) -> SignalFitResult:
    """The asymptotic fit at a new cut and binning. The toys of the old ones are dropped."""
    return fit(prepared, monitor).result
