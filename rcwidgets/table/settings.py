"""The settings of every study that learns from a table's rows."""

from typing import Annotated

from rcwidgets.core.settings import Role, Settings


class TableSettings(Settings):
    lot: Annotated[str | None, Role.COLUMN, Role.MAIN] = None
    """The column that names each row's lot, customer or the like. By default, found from the data."""
    time: Annotated[str | None, Role.COLUMN] = None
    """The column that orders the rows in time. By default, the table's one date column."""
    keep: Annotated[tuple[str, ...], Role.COLUMN] = ()
    """Columns to use as inputs even if they look like a lot, a counter, a weight or a leak."""
    categories: Annotated[tuple[str, ...], Role.COLUMN] = ()
    """Columns of numbers that only name things, such as tools. By default, found from the data."""
    detect: bool = True
    """Look for lots, repeated measurements and a time column when none is named."""
