"""Run every report of a plan, skipping those that are finished and unchanged."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from glob import glob, has_magic
from importlib.metadata import version
from pathlib import Path

from rcwidgets.core.errors import InputError
from rcwidgets.core.settings import Role
from rcwidgets.core.writing import writing_to
from rcwidgets.reports.folder import clear_drafts
from rcwidgets.reports.index import BAD_INPUT, DONE, FAILED, UNCHANGED, WAITING, Batch, Line
from rcwidgets.reports.make import write_report
from rcwidgets.reports.own_template import choose
from rcwidgets.reports.ownership import file_digest, is_whole
from rcwidgets.reports.placement import claim
from rcwidgets.reports.plan import PREVIOUS, Job, read_plan

_STAMP = ".inputs"
"""In a report's folder: the fingerprint of what it was made from, and when."""


def batch(
    plan: str | Path,
    out: str | Path | None = None,
    force: bool = False,
    tell: Callable[[str], object] = print,
) -> Batch:
    """Run a plan's reports in turn. The index is rewritten after each, so a killed batch leaves one."""
    jobs, folder = read_plan(Path(plan), None if out is None else Path(out))
    done = Batch(Path(plan).name, folder, [Line(job.name, job.folder, WAITING) for job in jobs])
    done.refuse_foreign()
    done.write()
    digest = cache(_digest)
    for number, job in enumerate(jobs):
        try:
            line = _run(job, folder / job.folder, force, digest)
        except InputError as error:
            line = Line(job.name, job.folder, BAD_INPUT, str(error))
        except Exception as error:  # one report must not stop the rest
            line = Line(job.name, job.folder, FAILED, f"{type(error).__name__}: {error}")
        done.lines[number] = line
        done.write()
        tell(f"[{number + 1}/{len(jobs)}] {job.name}: {line.status}. {line.message}")
    return done


def _run(job: Job, folder: Path, force: bool, digest: Callable[[str], str]) -> Line:
    if job.problem is not None:
        raise job.problem
    clear_drafts(folder)
    fingerprint, stamp, status = _fingerprint(job, digest), folder / _STAMP, UNCHANGED
    finished = is_whole(folder) and stamp.exists()
    if force or not finished or stamp.read_text() != fingerprint + _digest(str(folder / "summary.json")):
        baseline = job.baseline
        if baseline == PREVIOUS:
            baseline = str(folder) if (folder / "result.zip").exists() else None
        write_report(job.template, job.data, folder, None, baseline, **job.values)
        status = DONE
    with writing_to(folder):
        claim(folder, job.identity)
        if status == DONE:
            stamp.write_text(fingerprint + _digest(str(folder / "summary.json")))
    summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    return Line(job.name, job.folder, status, summary["headline"], summary)


def _fingerprint(job: Job, digest: Callable[[str], str]) -> str:
    """Covers the contents of every input file, the settings that shape a result, and the version."""
    choice = choose(job.template)
    settings = choice.settings(job.values)
    values = {**job.values, **settings.plain()}
    files = [job.data or choice.default_path("data"), choice.notebook or choice.template.notebook]
    for name in sorted(settings.names(Role.FILE)):
        files += values[name] if isinstance(values[name], list) else [values[name]]
    if job.baseline not in (None, PREVIOUS):
        files.append(Path(job.baseline, "result.zip") if Path(job.baseline).is_dir() else job.baseline)
    for name in settings.names(Role.COMPUTE) | settings.names(Role.FILE):
        del values[name]
    facts = [version("rcwidgets"), values, [digest(str(file)) if file else None for file in files]]
    return hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode()).hexdigest()


def _digest(path: str) -> str:
    if has_magic(path) and not Path(path).expanduser().exists():  # a pattern stands for the files that match
        matches = sorted(glob(str(Path(path).expanduser())))  # noqa: PTH207
        return "".join(Path(match).name + _digest(match) for match in matches if Path(match).is_file())
    try:
        return file_digest(Path(path).expanduser())
    except OSError as error:
        raise InputError(f"Cannot read {path!r}: {error.strerror}. Check the path.") from None
