import gzip

import numpy as np
import pandas as pd
import pytest

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Settings
from rcwidgets.io import limits
from rcwidgets.io.reading import read_table


def test_twenty_thousand_squared_is_within_the_limits():
    limits.check_shape(20_000, 20_000)
    limits.check_bytes(20_000 * 20_000 * 20, 3 * 10**9)
    with pytest.raises(InputError, match="500,000,000 cells"):
        limits.check_shape(30_000, 20_000)


def test_twenty_thousand_columns_are_read(read):
    table = pd.DataFrame(np.random.default_rng(0).random((4, 20_000)).round(6)).add_prefix("x")
    pd.testing.assert_frame_equal(read(table.to_csv(index=False)).frame, table)


def test_too_many_columns_or_cells_are_refused_before_parsing(read, monkeypatch):
    monkeypatch.setattr(pd, "read_csv", None)
    with pytest.raises(InputError, match="50,001 columns"):
        read(("1," * 50_000 + "1\n") * 3)
    with pytest.raises(InputError, match="500,000,000 cells"):
        read("a," * 1000 + "\n" + "1,2\n" * 600_000)
    with pytest.raises(InputError, match="A line is longer"):
        read(gzip.compress(b"1" * 21_000_000, 1))
    with pytest.raises(InputError, match="50,001 columns"):
        read_table(pd.DataFrame(np.zeros((1, 50_001))), Settings())


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(limits.MOST_BYTES + 1)
    with pytest.raises(InputError, match="10,000 MB"):
        read_table(tmp_path / "huge.csv", Settings())
    with (tmp_path / "dense.csv").open("wb") as sparse:
        sparse.write(b"1,2,3,4\n" * 200_000)
        sparse.truncate(2 * 10**9)
    with pytest.raises(InputError, match="500,000,000 cells"):
        read_table(tmp_path / "dense.csv", Settings())


def test_a_file_that_unpacks_without_end_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 10**6)
    with pytest.raises(InputError, match="unpack it first"):
        read(gzip.compress(b"0,0\n" * 10**6))
