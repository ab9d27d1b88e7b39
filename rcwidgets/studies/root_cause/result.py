"""The result of a root cause study."""

from functools import cached_property

import numpy as np
import pandas as pd

from rcwidgets.core.facts import Leak
from rcwidgets.stats.comparison import nadeau_bengio_error
from rcwidgets.stats.groups import cut_tree
from rcwidgets.studies.common.changes import Outline
from rcwidgets.studies.common.result import Result
from rcwidgets.studies.root_cause import suspect_tables, tables
from rcwidgets.studies.root_cause.facts import Centred, Profile, Response, SecondLook, Setup, Splits, Verdicts
from rcwidgets.studies.root_cause.settings import (
    METRICS,
    MODELS,
    AbaloneSettings,
    RootCauseSettings,
    SemiconductorSettings,
)


class RootCauseResult(Result):
    settings: RootCauseSettings
    setup: Setup
    splits: Splits
    context: dict[str, pd.DataFrame]
    """What the data brought along, such as a simulator's planted truth."""
    tree: np.ndarray | None = None
    verdicts: Verdicts | None = None
    past: Splits | None = None
    second_look: SecondLook | None = None
    centred: Centred | None = None
    complete: bool = False
    """False while a run goes on, or if it was stopped before its last checks."""

    @cached_property
    def groups(self) -> np.ndarray:
        """Each variable's group, from 0, numbered in the order of the table's columns."""
        if self.tree is None:
            return np.arange(len(self.setup.variables))
        return pd.factorize(cut_tree(self.tree, self.settings.cluster_threshold))[0]

    @property
    def shown_models(self) -> list[str]:
        return [m for m in self.splits.fits if m in self.settings.show_models] or list(self.splits.fits)

    @property
    def set_aside(self) -> list[Leak]:
        """The leaks that are not among the variables."""
        return [leak for leak in self.leaks if leak.variable not in self.setup.variables]

    def is_provisional(self) -> bool:
        return not self.complete

    def own_tables(self) -> dict[str, pd.DataFrame]:
        setup, splits, verdicts = self.setup, self.splits, self.verdicts
        ranking, found = tables.ranking_table(splits, setup.variables, self.groups), {}
        if verdicts is not None:
            rest, candidates = self._judged(verdicts, setup.variables, ranking)
            found["suspects"] = suspect_tables.with_leaks(rest, self.set_aside)
            found |= {"candidates": candidates, "pairs": tables.pairs_table(verdicts)}
            if self.set_aside:  # so that one table always holds the suspects without any leak
                found["second_look_suspects"] = rest.drop(columns=["size", "selected"])
            if setup.kinds:
                found["kind_matrix"] = suspect_tables.kind_matrix(setup, rest)
        if setup.kinds:
            found["pareto"] = suspect_tables.pareto_table(setup, found.get("suspects"))
        named = found["candidates"]["suspect"].tolist() if verdicts else []
        found |= {
            "performance": tables.performance_table(splits, len(setup.variables), setup),
            "ranking": ranking,
            "group_ranking": tables.group_ranking_table(splits, ranking, self.groups, named),
            "comparison": tables.comparison_table(splits, setup),
        }
        if not setup.is_measured:
            found["decision"] = tables.decision_table(splits, setup, self.settings.decision_threshold)
        if self.past is not None:
            found["past"] = tables.past_table(self.past, splits, setup)
        if self.centred is not None:
            found["centred"] = tables.performance_table(self.centred.splits, len(setup.variables), setup)
        if (look := self.second_look) is not None:
            found["second_look"] = tables.performance_table(look.splits, len(look.variables), setup)
            rest = self._judged(look.verdicts, look.variables, ranking)[0]
            found["second_look_suspects"] = rest.drop(columns=["size", "selected"])
        return found

    def _judged(
        self, verdicts: Verdicts, variables: list[str], ranking: pd.DataFrame
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        alpha, tree = self.settings.alpha, self.tree if verdicts is self.verdicts else None
        sets = suspect_tables.candidates_table(verdicts, variables, tree, alpha)
        suspects = suspect_tables.suspects_table(
            verdicts, variables, sets, ranking, self.splits, self.setup, alpha
        )
        sets = sets.assign(kind=verdicts.groups["kind"][sets.index].to_numpy()) if self.setup.kinds else sets
        return suspects, sets.reset_index(drop=True).astype({"suspect": "str", "variable": "str"})

    def with_verdict(self, verdict: str, table: str = "suspects") -> list[str]:
        """The names of the suspects with this verdict, best first."""
        rows = self.tables.get(table)
        return [] if rows is None else rows["variable"][rows["verdict"] == verdict].unique().tolist()

    def candidates(self, suspect: str) -> list[str]:
        """The variables that a suspect may be: itself, and then the others, the likeliest first."""
        table = self.tables["candidates"]
        return list(dict.fromkeys([suspect, *table["variable"][table["suspect"] == suspect]]))

    def members(self, variable: str) -> pd.DataFrame:
        """The ranking's rows for the variable's group."""
        table = self.tables["ranking"]
        return table[table["group"] == self.groups[self.setup.variables.index(variable)] + 1]

    def stored_plots(self, variable: str) -> list[Response | Profile]:
        stored: list[Response | Profile] = (
            [*self.verdicts.responses, *self.verdicts.profiles] if self.verdicts else []
        )
        return [one for one in stored if one.variable == variable]

    def stored_profile(self, variable: str) -> Profile | None:
        return next((one for one in self.stored_plots(variable) if isinstance(one, Profile)), None)

    def outline(self) -> Outline:
        setup, rate = self.setup, self.setup.failure_rate
        figures = {"failure rate": (rate, float(np.sqrt(rate * (1 - rate) / setup.n_rows)))}
        if setup.is_measured:
            figures = {f"mean of {setup.target}": (setup.mean, setup.sd / np.sqrt(setup.n_rows))}
        per_sd = nadeau_bengio_error(len(self.splits), self.splits.test_to_train)
        for _, row in self.tables["performance"].iterrows():
            for metric in setup.metrics[::-1]:
                figures[f"{METRICS[metric]} of {MODELS[row['model']]}"] = (
                    row[f"{metric}_mean"],
                    row[f"{metric}_sd"] * per_sd,
                )
        suspects = {name: self.candidates(name) for name in self.with_verdict(suspect_tables.SUPPORTED)}
        doubtful: dict[str, list[str]] = {leak.variable: [] for leak in self.set_aside}
        lists = {"supported suspects": suspects, "causes or leaks": doubtful}
        return Outline(lists=lists if self.verdicts else {}, figures=figures)

    def subjects(self) -> list[str]:
        leads = self.tables["suspects"]["variable"][len(self.set_aside) :] if self.verdicts else []
        return list(dict.fromkeys([*leads[: self.settings.n_shown], *self.tables["ranking"]["variable"]]))


class AbaloneResult(RootCauseResult):
    settings: AbaloneSettings


class SemiconductorResult(RootCauseResult):
    settings: SemiconductorSettings


RESULTS: dict[str, type[RootCauseResult]] = {
    "root-cause": RootCauseResult,
    "abalone": AbaloneResult,
    "semiconductor": SemiconductorResult,
}
