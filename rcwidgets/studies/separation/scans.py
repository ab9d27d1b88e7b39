"""The further candidates: scans over one setting, retraining on the best variables, and the talk's claims."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rcwidgets.core.errors import raise_if_stopped
from rcwidgets.models.trees.ensemble import Ensemble
from rcwidgets.studies.separation.cross_fitting import Candidate, CrossFitting, FoldFit, on_common_scale
from rcwidgets.studies.separation.facts import Point
from rcwidgets.studies.separation.scorers import Decorrelated, Scorer
from rcwidgets.studies.separation.settings import RANKINGS, SeparationSettings

_GRIDS: dict[str, tuple[str, str, tuple[float, ...]]] = {
    "leaves": ("adaboost", "n_leaves", (4, 8, 20, 45, 100)),
    "beta": ("adaboost", "beta", (0.1, 0.3, 0.5, 0.8, 1.0)),
    "epsilon": ("eps_boost", "epsilon", (0.005, 0.01, 0.02, 0.03, 0.05)),
}


def plan_candidates(
    settings: SeparationSettings, counts: list[pd.DataFrame], owner: np.ndarray
) -> dict[Candidate, list[tuple[str, float]]]:
    """Each candidate, with the scans and values it stands for. `counts` holds each fold's own rankings."""
    plan: dict[Candidate, list[tuple[str, float]]] = {}
    for scan, value, candidate in _wanted(settings, counts, owner):
        plan.setdefault(candidate, []).append((scan, value))
    return plan


def _wanted(
    settings: SeparationSettings, counts: list[pd.DataFrame], owner: np.ndarray
) -> Iterator[tuple[str, float, Candidate]]:
    scans, n_inputs = settings.scan_names, int(owner[-1]) + 1

    def best(ranking: str, size: int) -> Candidate:
        if size == n_inputs:
            return Candidate("adaboost", settings)
        orders = (
            fold[ranking].sort_values(ascending=ranking == "first_use", kind="stable") for fold in counts
        )
        columns = (np.flatnonzero(np.isin(owner, order.index[:size])) for order in orders)
        return Candidate("adaboost", settings, tuple(tuple(fold.tolist()) for fold in columns))

    yield "all_variables", n_inputs, Candidate("adaboost", settings)
    top_k = settings.top_k or -(-n_inputs // 2)
    for ranking in RANKINGS if top_k < n_inputs else ():
        yield ranking, top_k, best(ranking, top_k)
    if "adaboost" in settings.model_names and "leaves" not in scans:
        yield from (("leaves", n, Candidate("adaboost", settings.replace(n_leaves=n))) for n in (8, 45))
    for scan, (model, setting, values) in _GRIDS.items():
        for value in sorted({*values, getattr(settings, setting)}) if scan in scans else ():
            yield scan, value, Candidate(model, settings.replace(**{setting: value}))
    if "variables" in scans:
        for size in sorted({-(-n_inputs * eighths // 8) for eighths in (1, 2, 3, 4, 6, 8)}):
            yield "variables", size, best("gini_gain", size)
    if "decorrelation" in scans:
        for model in dict.fromkeys(["adaboost", settings.model_names[0]]):
            yield from (
                ("decorrelation", on, Candidate(model, settings.replace(decorrelate=on)))
                for on in (False, True)
            )


def tree_scan(crossing: CrossFitting, model: str, fits: list[FoldFit]) -> Iterator[Point]:
    """A shorter run is the beginning of a longer one, so this needs no training."""
    most = crossing.settings.n_trees
    for size in sorted({most, *(n for n in (1, 3, 10, 30, 100, 200, 500, 1000, 2000, 5000) if n < most)}):
        raise_if_stopped(crossing.stop)
        scores = [
            on_common_scale(_first_trees(fit.model.scorer, size), crossing.test(k))[1]
            for k, fit in enumerate(fits)
        ]
        yield Point(scan="trees", model=model, value=size, measure=crossing.measure(scores))


def _first_trees(scorer: Scorer, size: int) -> Scorer:
    if isinstance(scorer, Decorrelated):
        return scorer.model_copy(update={"inner": _first_trees(scorer.inner, size)})
    assert isinstance(scorer, Ensemble)
    return scorer.part(slice(size))
