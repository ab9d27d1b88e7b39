"""Pairs of variables that fail together: corners such as "both in their top quarter"."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from rcwidgets.stats.association.association_test import AssociationTest

_REGIONS = ((1, 0.75), (-1, 0.25), (1, 0.5), (-1, 0.5))  # above or below which quantile
_MOST_LEADS, _MOST_CELLS, _EXACT = 250, 5e7, 10


class Corner(NamedTuple):
    terms: tuple[int, int]
    above: tuple[bool, bool]
    inside: tuple[np.ndarray, np.ndarray]
    """The rows in each term's region."""
    log_p: tuple[float, float]
    """That each term matters, adjusted for the search."""
    log_p_joint: float
    """That the corner matters beyond the two terms' own effects, adjusted for this pair's corners."""


def find_corners(test: AssociationTest, given: list[int], leads: np.ndarray, budget: float) -> list[Corner]:
    """The most telling corners among `leads`, one term for each group, best first."""
    # That a corner matters at all was sought among all pairs. That a term matters beside a real partner
    # was sought only among the partners of the few real terms.
    per_partner = len(_REGIONS) ** 2 * len(leads) / (budget / 2)
    cost = np.log(per_partner * np.array([len(given) + 2, len(given) + 2, (len(leads) - 1) / 2]))
    leads = leads[: int(np.clip(_MOST_CELLS / len(_REGIONS) / len(test.y), 20, _MOST_LEADS))]
    x = test.x[leads]
    cuts = {quantile: np.quantile(x, quantile, axis=1)[:, None] for quantile in (0.25, 0.5, 0.75)}
    inside = np.stack([sign * (x - cuts[quantile]) > 0 for sign, quantile in _REGIONS], axis=1)
    for region, (sign, quantile) in enumerate(_REGIONS):  # for a flag, the cut is one of its two values
        vacant = ~inside[:, region].any(axis=1)
        inside[vacant, region] = (sign * (x - cuts[quantile]) >= 0)[vacant]
    inside = inside.reshape(-1, len(test.y))
    z = _scan(test, given, inside)
    corners = []  # only an excess of failures is sought, so the tests are one-sided
    for _ in range(_EXACT):
        first, second = np.unravel_index(z.argmax(), z.shape)
        if z[first, second] < 3:
            break
        (a, region_a), (b, region_b) = divmod(first, len(_REGIONS)), divmod(second, len(_REGIONS))
        z.reshape(len(leads), len(_REGIONS), len(leads), -1)[a, :, b] = 0
        terms, regions = (int(leads[a]), int(leads[b])), (inside[first], inside[second])
        beyond_both = _corner_z(test, given, terms, regions, without=())
        joint = float(log_ndtr(-beyond_both) + 2 * np.log(len(_REGIONS)))
        if joint < np.log(0.05):
            own = [_corner_z(test, given, terms, regions, without) for without in ((0,), (1,), (0, 1))]
            log_p = log_ndtr(-np.array(own)) + cost
            above = _REGIONS[region_a][0] > 0, _REGIONS[region_b][0] > 0
            corners.append(Corner(terms, above, regions, (max(log_p[[0, 2]]), max(log_p[[1, 2]])), joint))
    return sorted(corners, key=lambda corner: corner.log_p_joint)


def _scan(test: AssociationTest, given: list[int], inside: np.ndarray) -> np.ndarray:
    """A rough z for the product of every two centred regions, in two matrix products."""
    null = test.null(given)
    centred = (inside - inside.mean(axis=1, keepdims=True)).astype(np.float32)
    score = (centred * null.residual.astype(np.float32)) @ centred.T
    centred *= centred
    variance = (centred * null.weight) @ centred.T
    lead = np.arange(len(inside)) // len(_REGIONS)
    return score / np.sqrt(variance + 0.25) * (lead[:, None] < lead)


def _corner_z(
    test: AssociationTest,
    given: list[int],
    terms: tuple[int, int],
    regions: tuple[np.ndarray, np.ndarray],
    without: tuple[int, ...],
) -> float:
    """The corner's z given its two terms' own effects, except those at the places `without`."""
    corner = (regions[0] & regions[1]).astype(np.float32)[None]
    held = [place for place in (0, 1) if place not in without]
    effects = [np.vstack([test.x[terms[k]], test.x[terms[k]] ** 2, 3.0 * regions[k]]) for k in held]
    null = test.null(test.without(given, *(test.group[terms[k]] for k in without)), *effects)
    return float(test.corrected_z(null, corner)[0]) if null.rough_z(corner)[0] else 0.0
