"""A file's bytes, unpacked if it is compressed. Its content tells the format; its name is not trusted."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

from rcwidgets.core.errors import InputError
from rcwidgets.io.dataset import Notes
from rcwidgets.io.limits import check_bytes, check_density

ZIP = b"PK\x03\x04"
DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_STREAMS: dict[str, tuple[bytes, Any]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


def unpacked_bytes(path: Path, notes: Notes) -> bytes:
    size = path.stat().st_size
    check_bytes(size, size)
    with io.BufferedReader(io.FileIO(path), 1 << 20) as file:
        check_density(file.peek(), size)
        raw = file.read()
    try:
        for name, (magic, opener) in _STREAMS.items():
            if re.match(magic, raw):
                notes.add("(file)", "unpacked", name)
                raw = _drain(opener(source := io.BytesIO(raw)), source)
        if raw[257:265] in (b"ustar\x0000", b"ustar  \0"):
            with tarfile.open(fileobj=io.BytesIO(raw)) as tar:
                member = _only([f.name for f in tar if f.isfile() and not f.issparse()], notes)
                return tar.extractfile(member).read()  # type: ignore[union-attr]
        return _unzipped(raw, notes) if raw.startswith(ZIP) else raw
    except DAMAGE as error:
        raise InputError(f"The file is damaged or cut short ({error}). Copy or export it again.") from None


def _drain(stream: IO[bytes], source: IO[bytes]) -> bytes:
    """The limits are checked on the way, against the part of `source` that has been unpacked."""
    content = io.BytesIO()
    with stream:
        while content.write(chunk := stream.read(1 << 24)):
            check_bytes(content.tell(), source.tell())
            check_density(chunk, content.tell())
    return content.getvalue()


def _unzipped(raw: bytes, notes: Notes) -> bytes:
    """The archive's one file, or the archive itself if it is a workbook."""
    with zipfile.ZipFile(source := io.BytesIO(raw)) as archive:
        if _WORKBOOK_PARTS & set(archive.namelist()):
            return raw
        member = archive.getinfo(_only([f.filename for f in archive.infolist() if not f.is_dir()], notes))
        check_bytes(member.file_size, len(raw))
        return _drain(archive.open(member), source)


def _only(names: list[str], notes: Notes) -> str:
    if len(names := [name for name in names if not Path(name).name.startswith(".")]) != 1:
        raise InputError(f"The archive holds {len(names):,} files. Unpack it and choose the table.")
    notes.add("(file)", "unpacked", f"{names[0]} from an archive")
    return names[0]
