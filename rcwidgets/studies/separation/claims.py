"""Which of the claims of Roe's MiniBooNE talk hold, by this study's own figures."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rcwidgets.studies.separation.facts import Point, along_scan
from rcwidgets.studies.separation.measures import Measure
from rcwidgets.studies.separation.settings import BOOSTED, MODELS, RANKINGS, in_words

VERDICTS = {1: "holds", 0: "too close to call", -1: "does not hold"}
Claim = tuple[str, int, str]


def claims_table(
    measures: dict[str, Measure], points: list[Point], stability: pd.DataFrame | None
) -> pd.DataFrame:
    claims = (*_wins(measures, points), *_ties(measures, points, stability))
    rows = [(claim, VERDICTS[sign], evidence) for claim, sign, evidence in claims]
    return pd.DataFrame(rows, columns=["claim", "verdict", "evidence"])


def _beats(
    claim: str, winner: Measure | None, loser: Measure | None, names: tuple[str, str]
) -> Iterator[Claim]:
    if winner and loser:
        advantage = winner.advantage(loser)
        yield (
            claim,
            advantage.sign,
            f"{names[1]}: {advantage} times the background of {names[0]}; AUC {loser.auc:.4f} against "
            f"{winner.auc:.4f}.",
        )


def _champion(measures: dict[str, Measure]) -> str | None:
    """AdaBoost speaks for boosting. Taking the best of many variants would favour it."""
    return next((name for name in BOOSTED if name in measures), None)


def _wins(measures: dict[str, Measure], points: list[Point]) -> Iterator[Claim]:
    leaves, white = along_scan(points, "leaves"), along_scan(points, "decorrelation")
    yield from _beats("45 leaves beat 8", leaves.get(45), leaves.get(8), ("45 leaves", "8 leaves"))
    if boosting := _champion(measures):
        for rival, words in (
            ("ann", "the neural network"),
            ("forest", "the random forest"),
            ("tree", "one tree"),
        ):
            names = in_words(boosting), MODELS[rival]
            yield from _beats(f"Boosting beats {words}", measures[boosting], measures.get(rival), names)
    for claim, better, plain in (
        ("Boosting improves the forest", "adaboost_forest", "forest"),
        ("Smooth scoring helps", "smooth_adaboost", "adaboost"),
        ("A cascade helps", "cascade", "adaboost"),
    ):
        yield from _beats(claim, measures.get(better), measures.get(plain), (in_words(better), MODELS[plain]))
    yield from _beats(
        "Decorrelating the inputs helps", white.get(1), white.get(0), ("decorrelated ones", "Plain inputs")
    )


def _ties(
    measures: dict[str, Measure], points: list[Point], stability: pd.DataFrame | None
) -> Iterator[Claim]:
    boosting = _champion(measures)
    others = [name for name in measures if name in ("rule_fit", "tree", "forest", "svm", "ann")]
    if boosting and others:
        advantage = measures[boosting].advantage(measures[others[0]])
        yield (
            "Boosting does as well as any other method",
            -1 if advantage.sign < 0 else 1,
            f"{MODELS[others[0]]}, the best other method: {advantage} times the background of "
            f"{MODELS[boosting]}.",
        )
    tops = sorted(
        (one for name in RANKINGS for one in along_scan(points, name).values()), key=lambda one: one.typical
    )
    if tops:
        advantage = tops[0].advantage(tops[-1])
        yield (
            "The three rankings choose about equally well",
            -1 if advantage.sign > 0 and advantage.ratio > 1.2 else 1,
            f"The worst choice of variables: {advantage} times the background of the best.",
        )
    if stability is not None and "ann" in measures:
        moved = stability.query("model == 'ann'").set_index("change")["moved"]
        most = np.max(moved.drop("another seed"))
        yield (
            "The network's answer moves with trivial changes",
            1 if most > 0.01 else -1,
            f"Up to {most:.1%} of the selected signal changes; with another seed alone, "
            f"{moved['another seed']:.1%}.",
        )
