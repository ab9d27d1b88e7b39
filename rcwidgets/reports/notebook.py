"""The calls with which a template turns its parameters cell into settings."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from rcwidgets import catalog
from rcwidgets.core.errors import InputError, suggestion
from rcwidgets.core.monitor import RELAYED
from rcwidgets.core.settings import Role
from rcwidgets.display.blocks import Text
from rcwidgets.display.html import blocks_html
from rcwidgets.reports.cells import assigned_values, refuse_misspelt
from rcwidgets.reports.own_template import code_cells, parameter_names
from rcwidgets.studies.common.result import Result

_INJECTED = "# Parameters\n"  # papermill's first line in the cell that it adds
_SHIPPED = "# fmt: off"  # and ours in the parameters cell


def read_parameters(name: str, namespace: Mapping[str, Any]) -> tuple[Any, Any, Result | None]:
    """The data, the checked settings and the baseline of a notebook. `namespace` is its `globals()`.

    Settings come from the parameters cell alone, so any other cell may have a `k` or import `time`.
    """
    template = catalog.find_template(name)
    values = _parameter_values(namespace, template)
    settings = {key: values[key] for key in template.settings.model_fields if key in values}
    for key in template.settings.names(Role.FILE) & settings.keys():
        paths = settings[key]
        settings[key] = list(map(_found, paths)) if isinstance(paths, list) else _found(paths)
    baseline = catalog.load_baseline(template, namespace.get("baseline"))
    return _found(namespace.get("data")), template.settings.parse(settings), baseline


def run_template(name: str, namespace: Mapping[str, Any]) -> Result:
    """All of a study's stages in one call. If the variable `saved` names a result, that is shown instead."""
    template, (data, settings, baseline) = catalog.find_template(name), read_parameters(name, namespace)
    if namespace.get("saved") is None:
        return template.run(template.load(data, settings), settings).against(baseline)
    result = catalog.load(path := str(namespace["saved"]))
    if result.settings.template != template.name:
        raise InputError(f"{path!r} is a result of {result.settings.template!r}. Open it with that template.")
    return result.adjust(**settings.changed()).against(baseline)


def _parameter_values(namespace: Mapping[str, Any], template: catalog.Template) -> Mapping[str, Any]:
    """The variables as the parameters cell leaves them, and then papermill's. Both run again, on a copy."""
    history, known = list(namespace.get("In", [])), parameter_names(template)
    if (start := _parameters_cell(history, known)) is None:
        return {name: value for name, value in namespace.items() if not isinstance(value, ModuleType)}
    cell, later = history[start], history[start + 1 :]
    saved: list[str] = []
    with suppress(InputError):  # Jupyter, and `rcwidgets report`, say which notebook this is
        saved = [source for source, _ in code_cells(Path(namespace.get("__session__", "")))]
    refuse_misspelt(cell, [*history, *saved], known)
    injected = later.pop(0) if later and later[0].startswith(_INJECTED) else ""
    declared = {name for earlier in history[: start + 1] for name in assigned_values(earlier)}
    for name in assigned_values(injected).keys() - declared - (set(known) - {"saved"}):
        raise InputError(f"There is no parameter {name!r}. {suggestion(name, known)}")
    settings = template.settings.model_fields
    values = {
        name: value
        for name, value in namespace.items()
        if name not in settings or isinstance(value, ModuleType)
    }
    exec(f"{cell}\n{injected}", values)
    values |= namespace.get("_handed_over", {})
    assigned = {name for source in later for name in assigned_values(source)}
    for name in sorted(assigned & settings.keys()):
        if namespace.get(name) is not values.get(name) and repr(namespace.get(name)) != repr(
            values.get(name)
        ):
            _warn(
                f"A later cell sets {name}. The study ignores that: settings come from the parameters cell."
            )
    return {name: value for name, value in values.items() if not isinstance(value, ModuleType)}


def _parameters_cell(history: Sequence[str], known: Sequence[str]) -> int | None:
    """A kernel does not see a cell's tags. It is the last cell run that sets about as many names as any."""
    counts = [len(assigned_values(cell).keys() & set(known)) for cell in history]
    for place in range(1, len(history)):
        if history[place].startswith(_INJECTED) and counts[place - 1]:
            counts[place] = 0
    places = [
        place
        for place, count in enumerate(counts)
        if count and (count > max(counts) / 2 or (count > 2 and history[place].startswith(_SHIPPED)))
    ]
    return places[-1] if places else None


def _found(path: Any) -> Any:
    """A report names its files in full, and may since have been moved with them."""
    if isinstance(path, str) and Path(path).is_absolute() and not Path(path).exists():
        beside = Path(path).name
        if Path(beside).is_file() and RELAYED not in os.environ:
            _warn(f"{path} is not there, so the file of that name beside the notebook was used.")
            return beside
    return path


def _warn(message: str) -> None:
    from IPython.display import display

    display({"text/html": blocks_html([Text(message, "warning")]), "text/plain": message}, raw=True)
    if RELAYED in os.environ:
        print(message, file=sys.stderr)
