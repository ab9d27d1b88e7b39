"""The folder of each report of a batch. It never passes from one input to another."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_CLAIM = ".source"
"""In a report's folder: which of the plan's reports it belongs to."""
_NOT_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|(com|lpt)[\d¹²³])(\..*)?", re.IGNORECASE)


class Identity(NamedTuple):
    name: str
    source: str
    """The input's path from the plan's folder. Empty if the plan names the report, whose input may change."""
    variant: str
    """What else tells it from another report of the same name."""

    def digests(self) -> list[str]:
        return [_short_digest(f"{self.name}\n{self.source}"), _short_digest("\n".join(self))]


def place(reports: Sequence[Identity], out: Path) -> list[str]:
    """Each report's folder: its name, with a digest of its own if another wants or holds that name."""
    rivals = defaultdict(list)
    for report in reports:
        rivals[_plain_folder(report.name).casefold()].append(report)
    return [_folder(report, rivals[_plain_folder(report.name).casefold()], out) for report in reports]


def claim(folder: Path, report: Identity) -> None:
    if _claimed(folder) != report.digests():
        (folder / _CLAIM).write_text(" ".join(report.digests()))


def _folder(report: Identity, rivals: list[Identity], out: Path) -> str:
    plain, (of_source, of_all) = _plain_folder(report.name), report.digests()
    n_alike = sum(rival.digests()[0] == of_source for rival in rivals)
    by_source, by_all = (f"{plain.replace('.', '-')}-{digest}" for digest in (of_source, of_all))
    claims = {name: _claimed(out / name) for name in (plain, by_source, by_all)}
    for name, claimed in claims.items():
        if claimed[1:] == [of_all]:
            return name
    if n_alike > 1:
        return by_all
    for name, claimed in claims.items():
        if claimed[:1] == [of_source]:  # its settings have changed
            return name
    return plain if len(rivals) == 1 and not claims[plain] else by_source


def _claimed(folder: Path) -> list[str]:
    return (folder / _CLAIM).read_text(errors="replace").split() if (folder / _CLAIM).is_file() else []


def _plain_folder(name: str) -> str:
    plain = name.replace(" · ", "_").replace("=", "-")
    safe = re.sub(r"[^\w.+-]+", "-", plain).strip(".-")[:60]
    if _NOT_ON_WINDOWS.fullmatch(safe):
        return f"{safe.replace('.', '-')}-{_short_digest(name)}"
    is_exact = safe == plain and safe.casefold() not in ("index.html", "index.json")
    return safe if is_exact else f"{safe}-{_short_digest(name)}".lstrip("-")


def _short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:6]
