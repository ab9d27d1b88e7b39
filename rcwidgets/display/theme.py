"""The style sheet of pages, notebooks and widgets."""

from functools import cache
from pathlib import Path


@cache
def stylesheet() -> str:
    return Path(__file__).with_name("theme.css").read_text(encoding="utf-8")
