"""One study's screen. Controls change the inputs or the runner, and the screen is drawn from those two."""

import threading
from collections.abc import Callable

import ipywidgets as w

from rcwidgets.catalog import Template
from rcwidgets.core.settings import SettingsError
from rcwidgets.io.dataset import Data
from rcwidgets.widgets.background import Lane
from rcwidgets.widgets.form import Form
from rcwidgets.widgets.inputs import Inputs
from rcwidgets.widgets.parts import box, styled
from rcwidgets.widgets.runner import Runner
from rcwidgets.widgets.source import SourcePanel
from rcwidgets.widgets.tabs import DATA, Tabs
from rcwidgets.widgets.toolbar import Toolbar


class Workbench(w.Box):
    def __init__(self, template: Template, handed: Data, choose: Callable[[Data], object]) -> None:
        """`handed` is a table from Python, if any, and `choose` hears of each table that the user picks."""
        self.lock = threading.RLock()
        self.inputs = Inputs(template, self.lock, self._inputs_changed)
        self.runner = Runner(self.inputs, self.lock, self._sync_results)
        self.source, self.form = SourcePanel(self.inputs, handed, choose), Form(self.inputs)
        self.toolbar = Toolbar(self.inputs, self.runner, self.run)
        self.tabs = Tabs(self.inputs, self.runner, self.form.thresholds, self.lock)
        side = box("side", w.HTML("<h4>Data</h4>"), self.source, w.HTML("<h4>Settings</h4>"), self.form.setup)
        super().__init__([side, box("main", self.toolbar, self.tabs)])
        styled(self, "bench")

    def run(self) -> None:
        with self.lock:
            self.form.commit()
            if self.tabs.title == DATA:
                self.tabs.title = None
            self.runner.run()

    @property
    def lanes(self) -> list[Lane]:
        """In the order in which one hands work to the next."""
        inputs, tabs = self.inputs, self.tabs
        work = [self.runner.lane, tabs.export.lane]
        return [inputs.reader, inputs.checker, *work, tabs.page.writer, tabs.page.painter]

    def _inputs_changed(self) -> None:
        try:
            self.runner.follow()
        except Exception as error:  # an error in a callback would never reach the page
            self.runner.error = error
        mended = isinstance(self.runner.error, SettingsError) and not self.inputs.problems
        if mended or self.inputs.preview is None:
            self.runner.error = None  # it was about inputs that have just been replaced
        self.source.sync()
        self._sync_results()

    def _sync_results(self) -> None:
        result = self.runner.result
        self.tabs.sync()
        self.form.sync({} if result is None else result.bounds())
        self.toolbar.sync()
