"""What is on the screen as files to download, and the command that makes them again."""

import threading
import zipfile
from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory

import ipywidgets as w

from rcwidgets.display.blocks import Heading, Text
from rcwidgets.display.html import block_html, blocks_html, escape
from rcwidgets.io.reading import FRAME_NAME
from rcwidgets.reports.files import settings_text
from rcwidgets.reports.make import export
from rcwidgets.studies.common.result import Result
from rcwidgets.widgets.background import Lane
from rcwidgets.widgets.parts import button, error_html, reveal, styled
from rcwidgets.widgets.runner import Runner

_PURPOSES = {
    "report.html": "One page to forward. It needs no network.",
    "tables.zip": "Every table in full, as CSV.",
    "settings.yaml": "The settings that reproduce it.",
    "result.zip": "To open again, here or in Python.",
}


class ExportPanel(w.Box):
    def __init__(self, runner: Runner, lock: threading.RLock) -> None:
        self._runner, self._lock = runner, lock
        self._exported: Result | None = None
        self._described: Result | None = None
        self._busy = False
        self.lane = Lane(runner.fail)
        self.make = button("Make the report", self._start, "primary")
        self.files, self._recipe = w.HTML(), w.HTML()
        lead = Text("Take away the result on the screen, at its present thresholds. Nothing is refitted.")
        super().__init__([w.HTML(blocks_html([lead])), self.make, self.files, self._recipe])
        styled(self, "export")

    def sync(self) -> None:
        """Links are withdrawn as soon as the screen no longer shows what they hold."""
        result = self._runner.result
        if self._exported is not None and self._exported is not result:
            self._exported, self.files.value = None, ""
        self.make.disabled = self._busy or self._runner.is_running
        self.make.description = "Making the report…" if self._busy else "Make the report"
        reveal(self.make, self._exported is None)
        if result is not None and result is not self._described:
            self._described, self._recipe.value = result, _recipe(result)

    def _start(self) -> None:
        with self._lock:
            self._busy, self.files.value = True, ""
            self.lane.submit(self._export)
            self.sync()

    def _export(self, _: threading.Event) -> None:
        result = None
        try:
            links = _links(report_files(made := self._runner.settled()))
            result = made
        except Exception as error:
            links = error_html(error)
        with self._lock:
            self._busy, self._exported, self.files.value = False, result, links
            self.sync()


def report_files(result: Result) -> dict[str, bytes]:
    names = [*_PURPOSES, *result.files()]
    with TemporaryDirectory() as name:
        export(result, folder := Path(name))
        with zipfile.ZipFile(folder / "tables.zip", "w", zipfile.ZIP_DEFLATED) as tables:
            for table in sorted(folder.glob("tables/*.csv")):
                tables.write(table, table.name)
        return {file: (folder / file).read_bytes() for file in names}


def _links(files: dict[str, bytes]) -> str:
    """A `data:` address is the one kind of link that downloads in both JupyterLab and Voila."""
    links = (
        f'<a download="{name}" href="data:application/octet-stream;base64,{b64encode(content).decode()}">'
        f"<b>{name}</b>{_PURPOSES.get(name, '')}<small>{max(len(content) / 1000, 1):,.0f} kB</small></a>"
        for name, content in files.items()
    )
    return f'<div class="rcw-downloads">{"".join(links)}</div>'


def _recipe(result: Result) -> str:
    template, source = result.settings.template, result.source
    in_memory = source.path is None and source.name == FRAME_NAME
    data = ["frame"] if in_memory else [repr(source.path)] if source.path else []
    arguments = [repr(template), *data, *(f"{k}={v!r}" for k, v in result.settings.changed().items())]
    command = f"rcwidgets report {template}{' table.csv' * in_memory} --config settings.yaml"
    parts = [
        block_html(Heading("From the command line")),
        block_html(Text("Save the DataFrame as table.csv first.", "aside")) * in_memory,
        f'<pre class="rcw-command">{escape(command)}</pre>',
        block_html(Heading("In Python")),
        f'<pre class="rcw-python">result = rc.run({escape(", ".join(arguments))})</pre>',
        block_html(Heading("settings.yaml")),
        f"<pre>{escape(settings_text(result))}</pre>",
    ]
    return f'<div class="rc">{"".join(parts)}</div>'
