"""Boosting in two stages. The second sees only first scores from models that did not train on the event."""

from dataclasses import replace

import numpy as np

from rcwidgets.models.trees.ensemble import Ensemble
from rcwidgets.studies.separation.scorers import Cascade, Stack
from rcwidgets.studies.separation.training import Fitted, TrainingEvents, TrainingJob

_INNER_FOLDS = 3
_FIRST_EFFICIENCY = 0.95
_MOST_KINDS, _FEWEST_OF_A_KIND = 8, 30


def _first_stage(
    events: TrainingEvents, used: np.ndarray, job: TrainingJob
) -> tuple[list[Ensemble], np.ndarray]:
    """Short AdaBoost runs on the `used` events, and every event's out-of-fold score."""
    fold = events.turns(job.rng()) % _INNER_FOLDS
    fold[used] = events[used].turns(job.rng()) % _INNER_FOLDS
    ensembles, score = [], np.empty(len(events))
    for number in range(_INNER_FOLDS):
        ensembles.append(
            job.boost(events[used & (fold != number)], n_trees=-(-job.settings.n_trees // 3)).ensemble_
        )
        score[fold == number] = ensembles[-1].score(events.matrix[fold == number])
    return ensembles, score


def cascade(events: TrainingEvents, job: TrainingJob) -> Fitted:
    """Cut on a first score, and train again on what remains."""
    first, score = _first_stage(events, np.ones(len(events), bool), job)
    signal, background = score[events.positive], np.sort(score[~events.positive])
    cut = np.quantile(
        signal, 1 - _FIRST_EFFICIENCY, weights=events.weight[events.positive], method="inverted_cdf"
    )
    cut = min(cut, background[-_FEWEST_OF_A_KIND:][0])  # the second stage needs some background to learn from
    return Fitted(Cascade(first=first, cut=cut, second=job.boost(events[score >= cut]).ensemble_))


def cascade_by_background(events: TrainingEvents, job: TrainingJob) -> Fitted:
    """One model against each of the commonest backgrounds; their scores are further inputs of the last."""
    sizes = np.bincount(events.kind[~events.positive])
    kinds = [
        kind for kind in np.argsort(-sizes, kind="stable")[:_MOST_KINDS] if sizes[kind] >= _FEWEST_OF_A_KIND
    ]
    stages = [_first_stage(events, events.positive | (events.kind == kind), job) for kind in kinds]
    wider = replace(events, matrix=np.column_stack([events.matrix, *(score for _, score in stages)]))
    return Fitted(Stack(experts=[ensembles for ensembles, _ in stages], final=job.boost(wider).ensemble_))
