"""One pass of the Monte Carlo loop: undersample, split, choose complexity, fit, test and count."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from rcwidgets.core.folds import stratified_folds
from rcwidgets.models.lasso_path import fit_lasso
from rcwidgets.models.rvm_solver import auto_evidence, fit_rvm
from rcwidgets.models.stepwise import fit_stepwise
from rcwidgets.stats.resampling import Split, training_side
from rcwidgets.stats.terms import LEVEL, SPREAD
from rcwidgets.studies.root_cause.facts import ModelFits, Splits
from rcwidgets.studies.root_cause.families import Family, family_of
from rcwidgets.studies.root_cause.prepare import FEWEST_PER_SIDE, PreparedRootCause

_N_FOLDS = 5
_SPREAD_SCALE = 0.8  # most faults are shifts, so in the LASSO a spread term pays a quarter more penalty
_USUAL_ENTRY = 5.0  # about the z² at which a term enters a cross-validated LASSO
_SPARE_PER_ROW = 1.5  # up to four rows of the commoner class for each of the rarer


@dataclass(frozen=True)
class _Sample:
    """One split's terms, learnt from its training rows."""

    prepared: PreparedRootCause
    family: Family
    split: Split
    which: np.ndarray
    train: np.ndarray
    test: np.ndarray
    spare: np.ndarray
    folds: np.ndarray
    rng: np.random.Generator


class _Fit(NamedTuple):
    coef: np.ndarray
    """One for each of the sample's terms; zero for a term that is not selected."""
    output: np.ndarray
    """For each test row: log odds, or the standardised measurement."""


def random_split(prepared: PreparedRootCause, index: int, rng: np.random.Generator) -> Splits:
    strata, stretches = family_of(prepared.rows.y).strata, prepared.stretches
    side = training_side(strata, prepared.groups, prepared.settings.train_fraction, rng)
    # Rows beside a test block would tell a model what that block is like.
    is_beside = side & (np.convolve(~side, np.ones(2 * stretches.gap + 1 if stretches else 1), "same") > 0)
    spares_each_class = np.unique(strata[side & ~is_beside]).size == np.unique(strata).size
    return _fit_all(prepared, side, ~(is_beside & spares_each_class), rng)


def past_split(prepared: PreparedRootCause, index: int, rng: np.random.Generator) -> Splits:
    return _fit_all(prepared, the_past(prepared), np.ones(len(prepared.rows.y), bool), rng)


def the_past(prepared: PreparedRootCause) -> np.ndarray:
    """The early rows that hold the training share of the rarer class. A lot begun by then stays whole."""
    strata, lots = family_of(prepared.rows.y).strata, prepared.rows.lots
    rare = np.flatnonzero(strata == (0 < strata.mean() <= 0.5))
    early = np.arange(len(strata)) < rare[int(prepared.settings.train_fraction * len(rare))]
    return np.isin(lots[-1], lots[-1][early]) if lots else early


def _fit_all(
    prepared: PreparedRootCause, side: np.ndarray, usable: np.ndarray, rng: np.random.Generator
) -> Splits:
    settings, family = prepared.settings, family_of(prepared.rows.y)
    split = family.split(side, usable, settings.max_class_rows, rng)
    wanted = (settings.spread or "trees" in prepared.models) and len(
        split.train
    ) < 2 * settings.max_class_rows
    split = split._replace(spare=split.spare[: int(wanted * _SPARE_PER_ROW * len(split.train))])
    lots = None if prepared.groups is None else prepared.groups[split.train]
    folds = stratified_folds(family.strata[split.train], _N_FOLDS, settings.n_repeats, rng, lots)
    which = _screen(prepared, split.train)
    train, others = prepared.terms.learnt(which, split.train, np.append(split.test, split.spare))
    if settings.spread:  # a wild reading counts as the most extreme one that the models have seen
        np.clip(others, train.min(axis=1, keepdims=True), train.max(axis=1, keepdims=True), out=others)
    test, spare = np.split(others, [len(split.test)], axis=1)
    sample = _Sample(prepared, family, split, which, train, test, spare, folds, rng)
    return Splits(
        n_train=np.array([len(split.train)]),
        n_test=np.array([len(split.test)]),
        labels=family.y[split.test] if family.y.dtype == bool else np.zeros(0, bool),
        fits={model: _record(sample, _FITTERS[model]) for model in prepared.models},
    )


def _screen(prepared: PreparedRootCause, train: np.ndarray) -> np.ndarray:
    """The terms of the variables that correlate best with the target in the training rows."""
    terms, top = prepared.terms, prepared.settings.screen_top
    which = np.arange(len(terms.kind))
    if top is None or top >= len(prepared.rows.features.variables):
        return which
    x = terms.learnt(which, train, train[:0])[0]
    target = (prepared.rows.y if prepared.rows.measurement is None else prepared.rows.measurement)[
        train
    ].astype(float)
    target = (target - target.mean()) / np.ptp(target)
    closeness = np.zeros(len(prepared.rows.features.variables), np.float32)
    np.maximum.at(closeness, terms.owner, np.abs(x @ target.astype(np.float32)))
    return which[np.isin(terms.owner, np.argpartition(-closeness, top)[:top])]


