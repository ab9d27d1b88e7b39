"""The stages of the separation study: the models first, then the scans, then the stability check."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rcwidgets.core.errors import Stopped
from rcwidgets.core.monitor import Monitor, watching
from rcwidgets.core.parallel import local_stop
from rcwidgets.io.dataset import Data, Dataset
from rcwidgets.studies.common.prepared import load_table
from rcwidgets.studies.separation import checks, scans
from rcwidgets.studies.separation.builtin import builtin_events
from rcwidgets.studies.separation.cross_fitting import Candidate, CrossFitting, FoldFit
from rcwidgets.studies.separation.facts import Compared, Point
from rcwidgets.studies.separation.files import is_pattern, read_pattern
from rcwidgets.studies.separation.model import SavedModel
from rcwidgets.studies.separation.prepare import PreparedSeparation, prepare
from rcwidgets.studies.separation.result import SeparationResult
from rcwidgets.studies.separation.settings import BOOSTED, SeparationSettings
from rcwidgets.studies.separation.variables import count_splits, describe_variables

__all__ = ["fit", "judge", "load", "prepare"]


class Trained(NamedTuple):
    result: SeparationResult
    """With every model's figures and the scores, and without the scans and the stability check."""
    counts: list[pd.DataFrame]
    """Each fold's own ranking of the variables."""
    points: list[Point]


def load(data: Data, settings: SeparationSettings) -> Dataset:
    """The events of a file, a pattern of files or a DataFrame; with None, those of a simulated detector."""
    if is_pattern(data):
        return read_pattern(str(data), settings)
    return load_table(data, settings, builtin_events)


def fit(prepared: PreparedSeparation, monitor: Monitor | None = None) -> Trained:
    """Train each model on all folds but one, and score that one. A stopped run gives the finished models."""
    settings, result = prepared.settings, None
    compared: dict[str, Compared] = {}
    points: list[Point] = []
    with watching(monitor) as monitor, suppress(Stopped):
        crossing = _cross_fitting(prepared, monitor)
        folds = [(fold, prepared.features.owner) for fold in range(settings.n_folds)]
        counts = list(crossing.map(count_splits, folds, monitor, "Ranking the variables"))
        candidates = [Candidate(name, settings) for name in prepared.models]
        for candidate, fits in crossing.cross_fit(candidates, monitor, "Training"):
            compared[candidate.model] = _compared(crossing, fits)
            done: dict[str, Any] = {
                "compared": compared,
                "settings": settings.replace(models=list(compared), scans=[], stability=False),
            }
            result = (
                result.updated(**done)
                if result
                else SeparationResult(**_first_facts(prepared, counts, fits) | done)
            )
            monitor.offer(lambda: result)  # noqa: B023
            if "trees" in settings.scan_names and candidate.model in BOOSTED:
                points += scans.tree_scan(crossing, candidate.model, fits)
    if result is None:
        raise Stopped
    return Trained(result, counts, points)


def judge(prepared: PreparedSeparation, fitted: Trained, monitor: Monitor | None = None) -> SeparationResult:
    """Retrain on the best variables and along each scan, and check that trivial changes change nothing."""
    settings, owner, result = prepared.settings, prepared.features.owner, fitted.result
    with watching(monitor) as monitor, suppress(Stopped):
        crossing, plan = (
            _cross_fitting(prepared, monitor),
            scans.plan_candidates(settings, fitted.counts, owner),
        )
        points = fitted.points + _further_points(crossing, plan, result.compared, monitor)
        result = result.updated(points=points, settings=settings.replace(stability=False))
        monitor.offer(lambda: result)
        if settings.stability:
            leader = int(fitted.counts[0]["gini_gain"].idxmax())
            items = [
                (name, one.tuned[0], int(np.argmax(owner == leader))) for name, one in result.compared.items()
            ]
            found = crossing.map(checks.stability, items, monitor, "Checking stability")
            table = pd.DataFrame([row for rows in found for row in rows])
            table["variable"] = prepared.features.variables[leader]
            result = result.updated(stability=table, settings=settings)
    return result


def _cross_fitting(prepared: PreparedSeparation, monitor: Monitor) -> CrossFitting:
    fold = prepared.fold[prepared.samples.central]
    return CrossFitting(prepared.events, fold, prepared.settings, local_stop(prepared.settings, monitor))


def _compared(crossing: CrossFitting, fits: list[FoldFit]) -> Compared:
    rules = [fit.fitted.rules.assign(fold=k) for k, fit in enumerate(fits, 1) if fit.fitted.rules is not None]
    return Compared(
        measure=crossing.measure([fit.score for fit in fits]),
        overtraining=checks.overtraining(crossing, fits[0].model.scorer),
        tuned=[fit.fitted.tuned for fit in fits],
        rules=pd.concat(rules, ignore_index=True) if rules else None,
    )


def _first_facts(
    prepared: PreparedSeparation, counts: list[pd.DataFrame], fits: list[FoldFit]
) -> dict[str, Any]:
    """All that follows from the first model alone."""
    model = SavedModel(
        name=prepared.models[0],
        inputs=prepared.features.inputs,
        folds=[fit.model for fit in fits],
        event_id=prepared.event_id,
        seed=prepared.settings.seed,
        na_values=prepared.settings.na_values,
        dealt=prepared.dealt,
    )
    score = model.score_folds(prepared.features.matrix, prepared.fold)
    return prepared.facts() | {
        "model": model,
        "scores": prepared.score_table(score),
        "central": prepared.samples.central,
        "weighted": prepared.samples.weight is not None or bool(prepared.settings.scales),
        "variables": describe_variables(prepared, counts, score),
    }


def _further_points(
    crossing: CrossFitting,
    plan: dict[Candidate, list[tuple[str, float]]],
    compared: dict[str, Compared],
    monitor: Monitor,
) -> list[Point]:
    measures = {Candidate(name, crossing.settings): one.measure for name, one in compared.items()}
    for candidate, fits in crossing.cross_fit(
        [candidate for candidate in plan if candidate not in measures], monitor, "Retraining"
    ):
        measures[candidate] = crossing.measure([fit.score for fit in fits])
    return [
        Point(scan=scan, model=candidate.model, value=value, measure=measures[candidate])
        for candidate, places in plan.items()
        for scan, value in places
    ]
