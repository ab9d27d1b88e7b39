"""Rows that repeat one another, although no column says so. Each finder numbers the rows' units from 0."""

import numpy as np
import pandas as pd
from scipy import sparse

from rcwidgets.core.parallel import random_stream

MOST_COPIES = 10
_N_PROBES, _N_NEIGHBOURS = 300, 64
_MOST_LINKED = 8000
_WINDOW = 4  # steps of the grid of squared distances: a fifth more in distance


def exact_copies(matrix: np.ndarray, outcome: np.ndarray) -> np.ndarray | None:
    """Rows with the same inputs, where chance would not make them so."""
    key = np.zeros(len(matrix), np.uint64)
    for start in range(0, matrix.shape[1], 16):
        block = pd.DataFrame(matrix[:, start : start + 16] + 0)
        key = pd.util.hash_array(key) ^ pd.util.hash_pandas_object(block, index=False).to_numpy()
        if len(pd.unique(key)) == len(key):
            return None
    codes = pd.factorize(key)[0]
    log_chance = np.zeros(len(codes))
    for column in matrix.T[:: matrix.shape[1] // 200 + 1]:
        values = pd.factorize(column, use_na_sentinel=False)[0]
        log_chance += np.log(np.bincount(values) / len(codes))[values]
    # Among few columns of few values, rows meet by chance, but not all of them an even number of times.
    patterns = pd.factorize(codes * len(codes) + pd.factorize(outcome, use_na_sentinel=False)[0])[0]
    sizes = np.bincount(patterns)
    times = np.gcd.reduce(sizes) if len(sizes) >= 20 and np.ptp(sizes) else 1
    is_copy = (log_chance < np.log(0.01 / len(codes) ** 2) / 1.25) & _is_modest(codes)
    turn = pd.Series(patterns).groupby(patterns).cumcount().to_numpy() // times
    return _unless_single(pd.factorize(np.where(is_copy, -1 - codes, patterns * len(codes) + turn))[0])


def equal_runs(outcome: np.ndarray) -> np.ndarray | None:
    """Blocks of k neighbouring rows, if the outcome changes often and only ever after a multiple of k."""
    changes = np.flatnonzero(np.diff(outcome)) + 1
    size = np.gcd.reduce(changes) if len(changes) >= 12 else 1
    return np.arange(len(outcome)) // size if size > 1 else None


def near_repeats(scaled: np.ndarray, outcome: np.ndarray) -> np.ndarray | None:
    """Small knots of rows. `scaled` is rows by standardised numbers, and `outcome` is centred."""
    n, k = len(scaled), min(_N_NEIGHBOURS, len(scaled) // 4)
    if scaled.shape[1] < 4 or k < 8:
        return None
    # Rounded values lie on a grid, whose gaps would pass for those around knots.
    rng, gaps = random_stream(0, 1), pd.DataFrame(np.diff(np.sort(scaled[:5000], axis=0), axis=0))
    steps = gaps[gaps > 0].median().fillna(0).to_numpy(np.float32)
    scaled = scaled + (rng.random(scaled.shape, np.float32) - 0.5) * steps
    probes, nearest, products = rng.permutation(n)[:_N_PROBES], [], []
    for rows in _in_pieces(probes, n):
        distances = _distances(scaled, rows)
        distances[np.arange(len(rows)), rows] = np.inf
        others = np.argpartition(distances, k)[:, :k]
        nearest.append(np.take_along_axis(distances, others, axis=1))
        products.append(outcome[rows, None] * outcome[others])
    order = np.argsort(np.vstack(nearest), axis=None)
    distance, product = np.vstack(nearest).ravel()[order], np.vstack(products).ravel()[order]
    grid = np.median(np.vstack(nearest).max(axis=1)) * 1.095 ** np.arange(-70.0, 1)
    # Among ordinary rows, the number of neighbours grows as a power of the distance. With repeats it rises,
    # stalls, and rises again. The higher the dimension, the more growth still counts as a stall.
    count = np.searchsorted(distance, grid, "right") / len(probes)
    growth = count[_WINDOW:] / np.maximum(count[:-_WINDOW], 0.2) - 1
    stalls = (count[:-_WINDOW] >= 0.2) & (growth < np.clip(growth[-1] / 3, 0.1, 1))
    # Noisier repeats leave no gap. But in many dimensions, only they make the very nearest rows share an
    # outcome that slightly further ones do not.
    shared = np.cumsum(product) / max(np.mean(outcome[probes] ** 2), 1e-300)
    is_abrupt = (
        shared[len(probes)] > 0.5 * len(probes) and shared[-1] - shared[len(shared) // 2] < len(shared) / 30
    )
    if is_abrupt and growth[-1] > 3 and n <= _MOST_LINKED and not (stalls & (growth < 0.1)).any():
        codes = _linked(scaled, outcome, distance[(shared - np.arange(len(shared)) / 6).argmax()])
    elif stalls.any():
        codes = _connected(scaled, grid[-1 - _WINDOW // 2 - np.where(stalls, growth, np.inf)[::-1].argmin()])
    else:
        return None
    return _unless_single(pd.factorize(np.where(_is_modest(codes), codes, n + 1 + np.arange(n)))[0])


def _connected(scaled: np.ndarray, reach: float) -> np.ndarray:
    pieces = _in_pieces(np.arange(len(scaled)), len(scaled))
    links = sparse.vstack(
        [sparse.csr_array(_crowdless(_distances(scaled, rows) <= reach)) for rows in pieces]
    )
    links = links.astype(np.float32)
    # A stray link joins two rows that share few of their other neighbours.
    shared, degree = (links @ links.T).multiply(links).tocoo(), links.sum(axis=1)
    shared.data = shared.data >= 0.55 * np.maximum(degree[shared.row], degree[shared.col])
    shared.eliminate_zeros()
    return sparse.csgraph.connected_components(shared, directed=False)[1]


def _linked(scaled: np.ndarray, outcome: np.ndarray, reach: float) -> np.ndarray:
    """Average linkage, with rows of different outcomes further apart."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist

    points = np.column_stack([scaled, outcome / outcome.std() * np.sqrt(reach) / 2])
    return fcluster(linkage(pdist(points, "sqeuclidean"), "average"), 1.15 * reach, "distance")


def _in_pieces(rows: np.ndarray, n: int) -> list[np.ndarray]:
    return np.array_split(rows, len(rows) * n // 10_000_000 + 1)


def _distances(scaled: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Squared, from some rows to all."""
    squares = np.einsum("ij,ij->i", scaled, scaled)
    distances = (-2 * scaled[rows]) @ scaled.T
    distances += squares
    distances += squares[rows, None]
    return distances


def _crowdless(near: np.ndarray) -> np.ndarray:
    near[near.sum(axis=1) > 2 * _N_NEIGHBOURS] = False
    return near


def _is_modest(codes: np.ndarray) -> np.ndarray:
    """A pattern that keeps recurring, such as a failed reconstruction, is many units and not one."""
    sizes = np.bincount(codes)
    return sizes[codes] <= max(MOST_COPIES, 5 * np.median(sizes[codes].clip(max=len(codes) / 40)))


def _unless_single(codes: np.ndarray) -> np.ndarray | None:
    return codes if codes.max() + 1 < len(codes) else None
