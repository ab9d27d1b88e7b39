"""The templates, and the Python functions that run them.

Every study's package has the same modules, each imported only when needed: `settings`, `prepare`, `result`,
`views`, and `run`, which has the stages `load`, `prepare`, `fit` and `judge`.
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from rcwidgets.core.errors import InputError, suggestion
from rcwidgets.core.shipped import shipped_folder

if TYPE_CHECKING:
    from rcwidgets.core.monitor import Monitor
    from rcwidgets.core.settings import Settings
    from rcwidgets.io.dataset import Data, Dataset
    from rcwidgets.studies.common.result import Result


@dataclass(frozen=True)
class Template:
    name: str
    package: str
    question: str

    def _class(self, module: str) -> Any:
        """Such as `SignalFitSettings`, in the module `settings`."""
        found = import_module(f"rcwidgets.studies.{self.package}.{module}")
        return getattr(found, f"{self.name}-{module}".title().replace("-", ""))

    @property
    def settings(self) -> type["Settings"]:
        return self._class("settings")

    @property
    def result(self) -> type["Result"]:
        return self._class("result")

    @property
    def stages(self) -> ModuleType:
        return import_module(f"rcwidgets.studies.{self.package}.run")

    @property
    def notebook(self) -> Path:
        return shipped_folder("templates") / f"{self.name.replace('-', '_')}.ipynb"

    def load(self, data: "Data", settings: "Settings") -> "Dataset":
        return self.stages.load(data, settings)

    def run(
        self,
        dataset: "Dataset",
        settings: "Settings",
        monitor: "Monitor | None" = None,
        resume: "Result | None" = None,
    ) -> "Result":
        """The stages after `load`. `resume` is any earlier result: its work is reused only where it fits."""
        prepared = self.stages.prepare(dataset, settings)
        if not hasattr(self.stages, "fit_and_judge"):
            return self.stages.judge(prepared, self.stages.fit(prepared, monitor), monitor)
        fits = resume is not None and resume.can_be_resumed(dataset, prepared.settings)
        return self.stages.fit_and_judge(prepared, monitor, resume if fits else None)

    def refresh(self, result: "Result", dataset: "Dataset", monitor: "Monitor") -> "Result":
        """Settle what a moved threshold left provisional, without refitting."""
        if not result.is_provisional():
            return result
        if not result.is_of(dataset):
            raise InputError(
                f"This result was made from other data. Load {result.source.name!r} to update it."
            )
        return self.stages.refresh(self.stages.prepare(dataset, result.settings), result, monitor)


TEMPLATES = {
    name: Template(name, package, question)
    for name, package, question in (
        ("root-cause", "root_cause", "Which of these variables explain my failures, or my yield?"),
        ("abalone", "root_cause", "The root cause paper's analysis of abalone shells."),
        ("semiconductor", "root_cause", "The root cause paper's analysis of plasma-etch spectra, or yours."),
        ("separation", "separation", "Which classifier best separates signal from background, and on what?"),
        ("signal-fit", "signal_fit", "After the cut, how much signal is there, given the systematic errors?"),
        ("pruning", "pruning", "Which columns can I drop without hurting any of my responses?"),
    )
}


def find_template(name: str) -> Template:
    if (template := TEMPLATES.get(name.replace("_", "-"))) is None:
        raise InputError(f"There is no template {name!r}. {suggestion(name, TEMPLATES)}")
    return template


def run(template: str, data: "Data" = None, **settings: Any) -> "Result":
    """Run any template's study on a DataFrame or a file; by default, on its built-in data."""
    chosen = find_template(template)
    checked = chosen.settings.parse(settings)
    return chosen.run(chosen.load(data, checked), checked)


def load(path: str | Path) -> "Result":
    """Open a saved result: a zip file, or a report's folder."""
    from rcwidgets.core.archive import open_archive

    path = Path(path).expanduser()
    with open_archive(path / "result.zip" if path.is_dir() else path, "result") as content:
        return find_template(content["template"]).result.model_validate(content["facts"])


def load_baseline(template: Template, baseline: "Result | str | Path | None") -> "Result | None":
    """An earlier result that a run of `template` can be compared with."""
    earlier = load(baseline) if isinstance(baseline, str | Path) else baseline
    if earlier is not None and find_template(earlier.settings.template).package != template.package:
        raise InputError(
            f"The baseline is a result of {earlier.settings.template!r}. Choose one of {template.name!r}."
        )
    return earlier
