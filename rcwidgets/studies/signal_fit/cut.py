"""The default cut: the one with which the fit itself would be most sensitive."""

from collections.abc import Callable

import numpy as np

from rcwidgets.core.errors import InputError
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.likelihood.scan import exclusion_strengths
from rcwidgets.studies.signal_fit.binning import quantiles
from rcwidgets.studies.signal_fit.events import ScoredEvents
from rcwidgets.studies.signal_fit.histograms import LEAST_SIMULATED
from rcwidgets.studies.signal_fit.settings import MOST_BINS

_EFFICIENCIES = np.array([0.99, 0.95, 0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1])
_AS_GOOD = 1.03
"""A tighter cut must gain more than this: a smaller gain may be the luck of the simulation."""
_PAST_THE_BEST = 1.25


def choose_cut(events: ScoredEvents, model_at: Callable[[float], Model]) -> float:
    """The loosest of ten cuts whose expected limit, with every systematic and region, is near the best."""
    cuts, limits = _candidates(events), []
    if len(cuts) == 1:
        return cuts[0]
    for cut in cuts:
        try:
            limits.append(exclusion_strengths(model_at(cut), 2.0))
        except InputError:
            if not limits:
                raise
            break
        reached = np.isfinite(limits).any(axis=0)
        if not reached.any():
            continue
        typical = np.exp(np.log(np.array(limits)[:, reached]).mean(axis=1))
        if typical[-1] > _PAST_THE_BEST * typical.min():
            break
    return cuts[np.argmax(typical <= _AS_GOOD * typical.min())] if reached.any() else cuts[0]


def _candidates(events: ScoredEvents) -> list[float]:
    """From none upwards, while enough simulated background is left to judge by."""
    signal, background = events.signal.searched, events.background.searched
    if not signal.weight.any() or not background.weight.any() or len(np.unique(signal.score)) <= MOST_BINS:
        return [-np.inf]  # so few scores are bins already, or too few to tune a cut on
    exact = np.unique(quantiles(signal.score, signal.weight, 1 - _EFFICIENCIES)).tolist()
    rounded = [float(f"{cut:.3g}") for cut in exact]
    cuts = [-np.inf]
    for cut in rounded if len(set(rounded)) == len(exact) else exact:
        passing = background.score >= cut
        total, variance = background.weight @ passing, background.variance @ passing
        if total > 0 and total**2 >= 3 * LEAST_SIMULATED * variance:
            cuts.append(cut)
    return cuts
