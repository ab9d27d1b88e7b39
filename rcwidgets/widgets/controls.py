"""One control for each kind of setting."""

import math
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import ipywidgets as w

from rcwidgets.core.settings import Role, Setting
from rcwidgets.widgets.parts import box, mark, prose, styled
from rcwidgets.widgets.picker import Picker
from rcwidgets.widgets.upload import Upload


class Control(w.Box):
    """A setting's name, input, help and fault. It hands on what was typed: the settings model judges it."""

    input: Any

    def __init__(self, setting: Setting, on_edit: Callable[[Any], object]) -> None:
        self.setting, self._on_edit = setting, on_edit
        self._shown: Any = ...
        self._writing = False
        self._words = styled(w.HTML(), "words")
        super().__init__([self._words, *self._build()])
        styled(self, "field", f"for-{setting.name}")
        getattr(self.input, "search", self.input).tooltip = setting.name  # its name for a screen reader
        self.explain("")

    def _build(self) -> list[w.Widget]:
        raise NotImplementedError

    def _write(self, value: Any) -> None:
        raise NotImplementedError

    def show(self, value: Any) -> None:
        if value != self._shown:
            self._shown, self._writing = value, True
            try:
                self._write(value)
            finally:
                self._writing = False

    def explain(self, problem: str, names: Iterable[str] = ()) -> None:
        setting = self.setting
        fault = f'<div class="rcw-fault" role="alert">{prose(problem, names)}</div>' if problem else ""
        self._words.value = (
            f'<div class="rcw-name">{setting.name}</div>{fault}'
            f'<div class="rcw-help">{prose(setting.help, names)}</div>'
        )
        mark(self, "invalid", bool(problem))

    def _edited(self, value: Any) -> None:
        """An emptied control means nothing where the setting allows that, and else its default."""
        if not self._writing:
            self._shown = ... if value == "" else value
            self._on_edit(value if value != "" else None if self.setting.optional else self.setting.default)

    def _watch(self, widget: w.Widget, convert: Callable[[Any], Any] = lambda value: value) -> None:
        widget.observe(lambda change: self._edited(convert(change["new"])), "value")


class Switch(Control):
    def _build(self) -> list[w.Widget]:
        self.input = w.Checkbox(indent=False)
        self._watch(self.input)
        styled(self, "switch")
        return [self.input]

    def _write(self, value: Any) -> None:
        self.input.value = bool(value)


class ChoiceControl(Control):
    def _build(self) -> list[w.Widget]:
        choices = self.setting.choices or (True, False)
        options = [("default", "")] * self.setting.optional + [(str(choice), choice) for choice in choices]
        self.input = w.Dropdown(options=options)
        self._watch(self.input)
        return [self.input]

    def _write(self, value: Any) -> None:
        self.input.value = next((v for _, v in self.input.options if v == value), self.input.options[0][1])


class EntryControl(Control):
    """Text or a number. A number box would clip a value out of bounds without a word."""

    def _build(self) -> list[w.Widget]:
        self.input = w.Text(continuous_update=False)
        self._watch(self.input, str.strip)
        return [self.input]

    def _write(self, value: Any) -> None:
        self.input.value = "" if value is None else str(value).removesuffix(".0" * isinstance(value, float))


class Threshold(EntryControl):
    """A number, with a slider once both its bounds are known.

    A slider in the browser reports its own rounding and clipping as if the user had moved it. So it is only
    ever put on whole steps, and new bounds get a new slider.
    """

    def _build(self) -> list[w.Widget]:
        self.slider: Any = None
        self._bounds: tuple[float, float] | None = None
        self._row = box("row", *super()._build())
        self.input.placeholder = "auto"
        return [self._row]

    def bound(self, low: float | None, high: float | None) -> None:
        if low is None or high is None or low >= high or (low, high) == self._bounds:
            return
        self._bounds = low, high
        step = 1 if self.setting.kind is int else 10.0 ** math.floor(math.log10((high - low) / 50))
        first, last = step * math.ceil(round(low / step, 6)), step * math.floor(round(high / step, 6))
        value = self._shown if isinstance(self._shown, int | float) else (first + last) / 2
        slider = w.FloatSlider(step * round(value / step), min=first, max=last, step=step, readout=False)
        slider.observe(self._slid, "value")
        self.slider, self._row.children = slider, [slider, self.input]

    def _slid(self, change: dict[str, Any]) -> None:
        step = self.slider.step
        if abs(change["new"] - change["old"]) > step / 2:
            self._edited(self.setting.kind(float(f"{step * round(change['new'] / step):.12g}")))

    def _edited(self, value: Any) -> None:
        if not self._writing:
            self.show(value)
            super()._edited(value)

    def _write(self, value: Any) -> None:
        super()._write(value)
        mark(self, "unset", value is None)
        if self.slider is not None and isinstance(value, int | float):
            self.slider.value = self.slider.step * round(value / self.slider.step)


class File(EntryControl):
    def _build(self) -> list[w.Widget]:
        self.input = w.Text(continuous_update=False, placeholder="Path of a file")
        self._watch(self.input, lambda text: text.strip() and full_path(text))
        upload = Upload("Upload", lambda path: setattr(self.input, "value", str(path)))
        return [box("row", self.input, upload), upload.note]


class Names(Control):
    """A column, or a list of anything."""

    def _build(self) -> list[w.Widget]:
        setting = self.setting
        hint = "Search the columns" if Role.COLUMN in setting.roles else "Add a value"
        self.input = Picker(setting.many, self._picked, "default" if setting.choices else hint)
        self.input.offer([str(choice) for choice in setting.choices])
        return [self.input]

    def _picked(self, chosen: list[Any]) -> None:
        self._edited(chosen if self.setting.many else chosen[0] if chosen else "")

    def _write(self, value: Any) -> None:
        self.input.show([] if value is None else value if isinstance(value, list | tuple) else [value])


class Files(Names):
    """Paths or patterns."""

    def _build(self) -> list[w.Widget]:
        self.input = Picker(
            True, lambda chosen: self._edited([*map(full_path, chosen)]), "Add a path or a pattern"
        )
        upload = Upload("Upload", lambda path: self.input.add(str(path)))
        return [box("row", self.input, upload), upload.note]


def control_for(setting: Setting, on_edit: Callable[[Any], object]) -> Control:
    kind: type[Control] = EntryControl
    if setting.many or Role.COLUMN in setting.roles:
        kind = Files if Role.FILE in setting.roles else Names
    elif setting.kind is bool and not setting.optional:
        kind = Switch
    elif setting.choices or setting.kind is bool:
        kind = ChoiceControl
    elif Role.FILE in setting.roles:
        kind = File
    elif Role.LIVE in setting.roles and setting.kind is not str:
        kind = Threshold
    return kind(setting, on_edit)


def full_path(text: str) -> str:
    """A path that exported settings find from any folder. Windows copies a path with quotes round it."""
    return str(Path(os.path.expanduser(text.strip().strip('"'))).absolute())  # noqa: PTH111
