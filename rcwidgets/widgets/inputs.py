"""What the next run would get: the table, the settings, and what the study makes of the two."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from rcwidgets.catalog import Template
from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Role, Settings, SettingsError
from rcwidgets.display.blocks import Block
from rcwidgets.io.dataset import Data, Dataset
from rcwidgets.widgets.background import Lane


@dataclass(frozen=True)
class Absent:
    """The table of a saved result, which is not on this machine."""

    name: str


class Inputs:
    """Holds no widget. It changes under `lock`, and calls `notify` before it lets go."""

    def __init__(self, template: Template, lock: threading.RLock, notify: Callable[[], None]) -> None:
        self.template, self._lock, self._notify = template, lock, notify
        self.data: Data | Absent = None
        self.dataset: Dataset | None = None
        self.settings: Settings = template.settings.parse({})
        """The last valid settings, with the table's defaults."""
        self.chosen: dict[str, Any] = {}
        """What the user set, valid or not."""
        self.problems: dict[str, str] = {}
        self.unreadable: Exception | None = None
        self.preview: list[Block] | Exception | None = None
        """What a run would use, or why the study would refuse. None while that is being worked out."""
        self._own = self.settings
        self._loading = template.settings.names(Role.READING) | template.settings.names(Role.FILE)
        self.reader, self.checker = Lane(self._fail), Lane(self._fail)

    @property
    def values(self) -> dict[str, Any]:
        """What the controls show."""
        return self.settings.plain() | (self.chosen if self.problems else {})

    def choose(self, data: Data | Absent, chosen: Mapping[str, Any] | None = None) -> None:
        """Load a table. With `chosen`, start over from those settings."""
        with self._lock:
            self.data = data
            self.chosen = self.chosen if chosen is None else dict(chosen)
            self.dataset = None
            self._parse()
            self._read_later()
            self._notify()

    def change(self, **values: Any) -> None:
        with self._lock:
            own, settings = self._own, self.settings
            self.chosen |= values
            self._parse()
            if self._loading.intersection(own.needs_refit(self._own)):
                self._read_later()
            elif settings.needs_refit(self.settings):
                self._check_later()
            self._notify()

    def ready(self) -> tuple[Dataset, Settings]:
        """The table, once it is read, and the settings; or the error that stands in a run's way."""
        while True:
            self.reader.wait()
            with self._lock:
                if self.problems:
                    raise SettingsError(self.problems)
                if self.unreadable is not None:
                    raise self.unreadable
                if self.dataset is not None:
                    return self.dataset, self.settings

    def _parse(self) -> None:
        """An invalid control holds back its own value only. A bad combination lets the thresholds pass."""
        self.problems = self._accept(self.chosen)
        if self.problems:
            live = self.template.settings.names(Role.LIVE)
            usable = (live if "" in self.problems else self.chosen.keys()) - self.problems.keys()
            self._accept(self._own.plain() | {k: v for k, v in self.chosen.items() if k in usable})

    def _accept(self, values: Mapping[str, Any]) -> dict[str, str]:
        try:
            own = self.template.settings.parse(values)
            self._own, self.settings = own, own if self.dataset is None else self.dataset.complete(own)
        except SettingsError as error:
            return error.problems
        return {}

    def _read_later(self) -> None:
        self.dataset = self.unreadable = self.preview = None
        self.checker.stop()
        self.reader.submit(partial(self._read, self.data, self._own))

    def _read(self, data: Data | Absent, settings: Settings, stop: threading.Event) -> None:
        dataset, failure = None, None
        try:
            if isinstance(data, Absent):
                raise InputError(
                    f"This result was made from {data.name!r}, which is not here. Load that table to run "
                    "again, or to update what a moved threshold leaves open."
                )
            dataset = self.template.load(data, settings)
        except Exception as error:
            failure = error
        with self._lock:
            if self.reader.is_newest(stop):
                self.dataset, self.unreadable = dataset, failure
                self._parse()
                self._check_later()
                self._notify()

    def _check_later(self) -> None:
        if self.dataset is not None:
            self.preview = None
            self.checker.submit(partial(self._check, self.dataset, self.settings), delay=0.1)

    def _check(self, dataset: Dataset, settings: Settings, stop: threading.Event) -> None:
        preview: list[Block] | Exception
        try:
            preview = list(self.template.stages.prepare(dataset, settings).blocks())
        except Exception as error:
            preview = error
        with self._lock:
            if not stop.is_set():
                self.preview = preview
                self._notify()

    def _fail(self, error: Exception) -> None:
        with self._lock:
            self.unreadable = error
            self._notify()
