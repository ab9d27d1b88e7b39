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
from rcwidgets.stats.toys.experiments import TOLERANCE, Belt, draw, ratios
from rcwidgets.stats.toys.significance import Tilts, tail_chance
from rcwidgets.studies.signal_fit.facts import Fit, Toys
from rcwidgets.studies.signal_fit.fitting import simplified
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
    model: Model
    belt: Belt
    tilts: dict[str, Tilts]
    jobs: list[Job]
    n_toys: int

    @property
    def round_size(self) -> int:
        work = self.model.signal.size * (self.model.n_pulls + 6) ** 2
        return int(np.clip(_WORK // work // 10 * 10, 10, 1000))

    @classmethod
    def of(cls, model: Model, fit: Fit, n_toys: int) -> Self:
        belt = Belt.over(fit.surface)
        seen = [np.sqrt(fit.best.discovery)] if fit.best and 0 < fit.best.discovery < np.inf else []
        sigmas = np.array([1.5, 3, 4, 5, *seen])
        tilts = {"local": Tilts.towards(model, [fit.position], sigmas)}
        if model.n_positions > 1:
            tilts["global"] = Tilts.towards(model, range(model.n_positions), sigmas)
        jobs: list[Job] = [("belt", *hypothesis) for hypothesis in belt.hypotheses()[0]]
        jobs += [(name, fit.position, 0.0) for name in tilts for _ in range(_TILTED_BATCHES[name])]
        jobs += [("expected", 0, 0.0), ("fit", fit.position, fit.best.strength if fit.best else 0.0)]
        return cls(model, belt, tilts, jobs, n_toys)


def throw(plan: Plan, task: int, rng: np.random.Generator) -> np.ndarray:
    """One round of one job: a row for each toy."""
    done, job = divmod(task, len(plan.jobs))
    (purpose, position, strength), model = plan.jobs[job], plan.model
    size = min(plan.round_size, plan.n_toys - done * plan.round_size)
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
    exact = (
        counted_limits(model, counts, fit.surface, settings.level) if is_countable(model, counts) else None
    )
    plan = Plan.of(simplified(model, counts, 0.05), fit, settings.n_toys)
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

    n_toys, limits = len(by_job[0]), exact
    belt = _belt_table(plan, fit, toys_for("belt"), level)
    if (
        exact is None
        and round(n_toys * (1 - level), 9) >= _LEAST_BEYOND
        and np.isfinite(belt["critical"]).all()
    ):
        critical = belt["critical"].to_numpy().reshape(plan.belt.strengths.shape)
        limits = plan.belt.limits(level, critical, toys_for("expected")[0])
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
    return Toys(
        n_toys=n_toys,
        n_thrown=n_toys * len(by_job),
        n_failed=sum(int(np.isnan(toys.reshape(n_toys, -1)).any(axis=1).sum()) for toys in by_job),
        limits=limits,
        counted=exact is not None,
        belt=belt,
        tail=pd.DataFrame(tail, columns=["search", "ratio", "p_value", "error"]),
        chances=chances,
    )


def _belt_table(plan: Plan, fit: Fit, toys: list[np.ndarray], level: float) -> pd.DataFrame:
    belt, wilks = plan.belt, chi2_critical(level, plan.model.n_positions)
    index = belt.hypotheses()[1].ravel()
    coverage = np.array([np.sum(ratio <= wilks + TIE) / max(np.sum(~np.isnan(ratio)), 1) for ratio in toys])
    return pd.DataFrame(
        {
            "position": np.repeat(fit.positions[belt.positions], len(belt.distances)),
            "strength": np.minimum(belt.strengths, plan.model.ceiling).ravel(),
            "distance": np.tile(belt.distances, len(belt.positions)),
            "critical": belt.critical_values(toys, level).ravel(),
            "chi2_coverage": coverage[index],
        }
    )
