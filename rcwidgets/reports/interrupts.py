"""Ctrl-C, held back until a block has ended."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def interrupt_deferred(hasten: Callable[[], object] = lambda: None) -> Iterator[list[int]]:
    """Ctrl-C calls `hasten`, and is raised after the block in place of any error. Yields those so far."""
    caught: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield caught
        return

    def note(number: int, _: object) -> None:
        caught.append(number)
        hasten()

    signal.signal(signal.SIGINT, note)
    try:
        yield caught
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if caught:
            raise KeyboardInterrupt from None
