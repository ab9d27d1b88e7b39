"""Which files of a folder are a report's, and so may be replaced."""

import hashlib
import os
import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from rcwidgets.core.errors import InputError

FAILED_NOTEBOOK = "report.failed.ipynb"
RECORD = ".rcwidgets"
"""A line for each file of the last report: its name and, after a tab, the digest of what was written."""
_EVERY_REPORT = ("report.html", "report.ipynb", "result.zip", "settings.yaml", "summary.json", RECORD)
_TABLES = {
    "root_cause": "performance ranking group_ranking comparison decision suspects pairs past second_look "
    "second_look_suspects candidates kind_matrix pareto centred",
    "separation": "performance ranking scores cuts roc overtraining claims scans stability agreement shifts "
    "rules",
    "signal_fit": "intervals pulls yields sensitivity significance goodness covariance region coverage "
    "samples normalisations",
    "pruning": "ranking keep drop curves lists responses baselines path networks",
}
_FURTHER_FILES = {"separation": ["model.zip"], "signal_fit": ["workspace.json"]}
_RECORDED = re.compile(r"(?m)^((?:tables/)?\w[\w.-]*)(?:\t(\w+))?$")


def likely_files(package: str) -> list[str]:
    """What a study's report may hold, for a refusal before it runs. Publishing checks the real list again."""
    tables = [*_TABLES.get(package, "").split(), "audit", "changes"]
    return [*_EVERY_REPORT, *_FURTHER_FILES.get(package, []), *(f"tables/{name}.csv" for name in tables)]


def is_report_file(name: str) -> bool:
    return name in (*_EVERY_REPORT, "tables") or any(name in files for files in _FURTHER_FILES.values())


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def recorded(out: Path) -> dict[str, str]:
    """The last report's files, each with its digest. The first release kept no digests."""
    record = out / RECORD
    return dict(_RECORDED.findall(record.read_text("utf-8", "replace"))) if record.is_file() else {}


def write_record(folder: Path, names: Iterable[str]) -> None:
    lines = (f"{name}\t{file_digest(folder / name)}" for name in names)
    (folder / RECORD).write_text("\n".join(lines), encoding="utf-8")


def is_whole(out: Path) -> bool:
    """Whether the folder still holds every file of its last report."""
    names = recorded(out)
    return bool(names) and all((out / name).is_file() for name in names)


def refuse_foreign(out: Path, names: Collection[str], inputs: Iterable[str] = ()) -> None:
    """Writing `names` into `out` must cost no file of the user's, and none of the study's `inputs`."""
    ours = {*recorded(out), RECORD}
    in_the_way = [
        name
        for name in names
        if os.path.lexists(path := out / name) and (name not in ours or not path.is_file())
    ]
    if os.path.lexists(out / "tables") and not (out / "tables").is_dir():
        in_the_way.append("tables")
    if in_the_way:
        them = "them" if len(in_the_way) > 1 else "it"
        raise InputError(
            f"{str(out)!r} holds {', '.join(map(repr, in_the_way))}, which no report wrote, and the report "
            f"would replace {them}. Move {them}, or choose another `out`."
        )
    for given in filter(Path.is_file, map(Path, inputs)):
        if any((out / name).is_file() and given.samefile(out / name) for name in ours):
            raise InputError(
                f"The input {str(given)!r} is part of the report that this one would replace. "
                "Copy it elsewhere, or choose another `out`."
            )


def keep_edited(out: Path) -> None:
    """A file of the last report that was changed since then holds somebody's work."""
    for name, written in recorded(out).items():
        if written and (path := out / name).is_file() and (now := file_digest(path)) != written:
            shutil.copy2(path, path.with_stem(f"{path.stem}.edited-{now[:6]}"))
