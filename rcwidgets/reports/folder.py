"""Replace a folder's report by a new one: all of it, or none.

The folder may hold the user's own files and be somebody's current folder, so it cannot be swapped whole.
Instead each of the report's files becomes, for a moment, a link through the draft's `shown`, which points to
`old`. One rename points it to `new`, and the links then give way to the files. Where there are no links, as
on Windows, the old files move to `old` and `new` is renamed `shown`. Either way, `_settle` finishes the job
from any point, also for a run that was killed.
"""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from rcwidgets.core.writing import writing_to
from rcwidgets.reports.interrupts import interrupt_deferred
from rcwidgets.reports.locks import in_use, is_in_use, one_at_a_time
from rcwidgets.reports.ownership import (
    FAILED_NOTEBOOK,
    RECORD,
    is_report_file,
    keep_edited,
    recorded,
    refuse_foreign,
    write_record,
)

_DRAFT = ".draft-rcwidgets-"
_CLOSE_IT = "If it is open in another program, such as Excel, close it and run again."


@contextmanager
def staged(out: Path, names: Collection[str] = (), inputs: Iterable[str] = ()) -> Iterator[Path]:
    """A folder to write into. Its files move to `out` if the block ends without an error.

    It is refused at once if the files `names` would replace any of the user's own, or one of `inputs`.
    """
    is_new, held = not os.path.lexists(out), ExitStack()
    draft = out.resolve() / f"{_DRAFT}{uuid4().hex[:8]}"
    try:
        with writing_to(out):
            out.mkdir(parents=True, exist_ok=True)
            clear_drafts(out)
            with one_at_a_time(out):
                refuse_foreign(out, names, inputs)
                (draft / "new").mkdir(parents=True)  # `mkdtemp` would make what is written in it private
                held.enter_context(in_use(draft))
            yield draft / "new"
            with one_at_a_time(out), interrupt_deferred():
                try:
                    _publish(draft, out)
                finally:
                    _settle(draft, out)
    finally:
        held.close()
        with suppress(OSError):
            if not _files(draft / "old") and not (draft / "shown").exists():
                shutil.rmtree(draft, ignore_errors=True)
            if is_new:
                out.rmdir()


def clear_drafts(out: Path) -> None:
    """Finish or undo what killed runs left. The first release's drafts hold just a report's files."""
    if not out.is_dir():
        return
    with writing_to(out), one_at_a_time(out):
        for draft in out.glob(".draft-*"):
            if draft.is_symlink() or not draft.is_dir():
                continue
            if draft.name.startswith(_DRAFT) and not is_in_use(draft):
                _settle(draft, out)
                shutil.rmtree(draft, ignore_errors=True)
            elif all(is_report_file(path.name) or path.suffix == ".partial" for path in draft.iterdir()):
                shutil.rmtree(draft, ignore_errors=True)


def _files(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _publish(draft: Path, out: Path) -> None:
    old, new, shown = draft / "old", draft / "new", draft / "shown"
    write_record(new, _files(new))
    refuse_foreign(out, _files(new))
    keep_edited(out)
    earlier = [name for name in (*recorded(out), RECORD, FAILED_NOTEBOOK) if (out / name).is_file()]
    (old / "tables").mkdir(parents=True)
    has_links = _has_links(draft)
    for name in sorted({*earlier, *_files(new)}):
        with writing_to(out / name, _CLOSE_IT):
            (out / name).parent.mkdir(exist_ok=True)
            if has_links:
                if name in earlier:
                    _duplicate(out / name, old / name)
                _link(out / name, os.path.relpath(shown / name, (out / name).parent.resolve()), draft)
            elif name in earlier:
                (out / name).replace(old / name)
    if has_links:
        _link(shown, new.name, draft)
    else:
        new.rename(shown)


def _has_links(draft: Path) -> bool:
    """If it has, `shown` now points to `old`. Windows cannot replace a link to a folder in one step."""
    if os.name != "posix":
        return False
    try:
        (draft / "shown").symlink_to("old")
    except OSError:
        return False
    return True


def _duplicate(path: Path, twin: Path) -> None:
    try:
        twin.hardlink_to(path.resolve())
    except OSError:  # a colleague's file, or a file system without hard links
        shutil.copy2(path, twin)


def _link(path: Path, target: str, draft: Path) -> None:
    (draft / "link").symlink_to(target)
    (draft / "link").replace(path)


def _settle(draft: Path, out: Path) -> None:
    """Move the side that is shown into `out`, as plain files, and drop the other."""
    old, shown = draft / "old", draft / "shown"
    side = shown.resolve() if shown.exists() else old
    for name in _files(side):
        if (out / name).is_symlink() or not (out / name).exists():
            with writing_to(out / name, _CLOSE_IT):
                (side / name).replace(out / name)
    for path in [*out.iterdir(), *out.glob("tables/*")]:
        if path.is_symlink() and draft.name in path.readlink().parts:
            path.unlink()
    with suppress(OSError):  # if this draft made it, and it stayed empty
        (out / "tables").rmdir()
    shutil.rmtree(old, ignore_errors=True)  # before `shown`, without which it would count as the report
    if shown.is_symlink():
        shown.unlink()
    shutil.rmtree(shown, ignore_errors=True)
