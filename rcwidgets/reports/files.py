"""The files of a report folder that come from the result alone. The notebook's kernel writes them."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings_file import SettingsFile
from rcwidgets.display.blocks import unmarked
from rcwidgets.display.spreadsheet import csv_bytes
from rcwidgets.studies.common.result import Result


def write_files(result: object, path: str, given: Mapping[str, Any]) -> None:
    if not isinstance(result, Result):
        raise InputError("The notebook must leave its result in the variable `result`.")
    folder = Path(path)
    result.save(folder / "result.zip")
    (folder / "summary.json").write_text(summary_json(result), encoding="utf-8")
    (folder / "settings.yaml").write_text(settings_text(result, **given), encoding="utf-8")
    for name, write in result.files().items():
        write(folder / name)
    (folder / "tables").mkdir()
    for name, table in result.tables.items():
        (folder / "tables" / f"{name}.csv").write_bytes(csv_bytes(table))


def settings_text(
    result: Result, data: str | None = None, parameters: dict[str, Any] | None = None, **paths: Any
) -> str:
    """The `settings.yaml` that reproduces a result. `data` and `paths` are as the user gave them."""
    values = result.settings.plain() | paths
    return SettingsFile(values, result.settings.template, data or result.source.path, parameters or {}).text()


def summary_json(result: Result) -> str:
    """A report's answer, for scripts and alerts."""
    outline = result.outline()
    summary: dict[str, Any] = {
        "format": 1,
        "template": result.settings.template,
        "created": result.created,
        "headline": str(result),
        "data": result.source.model_dump(include={"name", "sha256", "n_rows", "n_columns", "simulated"}),
        "warnings": [unmarked(warning) for warning in result.warnings()],
        "remarks": [unmarked(remark) for remark in result.source.remarks],
        "lists": {title: list(names) for title, names in outline.lists.items()},
        "figures": {
            name: {"value": _finite(value), "error": _finite(error)}
            for name, (value, error) in outline.figures.items()
        },
        "changes": None,
    }
    if result.baseline is not None:
        changes = result.tables["changes"]
        kinds = {"new": ["new"], "vanished": ["vanished"], "moved": ["rose", "fell"]}
        summary["changes"] = {
            key: changes["name"][changes["change"].isin(of)].tolist() for key, of in kinds.items()
        }
    return json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None
