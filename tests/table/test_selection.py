import numpy as np
import pandas as pd
import pytest

from rcwidgets.core.errors import InputError
from rcwidgets.io.dataset import Dataset, describe_frame
from rcwidgets.table.selection import select_rows

FRAME = pd.DataFrame(
    {
        "row": range(5),
        "met": [10, 30, 45.5, np.nan, 80],
        "pt[0]": [20, 20, 50, 1, 70],
        "tool": ["A", "B", ">5", "cut and etch", "A"],
        "a>b": [1, 0, 1, 0, 0],
        "day": pd.date_range("2024-03-01", periods=5),
    }
)


def chosen(*conditions):
    return select_rows(Dataset(FRAME, describe_frame(FRAME, "table")), conditions).frame["row"].tolist()


@pytest.mark.parametrize(
    ("conditions", "rows"),
    [
        (["met > 30"], [2, 4]),
        (["met>=30", "met<80"], [1, 2]),
        (["10 < met <= 45.5"], [1, 2]),
        (["30 >= MET"], [0, 1]),
        (["met > 20 and tool == 'A'"], [4]),
        (["met > pt[0]"], [1, 4]),
        (["met == 30.0"], [1]),
        (["tool=A", "tool = B"], [0, 1, 4]),
        (["tool != A", "tool != B"], [2, 3]),
        (["tool=>5"], [2]),
        (["tool=cut and etch"], [3]),
        (["a>b=1"], [0, 2]),
        (["day >= 2024-03-04"], [3, 4]),
    ],
)
def test_conditions(conditions, rows):
    assert chosen(*conditions) == rows


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("met", "Write it like"),
        ("mte > 3", "not a column"),
        ("tool > 3", "holds text"),
        ("met > 2 * 15", "not evaluated"),
        ("met > len('abc')", "not evaluated"),
        ("met > 20 or met < 5", "not evaluated"),
        ("day > 03/04/2024", "2024-03-31"),
        ("met > 100", "No row"),
    ],
)
def test_anything_else_is_refused(condition, message):
    with pytest.raises(InputError, match=message):
        chosen(condition)
