"""The base of every study's result: stored facts, and the tables and sections read from them."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from types import ModuleType
from typing import Any, Self

import pandas as pd
from pydantic import Field

from rcwidgets.core.archive import write_archive
from rcwidgets.core.errors import InputError, suggestion
from rcwidgets.core.facts import Facts, Leak, Source
from rcwidgets.core.settings import Role, Settings
from rcwidgets.display.blocks import Block, Heading, Section, Text, unmarked
from rcwidgets.display.html import notebook_html
from rcwidgets.io.dataset import Dataset
from rcwidgets.studies.common import views
from rcwidgets.studies.common.changes import Baseline, Outline, changes_blocks, changes_table

_PACKAGES = ("rcwidgets", "numpy", "scipy", "pandas", "scikit-learn", "numba", "lightgbm")


@cache
def _versions() -> dict[str, str]:
    return {"python": python_version()} | {package: version(package) for package in _PACKAGES}


class Result(Facts):
    """A study supplies `own_tables` and `outline` here, and its words and figures in its `views`."""

    settings: Settings
    """What reproduces this result. After a stop, the effort is what was done."""
    source: Source
    audit: pd.DataFrame
    created: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    versions: dict[str, str] = Field(default_factory=_versions)
    baseline: Baseline | None = None
    leaks: list[Leak] = Field(default_factory=list)

    def own_tables(self) -> dict[str, pd.DataFrame]:
        raise NotImplementedError

    def outline(self) -> Outline:
        """The findings and key figures, for scripts and for comparison with another run."""
        raise NotImplementedError

    def subjects(self) -> list[str]:
        """What `detail` can show, best first."""
        return []

    def files(self) -> dict[str, Callable[[Path], None]]:
        """Further files of the report folder: each name, with the function that writes it to a path."""
        return {}

    def bounds(self) -> dict[str, tuple[float, float]]:
        """The range of each live setting whose range depends on the data. It gives that setting a slider."""
        return {}

    def is_provisional(self) -> bool:
        """Whether something shown awaits the study's `refresh`, which needs the table."""
        return False

    def is_rough(self) -> bool:
        """Whether a `refresh` left out work that the answer needs, so that a whole run should follow."""
        return False

    def is_hidden_by(self, settings: Settings) -> bool:
        """Whether it holds something that a user with these settings must not see."""
        return False

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The same tables as a report's `tables/*.csv`."""
        tables = self.own_tables() | {"audit": self.audit}
        if self.baseline is not None:
            tables["changes"] = changes_table(self.baseline.outline, self.updated(baseline=None).outline())
        return tables

    @property
    def _views(self) -> ModuleType:
        """The `views` beside the study's result, found when first shown: tables need none of them."""
        return import_module("..views", type(self).__module__)

    def headline(self) -> str:
        """The answer, in a sentence or two. It may hold `strong` marks."""
        return self._views.headline(self)

    def detail(self, subject: str, dataset: Dataset | None = None) -> Section:
        """A closer look at one of `subjects`. With the study's table at hand, it can show more."""
        if subject not in (known := self.subjects()):
            raise InputError(f"This result has nothing on {subject!r}. {suggestion(subject, known)}")
        return Section(subject, partial(self._views.detail_blocks, self, subject, dataset))

    def sections(self) -> list[Section]:
        findings = self._views.findings(self).items()
        return [
            Section("Summary", self._opening),
            *(Section(title, partial(view, self)) for title, view in findings if view),
            Section("Data audit", lambda: views.audit_blocks(self.source, self.audit)),
            Section(
                "Settings and versions",
                lambda: views.settings_blocks(self.settings, self.source, self.created, self.versions),
            ),
        ]

    def _opening(self) -> Iterator[Block]:
        if self.baseline is not None:
            yield Heading("What changed")
            yield from changes_blocks(self.baseline, self._as_baseline())
            yield Heading("This run")
        yield from self._answer()

    def _answer(self) -> Iterator[Block]:
        yield Text(self.headline(), "lead")
        yield from views.source_notes(self.source)
        yield from self._views.summary_blocks(self)

    def warnings(self) -> list[str]:
        """What the summary warns of."""
        return [
            block.text for block in self._answer() if isinstance(block, Text) and block.style == "warning"
        ]

    def against(self, baseline: "Result | None") -> Self:
        """This result, opening with what changed since an earlier one, if there is one."""
        return self if baseline is None else self.updated(baseline=baseline._as_baseline())

    def is_of(self, dataset: Dataset) -> bool:
        return dataset.source.sha256 == self.source.sha256

    def can_be_resumed(self, dataset: Dataset, settings: Settings) -> bool:
        """Whether a run on this table, with these settings, would begin with the work that is done here."""
        if not self.is_of(dataset) or type(settings) is not type(self.settings):
            return False
        efforts = settings.names(Role.EFFORT)
        return all(
            name in efforts and getattr(self.settings, name) < getattr(settings, name)
            for name in self.settings.needs_refit(settings)
        )

    def changes_since(self, baseline: "Result") -> Section:
        return Section("What changed", lambda: changes_blocks(baseline._as_baseline(), self._as_baseline()))

    def _as_baseline(self) -> Baseline:
        idle = self.settings.names(Role.COMPUTE)
        settings = {name: value for name, value in self.settings.plain().items() if name not in idle}
        return Baseline(outline=self.outline(), source=self.source, created=self.created, settings=settings)

    def updated(self, **facts: Any) -> Self:
        """A copy with some facts replaced, and nothing cached."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | facts)

    def adjust(self, **changes: Any) -> Self:
        """The same fits, read with other thresholds."""
        settings = self.settings.replace(**changes)
        if refit := self.settings.needs_refit(settings):
            raise InputError(f"Changing {', '.join(map(repr, refit))} needs a refit. Run the study again.")
        return self.updated(settings=settings)

    def save(self, path: str | Path) -> None:
        """Write a file that `rcwidgets.load` opens."""
        facts = {name: getattr(self, name) for name in type(self).model_fields}
        write_archive(path, "result", {"template": self.settings.template, "facts": facts})

    def show(self, *titles: str, without: Iterable[str] = ()) -> None:
        """Display the named sections in a notebook; by default, all."""
        from IPython.display import display

        sections = {section.title: section for section in self.sections()}
        for title in titles or [title for title in sections if title not in without]:
            if title not in sections:
                raise InputError(f"This result has no section {title!r}. {suggestion(title, sections)}")
            display({"text/html": notebook_html(sections[title]), "text/plain": title}, raw=True)

    def _repr_html_(self) -> str:
        return notebook_html(self.sections()[0])

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {unmarked(self.headline())}>"

    def __str__(self) -> str:
        return unmarked(self.headline())
