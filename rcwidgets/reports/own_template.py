"""A user's edited copy of a template."""

import ast
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from rcwidgets.catalog import Template, find_template
from rcwidgets.core.errors import InputError
from rcwidgets.reports.cells import assigned_values, refuse_misspelt

if TYPE_CHECKING:
    from rcwidgets.core.settings import Settings

_CALL = re.compile(r"""(?:read_parameters|run_template)\(\s*["']([\w-]+)["']""")


@dataclass(frozen=True)
class TemplateChoice:
    """What `rcwidgets report` was asked to run: a template, or a notebook made from it."""

    template: Template
    notebook: Path | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The plain values in the notebook's parameters cell, the user's own parameters among them."""

    @property
    def name(self) -> str:
        return self.template.name if self.notebook is None else self.notebook.stem

    @property
    def extras(self) -> dict[str, Any]:
        """The parameters that the user added."""
        known = parameter_names(self.template)
        return {name: value for name, value in self.defaults.items() if name not in known}

    def default_path(self, name: str) -> Any:
        """The parameters cell's paths start from the notebook's folder. These start from the current one."""
        home = Path() if self.notebook is None else self.notebook.parent
        return each_path(self.defaults.get(name), lambda path: home / path)

    def settings(self, values: Mapping[str, Any]) -> "Settings":
        """The settings among `values`, over the notebook's own."""
        from rcwidgets.core.settings import Role

        kind = self.template.settings
        own = {name: value for name, value in self.defaults.items() if name in kind.model_fields}
        own |= {name: self.default_path(name) for name in kind.names(Role.FILE) if name in own}
        return kind.parse(own | {name: value for name, value in values.items() if name not in self.extras})

    def own_value(self, name: str, value: Any) -> Any:
        """A parameter that came as text, as the kind of value that its default is. Any number is a number."""
        default = self.extras[name]
        if not isinstance(value, str) or isinstance(default, str | None):
            return value
        with suppress(ValueError, yaml.YAMLError):
            if isinstance(default, int | float) and not isinstance(default, bool):
                return (
                    int(value)
                    if isinstance(default, int) and value.strip("+- ").isdecimal()
                    else float(value)
                )
            parsed = yaml.safe_load(
                {"0": "no", "1": "yes"}.get(value, value) if isinstance(default, bool) else value
            )
            if isinstance(default, list | tuple):
                return parsed if isinstance(parsed, list) else [parsed]
            if isinstance(parsed, type(default)):
                return parsed
        raise InputError(f"`{name}` cannot be {value!r}. Give a value like its default, {default!r}.")


def each_path(value: Any, change: Callable[[Path], Path]) -> Any:
    """A path, or each of a list, changed. Anything else stays as it is."""
    if isinstance(value, list | tuple):
        return [each_path(item, change) for item in value]
    return str(change(Path(value).expanduser())) if isinstance(value, str | Path) else value


def parameter_names(template: Template) -> list[str]:
    return ["data", "saved", "baseline", *template.settings.model_fields]


def code_cells(path: Path) -> list[tuple[str, list[str]]]:
    """Each one's source and tags. nbformat would take a second to import."""
    try:
        cells = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
        return [("".join(cell["source"]), cell["metadata"].get("tags", [])) for cell in cells]
    except OSError as error:
        raise InputError(f"Cannot read {str(path)!r}: {error.strerror}. Check the path.") from None
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{str(path)!r} is not a notebook. Start from `rcwidgets copy TEMPLATE`.") from None


def choose(name: str | Path) -> TemplateChoice:
    """A template by its name, or a notebook by its path."""
    if Path(name).suffix != ".ipynb":
        return TemplateChoice(find_template(str(name)))
    cells = code_cells(path := Path(name).expanduser())
    sources = [source for source, _ in cells]
    call = _CALL.search("\n".join(sources))
    parameters = [source for source, tags in cells if "parameters" in tags]
    if call is None or not parameters:
        raise InputError(
            f"{str(path)!r} needs a cell tagged `parameters` and a call of `read_parameters`. "
            "Start from `rcwidgets copy TEMPLATE`."
        )
    template, defaults = find_template(call[1]), {}
    refuse_misspelt(parameters[0], sources, parameter_names(template))
    for key, expression in assigned_values(parameters[0]).items():
        with suppress(ValueError):  # any other is worked out when the notebook runs
            defaults[key] = ast.literal_eval(expression)
    return TemplateChoice(template, path, defaults)
