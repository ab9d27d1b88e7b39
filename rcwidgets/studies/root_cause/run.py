"""The stages of the root cause study: the Monte Carlo loop, and then the tests on all rows."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event
from typing import Any

import numpy as np

from rcwidgets.core.errors import Stopped, raise_if_stopped
from rcwidgets.core.monitor import Monitor, watching
from rcwidgets.core.parallel import seeded_map
from rcwidgets.data.abalone import abalone
from rcwidgets.data.plasma import simulated_spectra
from rcwidgets.data.production import production_line
from rcwidgets.io.dataset import Data, Dataset
from rcwidgets.studies.common.prepared import load_table
from rcwidgets.studies.root_cause.centring import column_to_centre
from rcwidgets.studies.root_cause.facts import Centred, SecondLook, Splits
from rcwidgets.studies.root_cause.families import family_of
from rcwidgets.studies.root_cause.fitting import past_split, random_split, the_past
from rcwidgets.studies.root_cause.prepare import FEWEST_PER_SIDE, PreparedRootCause, prepare
from rcwidgets.studies.root_cause.result import RESULTS, RootCauseResult
from rcwidgets.studies.root_cause.settings import RootCauseSettings, SemiconductorSettings
from rcwidgets.studies.root_cause.verdicts import find_verdicts, variable_tree
from rcwidgets.table.spectra import load_spectra

__all__ = ["fit", "judge", "load", "prepare"]

_CHECK_SPLITS = 12  # for the train-on-the-past check and the second look
_BUILTIN: dict[str, Callable[[], Dataset]] = {
    "root-cause": production_line,
    "abalone": abalone,
    "semiconductor": simulated_spectra,
}


def load(data: Data, settings: RootCauseSettings) -> Dataset:
    """The table of a file or a DataFrame; with None, the built-in one. Spectra become one row a wafer."""
    if isinstance(settings, SemiconductorSettings) and (data is not None or settings.etch_rates):
        data = load_spectra(data, settings.etch_rates, settings.wafer, settings)
    return load_table(data, settings, _BUILTIN[settings.template])


def fit(prepared: PreparedRootCause, monitor: Monitor | None = None) -> RootCauseResult:
    """The Monte Carlo loop. Its result has the scores and the ranking, and no verdicts yet."""
    with watching(monitor) as monitor:
        return _loop(prepared, monitor, [], dict)


def judge(
    prepared: PreparedRootCause, fitted: RootCauseResult, monitor: Monitor | None = None
) -> RootCauseResult:
    """Test the variables on all rows. Train on the past, and look behind any leak or run-to-run level."""
    with watching(monitor) as monitor:
        result = fitted.updated(complete=False, **_examine(prepared, _reusable(fitted), monitor.stop))
        with suppress(Stopped):
            if result.past is None and _has_a_past(prepared):
                result = result.updated(
                    past=_few_splits(past_split, prepared, monitor, "Training on the past")
                )
            if result.second_look is None and result.verdicts and result.verdicts.separating:
                result = result.updated(
                    second_look=_second_look(prepared, result.verdicts.separating, monitor)
                )
            result = result.updated(centred=result.centred or _centred(prepared, monitor), complete=True)
        return result


refresh = judge  # it supplies just what a stop left open


def fit_and_judge(
    prepared: PreparedRootCause, monitor: Monitor | None, resume: RootCauseResult | None
) -> RootCauseResult:
    """Both stages side by side, so that the verdicts show while the loop goes on."""
    known, abandoned, pool = _reusable(resume) if resume else {}, Event(), ThreadPoolExecutor(1)

    def found() -> dict[str, Any]:
        return examination.result() if examination.done() and not examination.exception() else known

    with watching(monitor) as monitor:
        try:
            examination = pool.submit(_examine, prepared, known, abandoned)
            if prepared.settings.n_jobs == 1:
                _wait_for(examination, monitor)
            fitted = _loop(prepared, monitor, [resume.splits] if resume else [], found)
            _wait_for(examination, monitor)
        finally:
            abandoned.set()
            pool.shutdown(wait=False)
    fitted = fitted.updated(**found())
    return fitted if monitor.stop.is_set() else judge(prepared, fitted, monitor)


def _loop(
    prepared: PreparedRootCause, monitor: Monitor, parts: list[Splits], found: Callable[[], dict[str, Any]]
) -> RootCauseResult:
    settings, facts, n_done = prepared.settings, prepared.facts(), sum(map(len, parts))

    def so_far() -> RootCauseResult:
        parts[:] = [Splits.joined(parts)]
        return RESULTS[settings.template](
            settings=settings.replace(n_splits=len(parts[0])) if prepared.models else settings,
            setup=prepared.setup,
            context=dict(prepared.dataset.extras),
            splits=parts[0],
            **facts | found(),
        )

    if not prepared.models:
        parts[:] = [Splits.none()]
        return so_far()
    for split in seeded_map(
        random_split, prepared, range(n_done, settings.n_splits), settings, monitor, "Splits"
    ):
        parts.append(split)
        if (n_done := n_done + 1) >= 2:
            monitor.offer(so_far)
    if n_done < 2:
        raise Stopped
    return so_far()


def _reusable(earlier: RootCauseResult) -> dict[str, Any]:
    return {name: getattr(earlier, name) for name in ("tree", "verdicts", "past", "second_look", "centred")}


def _wait_for(examination: Future[Any], monitor: Monitor) -> None:
    while not monitor.stop.is_set():
        if wait([examination], timeout=0.05).done:
            examination.result()  # raises what the examination raised
            return


def _examine(prepared: PreparedRootCause, known: dict[str, Any], stop: Event) -> dict[str, Any]:
    """The groups and their verdicts, where they are not `known` already."""
    tree, verdicts = known.get("tree"), known.get("verdicts")
    tree = variable_tree(prepared.cases, stop) if tree is None else tree
    return known | {"tree": tree, "verdicts": verdicts or find_verdicts(prepared, tree, stop)}


def _second_look(prepared: PreparedRootCause, left_out: list[str], monitor: Monitor) -> SecondLook | None:
    if len(left_out) == len(prepared.setup.variables):
        return None
    settings = prepared.settings.replace(
        exclude=[*prepared.settings.exclude, *left_out], models=prepared.models
    )
    rest = prepare(prepared.dataset, settings)
    splits = _few_splits(random_split, rest, monitor, "Without the perfect separators")
    verdicts = _examine(rest, {}, monitor.stop)["verdicts"]
    return SecondLook(variables=rest.setup.variables, splits=splits, verdicts=verdicts)


def _centred(prepared: PreparedRootCause, monitor: Monitor) -> Centred | None:
    """If a column such as the run or the recipe explains much of the inputs, the score without its levels."""
    if not prepared.models or prepared.settings.center_within or not (found := column_to_centre(prepared)):
        return None
    settings = prepared.settings.replace(
        center_within=[found[0]], lot=prepared.setup.lot, models=prepared.models
    )
    splits = _few_splits(
        random_split, prepare(prepared.dataset, settings), monitor, f"Within each {found[0]}"
    )
    return Centred(column=found[0], share=found[1], splits=splits)


def _has_a_past(prepared: PreparedRootCause) -> bool:
    early, strata = the_past(prepared), family_of(prepared.rows.y).strata
    cells = [np.sum((early == side) & (strata == label)) for side in (False, True) for label in set(strata)]
    return bool(prepared.models) and prepared.time is not None and min(cells) >= FEWEST_PER_SIDE


def _few_splits(
    task: Callable[..., Splits], prepared: PreparedRootCause, monitor: Monitor, label: str
) -> Splits:
    if not prepared.models:
        return Splits.none()
    parts = list(
        seeded_map(task, prepared, range(_CHECK_SPLITS), prepared.settings, monitor, label, stream=1)
    )
    raise_if_stopped(monitor.stop)
    return Splits.joined(parts)
