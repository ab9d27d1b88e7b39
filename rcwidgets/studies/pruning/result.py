"""A pruning result: the ranking and its checks, and the lists read from them."""

from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from rcwidgets.display.blocks import listed
from rcwidgets.studies.common.changes import Outline
from rcwidgets.studies.common.result import Result
from rcwidgets.studies.pruning import decision
from rcwidgets.studies.pruning.facts import BaselineScores, Curves, PenaltyPath, Permutation
from rcwidgets.studies.pruning.settings import PruningSettings

_CLEAR_NEED = 3.0
"""Standard errors of permutation importance."""


class PruningResult(Result):
    settings: PruningSettings
    variables: list[str]
    """Best first, after the forced ones."""
    responses: list[str]
    binary: np.ndarray
    left_out: list[str]
    """Responses with too few labels to be used."""
    forced: list[str]
    constant: list[str]
    unjudged: list[str]
    n_train: int
    n_test: int
    check_model: Literal["trees", "network"]
    path: PenaltyPath
    curves: Curves
    baselines: dict[str, BaselineScores]
    permutation: Permutation
    useful: list[str]
    """A simulator's planted inputs."""
    complete: bool

    @cached_property
    def lists(self) -> pd.DataFrame:
        """Each list that was checked, with its verdict."""
        return decision.judge_lists(
            self.curves, self.path.n_open, self.settings.tolerance, self.settings.response_limit
        )

    @cached_property
    def n_kept(self) -> int:
        if not self.settings.k:
            return decision.shortest_safe(self.lists)
        return int(np.clip(self.settings.k, len({*self.forced} & {*self.variables}), len(self.variables)))

    @cached_property
    def checked(self) -> int:
        """The position in `lists` that speaks for the kept list: its own, or the next shorter one's."""
        return max(int(np.searchsorted(self.curves.sizes, self.n_kept, "right")) - 1, 0)

    @property
    def keep(self) -> list[str]:
        return list(dict.fromkeys(self.variables[: self.n_kept] + self.forced))

    @property
    def drop(self) -> list[str]:
        return self.variables[self.n_kept :] + self.constant

    @property
    def metric(self) -> str:
        return "AUC" if self.binary.all() else "AUC or R²" if self.binary.any() else "R²"

    def prune(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A table without the columns on the drop list. Responses, identifiers and the like stay."""
        return frame.loc[:, ~frame.columns.astype(str).isin(self.drop)]

    def needs(self, response: int) -> np.ndarray:
        """The ranks (from 0) of the variables whose shuffling clearly hurts a response, most first."""
        rise, error = self.permutation.rise[:, response], self.permutation.error[:, response]
        order = np.argsort(-rise, kind="stable")
        return order[rise[order] > _CLEAR_NEED * error[order]]

    def own_tables(self) -> dict[str, pd.DataFrame]:
        forced, constant = set(self.forced), set(self.constant)
        keep_reasons = ["forced" if name in forced else "top of the ranking" for name in self.keep]
        drop_reasons = ["constant" if name in constant else "below the cut" for name in self.drop]
        tried = self.path.recipes.assign(
            penalty=self.path.penalties[np.nanargmin(self.path.cv_loss, axis=1)],
            cv_loss=np.nanmin(self.path.cv_loss, axis=1),
        )
        return {
            "ranking": self._ranking(),
            "keep": pd.DataFrame({"variable": self.keep, "reason": keep_reasons}, dtype="str"),
            "drop": pd.DataFrame({"variable": self.drop, "reason": drop_reasons}, dtype="str"),
            "curves": self._long(self.curves),
            "lists": self.lists,
            "responses": self._responses(),
            "baselines": self._baselines(),
            "path": pd.DataFrame(
                {
                    "penalty": self.path.penalties,
                    "n_open": np.count_nonzero(self.path.gates, axis=1),
                    "cv_loss": self.path.cv_loss[self.path.best],
                }
            ),
            "networks": tried,
        }

    def _ranking(self) -> pd.DataFrame:
        rank, rise = np.arange(len(self.variables)), self.permutation.rise
        clear = np.where(rise > _CLEAR_NEED * self.permutation.error, rise, 0)
        most = pd.Series(np.array(self.responses)[clear.argmax(axis=1)], dtype="str")
        return pd.DataFrame(
            {
                "variable": self.variables,
                "gate": self.path.importance,
                "keep": rank < self.n_kept,
                "closes_at": np.append(self.path.penalties, np.nan)[
                    np.count_nonzero(self.path.gates, axis=0)
                ],
                "permutation": rise.mean(axis=1, dtype=float),
                "needed_most_by": most.where(clear.any(axis=1)),
            }
        )

    def _long(self, curves: Curves | BaselineScores) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "response": np.repeat(self.responses, len(curves.sizes)),
                "n_variables": np.tile(curves.sizes, len(self.responses)),
                "score": curves.scores.ravel(),
                "change": self.curves.change(curves.scores).ravel(),
            }
        )

    def _baselines(self) -> pd.DataFrame:
        parts = [self._long(baseline).assign(order=name) for name, baseline in self.baselines.items()]
        return pd.concat(parts, ignore_index=True) if parts else self._long(self.curves).assign(order="")[:0]

    def _responses(self) -> pd.DataFrame:
        """The responses at the kept list: sacrificed ones first, then by their loss."""
        curves, at, limit = (
            self.curves,
            self.checked,
            self.settings.response_limit,
        )
        change = curves.change(curves.scores)[:, at]
        sacrificed = decision.proven_losses(curves, self.path.n_open)[:, at] > limit
        needs = [self.needs(j) for j in range(len(self.responses))]
        table = pd.DataFrame(
            {
                "response": self.responses,
                "metric": np.where(self.binary, "AUC", "R²"),
                "full_score": curves.scores[:, -1],
                "kept_score": curves.scores[:, at],
                "change": change,
                "error": decision.difference_errors(curves.covariance)[:, at, -1] / curves.base,
                "verdict": np.select(
                    [~curves.judged, sacrificed, -change > limit],
                    ["not predictable", "sacrificed", "within noise"],
                    "within tolerance",
                ),
                # Where nothing is lost, kept inputs stand in for the dropped ones.
                "needs_dropped": np.where(
                    sacrificed | (change < 0),
                    [self._named(ranks[ranks >= self.n_kept]) for ranks in needs],
                    "",
                ),
                "needs_kept": [self._named(ranks[ranks < self.n_kept]) for ranks in needs],
            }
        )
        return table.iloc[np.lexsort((change, ~sacrificed, ~curves.judged))].reset_index(drop=True)

    def _named(self, ranks: np.ndarray) -> str:
        return listed((self.variables[rank] for rank in ranks), most=4)

    def outline(self) -> Outline:
        checked = self.lists.iloc[self.checked]
        figures = {
            "inputs kept": (len(self.keep), 0),
            f"mean change in {self.metric}": (checked["mean_change"], checked["mean_error"]),
        }
        return Outline(lists={"kept inputs": {name: [] for name in self.keep}}, figures=figures)

    def bounds(self) -> dict[str, tuple[float, float]]:
        return {"k": (0, len(self.variables))}

    def subjects(self) -> list[str]:
        return self.tables["responses"]["response"].tolist()
