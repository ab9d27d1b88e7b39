"""Locks on folders that the system releases when their process dies, however it dies."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

if sys.platform == "win32":

    @contextmanager
    def one_at_a_time(folder: Path) -> Iterator[None]:
        yield

    @contextmanager
    def in_use(folder: Path) -> Iterator[None]:
        with (folder / "in-use").open("w"):
            yield

    def is_in_use(folder: Path) -> bool:
        """Windows does not delete a file that is open."""
        try:
            (folder / "in-use").unlink(missing_ok=True)
        except PermissionError:
            return True
        return False

else:
    import fcntl

    @contextmanager
    def one_at_a_time(folder: Path) -> Iterator[None]:
        """Wait for any other process that is inside this block for the same folder."""
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with suppress(OSError):  # some network file systems have no locks
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    @contextmanager
    def in_use(folder: Path) -> Iterator[None]:
        with (folder / "in-use").open("w") as file:
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def is_in_use(folder: Path) -> bool:
        try:
            with (folder / "in-use").open("r+") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError | PermissionError)
        return False
