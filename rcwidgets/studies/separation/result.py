"""The result of the separation study, and the tables that are read from it."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from rcwidgets.studies.common.changes import Outline
from rcwidgets.studies.common.result import Result
from rcwidgets.studies.separation import tables
from rcwidgets.studies.separation.claims import claims_table
from rcwidgets.studies.separation.facts import Compared, Point, Variables, along_scan
from rcwidgets.studies.separation.measures import Measure, cut_table
from rcwidgets.studies.separation.model import SavedModel
from rcwidgets.studies.separation.settings import SeparationSettings


class SeparationResult(Result):
    settings: SeparationSettings
    model: SavedModel
    """The first of the models, which scores new tables."""
    scores: pd.DataFrame
    central: np.ndarray
    """Which rows of `scores` are the unshifted simulation."""
    weighted: bool
    compared: dict[str, Compared]
    variables: Variables
    points: list[Point] = []  # noqa: RUF012
    stability: pd.DataFrame | None = None

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """Each model's, the best first."""
        measures = {name: one.measure for name, one in self.compared.items()}
        return dict(sorted(measures.items(), key=lambda item: (item[1].typical, -item[1].auc)))

    def scan(self, name: str, model: str = "adaboost") -> dict[float, Measure]:
        """One model's measures along a scan, by rising value."""
        return along_scan(self.points, name, model)

    def at_cuts(self, cuts: Iterable[float]) -> pd.DataFrame:
        """Efficiency, background, purity and significance at any cuts on the score."""
        events = self.scores.loc[self.central, ["sample", "score", "weight"]]
        positive = (events["sample"] == "signal").to_numpy()
        return cut_table(
            positive, events["score"].to_numpy(), events["weight"].to_numpy(), np.array(sorted(cuts))
        )

    def own_tables(self) -> dict[str, pd.DataFrame]:
        rule_fit = self.compared.get("rule_fit")
        found = {
            "performance": tables.performance(self.measures),
            "ranking": tables.ranking(self.variables, self.settings.cluster_threshold),
            "scores": self.scores,
            "cuts": self.at_cuts({*(np.arange(100) / 100), self.settings.cut}),
            "roc": tables.roc(self.measures),
            "overtraining": tables.overtraining(self.compared),
            "claims": claims_table(self.measures, self.points, self.stability),
            "scans": tables.scans(self.points),
            "stability": self.stability,
            "agreement": tables.agreement(self.variables),
            "shifts": self.variables.shifts,
            "rules": rule_fit.rules if rule_fit else None,
        }
        return {name: table for name, table in found.items() if table is not None and len(table)}

    def files(self) -> dict[str, Callable[[Path], None]]:
        return {"model.zip": self.model.save}

    def outline(self) -> Outline:
        figures = {}
        for row in self.tables["performance"].itertuples():
            figures[f"AUC of {row.model}"] = (row.auc, row.auc_error)
            figures[f"background kept by {row.model} at 50% of signal"] = (row.kept_50, row.kept_50_error)
        ranking = self.tables["ranking"]
        leaders = ranking.drop_duplicates("group").head(10).itertuples()
        groups = {
            row.variable: ranking["variable"][ranking["group"] == row.group].tolist() for row in leaders
        }
        return Outline(lists={"leading variables": groups}, figures=figures)

    def subjects(self) -> list[str]:
        return self.tables["ranking"]["variable"].tolist()
