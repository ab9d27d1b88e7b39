"""Checks of a fitted model: overtraining, and stability under changes that should not matter."""

from dataclasses import replace
from typing import Any

import numpy as np

from rcwidgets.stats.metrics import auc
from rcwidgets.studies.separation.cross_fitting import Candidate, CrossFitting
from rcwidgets.studies.separation.facts import Overtraining
from rcwidgets.studies.separation.learners import learn
from rcwidgets.studies.separation.scorers import Scorer
from rcwidgets.studies.separation.shapes import Weighted, shape_p_value

_STABILITY_TRAIN, _STABILITY_TEST = 3000, 10_000


def overtraining(crossing: CrossFitting, scorer: Scorer) -> Overtraining:
    """For the model of the first fold. Other folds would reuse these events, and add no independent test."""
    sides = crossing.events[crossing.fold != 0], crossing.test(0)
    scores = [scorer.score(events.matrix) for events in sides]
    train, test = (
        [Weighted(score[rows], events.weight[rows]) for rows in (events.positive, ~events.positive)]
        for events, score in zip(sides, scores, strict=True)
    )
    edges = np.histogram_bin_edges([], 36, tuple(np.quantile(np.concatenate(scores), [0.001, 0.999])))
    inner = edges[1:-1]
    squares = [
        np.bincount(one.bins(inner), (one.weight / one.weight.sum()) ** 2, len(inner) + 1) for one in test
    ]
    return Overtraining(
        edges=edges,
        train=np.array([one.shares(inner) for one in train]),
        test=np.array([one.shares(inner) for one in test]),
        test_error=np.sqrt(squares),
        p_values=list(map(shape_p_value, train, test)),
        train_auc=auc(sides[0].positive, scores[0], sides[0].weight),
        test_auc=auc(sides[1].positive, scores[1], sides[1].weight),
    )


def stability(crossing: CrossFitting, item: tuple[str, dict[str, Any], int]) -> list[dict[str, Any]]:
    """Retrain a tuned model on a small sample, with one column repeated, one doubled, or all reordered.

    `moved` is the share of the signal selected at 50% efficiency that is no longer selected.
    """
    model, tuned, column = item
    job = replace(crossing.job(Candidate(model, crossing.settings), 0), tuned=tuned)
    train, test = crossing.train(0).at_most(_STABILITY_TRAIN, job.rng()), crossing.test(0)
    test = test[test.weight > 0].at_most(_STABILITY_TEST, job.rng())
    same, signal = np.arange(train.matrix.shape[1]), test.weight * test.positive

    def answer(columns: np.ndarray, factors: Any = 1.0, seed: int = job.seed) -> tuple[np.ndarray, float]:
        changed = train.with_columns(columns)
        fitted = learn(model, replace(changed, matrix=changed.matrix * factors), replace(job, seed=seed))
        score = fitted.scorer.score(test.matrix[:, columns] * factors)
        return score >= Weighted(score, signal).quantiles(np.array([0.5])), auc(
            test.positive, score, test.weight
        )

    selected, area = answer(same)
    answers = {
        "entered twice": answer(np.append(same, column)),
        "doubled": answer(same, 1.0 + (same == column)),
        "reordered": answer(same[::-1]),
        "another seed": answer(same, seed=job.seed + 1),
    }
    return [
        {
            "model": model,
            "change": change,
            "moved": signal @ (selected & ~now) / (signal @ selected),
            "auc_change": new - area,
        }
        for change, (now, new) in answers.items()
    ]
