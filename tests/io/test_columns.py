import pandas as pd
import pytest

from rcwidgets.core.errors import InputError
from rcwidgets.io.columns import find_column, find_columns

FRAME = pd.DataFrame(
    columns=["RESULT", "Lot Id", "007", "400.50", "a.b", "a-b", "x1_1", "pH", "PH", "01", "001"]
)


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ("result ", "RESULT"),
        ("lot_id", "Lot Id"),
        ("7", "007"),
        ("400.5", "400.50"),
        ("a-b", "a-b"),
        ("PH", "PH"),
    ],
)
def test_a_name_that_fits_one_column_finds_it(asked, found):
    assert find_column(FRAME, asked, "target") == found


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("ph", "fits 'pH', 'PH'"),
        ("1", "fits '01', '001'"),
        ("x11", "Did you mean 'x1_1'"),
        ("a_b", "not a column"),
    ],
)
def test_a_name_that_fits_none_or_two_is_refused(asked, message):
    with pytest.raises(InputError, match=f"`target`.*{message}"):
        find_column(FRAME, asked, "target")


def test_two_spellings_of_a_column_count_once():
    assert find_columns(FRAME, ["result", "RESULT", "7"], "exclude") == ["RESULT", "007"]
