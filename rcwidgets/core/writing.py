"""One line for a file or a folder that cannot be written."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from rcwidgets.core.errors import InputError

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def writing_to(place: str | os.PathLike[str], remedy: str = "Choose another `out`.") -> Iterator[None]:
    """An `OSError` in the block becomes an `InputError` that names `place`."""
    try:
        yield
    except OSError as error:
        remedy = "Free some space, and run again." if error.errno in DISK_FULL else remedy
        raise InputError(f"Cannot write to {str(place)!r}: {error.strerror or error}. {remedy}") from None
