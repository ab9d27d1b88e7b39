"""Somewhere to keep compiled solvers, for a read-only install whose user has no writable home."""

import os
import sys
from pathlib import Path


def provide_caches() -> None:
    """Without a folder for its cache numba refuses to compile, and matplotlib and IPython complain."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111  (`Path.home` raises if there is none)
    if os.name != "posix" or _is_writable(home):
        return
    wanted = ["MPLCONFIGDIR", "IPYTHONDIR"]
    if not _is_writable(Path(__file__).with_name("__pycache__")):
        wanted.append("NUMBA_CACHE_DIR")
    if unset := [name for name in wanted if name not in os.environ]:
        folder = _own_temporary_folder()
        for name in unset:
            (folder / name.lower()).mkdir(exist_ok=True)
            os.environ[name] = str(folder / name.lower())
        if "numba" in sys.modules:
            sys.modules["numba"].config.reload_config()


def _is_writable(folder: Path) -> bool:
    return os.access(folder, os.W_OK) and folder.is_dir()


def _own_temporary_folder() -> Path:
    """The same in every run, so that the solvers are compiled once. It holds code: nobody else may write."""
    import tempfile

    folder = Path(tempfile.gettempdir(), f"rcwidgets-{os.getuid()}")
    try:
        folder.mkdir(mode=0o700)
    except FileExistsError:
        found = folder.lstat()
        if found.st_uid != os.getuid() or found.st_mode & 0o077 or not folder.is_dir():
            return Path(tempfile.mkdtemp(prefix="rcwidgets-"))
    return folder
