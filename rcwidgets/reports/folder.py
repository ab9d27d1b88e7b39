"""Replace a report folder's contents only once the new ones are complete."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rcwidgets.core.errors import InputError

FAILED_NOTEBOOK = "report.failed.ipynb"
_WRITTEN = ".rcwidgets"
"""Lists the files of the last report, so that the next one removes no file but those."""


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A folder to write into. Its files move to `out` if the block ends without an error."""
    is_new = not out.exists()
    try:
        out.mkdir(parents=True, exist_ok=True)
        drafts = TemporaryDirectory(prefix=".draft-", dir=out, ignore_cleanup_errors=True)
    except OSError as error:
        raise InputError(f"Cannot write to {str(out)!r}: {error.strerror}. Choose another `out`.") from None
    try:
        with drafts:
            draft = Path(drafts.name).resolve()
            yield draft
            with _uninterrupted():
                _publish(draft, out)
    finally:
        if is_new and not any(out.iterdir()):
            out.rmdir()


def is_whole(out: Path) -> bool:
    """Whether the folder still holds every file of its last report."""
    names = _written(out)
    return bool(names) and all((out / name).is_file() for name in names)


def _written(out: Path) -> set[str]:
    record = out / _WRITTEN
    return set(record.read_text(encoding="utf-8").splitlines()) if record.exists() else set()


def _publish(draft: Path, out: Path) -> None:
    names = sorted(path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file())
    earlier = _written(out) | {FAILED_NOTEBOOK}
    for name in names:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(out / name)
    for path in list(out.glob("*")) + list(out.glob("tables/*")):
        if path.relative_to(out).as_posix() in earlier - set(names):
            path.unlink()
    (out / _WRITTEN).write_text("\n".join(names), encoding="utf-8")


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C between two renames would leave halves of two reports."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
