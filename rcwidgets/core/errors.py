"""The error for anything that the user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches
from threading import Event


class InputError(ValueError):
    """Bad data or settings. The message gives the problem, the value and the remedy."""


class NotebookError(RuntimeError):
    """A cell of a report's notebook failed. The message names the cell."""


class Stopped(Exception):
    """The user stopped a run before it had anything to show."""


def raise_if_stopped(stop: Event | None) -> None:
    if stop is not None and stop.is_set():
        raise Stopped


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known names, or else the first few."""
    known = list(known)
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), by_folded, n=3, cutoff=0.7)
    if close:
        return f"Did you mean {' or '.join(repr(by_folded[match]) for match in close)}?"
    more = f" and {len(known) - 8} more" if len(known) > 8 else ""
    return f"Choose from {', '.join(map(repr, known[:8]))}{more}."
