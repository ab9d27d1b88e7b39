"""The saved model: the fold models of a study, with what is needed to score new tables as it did."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rcwidgets.core.archive import open_archive, write_archive
from rcwidgets.core.facts import Facts
from rcwidgets.core.settings import Settings
from rcwidgets.io.dataset import Data
from rcwidgets.io.reading import read_table
from rcwidgets.studies.separation.folds import DealtFolds, event_keys, fold_of
from rcwidgets.studies.separation.scorers import Quantiles, Scorer
from rcwidgets.table.encoding import Input, encode
from rcwidgets.table.selection import select_rows


def with_own_columns(own: pd.DataFrame, carried: pd.DataFrame) -> pd.DataFrame:
    """Both side by side. A user's column that has the name of one of ours is renamed, never lost."""
    names = {}
    for name in carried.columns.intersection(own.columns):
        names[name] = f"{name}_original"
        while names[name] in carried:
            names[name] += "_"
    return pd.concat([own, carried.rename(columns=names)], axis=1)


class FoldModel(Facts):
    scorer: Scorer
    scale: Quantiles
    """From the classifier's output to the share of held-out signal below it."""


class SavedModel(Facts):
    name: str
    inputs: list[Input]
    folds: list[FoldModel]
    event_id: str | None
    seed: int
    na_values: tuple[str, ...]
    dealt: DealtFolds | None = None

    def score(self, data: Data, **reading: Any) -> np.ndarray:
        """The score in (0, 1) of each row of a DataFrame or a file. `reading` takes `sheet` and such."""
        return self.scored(data, **reading)["score"].to_numpy()

    def scored(self, data: Data, **reading: Any) -> pd.DataFrame:
        """The table, with `score` and `fold` in front. A training event gets its out-of-fold score."""
        settings = Settings.parse({"na_values": self.na_values} | reading)
        frame = select_rows(read_table(data, settings), settings.where).frame
        matrix = encode(frame, self.inputs)
        fold = fold_of(event_keys(matrix, frame.get(self.event_id)), len(self.folds), self.seed, self.dealt)
        return with_own_columns(
            pd.DataFrame({"score": self.score_folds(matrix, fold), "fold": fold + 1}), frame
        )

    def score_folds(self, matrix: np.ndarray, fold: np.ndarray) -> np.ndarray:
        """One model for each event: a mean of the folds' models would follow another distribution."""
        score = np.empty(len(matrix))
        for number, model in enumerate(self.folds):
            score[fold == number] = model.scale.share(model.scorer.score(matrix[fold == number]))
        return score

    def save(self, path: str | Path) -> None:
        """Write a file for `rcwidgets.load_model` and `rcwidgets score`."""
        write_archive(path, "model", dict(self))


def load_model(path: str | Path) -> SavedModel:
    """Open a model that the separation study saved."""
    with open_archive(path, "model") as content:
        return SavedModel.model_validate(content)
