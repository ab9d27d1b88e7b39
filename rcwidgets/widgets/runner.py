"""Runs a study in the background, and keeps its result in step with the thresholds."""

import gc
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Literal

from rcwidgets.core.errors import InputError, Stopped
from rcwidgets.core.settings import Role, Settings, SettingsError
from rcwidgets.io.dataset import Dataset
from rcwidgets.studies.common.result import Result
from rcwidgets.widgets.background import Lane, Progress, Watcher, duration
from rcwidgets.widgets.inputs import Inputs

_REHEARSED: set[str] = set()
"""The studies whose imports and kernels this process has loaded."""
_REHEARSAL_SECONDS = 10
_SLIDER_REST = 0.4  # a refresh waits this long, so that the moved threshold is shown first


class Runner:
    """Holds no widget. It changes under `lock`, and calls `notify` before it lets go.

    Runs, refreshes and the rehearsal share one lane, because each sets the process's thread limits.
    """

    def __init__(self, inputs: Inputs, lock: threading.RLock, notify: Callable[[], None]) -> None:
        self._inputs, self._lock, self._notify = inputs, lock, notify
        self._template = inputs.template
        self.result: Result | None = None
        self.dataset: Dataset | None = None
        """The result's own table, which the user may since have replaced in the inputs."""
        self.pinned: Result | None = None
        self.activity: Literal["", "running", "stopping", "refreshing"] = ""
        self.news: Progress | str = ""
        self.outcome = ""
        self.error: Exception | None = None
        self.efforts = sorted(self._template.settings.names(Role.EFFORT))
        self._free = self._template.settings.names(Role.LIVE) | self._template.settings.names(Role.COMPUTE)
        self._asked: Settings | None = None
        self.lane = Lane(self.fail)

    @property
    def is_running(self) -> bool:
        return self.activity in ("running", "stopping")

    def stale(self) -> list[str]:
        """What differs between the result and the controls: "data", and names of settings."""
        inputs = self._inputs
        if self.result is None or self._asked is None or inputs.dataset is None:
            return []
        # A stopped run holds less effort than was asked for, and matches either amount.
        differ = self._asked.needs_refit(inputs.settings)
        names = [name for name in self.result.settings.needs_refit(inputs.settings) if name in differ]
        names += [name or "settings" for name in inputs.problems if name not in {*names, *self._free}]
        return ["data"] * (not self.result.is_of(inputs.dataset)) + names

    def is_unfinished(self) -> bool:
        """Whether Run would go on from where a stop left off."""
        if self.result is None or self.stale():
            return False
        done, wanted = self.result.settings, self._inputs.settings
        return any(getattr(done, name) < getattr(wanted, name) for name in self.efforts)

    def run(self) -> None:
        with self._lock:
            if not self.is_running:
                self.activity, self.error = "running", None
                self.lane.submit(self._run)
                self._notify()

    def more(self) -> None:
        """Double the effort that is done, and run the rest."""
        with self._lock:
            if self.result is not None:
                done = self.result.settings
                self._inputs.change(**{name: max(2 * getattr(done, name), 1) for name in self.efforts})
                self.run()

    def stop(self) -> None:
        with self._lock:
            self.lane.stop()
            if self.activity == "running":
                self.activity = "stopping"
            self._notify()

    def pin(self) -> None:
        """Keep the result on show for later ones to be compared with, or let the kept one go."""
        with self._lock:
            self.pinned = self.result if self.pinned is None else None
            self._notify()

    def adopt(self, result: Result) -> None:
        """Show a result that was made elsewhere."""
        with self._lock:
            self.lane.submit(lambda _: None)
            self.result, self.dataset, self._asked = result, None, result.settings
            self.activity, self.error = "", None
            self.outcome = f"Opened a result of {result.created[:10]}."

    def follow(self) -> None:
        """Take up a change of the inputs: a threshold, or the arrival of the result's table."""
        self._hide()
        inputs, before = self._inputs, (self.result, self.dataset)
        if self.result is None:
            if isinstance(inputs.preview, list) and not self.activity:
                self._rehearse_later()
            return
        if inputs.dataset is not None and self.result.is_of(inputs.dataset):
            self.dataset = self.dataset or inputs.dataset
        self.result = self._reread(self.result)
        if self.result is not before[0] or self.dataset is not before[1]:
            self.error = None
            self._refresh_later(_SLIDER_REST)

    def _hide(self) -> None:
        """Forget what the controls now say must not be seen, as when an analysis is made blind."""
        if self.pinned is not None and self.pinned.is_hidden_by(self._inputs.settings):
            self.pinned = None
        if self.result is not None and self.result.is_hidden_by(self._inputs.settings):
            self.lane.submit(lambda _: None)
            self.result = self.dataset = self._asked = self.error = None
            self.activity, self.news, self.outcome = "", "", "The earlier result was not blind, and is gone."

    def settled(self) -> Result:
        """The result, once nothing is provisional that its table can settle; or the error that refused it."""
        with self._lock:
            if not self.activity:
                self._refresh_later()
        self.lane.wait()
        with self._lock:
            if self.result is None:
                raise InputError("There is no result. Run the study first.")
            if self.result.is_provisional() and self.error is not None:
                raise self.error
            return self.result

    def fail(self, error: Exception) -> None:
        with self._lock:
            self.error = error
            self._notify()

    def _reread(self, result: Result) -> Result:
        """The result at the controls' thresholds. It never keeps a cluster that the user did not name."""
        wanted, held = self._inputs.settings.plain(), result.settings.plain()
        changes = {name: wanted[name] for name in self._free if wanted[name] != held[name]}
        with suppress(SettingsError):
            return result.adjust(**changes) if changes else result
        return result

    def _run(self, stop: threading.Event) -> None:
        start = time.monotonic()

        def show(result: Result) -> None:
            with self._lock:
                if self.lane.is_newest(stop):
                    self.result, self.dataset, self._asked = self._reread(result), dataset, settings
                    self._hide()
                    self._notify()

        outcome, error = "", None
        try:
            dataset, settings = self._inputs.ready()
            self._hear("")
            show(self._template.run(dataset, settings, Watcher(stop, self._hear, show), self.result))
            outcome = self._stopped() if stop.is_set() else f"Done in {duration(time.monotonic() - start)}."
        except Stopped:
            outcome = "Stopped before the run had anything to show."
        except Exception as failure:
            error = failure
        with self._lock:
            if self.lane.is_newest(stop):
                self.activity, self.news, self.outcome, self.error = "", "", outcome, error
                if error is None and not (stop.is_set() and self._whole_run()):
                    self._refresh_later(_SLIDER_REST)
                self._notify()

    def _stopped(self) -> str:
        assert self.result is not None
        done = [f"{getattr(self.result.settings, n):,} {n.removeprefix('n_')}" for n in self.efforts]
        return f"Stopped after {' and '.join(done)}." if done else "Stopped. What was done is kept."

    def _hear(self, news: Progress | str) -> None:
        with self._lock:
            self.news = news
            self._notify()

    def _refresh_later(self, delay: float = 0) -> None:
        if self.is_running or self.result is None or self.dataset is None:
            return
        if self.result.is_provisional() or self._whole_run() is not None:
            self.activity = "refreshing"
            self.lane.submit(self._refresh, delay)
        elif self.activity:  # the threshold is back where it was
            self.activity = ""
            self.lane.submit(lambda _: None)

    def _whole_run(self) -> Settings | None:
        """The settings of the run that follows a rough result by itself, if the controls ask for more."""
        wanted = self._inputs.settings
        if self.result is None or self.stale() or not self.result.is_rough():
            return None
        return wanted if self.result.settings.needs_refit(wanted) else None

    def _refresh(self, stop: threading.Event) -> None:
        result, dataset, fresh = self.result, self.dataset, None
        try:
            if result is not None and dataset is not None and not stop.is_set():
                fresh = self._template.refresh(result, dataset, Watcher(stop, self._hear))
                with self._lock:
                    if not self.lane.is_newest(stop):
                        return
                    self.result = fresh
                    self._notify()
                    settings = self._whole_run()
                if settings is not None and not stop.is_set():
                    fresh = self._template.run(dataset, settings, Watcher(stop, self._hear))
        finally:
            with self._lock:
                if self.lane.is_newest(stop):
                    self.result, self.activity, self.news = fresh or self.result, "", ""
                    self._notify()

    def _rehearse_later(self) -> None:
        if self._template.package not in _REHEARSED:
            _REHEARSED.add(self._template.package)
            self.lane.submit(self._rehearse, delay=0.2)

    def _rehearse(self, stop: threading.Event) -> None:
        """Begin a run and throw it away, so that the real one finds its imports and kernels loaded."""

        def remember(news: Progress | str) -> None:
            if isinstance(news, str):  # shown only if Run is clicked and has to wait for the compiler
                self.news = news
            elif news.done:
                stop.set()

        timer = threading.Timer(_REHEARSAL_SECONDS, stop.set)
        timer.daemon = True
        timer.start()
        with suppress(Exception):  # the real run will meet the same error, and show it
            dataset, settings = self._inputs.ready()
            monitor = Watcher(stop, remember, lambda _: stop.set())
            self._template.run(dataset, settings.replace(scheduler=None), monitor)
        timer.cancel()
        self.news = ""
        if self.lane.is_newest(stop):
            import_module("rcwidgets.display.figures")
        # A full collection walks every imported object and halts all threads for 0.2 s, a slider's included.
        gc.collect()
        gc.freeze()
