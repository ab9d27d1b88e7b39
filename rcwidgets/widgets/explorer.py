"""The explorer: choose a study and a table, run, move thresholds, and export."""

import os
import time
from pathlib import Path
from typing import Any

import ipywidgets as w

from rcwidgets import catalog
from rcwidgets.core.archive import is_archive
from rcwidgets.core.settings import Role, Settings, SettingsError
from rcwidgets.display.html import escape
from rcwidgets.display.theme import stylesheet
from rcwidgets.io.dataset import Data
from rcwidgets.io.reading import FRAME_NAME
from rcwidgets.studies.common.result import Result
from rcwidgets.widgets.controls import full_path
from rcwidgets.widgets.inputs import Absent
from rcwidgets.widgets.parts import box, error_html, styled
from rcwidgets.widgets.upload import Upload
from rcwidgets.widgets.workbench import Workbench


def explore(data: Data | Result = None, template: str = "root-cause", **settings: Any) -> "Explorer":
    """The explorer, opened on a DataFrame, a file or a saved result; by default, on built-in data.

    `settings` are the first values of its controls.
    """
    return Explorer(data, template, **settings)


class Explorer(w.Box):
    """Each study keeps its own table, settings and result while another is in view."""

    def __init__(self, data: Data | Result = None, template: str = "root-cause", **settings: Any) -> None:
        first = catalog.find_template(template)
        if isinstance(data, str | os.PathLike):
            data = full_path(os.fspath(data))
            data = catalog.load(data) if is_archive(data) else data
        self._handed = None if isinstance(data, str | Result) else data
        self._benches: dict[str, Workbench] = {}
        self.study = styled(w.Dropdown(options=list(catalog.TEMPLATES), value=first.name), "study")
        self._question = styled(w.HTML(), "question")
        self.opener = Upload("Open a result", self.load)
        style = f"<style>{stylesheet()}{Path(__file__).with_suffix('.css').read_text('utf-8')}</style>"
        brand = styled(w.HTML(f"{style}rcwidgets"), "brand")
        self._header = box("header", brand, self.study, self._question, self.opener)
        super().__init__()
        styled(self, "explorer")
        if isinstance(data, Result):
            self.load(data)
            self.change(**settings)
        else:
            chosen = first.settings.parse(settings).changed()
            self._turn_to(first.name).inputs.choose(data, chosen)
        self.study.observe(self._study_chosen, "value")
        # Voila misses what changes while its page is being built, so the first view is finished here.
        for lane in (self.bench.inputs.reader, self.bench.inputs.checker, self.bench.tabs.page.writer):
            lane.wait()

    @property
    def settings(self) -> Settings:
        """What the controls hold. Raises an `InputError` while one of them is invalid."""
        with self.bench.lock:
            if problems := self.bench.inputs.problems:
                raise SettingsError(problems)
            return self.bench.inputs.settings

    @property
    def result(self) -> Result | None:
        """The result on the screen, at the thresholds on the screen."""
        return self.bench.runner.result

    def change(self, **settings: Any) -> "Explorer":
        """Set controls from Python."""
        inputs = self.bench.inputs
        checked = inputs.template.settings.parse(inputs.chosen | settings)
        inputs.change(**{name: checked.plain()[name] for name in {*settings, *checked.changed()}})
        return self

    def run(self) -> "Explorer":
        """Press Run. It returns at once."""
        self.bench.run()
        return self

    def stop(self) -> "Explorer":
        self.bench.runner.stop()
        return self

    def wait(self) -> "Explorer":
        """Block until nothing goes on in the background."""
        lanes = [lane for bench in list(self._benches.values()) for lane in bench.lanes]
        while any(lane.busy for lane in lanes * 2):  # twice, as a job may start one in an earlier lane
            time.sleep(0.02)
        return self

    def load(self, saved: Result | str | os.PathLike[str]) -> "Explorer":
        """Show a saved result, with its settings in the controls and its table if that can be found."""
        result = saved if isinstance(saved, Result) else catalog.load(Path(saved))
        source, settings = result.source, result.settings
        bench = self._turn_to(settings.template)
        inputs = bench.inputs
        with bench.lock:
            data: Data | Absent = Absent(source.path or source.name)
            if inputs.dataset is not None and inputs.dataset.source.sha256 == source.sha256:
                data = inputs.data
            elif source.path is None and source.name != FRAME_NAME:
                data = None
            elif source.path is not None and Path(source.path).is_file():
                data = source.path
            # A file from someone else must not choose the cluster to which this user's table is sent.
            local = settings.names(Role.COMPUTE)
            chosen = {name: value for name, value in settings.changed().items() if name not in local}
            bench.runner.adopt(result)
            bench.tabs.title = None
            inputs.choose(data, chosen | {k: v for k, v in inputs.chosen.items() if k in local})
        return self

    def close(self) -> None:
        for bench in getattr(self, "_benches", {}).values():
            for lane in bench.lanes:
                lane.stop()
        super().close()

    def _turn_to(self, name: str) -> Workbench:
        template = catalog.TEMPLATES[name]
        if name not in self._benches:
            self._benches[name] = Workbench(template, self._handed, self._choose)
        self.bench = self._benches[name]
        self.study.value, self._question.value = name, escape(template.question)
        self.children = [self._header, self.opener.note, self.bench]
        return self.bench

    def _study_chosen(self, change: dict[str, Any]) -> None:
        """A study that is opened for the first time starts on the table in view, read in the same way."""
        earlier, is_new = self.bench.inputs, change["new"] not in self._benches
        self.opener.note.value = ""
        try:
            inputs = self._turn_to(change["new"]).inputs
        except Exception as error:
            self.opener.note.value = error_html(error)
            return
        if is_new:
            reading = {k: v for k, v in earlier.chosen.items() if k in Settings.names(Role.READING)}
            inputs.choose(None if isinstance(earlier.data, Absent) else earlier.data, reading)

    def _choose(self, data: Data) -> None:
        self.opener.note.value = ""
        try:
            if isinstance(data, str) and is_archive(data):
                self.load(data)
            else:
                self.bench.inputs.choose(data)
        except Exception as error:
            self.opener.note.value = error_html(error)

    def __repr__(self) -> str:
        return f"<Explorer: {self.study.value}>"
