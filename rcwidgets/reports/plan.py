"""A batch plan, unfolded into single reports."""

import glob
import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice, product
from pathlib import Path
from typing import Any

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Role
from rcwidgets.core.settings_file import read_settings_file, read_yaml
from rcwidgets.io.columns import find_column
from rcwidgets.reports.own_template import choose, each_path
from rcwidgets.reports.ownership import RECORD
from rcwidgets.reports.placement import Identity, place
from rcwidgets.table.selection import distinct_values

PREVIOUS = "previous"
"""As a baseline: whatever result the report's own folder holds."""
_MOST_REPORTS = 1000
_ENDING = re.compile(r"\.[A-Za-z]\w{0,6}(\.tar)?(\.(gz|bz2|xz|zip))?$")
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
    identity: Identity = Identity("", "", "")  # noqa: RUF009
    folder: str = ""


def read_plan(path: Path, out: Path | None = None) -> tuple[list[Job], Path]:
    """The plan's jobs and its output folder. Paths in a plan start from the plan's own folder."""
    shared, home = read_yaml(path), path.expanduser().parent
    planned = home / Path(str(shared.pop("out", None) or Path("reports", path.stem))).expanduser()
    out = planned if out is None else out.expanduser()
    entries = shared.pop("reports", [{}])
    if not isinstance(entries, list) or not entries or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(f"In {str(path)!r}, `reports` should be a list, each item with lines `name: value`.")
    unfolded = (job for entry in entries for job in _unfold(shared | entry, home, out))
    jobs = list(islice(unfolded, _MOST_REPORTS + 1))
    _check_count(len(jobs))
    return _with_folders(jobs, out), out


def _check_count(count: int) -> None:
    if count > _MOST_REPORTS:
        raise InputError(
            f"The plan unfolds to {count:,} reports or more; the limit is {_MOST_REPORTS:,}. Split it."
        )


def _unfold(entry: dict[str, Any], home: Path, out: Path) -> Iterator[Job]:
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
        files = [base.data] if pattern is None else _files(pattern, home, out)
    except InputError as error:
        yield Job(fallback, problem=error)
        return
    _check_count(len(files) * math.prod(map(len, grid.values())))
    for file in files:
        is_pattern = pattern is not None and file != str(_located(pattern, home))
        own, source = None, ""
        if file and (is_pattern or not name):
            own, source = _file_label(file, pattern if is_pattern else None, home), _from_home(file, home)
        job = replace(base, name=" · ".join(filter(None, [name, own])) or Path(base.template).stem, data=file)
        try:
            parts = [job] if by is None else _by_value(job, by)
        except Exception as error:
            parts = [replace(job, problem=error)]
        for part in parts:
            for values in product(*grid.values()) if part.problem is None else [()]:
                point = dict(zip(grid, values, strict=False))
                words = [
                    f"{key}={'+'.join(map(str, v)) if isinstance(v, list) else v}" for key, v in point.items()
                ]
                title, settings = " · ".join([part.name, *words]), {**part.values, **point}
                rest = [Path(base.template).name, file and _from_home(file, home), settings]
                identity = Identity(title, source, json.dumps(rest, sort_keys=True, default=str))
                yield replace(part, name=title, values=settings, identity=identity)


def _from_home(file: str, home: Path) -> str:
    """The same from whichever folder the batch is started."""
    path, home = (Path(os.path.abspath(each)) for each in (file, home))  # noqa: PTH100
    return (Path(os.path.relpath(path, home)) if path.anchor == home.anchor else path).as_posix()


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


def _files(pattern: str, home: Path, out: Path) -> list[str | None]:
    if (path := _located(pattern, home)).exists() or not glob.has_magic(pattern):
        return [str(path)]
    found = glob.glob(str(Path(pattern).expanduser()), root_dir=home, recursive=True)  # noqa: PTH207
    files = sorted(home / name for name in found if _is_input(home / name, out))
    if not files:
        raise InputError(f"No file matches {pattern!r} in {str(home.resolve())!r}. Check the pattern.")
    return [str(file) for file in files]


def _is_input(path: Path, out: Path) -> bool:
    """Not Excel's lock file, and not a table that this batch wrote."""
    is_written = path.parent.name == "tables" and (path.parent.parent / RECORD).is_file()
    is_own = is_written and path.resolve().is_relative_to(out.resolve())
    return path.is_file() and not path.name.startswith("~$") and not is_own


def _file_label(file: str, pattern: str | None, home: Path) -> str:
    """The part of the path that the pattern leaves open. An ending stays if another could take its place."""
    label = Path(file).name
    if pattern is not None:
        parts = Path(pattern).parts
        n_open = len(parts) - next(k for k, part in enumerate(parts) if glob.has_magic(part))
        if n_open > 1:
            label = "/".join(Path(file).parts[len(_located(pattern, home).parts) - n_open :])
    ending = _ENDING.search(label if pattern is None else pattern)
    return label.removesuffix(ending[0] if ending else ".csv") or label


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
        for value in distinct_values(frame[column])[: _MOST_REPORTS + 1]
    ]


def _with_folders(jobs: list[Job], out: Path) -> list[Job]:
    """Reports of one name are numbered in the index. Their folders do not depend on that order."""
    names: Counter[str] = Counter()
    twins: Counter[Identity] = Counter()
    numbered = []
    for job in jobs:
        identity = job.identity._replace(name=job.name)
        names[job.name] += 1
        twins[identity] += 1
        name = job.name if names[job.name] == 1 else f"{job.name} · {names[job.name]}"
        identity = identity._replace(variant=identity.variant + "+" * (twins[identity] - 1))
        numbered.append(replace(job, name=name, identity=identity))
    folders = place([job.identity for job in numbered], out)
    return [replace(job, folder=folder) for job, folder in zip(numbered, folders, strict=True)]
