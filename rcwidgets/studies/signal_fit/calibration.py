"""Throw the toys of one fit, in rounds, so that a stopped run is a smaller whole one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from rcwidgets.core.monitor import Monitor
from rcwidgets.core.parallel import seeded_map
from rcwidgets.stats.chance import Chance
from rcwidgets.stats.confidence import TIE, Limits, chi2_critical
from rcwidgets.stats.likelihood.model import Model
from rcwidgets.stats.toys.counting import counted_limits, is_countable
from rcwidgets.stats.toys.experiments import TOLERANCE, Belt, as_fitted, draw, ratios
from rcwidgets.stats.toys.significance import Tilts, tail_chance
from rcwidgets.studies.signal_fit.facts import Fit, Toys
from rcwidgets.studies.signal_fit.prediction import simplified
from rcwidgets.studies.signal_fit.settings import LEAST_TOYS, SignalFitSettings

_WORK = 6e7
"""Multiplications, roughly, in one task's evaluations: small enough that Stop is quick for any model."""
_TILTED_BATCHES = {"local": 10, "global": 5}
"""The tails get this many times the toys of one point of the belt."""
_LEAST_BEYOND = 5
"""Toys that must lie beyond a critical value to place it."""
_TAIL_SIGMAS = np.arange(1, 11) / 2

Job = tuple[str, int, float]
"""What the toys are for, and the position and strength at which they are thrown."""


