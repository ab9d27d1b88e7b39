"""Groups of correlated variables: average linkage on 1 - |r|.

One single-precision square of |r| is the only large array: the clustering works inside it. SciPy's
`linkage` would add two double-precision triangles, and takes longer to import than 2000 variables take here.
Where even that square would dwarf the table, only some of its rows are kept, and the others are worked out
when they are needed. That is slower, and gives the same tree.
"""

from collections import OrderedDict
from itertools import pairwise
from threading import Event

import numpy as np

from rcwidgets.core.errors import raise_if_stopped

_BLOCK = 512
_ALWAYS_SQUARE_BYTES = 400 * 10**6
_MOST_SQUARE_BYTES_PER_CELL = 256
_CACHE_BYTES = 250 * 10**6


def correlation_tree(matrix: np.ndarray, owner: np.ndarray, stop: Event | None = None) -> np.ndarray:
    """The linkage, in SciPy's form, of the variables of a rows-by-terms matrix. NaN counts as the mean.

    `owner` gives each term's variable, ascending. Two variables are as close as their closest terms.
    """
    if owner[-1] == 0:
        return np.empty((0, 4))
    unit, starts = _unit_rows(matrix), np.flatnonzero(np.diff(owner, prepend=-1, append=-1))
    room = max(_ALWAYS_SQUARE_BYTES, _MOST_SQUARE_BYTES_PER_CELL * matrix.size)
    if 4 * (len(starts) - 1) ** 2 <= room:
        return _numbered(_merges(_Square(_closeness(unit, starts, stop)), stop))
    return _numbered(_merges(_SomeRows(unit, starts, stop), stop))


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


def _closeness(unit: np.ndarray, starts: np.ndarray, stop: Event | None) -> np.ndarray:
    """|r| between variables, exactly symmetric, built from the tiles of one triangle."""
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


def _mean(mine: np.ndarray, theirs: np.ndarray, share: float) -> np.ndarray:
    """The mean may not exceed both its parts, as rounding could make it."""
    return np.minimum((1 - share) * mine + share * theirs, np.maximum(mine, theirs))


class _Square:
    """The closeness of every cluster to every other. A cluster goes by the number of one of its members."""

    def __init__(self, closeness: np.ndarray) -> None:
        self.closeness, self.n = closeness, len(closeness)
        self.is_alive = np.ones(self.n, bool)

    def row(self, cluster: int) -> np.ndarray:
        return self.closeness[cluster]

    def merge(self, kept: int, other: int, share: float) -> None:
        """`share` is that of `other` in the members of both."""
        self.closeness[kept] = row = _mean(self.closeness[kept], self.closeness[other], share)
        self.is_alive[other] = False
        alive = np.flatnonzero(self.is_alive)
        self.closeness[alive, kept] = row[alive]


class _SomeRows:
    """The same, holding only the rows that were used last."""

    def __init__(self, unit: np.ndarray, starts: np.ndarray, stop: Event | None) -> None:
        self.unit, self.starts, self.stop, self.n = unit, starts, stop, len(starts) - 1
        self.columns = np.ascontiguousarray(unit.T)
        self.members = {k: [k] for k in range(self.n)}
        self.cluster_of, self.sizes = np.arange(self.n), np.ones(self.n)
        self.rows = np.zeros((max(2, _CACHE_BYTES // (4 * self.n)), self.n), np.float32)
        self.slots: OrderedDict[int, int] = OrderedDict()
        self.free = list(range(len(self.rows)))

    def row(self, cluster: int) -> np.ndarray:
        if cluster not in self.slots:
            slot = self.free.pop() if self.free else self.slots.popitem(last=False)[1]
            sums = np.bincount(self.cluster_of, self._summed(self.members[cluster]), self.n)
            self.rows[slot] = sums / (self.sizes * self.sizes[cluster])
            self.slots[cluster] = slot
        self.slots.move_to_end(cluster)
        return self.rows[self.slots[cluster]]

    def _summed(self, members: list[int]) -> np.ndarray:
        """Each variable's |r| with `members`, added up."""
        total, starts = np.zeros(self.n), self.starts
        for first in range(0, len(members), 64):
            raise_if_stopped(self.stop)
            terms = [range(starts[k], starts[k + 1]) for k in members[first : first + 64]]
            tile = self.unit[[term for own in terms for term in own]] @ self.columns
            np.abs(tile, out=tile)
            if len(tile) > len(terms):
                tile = np.maximum.reduceat(tile, np.cumsum([0, *map(len, terms[:-1])]), axis=0)
            if tile.shape[1] > self.n:
                tile = np.maximum.reduceat(tile, starts[:-1], axis=1)
            total += tile.sum(axis=0)
        return total

    def merge(self, kept: int, other: int, share: float) -> None:
        mine, theirs = self.row(kept), self.row(other)
        mine[:] = _mean(mine, theirs, share)
        self.free.append(self.slots.pop(other))
        self.rows[:, kept] = _mean(self.rows[:, kept], self.rows[:, other], share)
        self.cluster_of[self.members[other]] = kept
        self.members[kept] += self.members.pop(other)
        self.sizes[kept] += self.sizes[other]


def _merges(closeness: _Square | _SomeRows, stop: Event | None) -> list[tuple[float, int, int]]:
    """The nearest-neighbour chain: follow nearest neighbours until two are each other's, and merge them.

    Each merge is (distance, a member of one cluster, a member of the other).
    """
    n = closeness.n
    gone = np.zeros(n, np.float32)  # -inf for a cluster that was merged into another
    sizes, heights = [1] * n, [0.0] * n
    merges: list[tuple[float, int, int]] = []
    chain: list[int] = []
    while len(merges) < n - 1:
        raise_if_stopped(stop)
        chain = chain or [int(gone.argmax())]
        here = chain[-1]
        row = closeness.row(here) + gone
        row[here] = -np.inf
        nearest = int(row.argmax())
        # Only rounding can lead back into the chain.
        if len(chain) == 1 or (row[chain[-2]] < row[nearest] and nearest not in chain):
            chain.append(nearest)
            continue
        other = chain[-2]
        del chain[-2:]
        heights[here] = max(1 - float(row[other]), heights[here], heights[other])  # despite rounding
        merges.append((heights[here], here, other))
        closeness.merge(here, other, sizes[other] / (sizes[here] + sizes[other]))
        sizes[here] += sizes[other]
        gone[other] = -np.inf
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
