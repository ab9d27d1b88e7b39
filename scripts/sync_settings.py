"""Rewrite the templates' parameters cells, the reference pages and the type stub from the settings.

Usage: python scripts/sync_settings.py [TEMPLATE ...]
"""

import json
import re
import sys
import textwrap
from inspect import signature
from pathlib import Path
from types import UnionType
from typing import Union, get_args, get_origin

import nbformat

from rcwidgets import api
from rcwidgets.catalog import TEMPLATES, Template, find_template
from rcwidgets.core.settings import Role, Setting

PAGES = Path(__file__).parents[1] / "docs" / "settings"
STUB = Path(__file__).parents[1] / "rcwidgets" / "api.pyi"


def literal(setting: Setting) -> str:
    if setting.default is None or setting.kind is bool:
        return repr(setting.default)
    return json.dumps(setting.default).replace("e-0", "e-")


def parameters_cell(template: Template) -> str:
    """One line a setting. `papermill --help-notebook` drops a line with a second equals sign."""
    lines = [
        "data = None  # A table file. By default, the built-in data.",
        "baseline = None  # An earlier result.zip. The report then opens with what changed.",
    ]
    lines += [f"{s.name} = {literal(s)}  # {s.help.replace('=', 'is')}" for s in template.settings.describe()]
    return "\n".join(["# fmt: off", *lines])


def reference_page(template: Template) -> str:
    intro = (
        "A setting has the same name in Python, `settings.yaml` and papermill. On the command line it takes "
        "dashes, and a list is the option repeated. A *live* setting applies to a result without a refit."
    )
    lines = [f"# Settings of `{template.name}`", "", textwrap.fill(intro, 110), ""]
    lines += ["| Setting | Default | Meaning |", "|---|---|---|"]
    for setting in template.settings.describe():
        notes = [setting.help.replace("|", r"\|")]
        if setting.choices:
            choices = ", ".join(f"`{choice}`" for choice in setting.choices)
            notes.append(f"{'Any' if setting.many else 'One'} of {choices}.")
        if Role.LIVE in setting.roles:
            notes.append("*Live.*")
        default = "" if setting.default in (None, ()) else f"`{literal(setting)}`"
        lines.append(f"| `{setting.name}` | {default} | {' '.join(notes)} |")
    return "\n".join(lines) + "\n"


def stub() -> str:
    """What editors and mypy read in place of `api.py`, whose signatures are made at run time."""
    studies = [one for one in TEMPLATES.values() if one.name.replace("-", "_") == one.package]
    lines = [
        "# Written by scripts/sync_settings.py from the studies' settings.",
        "# fmt: off",
        "# ruff: noqa",
        "from collections.abc import Callable, Sequence",
        "from os import PathLike",
        "from typing import Any, Literal\n",
        "from rcwidgets.io.dataset import Data",
        *sorted(f"from {one.result.__module__} import {one.result.__name__}" for one in studies),
    ]
    for template in studies:
        function = getattr(api, template.package)
        _, *settings = signature(function).parameters.values()
        lines += [f"\ndef {template.package}(", "    data: Data = None,", "    *,"]
        lines += [f"    {one.name}: {type_text(one.annotation)} = {one.default!r}," for one in settings]
        lines += [
            f") -> {template.result.__name__}:",
            f'    """{function.__doc__}"""'.replace("\n", "\n    "),
        ]
    return "\n".join(line.rstrip() for line in "\n".join(lines).splitlines()) + "\n"


def type_text(annotation: object) -> str:
    if get_origin(annotation) in (Union, UnionType):
        return " | ".join(map(type_text, get_args(annotation)))
    return re.sub(r"\b(typing|collections\.abc|os)\.|<class '|'>|(?<=None)Type", "", repr(annotation))


def sync(template: Template) -> None:
    notebook = nbformat.read(template.notebook, as_version=4)
    (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    cell.source = parameters_cell(template)
    nbformat.write(notebook, template.notebook)
    PAGES.mkdir(exist_ok=True)
    (PAGES / f"{template.name}.md").write_text(reference_page(template), encoding="utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:] or TEMPLATES:
        sync(find_template(name))
    STUB.write_text(stub(), encoding="utf-8")
