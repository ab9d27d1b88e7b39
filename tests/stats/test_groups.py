import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cophenet, fcluster, is_valid_linkage, linkage
from scipy.spatial.distance import squareform

from rcwidgets.core.errors import Stopped
from rcwidgets.stats import groups
from rcwidgets.stats.groups import correlation_tree, cut_tree


def factor_table(seed, n_terms, n_rows=80):
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(n_rows, 6))[:, rng.integers(0, 6, n_terms)] * rng.choice([-1, 1], n_terms)
    return factors + rng.normal(size=(n_rows, n_terms)) * rng.uniform(0.1, 0.9, n_terms)


def hold_few_rows(patch, n_bytes):
    patch.setattr(groups, "_ALWAYS_SQUARE_BYTES", 0)
    patch.setattr(groups, "_MOST_SQUARE_BYTES_PER_CELL", 0)
    patch.setattr(groups, "_CACHE_BYTES", n_bytes)


def together(labels):
    return labels[:, None] == labels


@given(st.integers(0, 1000), st.integers(2, 70), st.booleans(), st.sampled_from([None, 2, 9]))
def test_the_tree_is_scipys(seed, n_variables, has_categories, n_rows_held):
    sizes = np.random.default_rng(seed).integers(1, 4 if has_categories else 2, n_variables)
    owner = np.repeat(np.arange(n_variables), sizes)
    matrix = factor_table(seed, len(owner))
    r = np.abs(np.corrcoef(matrix.T))
    closest = [[r[owner == a][:, owner == b].max() for b in range(n_variables)] for a in range(n_variables)]
    expected = linkage(squareform(1 - np.array(closest), checks=False), "average")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(groups, "_BLOCK", 16)
        if n_rows_held:
            hold_few_rows(patch, 4 * n_variables * n_rows_held)
        tree = correlation_tree(matrix, owner)
    assert is_valid_linkage(tree)
    np.testing.assert_allclose(cophenet(tree), cophenet(expected), atol=1e-5)
    for threshold in (0.1, 0.5, 0.8):
        theirs = fcluster(expected, 1 - threshold, "distance")
        np.testing.assert_array_equal(together(cut_tree(tree, threshold)), together(theirs))


@pytest.mark.parametrize("is_wide", [False, True])
def test_copies_share_a_group_in_any_unit_and_with_gaps(monkeypatch, is_wide):
    if is_wide:
        hold_few_rows(monkeypatch, 1000)
    x, y = np.random.default_rng(0).normal(size=(2, 200))
    gappy = np.where(np.arange(200) < 5, np.nan, y)
    matrix = np.column_stack([x, y, x * 1e-200, 1e9 - x, x * 1e200, gappy, np.full(200, 14.62), *[x] * 40])
    tree = correlation_tree(matrix, np.arange(47))
    assert is_valid_linkage(tree)
    assert cut_tree(tree, 0.9).tolist() == [0, 1, 0, 0, 0, 1, 2] + [0] * 40
    assert cut_tree(tree, 1).tolist() == [0, 1, 0, 0, 0, 2, 3] + [0] * 40


def test_one_variable():
    assert cut_tree(correlation_tree(np.eye(3), np.zeros(3, int)), 0.8).tolist() == [0]


def test_memory_stays_below_one_double_precision_matrix():
    matrix = factor_table(0, 2500, n_rows=40)
    tracemalloc.start()
    correlation_tree(matrix, np.arange(2500))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.65 * 8 * 2500**2


def test_a_very_wide_table_takes_no_square_of_memory(monkeypatch):
    """100 x 40,000, with every size and allowance scaled down."""
    monkeypatch.setattr(groups, "_ALWAYS_SQUARE_BYTES", groups._ALWAYS_SQUARE_BYTES // 100)
    monkeypatch.setattr(groups, "_CACHE_BYTES", groups._CACHE_BYTES // 100)
    matrix = factor_table(0, 4000, n_rows=10)
    tracemalloc.start()
    tree = correlation_tree(matrix, np.arange(4000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert is_valid_linkage(tree)
    assert peak < 4 * 4000**2 / 8


def test_stop_is_obeyed():
    (stop := threading.Event()).set()
    with pytest.raises(Stopped):
        correlation_tree(factor_table(0, 5), np.arange(5), stop)


def test_cutting_a_tree_imports_nothing_heavy():
    code = "import sys, rcwidgets.stats.groups; print({'numba', 'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
