"""How large a table may be. Readers check before they allocate."""

from rcwidgets.core.errors import InputError

MOST_COLUMNS = 50_000
MOST_CELLS = 500_000_000
MOST_SHEET_CELLS = 100_000_000
"""A sheet's cells pass through Python objects, which take eight times the room of an array's."""
MOST_BYTES = 10**10
ALWAYS_UNPACKED = 5 * 10**8
MOST_EXPANSION = 200
"""Beyond `ALWAYS_UNPACKED` bytes. Real tables shrink to between a half and a fiftieth."""


def check_shape(n_rows: int, n_columns: int, most_cells: int | None = None) -> None:
    if n_columns > MOST_COLUMNS:
        raise InputError(
            f"The table has {n_columns:,} columns, and the limit is {MOST_COLUMNS:,}. If each column is a "
            "sample, transpose the table; otherwise split it."
        )
    if n_rows * n_columns > (most_cells := most_cells or MOST_CELLS):
        raise InputError(
            f"The table spans {n_rows:,} rows and {n_columns:,} columns, and the limit is {most_cells:,} "
            "cells. Remove stray cells, or use fewer rows or columns."
        )


def check_bytes(unpacked: int, packed: int) -> None:
    most = min(MOST_BYTES, max(ALWAYS_UNPACKED, MOST_EXPANSION * packed))
    if unpacked > most:
        remedy = (
            "Use fewer rows or columns." if most == MOST_BYTES else "If it is a real table, unpack it first."
        )
        raise InputError(f"The file holds more than {most / 1e6:,.0f} MB, which is the limit. {remedy}")


def check_density(sample: bytes, size: int) -> None:
    """Refuse `size` bytes of text that would hold clearly too many cells if all were like the sample."""
    if size > MOST_CELLS and max(map(sample.count, (b",", b";", b"\t"))) * size > 1.2 * MOST_CELLS * len(
        sample
    ):
        raise InputError(
            f"The file holds more than {MOST_CELLS:,} cells, the limit. Use fewer rows or columns."
        )
