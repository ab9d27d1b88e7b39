"""The result of a root cause study."""

from functools import cached_property, partial

import numpy as np
import pandas as pd

from rcwidgets.core.facts import Leak
from rcwidgets.stats.comparison import nadeau_bengio_error
from rcwidgets.stats.groups import cut_tree
from rcwidgets.studies.common.changes import Outline
from rcwidgets.studies.common.result import Result
from rcwidgets.studies.root_cause import tables
from rcwidgets.studies.root_cause.facts import Profile, SecondLook, Setup, Splits, Verdicts
from rcwidgets.studies.root_cause.settings import (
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
    def verdicts_are_current(self) -> bool:
        return self.verdicts is not None and self.verdicts.threshold == self.settings.cluster_threshold

    @property
    def set_aside(self) -> list[Leak]:
        """The leaks that are not among the variables."""
        return [leak for leak in self.leaks if leak.variable not in self.setup.variables]

    def is_provisional(self) -> bool:
        return not (self.complete and self.verdicts_are_current)

    def own_tables(self) -> dict[str, pd.DataFrame]:
        variables, splits = self.setup.variables, self.splits
        by_variable = tables.ranking_table(splits, variables, self.groups)
        by_group = tables.group_ranking_table(splits, by_variable, self.groups)
        found = {
            "performance": tables.performance_table(splits, len(variables)),
            "ranking": by_variable,
            "group_ranking": by_group,
            "comparison": tables.comparison_table(splits),
            "decision": tables.decision_table(splits, self.setup, self.settings.decision_threshold),
        }
        judged = partial(tables.suspects_table, ranking=by_variable, by_group=by_group, setup=self.setup)
        if self.verdicts is not None:
            rest = judged(self.verdicts, variables, alpha=self.settings.alpha)
            found["suspects"] = tables.with_leaks(rest, self.set_aside)
            if self.set_aside:  # so that one table always holds the suspects without any leak
                found["second_look_suspects"] = rest.drop(columns=["size", "selected"])
            found["pairs"] = tables.pairs_table(self.verdicts)
        if self.past is not None:
            found["past"] = tables.past_table(self.past, splits, self.setup)
        if (look := self.second_look) is not None:
            found["second_look"] = tables.performance_table(look.splits, len(look.variables))
            rest = judged(look.verdicts, look.variables, alpha=self.settings.alpha)
            found["second_look_suspects"] = rest.drop(columns=["size", "selected"])
        return found

    def with_verdict(self, verdict: str, table: str = "suspects") -> list[str]:
        """The leads of the groups with this verdict, best first."""
        rows = self.tables.get(table)
        return [] if rows is None else rows["variable"][rows["verdict"] == verdict].tolist()

    def members(self, variable: str) -> pd.DataFrame:
        """The ranking's rows for the variable's group."""
        table = self.tables["ranking"]
        return table[table["group"] == self.groups[self.setup.variables.index(variable)] + 1]

    def stored_profile(self, variable: str) -> Profile | None:
        return (
            next((p for p in self.verdicts.profiles if p.variable == variable), None)
            if self.verdicts
            else None
        )

    def outline(self) -> Outline:
        rate = self.setup.failure_rate
        figures = {"failure rate": (rate, float(np.sqrt(rate * (1 - rate) / self.setup.n_rows)))}
        for row in self.tables["performance"].itertuples():
            per_sd = nadeau_bengio_error(len(self.splits), self.splits.test_to_train)
            figures[f"AUC of {MODELS[row.model]}"] = (row.auc_mean, row.auc_sd * per_sd)
            figures[f"MCE of {MODELS[row.model]}"] = (row.mce_mean, row.mce_sd * per_sd)
        suspects = {
            name: self.members(name)["variable"].tolist() for name in self.with_verdict(tables.SUPPORTED)
        }
        doubtful: dict[str, list[str]] = {leak.variable: [] for leak in self.set_aside}
        lists = {"supported suspects": suspects, "causes or leaks": doubtful}
        return Outline(lists=lists if self.verdicts else {}, figures=figures)

    def subjects(self) -> list[str]:
        start = len(self.set_aside)
        leads = (
            self.tables["suspects"]["variable"][start:].head(self.settings.n_shown) if self.verdicts else []
        )
        return list(dict.fromkeys([*leads, *self.tables["ranking"]["variable"]]))


class AbaloneResult(RootCauseResult):
    settings: AbaloneSettings


class SemiconductorResult(RootCauseResult):
    settings: SemiconductorSettings


RESULTS: dict[str, type[RootCauseResult]] = {
    "root-cause": RootCauseResult,
    "abalone": AbaloneResult,
    "semiconductor": SemiconductorResult,
}
