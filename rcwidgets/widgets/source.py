"""Where the table comes from, and a first look at it."""

import os
from collections.abc import Callable, Iterator

import ipywidgets as w

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Role, Settings
from rcwidgets.display.blocks import Block, Heading, Table, Text, counted, strong
from rcwidgets.display.html import escape
from rcwidgets.io.dataset import Data, Dataset, audit_table
from rcwidgets.studies.common.views import audit_blocks, source_notes
from rcwidgets.widgets.controls import full_path
from rcwidgets.widgets.inputs import Inputs
from rcwidgets.widgets.parts import bolded, box, button, error_html, reveal, styled
from rcwidgets.widgets.upload import Upload

_ROWS, _COLUMNS = 8, 10


class SourcePanel(w.Box):
    """A path, an upload, the built-in table, or the table that was handed over in Python."""

    def __init__(self, inputs: Inputs, handed: Data, choose: Callable[[Data], object]) -> None:
        self._inputs, self._handed, self._choose = inputs, handed, choose
        self._shown: str | None = None
        self.path = styled(w.Text(placeholder="Path of a table file", continuous_update=False), "path")
        self.upload = Upload("Upload", lambda path: choose(full_path(str(path))))
        self._about = styled(w.HTML(), "note")
        self._again = button("Read again", lambda: choose(self._shown), "link")
        self._built_in = button("Use built-in data", lambda: choose(None), "link")
        self._frame = button("Use the DataFrame", lambda: choose(handed), "link")
        links = box("links", self._again, self._built_in, self._frame)
        super().__init__([box("row", self.path, self.upload), self.upload.note, self._about, links])
        styled(self, "source")
        self.path.observe(self._typed, "value")

    def _typed(self, _: object) -> None:
        if self.path.value != (self._shown or ""):
            self.upload.note.value = ""
            self._choose(full_path(self.path.value) if self.path.value.strip() else self._handed)
            self.path.value = self._shown or ""  # what was typed may have been a saved result

    def sync(self) -> None:
        inputs = self._inputs
        path = os.fspath(inputs.data) if isinstance(inputs.data, str | os.PathLike) else None
        if path != self._shown:
            self._shown = path
            self.path.value = path or ""
        reveal(self._again, path is not None)
        reveal(self._built_in, inputs.data is not None)
        reveal(self._frame, self._handed is not None and inputs.data is not self._handed)
        if inputs.unreadable is not None:
            self._about.value = error_html(inputs.unreadable, inputs.template.settings.model_fields)
        elif inputs.dataset is None:
            self._about.value = '<div class="rcw-about">Reading the table…</div>'
        else:
            source = inputs.dataset.source
            size = f"{counted(source.n_rows, 'row')}, {counted(source.n_columns, 'column')}"
            self._about.value = f'<div class="rcw-about">{escape(strong(source.label))}<br>{size}</div>'


def first_look(
    dataset: Dataset | None, settings: Settings, preview: list[Block] | Exception | None, failed: bool
) -> Iterator[Block]:
    """The study's preview of the table or, until the study accepts it, the reader's audit. Then some rows."""
    if dataset is None:
        yield Text("No table is loaded. Choose one on the left." if failed else "Reading the table…", "aside")
        return
    frame, values = dataset.frame, settings.plain()
    yield from source_notes(dataset.source)
    if isinstance(preview, list):
        yield from preview
    else:
        if isinstance(preview, InputError):
            yield Text(f"{strong('Before you run.')} {bolded(str(preview), values)}", "warning")
        elif preview is not None:
            raise preview
        yield from audit_blocks(dataset.source, audit_table(dataset.audit))
    named = [values[s.name] for s in settings.describe() if Role.COLUMN in s.roles and not s.many]
    first = list(dict.fromkeys([*(name for name in named if name in frame), *frame.columns[:_COLUMNS]]))
    shown = first[:_COLUMNS]
    yield Heading("First rows")
    yield Table(
        frame[shown],
        f"{len(shown):,} of {counted(frame.shape[1], 'column')}.",
        formats={name: ".7g" for name in shown if frame[name].dtype.kind == "f"},
        max_rows=_ROWS,
    )
