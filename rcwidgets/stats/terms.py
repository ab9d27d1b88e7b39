"""The terms that models see, with imputation, ranks and scaling learnt from the training rows alone."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.special import ndtri

VALUE, LEVEL, EMPTY, SPREAD = range(4)
"""A number; a category's level; whether a cell is empty; a number's squared normal score."""

_AS_IS, _NORMAL_SCORE, _SQUARED_SCORE = range(3)
_NORMAL_QUANTILES = ndtri((np.arange(16385) + 0.5) / 16385).astype(np.float32)
_FEWEST_EMPTY = 5


@dataclass(frozen=True)
class Terms:
    """`column`, `kind` and `owner` have an entry for every term."""

    values: np.ndarray
    """Columns by rows, float32, shifted and scaled only so that single precision loses nothing."""
    ranks: np.ndarray
    """Like `values`: how many of the column's cells are smaller, or -1. Only their order is used."""
    column: np.ndarray
    """The row of `values` that a term is made from."""
    kind: np.ndarray
    owner: np.ndarray

    def learnt(
        self, which: np.ndarray, train: np.ndarray, others: np.ndarray, by_rank: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """The terms `which` on the rows `train`, standardised, and on the rows `others` in the same way.

        An empty cell takes the training mean, and a term that is constant in training is zero throughout.
        With `by_rank`, numbers are replaced by their normal scores.
        """
        mode = np.array([_NORMAL_SCORE if by_rank else _AS_IS, _AS_IS, _AS_IS, _SQUARED_SCORE])[
            self.kind[which]
        ]
        return _learn(self.values, self.ranks, self.column[which], mode, train, others, _NORMAL_QUANTILES)


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The normal quantile of each value's rank, which tames outliers and skew. Ties share one."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return ndtri((np.cumsum(counts) - counts / 2) / len(values))[inverse]


def make_terms(matrix: np.ndarray, owner: np.ndarray, is_level: np.ndarray, spread: bool) -> Terms:
    """The terms of a rows-by-columns matrix. The first ones are its columns, in order."""
    values, n_empty, varied = _condense(np.ascontiguousarray(matrix.T))
    gappy = np.flatnonzero((n_empty >= _FEWEST_EMPTY) & (n_empty <= len(matrix) - _FEWEST_EMPTY))
    wide = np.flatnonzero(varied & ~is_level & spread)
    if len(gappy):
        values = np.vstack([values, np.isnan(values[gappy])])
    ranks = np.empty(values.shape, np.int32)
    for block in (slice(start, start + 256) for start in range(0, len(values), 256)):
        cells = np.where(np.isnan(values[block]), np.inf, values[block])
        _rank(cells, np.argsort(cells, axis=1), ranks[block])
    return Terms(
        values,
        ranks,
        np.append(np.arange(len(values)), wide),
        np.concatenate([np.where(is_level, LEVEL, VALUE), [EMPTY] * len(gappy), [SPREAD] * len(wide)]).astype(
            int
        ),
        np.concatenate([owner, owner[gappy], owner[wide]]),
    )


@njit(cache=True, nogil=True)
def _condense(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Float32 columns within [-1, 1], their counts of empty cells, and whether they take three values."""
    p, n = columns.shape
    values, n_empty, varied = np.empty((p, n), np.float32), np.zeros(p, np.int64), np.zeros(p, np.bool_)
    for j in range(p):
        low, high, origin = np.inf, -np.inf, np.inf
        for value in columns[j]:
            if np.isnan(value):
                n_empty[j] += 1
            else:
                low, high = min(low, value), max(high, value)
                origin = value if abs(value) < abs(origin) else origin  # no wild value can be the origin
        gain, n_between = 1 / (high - low) if high > low else 1.0, 0
        for i in range(n):
            values[j, i] = (columns[j, i] - origin) * gain
            n_between += (low < columns[j, i]) & (columns[j, i] < high)
        varied[j] = n_between > 0
    return values, n_empty, varied


@njit(cache=True, nogil=True)
def _rank(values: np.ndarray, order: np.ndarray, ranks: np.ndarray) -> None:
    for j in range(len(values)):
        rank, last = 0, -np.inf
        for position in range(values.shape[1]):
            value = values[j, order[j, position]]
            if value > last:
                rank, last = position, value
            ranks[j, order[j, position]] = rank if value < np.inf else -1


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "arcp"}, error_model="numpy")
def _learn(
    values: np.ndarray,
    ranks: np.ndarray,
    column: np.ndarray,
    mode: np.ndarray,
    train: np.ndarray,
    others: np.ndarray,
    quantiles: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    n, n_train = values.shape[1], len(train)
    rows = np.concatenate((train, others)).astype(np.uint32)
    seen, unseen = np.empty((len(mode), n_train), np.float32), np.empty((len(mode), len(others)), np.float32)
    raw, below = np.empty(len(rows), np.float32), np.empty(n + 2, np.int32)
    for t in range(len(mode)):
        if mode[t] == _AS_IS:
            cells = values[column[t]]
            for i in range(len(rows)):
                raw[i] = cells[rows[i]]
        else:
            rank = ranks[column[t]]
            below[:] = 0
            for i in range(n_train):
                below[rank[rows[i]] + 1] += 1
            below[0] = count = 0
            for r in range(1, n + 1):  # now below[r] is the number of training cells of a rank under r
                count += below[r]
                below[r] = count
            stretch = len(quantiles) / (2 * count + 2)
            for i in range(len(rows)):
                r = max(rank[rows[i]], 0)
                score = quantiles[int((below[r] + below[r + 1] + 1) * stretch)]
                raw[i] = (
                    np.nan if rank[rows[i]] < 0 else score * score if mode[t] == _SQUARED_SCORE else score
                )
        total, known, squares = 0.0, 0, 0.0
        for i in range(n_train):
            total += raw[i] if raw[i] == raw[i] else 0.0
            known += raw[i] == raw[i]
        mean = total / max(known, 1)
        for i in range(n_train):
            squares += (raw[i] - mean) ** 2 if raw[i] == raw[i] else 0.0
        deviation = np.sqrt(squares / n_train)
        gain = 1 / deviation if deviation > 1e-12 * abs(mean) else 0.0
        for i in range(n_train):
            seen[t, i] = (raw[i] - mean) * gain if raw[i] == raw[i] else 0.0
        rest = raw[n_train:]
        for i in range(len(rest)):
            unseen[t, i] = min(max((rest[i] - mean) * gain, -1e4), 1e4) if rest[i] == rest[i] else 0.0
    return seen, unseen
