"""The data, a result's sections, the drill-down and the export. Only the tab in view is built."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import is_not
from typing import Any

import ipywidgets as w

from rcwidgets.display.blocks import Block, Text
from rcwidgets.io.dataset import Dataset
from rcwidgets.studies.common.result import Result
from rcwidgets.widgets.exports import ExportPanel
from rcwidgets.widgets.inputs import Inputs
from rcwidgets.widgets.page import Page
from rcwidgets.widgets.parts import box, mark, reveal, styled
from rcwidgets.widgets.picker import Picker
from rcwidgets.widgets.runner import Runner
from rcwidgets.widgets.source import first_look

DATA, PINNED, DETAIL, EXPORT = "Data", "Against pinned", "Drill down", "Export"
# Drawing holds the GIL, so figures wait for a slider to rest, and for a lull between partial results.
_FIGURE_DELAY, _FIGURE_DELAY_IN_A_RUN = 0.15, 2.0


class Tabs(w.Box):
    def __init__(self, inputs: Inputs, runner: Runner, thresholds: w.Box, lock: threading.RLock) -> None:
        self._inputs, self._runner, self._thresholds, self._lock = inputs, runner, thresholds, lock
        self.title: str | None = DATA
        """The tab in view. None asks for the summary, as soon as there is one."""
        self._drawn: tuple[str, tuple[object, ...]] = ("", ())
        self._subject: str | None = None
        self._arranging = False
        self.strip = styled(w.ToggleButtons(options=[DATA]), "strip")
        self.subjects = Picker(False, self._pick, "Search")
        self.page, self.export = Page(), ExportPanel(runner, lock)
        self._chooser = box("chooser", w.HTML("Look closer at"), self.subjects)
        self._sheet = box("sheet", self.page, self.export)
        super().__init__([self.strip, thresholds, self._chooser, self._sheet])
        styled(self, "tabs")
        self.strip.observe(self._turn, "value")

    def _turn(self, change: dict[str, Any]) -> None:
        with self._lock:
            if not self._arranging:
                self.title = change["new"]
                self.sync()

    def _pick(self, chosen: list[str]) -> None:
        with self._lock:
            self._subject = chosen[0] if chosen else None
            self._drawn = ("", ())
            self.sync()

    def sync(self) -> None:
        views = self._views()
        if self.title not in views and self._runner.result is not None:
            self.title = list(views)[1]
        title = self.title if self.title in views else DATA
        self._arranging = True
        with self.strip.hold_sync():
            if self.strip.options != tuple(views):
                self.strip.options = tuple(views)
            self.strip.value = title
        self._arranging = False
        reveal(self._thresholds, title not in (DATA, EXPORT) and bool(self._thresholds.children))
        reveal(self._chooser, title == DETAIL)
        reveal(self.page, title != EXPORT)
        reveal(self.export, title == EXPORT)
        mark(self.page, "outdated", title != DATA and bool(self._runner.stale()))
        if title == EXPORT:
            self.export.sync()
        else:
            self._draw(title, views[title])

    def _views(self) -> dict[str, Callable[[], Iterable[Block]]]:
        inputs, result = self._inputs, self._runner.result
        failed = inputs.unreadable is not None
        views: dict[str, Callable[[], Iterable[Block]]] = {
            DATA: partial(first_look, inputs.dataset, inputs.settings, inputs.preview, failed)
        }
        if result is not None:
            views |= {section.title: section.blocks for section in result.sections()}
            if self._runner.pinned is not None:
                views[PINNED] = result.changes_since(self._runner.pinned).blocks
            if type(result).subjects is not Result.subjects:
                views[DETAIL] = partial(self._detail, result, self._runner.dataset, self._subject)
            views[EXPORT] = list
        return views

    def _draw(self, title: str, blocks: Callable[[], Iterable[Block]]) -> None:
        inputs, runner = self._inputs, self._runner
        sources: tuple[object, ...] = (runner.result, runner.dataset, self._subject)
        if title == DATA:
            sources = (inputs.dataset, inputs.preview, inputs.unreadable)
        if title != self._drawn[0] or any(map(is_not, sources, self._drawn[1])):
            self._drawn = title, sources
            self.page.show(title, blocks, _FIGURE_DELAY_IN_A_RUN if runner.is_running else _FIGURE_DELAY)

    def _detail(self, result: Result, dataset: Dataset | None, subject: str | None) -> Iterator[Block]:
        self.subjects.offer(subjects := result.subjects())
        if not subjects:
            yield Text("This result has nothing to look closer at.")
            return
        if subject is not None and subject not in subjects:
            yield Text(f"{subject} is not in this result. This is the first on its list instead.", "warning")
        subject = subject if subject in subjects else subjects[0]
        self.subjects.show([subject])
        yield from result.detail(subject, dataset).blocks()