@dataclass(frozen=True)
class Plan:
    belt: Belt
    tilts: dict[str, Tilts]
    jobs: list[Job]
    models: dict[tuple[int, float], Model]
    """By hypothesis: the model with its nuisances as the data have them there."""
    n_toys: int

    @property
    def round_size(self) -> int:
        model = self.models[0, 0.0]
        work = model.signal.size * (model.n_pulls + 6) ** 2
        return int(np.clip(_WORK // work // 10 * 10, 10, 1000))

    @classmethod
    def of(cls, model: Model, counts: np.ndarray | None, fit: Fit, settings: SignalFitSettings) -> Self:
        belt, null = Belt.over(fit.surface), as_fitted(model, counts, 0, 0.0)
        seen = [np.sqrt(fit.best.discovery)] if fit.best and 0 < fit.best.discovery < np.inf else []
        sigmas = np.array([1.5, 3, 4, 5, *seen])
        tilts = {"local": Tilts.towards(null, [fit.position], sigmas)}
        if model.n_positions > 1:
            tilts["global"] = Tilts.towards(null, range(model.n_positions), sigmas)
        has_belt = settings.limit != "cls"
        jobs: list[Job] = [("belt", *hypothesis) for hypothesis in belt.hypotheses()[0]] * has_belt
        jobs += [(name, fit.position, 0.0) for name in tilts for _ in range(_TILTED_BATCHES[name])]
        jobs += [("expected", 0, 0.0)] * has_belt + [
            ("fit", fit.position, fit.best.strength if fit.best else 0.0)
        ]
        models = {(m, mu): as_fitted(model, counts, m, mu) if mu else null for _, m, mu in jobs}
        return cls(belt, tilts, jobs, models | {(0, 0.0): null}, settings.n_toys)


def throw(plan: Plan, task: int, rng: np.random.Generator) -> np.ndarray:
    """One round of one job: a row for each toy."""
    done, job = divmod(task, len(plan.jobs))
    purpose, position, strength = plan.jobs[job]
    model, size = plan.models[position, strength], min(plan.round_size, plan.n_toys - done * plan.round_size)
    if purpose in plan.tilts:
        counts, log_weights = plan.tilts[purpose].draw(model, size, rng)
        return np.c_[ratios(model, counts, position, 0.0, search=purpose == "global"), log_weights]
    counts = draw(model, position, strength, size, rng)
    if purpose == "belt":
        return ratios(model, counts, position, strength)
    if purpose == "expected":
        return plan.belt.exclusions(model, counts)
    return model.fit(counts, tolerance=TOLERANCE, only_best=True).value.min(axis=1)


def calibrate(
    model: Model, counts: np.ndarray | None, fit: Fit, settings: SignalFitSettings, monitor: Monitor
) -> Iterator[partial[Toys]]:
    """After each round, the way to sum up all the toys so far."""
    can_count = settings.limit != "cls" and is_countable(model, counts)
    exact = counted_limits(model, counts, fit.surface, settings.level) if can_count else None
    plan = Plan.of(simplified(model, counts, 0.05), counts, fit, settings)
    tasks, thrown = range(-(-settings.n_toys // plan.round_size) * len(plan.jobs)), []
    for output in seeded_map(throw, plan, tasks, settings, monitor, "Toy experiments"):
        thrown.append(output)
        rounds, rest = divmod(len(thrown), len(plan.jobs))
        if not rest and rounds * plan.round_size >= LEAST_TOYS:
            yield partial(_summed, plan, fit, list(thrown), settings.level, exact)


def _summed(plan: Plan, fit: Fit, thrown: list[np.ndarray], level: float, exact: Limits | None) -> Toys:
    by_job = [np.concatenate(thrown[job :: len(plan.jobs)]) for job in range(len(plan.jobs))]

    def toys_for(purpose: str) -> list[np.ndarray]:
        return [toys for toys, job in zip(by_job, plan.jobs, strict=True) if job[0] == purpose]

    n_toys = len(by_job[0])
    tilted = {name: np.concatenate(toys_for(name)).T for name in plan.tilts}
    chances: dict[str, Chance] = {}
    if fit.best is not None:
        chances = {name: tail_chance(toys[0], toys[1], fit.best.discovery) for name, toys in tilted.items()}
        chances["fit"] = tail_chance(toys_for("fit")[0], np.zeros(n_toys), fit.best.value)
    tail = [
        (name, ratio, chance.p, chance.p * chance.relative_error)
        for name, toys in tilted.items()
        for ratio in _TAIL_SIGMAS**2
        for chance in [tail_chance(toys[0], toys[1], ratio)]
    ]
    has_belt = bool(toys_for("belt"))
    toys = Toys(
        n_toys=n_toys,
        n_thrown=n_toys * len(by_job),
        n_failed=sum(int(np.isnan(toys.reshape(n_toys, -1)).any(axis=1).sum()) for toys in by_job),
        limits=exact,
        counted=exact is not None,
        belt=pd.DataFrame(),
        tail=pd.DataFrame(tail, columns=["search", "ratio", "p_value", "error"]),
        chances=chances,
        belt_ratios=np.array(toys_for("belt"), np.float32) if has_belt else None,
        banded=plan.belt.banded(toys_for("expected")[0]) if has_belt else None,
    )
    return at_level(toys, fit, level)


def at_level(toys: Toys, fit: Fit, level: float) -> Toys:
    """The same toys, with their critical values and limits at a confidence level. Counted limits are kept."""
    if toys.belt_ratios is None or toys.banded is None:
        return toys
    belt, thrown, limits = Belt.over(fit.surface), toys.belt_ratios.astype(float), toys.limits
    critical = belt.critical_values(list(thrown), level)
    if not toys.counted:
        is_enough = round(toys.n_toys * (1 - level), 9) >= _LEAST_BEYOND and np.isfinite(critical).all()
        limits = belt.limits(level, critical, toys.banded) if is_enough else None
    within = thrown <= chi2_critical(level, len(fit.positions)) + TIE
    coverage = within.sum(axis=1) / np.maximum((~np.isnan(thrown)).sum(axis=1), 1)
    table = pd.DataFrame(
        {
            "position": np.repeat(fit.positions[belt.positions], len(belt.distances)),
            "strength": np.minimum(belt.strengths, fit.surface.ceiling).ravel(),
            "distance": np.tile(belt.distances, len(belt.positions)),
            "critical": critical.ravel(),
            "chi2_coverage": coverage[belt.hypotheses()[1].ravel()],
        }
    )
    return toys.model_copy(update={"limits": limits, "belt": table})
