"""How a run tells of its progress and learns that it should stop."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

RELAYED = "RCWIDGETS_PROGRESS_SECONDS"
"""Set in the environment of a kernel whose standard error reaches the user."""


class Monitor:
    """The silent monitor. Subclasses show what it is told."""

    def __init__(self) -> None:
        self.stop = threading.Event()

    @contextmanager
    def stage(self, label: str, total: int) -> Iterator[Callable[[int], object]]:
        """A part of the run with `total` steps. Yields the function to call with each number done."""
        yield lambda steps: None

    def say(self, message: str) -> None:
        """A passing remark, such as that kernels are being compiled."""

    def offer(self, partial: Callable[[], Any]) -> None:
        """A way to build the result so far. A monitor that wants it calls it before returning."""


class _NotebookLine:
    """A line under a notebook's cell that each write replaces. Standard error would leave a red strip."""

    encoding = "utf-8"

    def __init__(self) -> None:
        from IPython.display import DisplayHandle

        self._handle, self._is_shown = DisplayHandle(), False

    def write(self, text: str) -> None:
        show = self._handle.update if self._is_shown else self._handle.display
        if self._is_shown or text.strip():
            show({"text/plain": text.strip()} if text.strip() else {}, raw=True)
            self._is_shown = True

    def flush(self) -> None:
        pass


def progress_output() -> tuple[Any, float]:
    """Where progress is written, and every how many seconds."""
    if RELAYED in os.environ:
        return sys.stderr, float(os.environ[RELAYED])
    if type(sys.stderr).__module__.startswith("ipykernel"):
        return _NotebookLine(), 0.25
    return sys.stderr, 0.25 if sys.stderr.isatty() else 30


class ProgressBar(Monitor):
    """A bar in a terminal or a notebook, and a line now and then in a log."""

    _said: ClassVar[set[str]] = set()

    def __init__(self) -> None:
        super().__init__()
        self._file, self._interval = progress_output()

    @contextmanager
    def stage(self, label: str, total: int) -> Iterator[Callable[[int], object]]:
        with tqdm(
            desc=label,
            total=total,
            file=self._file,
            leave=False,
            delay=self._interval,
            mininterval=self._interval,
            maxinterval=60,
            bar_format="{desc}: {percentage:3.0f}%|{bar:24}| {n_fmt}/{total_fmt}, {remaining} left",
        ) as bar:
            yield bar.update

    def say(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._file.write(f"\r{message}\n")


@contextmanager
def watching(monitor: Monitor | None) -> Iterator[Monitor]:
    """The monitor, by default a progress bar. It is told if numba has to compile inside the block."""
    from numba.core import event

    watcher = monitor or ProgressBar()

    class Announcer(event.Listener):
        def on_start(self, _: event.Event) -> None:
            watcher.say("Compiling the solvers. This happens once, and takes up to half a minute.")

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()), threadpool_limits(1):
        yield watcher
