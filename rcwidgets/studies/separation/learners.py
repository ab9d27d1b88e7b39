"""From a model's name to its fit."""

from dataclasses import replace

import numpy as np

from rcwidgets.studies.separation import baselines, cascades
from rcwidgets.studies.separation.scorers import Decorrelated, Normalizer
from rcwidgets.studies.separation.training import Fitted, TrainingEvents, TrainingJob


def _rule_fit(events: TrainingEvents, job: TrainingJob) -> Fitted:
    from rcwidgets.models.rule_fit import RuleFit

    model = RuleFit(n_trees=job.settings.n_trees, n_leaves=job.settings.n_leaves, random_state=job.seed)
    model.fit(events.matrix, events.positive, events.weight, job.checkpoint)
    return Fitted(model.ensemble_, rules=model.rule_table(events.terms))


_LEARNERS = {
    "cascade": cascades.cascade,
    "cascade_by_background": cascades.cascade_by_background,
    "rule_fit": _rule_fit,
    "tree": baselines.tree,
    "forest": baselines.forest,
    "svm": baselines.svm,
    "ann": baselines.ann,
}


def learn(name: str, events: TrainingEvents, job: TrainingJob) -> Fitted:
    """Fit one of `MODELS` to events whose weights are above zero."""
    if not job.settings.decorrelate:
        return _learn(name, events, job)
    normalizer = Normalizer.of(events.matrix, events.balanced)
    points = normalizer.apply(events.matrix)
    # The inverse square root of the covariance keeps each new variable as close as can be to its old one.
    spread, axes = np.linalg.eigh(np.atleast_2d(np.cov(points.T, aweights=events.balanced)))
    whitening = (axes / np.sqrt(spread.clip(min=1e-4))) @ axes.T
    terms = (*events.terms, *(f"{events.terms[j]} is empty" for j in normalizer.flagged))
    white = replace(events, matrix=points @ whitening, terms=tuple(f"decorrelated {term}" for term in terms))
    fitted = _learn(name, white, job)
    return replace(
        fitted, scorer=Decorrelated(normalizer=normalizer, whitening=whitening, inner=fitted.scorer)
    )


def _learn(name: str, events: TrainingEvents, job: TrainingJob) -> Fitted:
    if name in _LEARNERS:
        return _LEARNERS[name](events, job)
    smoothing = job.settings.smoothing if name.startswith("smooth_") else 0.0
    return Fitted(job.boost(events, name.removeprefix("smooth_"), smoothing=smoothing).ensemble_)
