"""From data and settings, or from a result, to a report folder."""

import json
import threading
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rcwidgets.catalog import find_template, load, load_baseline
from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Role
from rcwidgets.core.settings_file import SettingsFile, read_settings_file
from rcwidgets.reports.folder import staged
from rcwidgets.reports.own_template import TemplateChoice, choose, each_path
from rcwidgets.reports.ownership import FAILED_NOTEBOOK, likely_files

if TYPE_CHECKING:
    from rcwidgets.io.dataset import Data
    from rcwidgets.studies.common.result import Result

STAGE = "stage"
"""The tag of a template's cell that computes."""


def report(
    template: str | Path,
    data: "Data" = None,
    out: str | Path | None = None,
    config: str | Path | None = None,
    baseline: "Result | str | Path | None" = None,
    **settings: Any,
) -> "Result":
    """Run a template's notebook and write its report into `out`, by default `reports/<template>`.

    `template` is a name, or the path of your own copy of a template. `config` names a settings file, over
    which the settings and data given here take precedence. `baseline` is an earlier result to compare with.
    """
    folder = Path("reports", choose(template).name) if out is None else Path(out)
    write_report(template, data, folder, config, baseline, **settings)
    return load(folder)


def write_report(
    template: str | Path,
    data: "Data",
    out: Path,
    config: str | Path | None = None,
    baseline: "Result | str | Path | None" = None,
    **settings: Any,
) -> dict[str, Any]:
    """The same, returning the report's summary."""
    choice, out = choose(template), out.expanduser()
    saved = SettingsFile({}) if config is None else read_settings_file(config)
    if saved.template not in (None, choice.template.name):
        raise InputError(f"{str(config)!r} holds settings for {saved.template!r}. Run that template instead.")
    if lacking := saved.parameters.keys() - choice.extras.keys():
        raise InputError(
            f"{str(config)!r} is from a notebook with the parameter {min(lacking)!r}. Run that notebook."
        )
    values, data = saved.values | saved.parameters | settings, saved.data if data is None else data
    plain = choice.settings(values).plain()
    own = {name: choice.own_value(name, values[name]) for name in choice.extras if name in values}
    paths = {name: plain[name] for name in choice.template.settings.names(Role.FILE) if plain[name]}
    parameters = {name: plain[name] for name in values if name in plain} | own
    # In full, because the notebook runs in its own folder, and later perhaps in the report's.
    files = {name: paths[name] for name in paths if name in values} | {"data": data, "baseline": baseline}
    parameters |= {name: each_path(path, Path.absolute) for name, path in files.items() if path is not None}
    objects = {name: value for name, value in (parameters | settings).items() if callable(value)}
    objects |= {name: value for name, value in parameters.items() if not _is_plain(value)}
    parameters |= dict.fromkeys(objects, "(it was in memory: give it again here)")
    earlier = load_baseline(choice.template, baseline)
    if earlier and ("baseline" in objects or Path(parameters["baseline"]).is_relative_to(out.absolute())):
        objects["baseline"], parameters["baseline"] = earlier.updated(), None
    path = choice.default_path("data") if data is None else None if "data" in objects else str(data)
    own = {name: value for name, value in (choice.extras | own).items() if _is_plain(value)}
    named = each_path([path, *paths.values()], Path)
    inputs = [file for each in named for file in (each if isinstance(each, list) else [each]) if file]
    return _run(choice, out, parameters, objects, {"data": path, "parameters": own} | paths, inputs=inputs)


def export(result: "Result", out: str | Path) -> None:
    """Write the report of a result that is already there, without refitting."""
    _run(TemplateChoice(find_template(result.settings.template)), Path(out).expanduser(), {}, {}, {}, result)


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    return type(value) in (str, int, float, bool, type(None))


def _run(
    choice: TemplateChoice,
    out: Path,
    parameters: Mapping[str, Any],
    objects: Mapping[str, Any],
    given: Mapping[str, Any],
    stored: "Result | None" = None,
    inputs: Sequence[str] = (),
) -> dict[str, Any]:
    from rcwidgets.reports.kernel import fresh_kernel

    study = f"rcwidgets.studies.{choice.template.package}"
    preload = ["rcwidgets.reports.files", f"{study}.views", *[f"{study}.run"] * (stored is None)]
    home = Path.cwd() if choice.notebook is None else choice.notebook.parent
    with (
        staged(out, likely_files(choice.template.package), inputs) as draft,
        fresh_kernel(draft if stored else home, preload, choice.notebook) as kernel,
    ):
        import nbformat  # these take a second, in which the kernel starts

        from rcwidgets.reports.execute import execute

        notebook = nbformat.read(choice.notebook or choice.template.notebook, as_version=4)
        if stored is not None:
            stored.save(draft / "result.zip")
            notebook.cells = [
                c for c in notebook.cells if not {STAGE, "parameters"} & {*c.metadata.get("tags", [])}
            ]
            notebook.cells.insert(
                1, nbformat.v4.new_code_cell('import rcwidgets\n\nresult = rcwidgets.load("result.zip")')
            )
        (
            importing := threading.Thread(target=import_module, args=["rcwidgets.reports.page"], daemon=True)
        ).start()
        arguments = (
            f"globals().get('result'), {str(draft)!r}, __import__('json').loads({json.dumps(given)!r})"
        )
        last_words = f"from rcwidgets.reports.files import write_files\nwrite_files({arguments})"
        executed = execute(notebook, parameters, kernel, out / FAILED_NOTEBOOK, objects, last_words)
        importing.join()
        from rcwidgets.reports.page import notebook_page

        summary = json.loads((draft / "summary.json").read_text(encoding="utf-8"))
        label = summary["data"]["name"] + " (simulated)" * summary["data"]["simulated"]
        nbformat.write(executed, draft / "report.ipynb")
        page = notebook_page(executed, f"{label} · {summary['created'][:10]}", home)
        (draft / "report.html").write_text(page, encoding="utf-8")
    return summary
