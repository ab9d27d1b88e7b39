"""The stages of pruning: rank the variables by their gates, then check lists of them on held-out rows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from rcwidgets.core.errors import Stopped, raise_if_stopped
from rcwidgets.core.monitor import Monitor, watching
from rcwidgets.core.parallel import local_stop, random_stream, seeded_map
from rcwidgets.data.simulated_responses import PlantedResponses, friedman, many_responses
from rcwidgets.io.dataset import Data, Dataset, describe_frame
from rcwidgets.models.gated.search import Grid, Selection, select
from rcwidgets.models.multitask_lasso import lasso_order
from rcwidgets.studies.common.prepared import load_table
from rcwidgets.studies.pruning.check_models import count_trees, in_bins
from rcwidgets.studies.pruning.crosscheck import Check, Scored, gather_curves, score, try_list
from rcwidgets.studies.pruning.decision import judge_lists, shortest_safe
from rcwidgets.studies.pruning.facts import BaselineScores, PenaltyPath, Permutation
from rcwidgets.studies.pruning.prepare import PreparedPruning, prepare
from rcwidgets.studies.pruning.result import PruningResult
from rcwidgets.studies.pruning.settings import PruningSettings

__all__ = ["fit", "judge", "load", "prepare"]

_MOST_RESPONSES_FOR_TREES = 12
_EXAMPLES: dict[str, tuple[str, Callable[[], PlantedResponses]]] = {
    "friedman": ("Two Friedman responses among 90 noise inputs", friedman),
    "many_binary": ("Fifty binary responses on 150 inputs", many_responses),
}


def load(data: Data, settings: PruningSettings) -> Dataset:
    """The table of a file or a DataFrame; with None, a simulated one."""
    return load_table(data, settings, lambda: _example(*_EXAMPLES[settings.example or "friedman"]))


def _example(name: str, simulate: Callable[[], PlantedResponses]) -> Dataset:
    planted = simulate()
    source = describe_frame(planted.frame, name, simulated=True)
    return Dataset(planted.frame, source, (), {"targets": ["y*"]}, {"useful": sorted(planted.useful)})


def fit(prepared: PreparedPruning, monitor: Monitor | None = None) -> Selection:
    """Rank the inputs by their gates, on the rows that are not held out."""
    s = prepared.settings
    grid = Grid(s.penalties, s.depths, s.weight_decays, s.width, s.n_steps, s.n_folds)
    with watching(monitor) as monitor:
        return select(prepared.split()[0], grid, random_stream(s.seed, 5), s, monitor)


def judge(prepared: PreparedPruning, fitted: Selection, monitor: Monitor | None = None) -> PruningResult:
    """Score lists of the best inputs on the held-out rows, beside other rankings."""
    with watching(monitor) as monitor:
        checks = _Checks(prepared, fitted, monitor)
        with suppress(Stopped):
            checks.check_ranking()
            checks.narrow_down()
            checks.check_baselines()
            checks.complete = True
    if not checks.by_size:
        raise Stopped
    return checks.result()


def fit_and_judge(
    prepared: PreparedPruning, monitor: Monitor | None, resume: PruningResult | None
) -> PruningResult:
    if resume is not None and resume.complete:
        return resume.updated(settings=prepared.settings)
    return judge(prepared, fit(prepared, monitor), monitor)


def list_sizes(n_variables: int, n_forced: int, n_open: int) -> list[int]:
    """The sizes to check, longest first: steps of about 1.6, a tenth, a half, and the gates left open."""
    ladder = np.geomspace(1, n_variables, min(int(np.log(n_variables) / np.log(1.6)) + 2, 14)).round()
    marks = {n_variables, n_variables * 3 // 4, n_variables // 2, n_variables // 10, n_open, n_forced} - {0}
    between = {int(size) for size in ladder if all(abs(np.log(size / mark)) > 0.15 for mark in marks)}
    return sorted((size for size in marks | between if size >= n_forced), reverse=True)


class _Checks:
    """The checks of a ranking that are done so far."""

    def __init__(self, prepared: PreparedPruning, found: Selection, monitor: Monitor) -> None:
        self.prepared, self.found, self.monitor = prepared, found, monitor
        self.settings = settings = prepared.settings
        train, test = prepared.split()
        self.train = train
        self.rng, stop = random_stream(settings.seed, 6), local_stop(settings, monitor)
        self.n_open = int(found.open.sum())
        few = len(train.binary) <= _MOST_RESPONSES_FOR_TREES
        n_trees = None
        if settings.check_model == "trees" or (settings.check_model == "auto" and few):
            train, test = in_bins(train, train), in_bins(test, train)
            n_trees = count_trees(
                train.variables(found.open) if self.n_open else train, self.rng, monitor.stop
            )
        self.check = Check(train, test, n_trees, len(found.recipes[found.best].hidden), settings.seed, stop)
        self.sizes = list_sizes(len(found.order), int(train.forced.sum()), self.n_open)
        self.by_size: dict[int, Scored] = {}
        self.baselines: dict[str, BaselineScores] = {}
        self.permutation: Permutation
        self.complete = False

    def check_ranking(self) -> None:
        self._check_sizes(self.sizes, "Checking shorter lists")

    def narrow_down(self) -> None:
        """Try lists just shorter than the shortest safe one.

        The default tolerances steer this, so that moving a tolerance later gives what a fresh run would.
        """
        usual = PruningSettings.parse({})
        for _ in range(2):
            curves = gather_curves(self.by_size, self.check.test.binary)
            safe = shortest_safe(judge_lists(curves, self.n_open, usual.tolerance, usual.response_limit))
            below = max((size for size in self.by_size if size < safe), default=safe)
            thirds = {round(below + (safe - below) * share) for share in (1 / 3, 2 / 3)}
            self._check_sizes(sorted(thirds - {below, safe}), "Narrowing down")

    def check_baselines(self) -> None:
        train, n_variables = self.train, self.sizes[0]
        sizes = sorted(
            {*self.sizes[2::3], n_variables // 2, n_variables // 10, self.n_open} & {*self.sizes[1:]}
        )
        if not sizes:
            return
        n_random = 1 if self.check.n_trees is None else 3  # a network on a short list costs nearly a full fit
        orders = {
            "multi-task lasso": [lasso_order(train, self.monitor.stop)],
            "random order": [
                np.lexsort((self.rng.random(n_variables), ~train.forced)) for _ in range(n_random)
            ],
        }
        for name, group in orders.items():
            lists = [order[:size] for order in group for size in sizes]
            scores = np.array([scored.scores for scored in self._scored(lists, f"Baseline: {name}")])
            mean = scores.reshape(len(group), len(sizes), -1).mean(axis=0)
            self.baselines[name] = BaselineScores(sizes=np.array(sizes), scores=mean.T)

    def _check_sizes(self, sizes: Sequence[int], label: str) -> None:
        for size, scored in zip(
            sizes, self._scored([self.found.order[:size] for size in sizes], label), strict=True
        ):
            self.by_size[size] = scored
            self.monitor.offer(self.result)

    def _scored(self, lists: list[np.ndarray], label: str) -> Iterator[Scored]:
        check = replace(self.check, lists=tuple(lists))
        for output, permutation in seeded_map(
            try_list, check, range(len(lists)), self.settings, self.monitor, label
        ):
            if permutation is not None:
                self.permutation = permutation
            yield score(check.test, output)
        raise_if_stopped(self.monitor.stop)

    def result(self) -> PruningResult:
        prepared, order, responses = self.prepared, self.found.order, self.prepared.responses
        return PruningResult(
            settings=self.settings,
            variables=[prepared.features.variables[v] for v in order],
            responses=list(responses.names),
            binary=responses.binary,
            left_out=list(responses.left_out),
            forced=prepared.forced,
            constant=prepared.constant,
            unjudged=prepared.unjudged,
            n_train=len(self.check.train.x),
            n_test=len(self.check.test.x),
            check_model="network" if self.check.n_trees is None else "trees",
            path=_path_facts(self.found),
            curves=gather_curves(self.by_size, responses.binary),
            baselines=dict(self.baselines),
            permutation=Permutation(rise=self.permutation.rise[order], error=self.permutation.error[order]),
            useful=prepared.dataset.extras.get("useful", []),
            complete=self.complete,
            **prepared.facts(),
        )


def _path_facts(found: Selection) -> PenaltyPath:
    recipes = [(len(recipe.hidden), recipe.hidden[0], recipe.decay) for recipe in found.recipes]
    return PenaltyPath(
        penalties=found.penalties,
        gates=found.gates[:, found.order],
        importance=found.importance[found.order],
        chosen=found.chosen,
        recipes=pd.DataFrame(recipes, columns=["depth", "width", "weight_decay"]),
        cv_loss=found.cv_loss,
        best=found.best,
    )
