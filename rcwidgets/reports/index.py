"""How a batch went, as a page for people and a JSON file for scripts."""

import json
import os
import re
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from rcwidgets.core.errors import InputError
from rcwidgets.core.writing import writing_to
from rcwidgets.display.blocks import Block, Section, Table, Text, Tone, counted, listed
from rcwidgets.display.html import section_html
from rcwidgets.reports.page import html_page

DONE, UNCHANGED, WAITING, BAD_INPUT, FAILED = "done", "unchanged", "not run", "bad input", "failed"
_TONES: dict[str, Tone] = {DONE: "good", UNCHANGED: "good", BAD_INPUT: "warning", FAILED: "warning"}
_AS_WRITTEN = {
    "index.html": rb'(?s)<!DOCTYPE html>.*<header class="rc"><h1>Reports</h1>',
    "index.json": rb'\[\s*\{\s*"name": ".*",\s*"folder": ".*",\s*"status": ',
}


@dataclass(frozen=True)
class Line:
    name: str
    folder: str
    status: str
    message: str = ""
    """The report's headline, or why there is none."""
    summary: dict[str, Any] | None = None


@dataclass(frozen=True)
class Batch:
    plan: str
    folder: Path
    lines: list[Line]

    @property
    def index(self) -> Path:
        return self.folder / "index.html"

    @property
    def exit_status(self) -> int:
        statuses = {line.status for line in self.lines}
        return 1 if FAILED in statuses else 2 if BAD_INPUT in statuses else 0

    def __str__(self) -> str:
        counts = pd.Series([line.status for line in self.lines]).value_counts(sort=False)
        parts = [f"{counts[status]} {status}" for status in (*_TONES, WAITING) if status in counts]
        return f"{counted(len(self.lines), 'report')}: {listed(parts)}."

    def refuse_foreign(self) -> None:
        """An index is replaced only if a batch wrote it."""
        for name, opening in _AS_WRITTEN.items():
            with writing_to(path := self.folder / name):
                if os.path.lexists(path) and not (path.is_file() and re.match(opening, path.read_bytes())):
                    raise InputError(
                        f"{str(self.folder)!r} holds {name!r}, which no batch wrote, and this one would "
                        "replace it. Move it, or choose another `out`."
                    )

    def write(self) -> None:
        subtitle = f"{self.plan} · {datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
        texts = {
            self.index: html_page("Reports", subtitle, section_html(Section("Overview", self._blocks))),
            self.folder / "index.json": json.dumps(
                list(map(asdict, self.lines)), indent=2, ensure_ascii=False
            ),
        }
        with writing_to(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            for path, text in texts.items():
                draft = path.with_name(f".{path.name}.partial")
                try:
                    draft.write_text(text, encoding="utf-8")
                    draft.replace(path)
                finally:
                    draft.unlink(missing_ok=True)

    def _blocks(self) -> list[Block]:
        rows = [(line.name, line.status, _answer(line), _changes(line)) for line in self.lines]
        table = pd.DataFrame(rows, columns=["Report", "Status", "Headline", "Since the baseline"])
        links = {line.name: f"{line.folder}/report.html" for line in self.lines if line.summary}
        shown = table if table.iloc[:, -1].any() else table.iloc[:, :-1]
        return [
            Text(str(self), "lead"),
            Table(shown, badges={"Status": _TONES}, links={"Report": links}, max_rows=len(table)),
        ]


def _answer(line: Line) -> str:
    return line.message + " (Simulated data.)" * bool(line.summary and line.summary["data"]["simulated"])


def _changes(line: Line) -> str:
    if not line.summary or line.summary["changes"] is None:
        return ""
    parts = [f"{kind}: {listed(names, most=3)}" for kind, names in line.summary["changes"].items() if names]
    return "; ".join(parts) or "no change"
