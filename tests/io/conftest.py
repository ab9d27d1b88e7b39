import numpy as np
import pandas as pd
import pytest

from rcwidgets.core.settings import Settings
from rcwidgets.io.reading import read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read it."""

    def save_and_read(content, name="table.csv", **settings):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, Settings.parse(settings))

    return save_and_read


@pytest.fixture
def column(read):
    """Read cells as the column `x` of a small table."""

    def read_cells(cells, separator=",", other="0.25", name="x", **settings):
        rows = [f'"{cell}"{separator}{other}' for cell in cells]
        return read("\n".join([f"{name}{separator}other", *rows]), **settings)

    return read_cells


@pytest.fixture
def lots():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "lot": [f"L{k:02}" for k in range(12)],
            "tool": ["NA", "EU", "JP"] * 4,
            "temp": rng.normal(20, 3, 12).round(2),
            "pressure": rng.normal(1500, 200, 12).round(1),
            "count": rng.integers(0, 9, 12),
            "result": ["pass", "pass", "FAIL"] * 4,
        }
    )


@pytest.fixture
def assert_lots(lots):
    def check(dataset):
        pd.testing.assert_frame_equal(dataset.frame, lots, check_dtype=False, check_exact=True)

    return check
