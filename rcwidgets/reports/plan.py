"""A batch plan, unfolded into single reports."""

import glob
import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Role
from rcwidgets.core.settings_file import read_settings_file, read_yaml
from rcwidgets.io.columns import find_column
from rcwidgets.reports.own_template import choose, each_path
from rcwidgets.table.selection import distinct_values

PREVIOUS = "previous"
"""As a baseline: whatever result the report's own folder holds."""
_MOST_REPORTS = 1000
_TEXT_KEYS = ("name", "template", "data", "config", "baseline", "by")


@dataclass(frozen=True)
class Job:
    name: str
    template: str = ""
    data: str | None = None
    baseline: str | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    problem: Exception | None = None
    """Why the job could not even be planned."""
    folder: str = ""


def read_plan(path: Path) -> tuple[list[Job], Path]:
    """The plan's jobs and its output folder. Paths in a plan start from the plan's own folder."""
    shared, home = read_yaml(path), path.expanduser().parent
    out = home / Path(str(shared.pop("out", None) or Path("reports", path.stem))).expanduser()
    entries = shared.pop("reports", [{}])
    if not isinstance(entries, list) or not entries or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(f"In {str(path)!r}, `reports` should be a list, each item with lines `name: value`.")
    jobs = [job for entry in entries for job in _unfold(shared | entry, home)]
    if len(jobs) > _MOST_REPORTS:
        raise InputError(
            f"The plan unfolds to {len(jobs):,} reports; the limit is {_MOST_REPORTS:,}. Split it."
        )
    return _with_folders(jobs), out


def _unfold(entry: dict[str, Any], home: Path) -> Iterator[Job]:
    """Files, by values of a column, by the grid. What goes wrong with one file costs only its own reports."""
    if wrong := [key for key in _TEXT_KEYS if not isinstance(entry.get(key), str | None)]:
        raise InputError(
            f"In a plan, `{wrong[0]}` takes one value. Give several reports, or a pattern of files."
        )
    name, pattern, by = entry.pop("name", None), entry.pop("data", None), entry.pop("by", None)
    grid = entry.pop("grid", None) or {}
    if not isinstance(grid, dict) or not all(isinstance(values, list) and values for values in grid.values()):
        raise InputError("In a plan, `grid` gives a list for each setting, such as `n_splits: [100, 500]`.")
    fallback = name or pattern or entry.get("template") or "report"
    try:
        base = _base_job(entry, home)
        files = [base.data] if pattern is None else _files(pattern, home)
    except InputError as error:
        yield Job(fallback, problem=error)
        return
    for file in files:
        is_pattern = pattern is not None and file != str(_located(pattern, home))
        own = _file_label(file, str(pattern), home) if file and (is_pattern or not name) else None
        job = replace(base, name=" · ".join(filter(None, [name, own])) or Path(base.template).stem, data=file)
        try:
            parts = [job] if by is None else _by_value(job, by)
        except Exception as error:
            yield replace(job, problem=error)
            continue
        for part, values in product(parts, product(*grid.values())):
            point = dict(zip(grid, values, strict=True))
            words = [
                f"{key}={'+'.join(map(str, v)) if isinstance(v, list) else v}" for key, v in point.items()
            ]
            yield replace(part, name=" · ".join([part.name, *words]), values={**part.values, **point})


def _located(path: str, home: Path) -> Path:
    return home / Path(path).expanduser()


def _base_job(entry: dict[str, Any], home: Path) -> Job:
    template, config, baseline = (entry.pop(key, None) for key in ("template", "config", "baseline"))
    saved = None if config is None else read_settings_file(_located(config, home))
    template = template or (saved.template if saved else None) or "root-cause"
    template = str(_located(template, home)) if template.endswith(".ipynb") else template
    for key in choose(template).template.settings.names(Role.FILE):
        if key in entry:
            entry[key] = each_path(entry[key], lambda path: home / path)
    if baseline not in (None, PREVIOUS):
        baseline = str(_located(baseline, home))
    return Job(
        "",
        template,
        saved.data if saved else None,
        baseline,
        (saved.values | saved.parameters if saved else {}) | entry,
    )


def _files(pattern: str, home: Path) -> list[str | None]:
    if (path := _located(pattern, home)).exists() or not glob.has_magic(pattern):
        return [str(path)]
    found = glob.glob(str(Path(pattern).expanduser()), root_dir=home, recursive=True)  # noqa: PTH207
    files = sorted(
        home / name for name in found if (home / name).is_file() and not Path(name).name.startswith("~$")
    )
    if not files:
        raise InputError(f"No file matches {pattern!r} in {str(home.resolve())!r}. Check the pattern.")
    return [str(file) for file in files]


def _file_label(file: str, pattern: str, home: Path) -> str:
    """The part of the path that the pattern leaves open, without its endings."""
    open_parts = Path(pattern).parts[
        next((k for k, p in enumerate(Path(pattern).parts) if glob.has_magic(p)), -1) :
    ]
    fixed = len(_located(pattern, home).parts) - len(open_parts)
    label = "/".join(Path(file).parts[fixed:]) if len(open_parts) > 1 else Path(file).name
    return re.sub(r"(\.[A-Za-z]\w{0,6}){1,2}$", "", label) or label


def _by_value(job: Job, by: str) -> list[Job]:
    choice = choose(job.template)
    settings = choice.settings(job.values)
    frame = choice.template.load(job.data or choice.default_path("data"), settings).frame
    column = find_column(frame, by, "by")
    others = [condition for condition in settings.where if not condition.startswith(f"{column}=")]
    return [
        replace(
            job,
            name=f"{job.name} · {column}={value}",
            values={**job.values, "where": [*others, f"{column}={value}"]},
        )
        for value in distinct_values(frame[column])
    ]


def _with_folders(jobs: list[Job]) -> list[Job]:
    """A folder depends on its job alone, so that a report keeps its place as the plan grows."""
    placed: dict[str, Job] = {}
    for job in jobs:
        name = job.name
        for copy in range(2, len(jobs) + 2):
            if _folder(name).casefold() not in placed:
                break
            name = f"{job.name} · {copy}"
        placed[_folder(name).casefold()] = replace(job, name=name, folder=_folder(name))
    return list(placed.values())


def _folder(name: str) -> str:
    plain = name.replace(" · ", "_").replace("=", "-")
    safe = re.sub(r"[^\w.+-]+", "-", plain).strip(".-")[:60]
    is_exact = safe == plain and safe not in ("index.html", "index.json")
    return safe if is_exact else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}".lstrip("-")