def _record(sample: _Sample, fitter: Callable[[_Sample], _Fit]) -> ModelFits:
    errors = []
    try:
        coef, scores = fitter(sample)
        if not np.isfinite(scores).all():
            raise FloatingPointError("the scores are not finite")
        loss, merit = sample.family.scores(sample.split, scores)
    except Exception as error:  # one odd split must not cost the other 999
        coef, scores, loss, merit = np.zeros(0), np.full(len(sample.split.test), np.nan), np.nan, np.nan
        errors.append(f"{type(error).__name__}: {error}")
    picked = np.flatnonzero(coef)
    return ModelFits(
        loss=np.array([loss]),
        merit=np.array([merit]),
        scores=scores.astype(np.float32)[: len(scores) * (sample.family.y.dtype == bool)],
        n_picks=np.array([len(picked)]),
        variable=sample.prepared.terms.owner[sample.which[picked]].astype(np.int32),
        kind=sample.prepared.terms.kind[sample.which[picked]].astype(np.int8),
        coef=coef[picked].astype(np.float32),
        errors=errors,
    )


def _by_side(sample: _Sample, fitter: Callable[[_Sample, np.ndarray, np.ndarray, np.ndarray], _Fit]) -> _Fit:
    """Fit too high and too low separately against the good rows, so that they cannot cancel."""
    side = sample.prepared.rows.side[sample.split.train]
    if min((side > 0).sum(), (side < 0).sum()) < FEWEST_PER_SIDE or not sample.prepared.settings.spread:
        return fitter(sample, sample.train, sample.family.to_learn(sample.split.train), sample.folds)
    fits = []
    for rows in (side >= 0, side <= 0):
        x, folds = (np.ascontiguousarray(whole[:, rows]) for whole in (sample.train, sample.folds))
        fits.append(fitter(sample, x, side[rows] != 0, folds))
    high, low = (fit.coef for fit in fits)
    odds = logsumexp([fit.output for fit in fits], axis=0)  # the odds of two exclusive failures add
    return _Fit(np.where(np.abs(high) >= np.abs(low), high, low), odds)


def _handicap(sample: _Sample) -> np.ndarray:
    """What a term's z² must make up for: the best of a category's L levels gains about 2 ln L by luck."""
    terms = sample.prepared.terms
    n_levels = np.bincount(terms.owner, terms.kind == LEVEL)[terms.owner[sample.which]]
    return 2 * np.log(np.maximum(n_levels, 1))


def _steadier_variance(sample: _Sample) -> np.ndarray:
    """Each term's variance, pooled with the spare rows', and raised where a few spikes make up most of it."""
    n, n_spare = sample.train.shape[1], sample.spare.shape[1]
    squares = sample.train**2
    pooled = (n + (n_spare * sample.spare.var(axis=1) if n_spare else 0)) / (n + n_spare)
    # A rare level that the spare rows happen to lack would pay less, which would undo its handicap.
    pooled = np.where(sample.prepared.terms.kind[sample.which] == LEVEL, 1, pooled)
    return pooled * (1 + np.einsum("ij,ij->i", squares, squares) / n**2)


def _lasso(sample: _Sample, x: np.ndarray, y: np.ndarray, folds: np.ndarray) -> _Fit:
    scale = np.where(sample.prepared.terms.kind[sample.which] == SPREAD, _SPREAD_SCALE, 1)
    variance = _steadier_variance(sample) if sample.prepared.settings.spread else 1
    scale = (scale / np.sqrt(variance * (1 + _handicap(sample) / _USUAL_ENTRY))).astype(np.float32)
    coef, intercept, _ = fit_lasso(x * scale[:, None], y, np.ones(len(y)), folds, linear=y.dtype != bool)
    return _line(sample, coef * scale, intercept)


def _rvm(sample: _Sample, x: np.ndarray, y: np.ndarray, folds: np.ndarray) -> _Fit:
    evidence = sample.prepared.settings.rvm_evidence or auto_evidence(len(x))
    coef, intercept, _ = fit_rvm(x, y, evidence + _handicap(sample), linear=y.dtype != bool)
    return _line(sample, coef, intercept)


def _line(sample: _Sample, coef: np.ndarray, intercept: float) -> _Fit:
    used = np.flatnonzero(coef)
    return _Fit(coef, intercept + coef[used] @ sample.test[used])


def _naive_bayes(sample: _Sample, x: np.ndarray, y: np.ndarray, folds: np.ndarray, forward: bool) -> _Fit:
    terms, coef = sample.prepared.terms, np.zeros(len(x))
    used = np.flatnonzero((terms.kind[sample.which] != SPREAD) & x.any(axis=1))  # it models spread itself
    if not len(used):
        return _line(sample, coef, 0.0)
    fit = fit_stepwise(x[used], y, folds, forward, terms.owner[sample.which[used]])
    shift = fit.mean[1] - fit.mean[0]
    coef[used] = fit.support * np.where(np.abs(shift) > 1e-9, shift, 1e-9)
    return _Fit(coef, fit.log_odds(sample.test[used]))


def _trees(sample: _Sample) -> _Fit:
    from rcwidgets.models.forest import fit_forest  # LightGBM takes a second to import

    used = sample.prepared.terms.kind[sample.which] != SPREAD
    y = sample.family.to_learn(np.append(sample.split.train, sample.split.spare))
    fit = fit_forest(np.hstack([sample.train[used], sample.spare[used]]), y, sample.rng)
    strength = np.zeros(len(used))
    strength[used] = fit.strength
    return _Fit(strength, fit.predict(sample.test[used]))


_FITTERS: dict[str, Callable[[_Sample], _Fit]] = {
    "nb_forward": partial(_by_side, fitter=partial(_naive_bayes, forward=True)),
    "nb_backward": partial(_by_side, fitter=partial(_naive_bayes, forward=False)),
    "lasso": partial(_by_side, fitter=_lasso),
    "rvm": partial(_by_side, fitter=_rvm),
    "trees": _trees,
}
