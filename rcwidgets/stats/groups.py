"""Groups of correlated variables: average linkage on 1 - |r|.

One single-precision square of |r| is the only large array: the clustering works inside it. SciPy's
`linkage` would add two double-precision triangles, and takes longer to import than 2000 variables take here.
"""

from itertools import pairwise
from threading import Event

import numpy as np

from rcwidgets.core.errors import raise_if_stopped

_BLOCK = 512


def correlation_tree(matrix: np.ndarray, owner: np.ndarray, stop: Event | None = None) -> np.ndarray:
    """The linkage, in SciPy's form, of the variables of a rows-by-terms matrix. NaN counts as the mean.

    `owner` gives each term's variable, ascending. Two variables are as close as their closest terms.
    """
    if owner[-1] == 0:
        return np.empty((0, 4))
    return _numbered(_merges(_closeness(_unit_rows(matrix), owner, stop), stop))


def cut_tree(tree: np.ndarray, threshold: float) -> np.ndarray:
    """Each variable's group, where a group's members have a mean |r| of `threshold` or more.

    Groups are numbered from 0 in the order of their first members.
    """
    n = len(tree) + 1
    root = list(range(2 * n - 1))
    joined = tree[: np.searchsorted(tree[:, 2], 1 - threshold + 1e-6, "right"), :2].astype(int).tolist()
    for step, (left, right) in reversed(list(enumerate(joined))):
        root[left] = root[right] = root[n + step]
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(top, len(numbers)) for top in root[:n]])


def _unit_rows(matrix: np.ndarray) -> np.ndarray:
    """Each term centred and of length 1, so that products are correlations."""
    unit = np.empty(matrix.shape[::-1], np.float32)
    step = max(1, 250_000 // len(matrix))
    for start in range(0, len(unit), step):
        rows = np.array(matrix[:, start : start + step].T, dtype=float, order="C")
        gaps = np.isnan(rows)
        rows[gaps] = 0
        rows /= np.maximum(np.abs(rows).max(axis=1, keepdims=True), np.finfo(float).tiny)  # any unit squares
        rows -= rows.sum(axis=1, keepdims=True) / np.maximum((~gaps).sum(axis=1, keepdims=True), 1)
        rows[gaps] = 0
        length = np.sqrt(np.einsum("ij,ij->i", rows, rows))
        unit[start : start + step] = rows / np.where(length > 0, length, 1)[:, None]
    return unit


def _closeness(unit: np.ndarray, owner: np.ndarray, stop: Event | None) -> np.ndarray:
    """|r| between variables, exactly symmetric, built from the tiles of one triangle."""
    starts = np.flatnonzero(np.diff(owner, prepend=-1, append=-1))
    n = len(starts) - 1
    closeness = np.empty((n, n), np.float32)
    spans = list(pairwise([*range(0, n, _BLOCK), n]))
    for k, (a, b) in enumerate(spans):
        for c, d in spans[k:]:
            raise_if_stopped(stop)
            tile = np.abs(unit[starts[a] : starts[b]] @ unit[starts[c] : starts[d]].T)
            if tile.shape != (b - a, d - c):
                tile = np.maximum.reduceat(tile, starts[c:d] - starts[c], axis=1)
                tile = np.maximum.reduceat(tile, starts[a:b] - starts[a], axis=0)
            closeness[a:b, c:d] = tile = np.maximum(tile, tile.T) if a == c else tile
            closeness[c:d, a:b] = tile.T
    return closeness


def _merges(closeness: np.ndarray, stop: Event | None) -> list[tuple[float, int, int]]:
    """The nearest-neighbour chain: follow nearest neighbours until two are each other's, and merge them.

    Each merge is (distance, a member of one cluster, a member of the other). `closeness` is overwritten.
    """
    n = len(closeness)
    np.fill_diagonal(closeness, -np.inf)
    gone = np.zeros(n, np.float32)  # -inf for a cluster that was merged into another
    alive = np.arange(n)
    sizes, heights = [1] * n, [0.0] * n
    merges: list[tuple[float, int, int]] = []
    chain: list[int] = []
    while len(merges) < n - 1:
        raise_if_stopped(stop)
        chain = chain or [int(gone.argmax())]
        here = chain[-1]
        row = closeness[here] + gone
        nearest = int(row.argmax())
        if len(chain) == 1 or row[chain[-2]] < row[nearest]:
            chain.append(nearest)
            continue
        other = chain[-2]
        del chain[-2:]
        heights[here] = max(1 - float(row[other]), heights[here], heights[other])  # despite rounding
        merges.append((heights[here], here, other))
        share = sizes[other] / (sizes[here] + sizes[other])
        sizes[here] += sizes[other]
        # The mean may not exceed both its parts, as rounding could make it: the chain would then loop.
        mine, theirs = closeness[here], closeness[other]
        np.minimum((1 - share) * mine + share * theirs, np.maximum(mine, theirs), out=mine)
        gone[other] = -np.inf
        if len(merges) % 32 == 0:
            alive = np.flatnonzero(gone == 0)
        closeness[alive, here] = mine[alive]
    return merges


def _numbered(merges: list[tuple[float, int, int]]) -> np.ndarray:
    """Merges by rising distance, with the cluster made in step i numbered n + i."""
    n = len(merges) + 1
    cluster, sizes = list(range(n)), [1] * n
    tree = []
    for step, (height, kept, merged) in enumerate(sorted(merges, key=lambda merge: merge[0])):
        sizes[kept] += sizes[merged]
        tree.append((*sorted((cluster[kept], cluster[merged])), height, sizes[kept]))
        cluster[kept] = n + step
    return np.array(tree, dtype=float)
