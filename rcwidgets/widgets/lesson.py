"""The widget of a lesson: a few sliders, and under them the blocks that a function makes of their values."""

from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as w

from rcwidgets.display.blocks import Block
from rcwidgets.display.html import blocks_html
from rcwidgets.display.theme import stylesheet
from rcwidgets.widgets.parts import error_html


def slider(label: str, options: Iterable[Any], value: Any = None) -> w.SelectionSlider:
    """A slider over `options` that acts when it is let go. By default it starts at the first."""
    options = list(options)
    return w.SelectionSlider(
        description=label,
        options=options,
        value=options[0] if value is None else value,
        continuous_update=False,
        style={"description_width": "9em"},
        layout={"width": "28em"},
    )


class Playground(w.VBox):
    """Shows `view(name=value, ...)` for the named controls, and again whenever one of them moves."""

    def __init__(self, view: Callable[..., Iterable[Block]], **controls: w.ValueWidget) -> None:
        self._view, self.controls = view, controls
        self.sheet = w.HTML(self._html())
        panel = w.Box(list(controls.values()), layout={"flex_flow": "row wrap", "max_width": "900px"})
        super().__init__([panel, self.sheet])
        for control in controls.values():
            control.observe(self._redraw, "value")

    def _html(self) -> str:
        blocks = self._view(**{name: control.value for name, control in self.controls.items()})
        return f"<style>{stylesheet()}</style>{blocks_html(blocks)}"

    def _redraw(self, _: object) -> None:
        try:
            self.sheet.value = self._html()
        except Exception as error:  # left to Jupyter, it would go to a log and the old figure would stay
            self.sheet.value = error_html(error)
