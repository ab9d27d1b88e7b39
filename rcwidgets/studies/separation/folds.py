"""Which fold's model scores an event. It follows from the event itself, so it is the same in every file."""

import numpy as np
import pandas as pd

from rcwidgets.core.facts import Facts
from rcwidgets.table.repeats import MOST_COPIES


class DealtFolds(Facts):
    """The folds of the training events, where lots or periods of time decided them."""

    hashes: np.ndarray
    folds: np.ndarray


def event_keys(matrix: np.ndarray, ids: pd.Series | None) -> np.ndarray:
    """A hash of the identifier, or else of the inputs, so that copies of an event share it."""
    key = pd.util.hash_pandas_object(pd.DataFrame(matrix.astype(np.float32) + 0), index=False)
    # A pattern that keeps recurring, such as a failed reconstruction, is many events and not one.
    copies = key.groupby(key.to_numpy())
    turn = copies.cumcount().where(copies.transform("size") > MOST_COPIES, 0)
    hashed = key.to_numpy() + turn.to_numpy(dtype=np.uint64)
    if ids is None:
        return hashed
    text = ids.astype("str").str.removesuffix(".0")  # an empty cell turns a column of integers to floats
    return np.where(ids.notna(), pd.util.hash_pandas_object(text, index=False), hashed)


def fold_of(keys: np.ndarray, n_folds: int, seed: int, dealt: DealtFolds | None) -> np.ndarray:
    salt = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    fold = (pd.util.hash_array(keys ^ salt) % np.uint64(n_folds)).astype(int)
    if dealt is None:
        return fold
    found = pd.Index(dealt.hashes).get_indexer(keys)
    return np.where(found >= 0, dealt.folds[found], fold)


def find_twins(central: pd.DataFrame, shifted: pd.DataFrame) -> np.ndarray:
    """For each shifted event, the position of the central event that it was made from, or -1.

    A model that was trained on that event must not score its twin. Twins share the exact value of some
    measurement that the shift left alone, or an identifier, or else their place in tables of equal length.
    """
    numbers = central.select_dtypes("number")
    for name in sorted(numbers, key=lambda name: bool((numbers[name] % 1 == 0).all())):
        values = numbers[name].reset_index(drop=True).dropna().drop_duplicates(keep=False)
        if len(values) > 0.9 * len(central):
            found = pd.Index(values).get_indexer(shifted[name])
            if (found >= 0).mean() > 0.5:
                return np.where(found >= 0, values.index[found], -1)
    return np.arange(len(shifted)) if len(shifted) == len(central) else np.full(len(shifted), -1)
