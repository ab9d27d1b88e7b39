"""The records that a result is made of."""

from pydantic import BaseModel, ConfigDict


class Facts(BaseModel):
    """A frozen record that an archive can hold.

    Fields may be JSON values, NumPy arrays of numbers, DataFrames, other `Facts`, and lists or
    text-keyed dicts of these. A field added after a release needs a default, so that older files open.
    """

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)


class Source(Facts):
    """Where a table came from."""

    name: str
    path: str | None = None
    sha256: str = ""
    n_rows: int = 0
    n_columns: int = 0
    simulated: bool = False
    credit: str = ""
    warnings: tuple[str, ...] = ()
    """What the reader must know about how the file was read. The summary shows these."""

    remarks: tuple[str, ...] = ()
    """What else was guessed from the table. The summary shows these in small print."""

    @property
    def label(self) -> str:
        return f"{self.name} (simulated)" if self.simulated else self.name


class Leak(Facts):
    """An input that gives an outcome away, and so is its cause or was recorded after it."""

    variable: str
    outcome: str = ""
    where: str = ""
    """Such as `at level C`. Empty if the input is a measured outcome in other units."""
    inside: tuple[int, int] = (0, 0)
    outside: tuple[int, int] = (0, 0)
    """Like `inside`: cases of the class of interest, and all cases."""
    log_p: float = -700.0
    is_range: bool = False
    """Whether a limit on a measurement tells the classes apart, and not a code or a flag."""
