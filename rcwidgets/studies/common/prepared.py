"""The first two stages of every study: a loaded table, and what the study makes of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic

from rcwidgets.core.facts import Leak, Source
from rcwidgets.core.settings import Settings
from rcwidgets.display.blocks import Block, Cards, Section, Text
from rcwidgets.display.html import notebook_html
from rcwidgets.io.dataset import AnySettings, Data, Dataset, Notes, audit_table
from rcwidgets.io.reading import read_table
from rcwidgets.studies.common import views
from rcwidgets.table.selection import select_rows


def load_table(data: Data, settings: Settings, builtin: Callable[[], Dataset]) -> Dataset:
    return select_rows(builtin() if data is None else read_table(data, settings), settings.where)


@dataclass(frozen=True, repr=False)
class Prepared(Generic[AnySettings]):
    """Made before any fit, with every refusal. In a notebook, it shows what will be used and left out."""

    dataset: Dataset
    settings: AnySettings
    """With the table's own defaults."""
    notes: Notes
    leaks: list[Leak]

    def counts(self) -> dict[str, str]:
        """Each key figure, by its label."""
        raise NotImplementedError

    @property
    def source(self) -> Source:
        told = {
            "warnings": (*self.dataset.source.warnings, *self.notes.warnings),
            "remarks": self.notes.remarks,
        }
        return Source.model_validate(dict(self.dataset.source) | told)

    def facts(self) -> dict[str, Any]:
        """The part of a result that is known already."""
        return {"source": self.source, "audit": audit_table(self.notes.audit), "leaks": self.leaks}

    def blocks(self) -> Iterator[Block]:
        yield Cards([(figure, label) for label, figure in self.counts().items() if figure != "0"])
        if self.leaks:
            yield Text(views.leak_sentence(self.leaks), "warning")
        yield from views.source_notes(self.source)
        yield from views.audit_blocks(self.source, audit_table(self.notes.audit))

    def _repr_html_(self) -> str:
        return notebook_html(Section("What the study will use", self.blocks))
