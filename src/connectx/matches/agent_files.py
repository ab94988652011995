"""Reading what an entrant would upload: one .py file, or an archive."""

import codecs
import contextlib
import zipfile
from pathlib import Path

from connectx.matches.archives import MAIN, is_archive, unpack
from connectx.matches.forfeits import Forfeit
from connectx.system.files import MEGABYTE, reading
from connectx.system.scratch import scratch_folder

MAX_UPLOAD_MEGABYTES = 100
ARCHIVE_SUFFIXES = (".gz", ".tgz")
TAR_MAGIC_AT = 257
OTHER_PACKAGING = {
    b"PK\x03\x04": "a .zip, which Kaggle does not unpack",
    b"BZh": "compressed with bzip2, not gzip",
    b"\xfd7zXZ": "compressed with xz, not gzip",
}


def is_agent_file(path: Path) -> bool:
    """Or was it meant as one? A .zip without Python in it may be a model."""
    if path.suffix == ".zip":
        with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return any(name.endswith(".py") for name in archive.namelist())
    return path.suffix in (".py", ".ipynb", ".tar", *ARCHIVE_SUFFIXES)


def read_agent(path: Path) -> bytes:
    """The file's bytes. Raises Forfeit if Kaggle would not take such a file."""
    with reading(path):
        size = path.stat().st_size
        if size > MAX_UPLOAD_MEGABYTES * MEGABYTE:
            cause = f"it is {size / MEGABYTE:.1f} MB; Kaggle takes {MAX_UPLOAD_MEGABYTES}"
            raise Forfeit("too large", cause)
        source = path.read_bytes()
    check_kind(source, path.suffix)
    return source


def check_kind(source: bytes, suffix: str) -> None:
    for magic, packaging in OTHER_PACKAGING.items():
        if source.startswith(magic):
            raise Forfeit("archive", f"it is {packaging}")
    if source.startswith((b"ustar\0", b"ustar  \0"), TAR_MAGIC_AT):
        raise Forfeit("archive", "it is a .tar that was not compressed with gzip")
    if source.removeprefix(codecs.BOM_UTF8).startswith(b"{") and b'"nbformat"' in source:
        raise Forfeit("notebook", "it is a notebook, not a Python file")
    if suffix in ARCHIVE_SUFFIXES and not is_archive(source):
        raise Forfeit("archive", "it is named as an archive, but is not one")
    if suffix == ".py" and is_archive(source):
        raise Forfeit("archive", "it is an archive, but is named as a Python file")


def main_text(source: bytes) -> str:
    """What Kaggle would run. Raises Forfeit if it could not get that far."""
    if not is_archive(source):
        return decoded(source)
    with scratch_folder() as folder:
        unpack(source, folder)
        return decoded((folder / MAIN).read_bytes(), MAIN)


def decoded(source: bytes, name: str = "the file") -> str:
    if source.startswith(codecs.BOM_UTF8):
        raise Forfeit("encoding", f"{name} starts with a byte-order mark (BOM)")
    try:
        return source.decode("utf-8")
    except UnicodeDecodeError as error:
        line = source.count(b"\n", 0, error.start) + 1
        raise Forfeit("encoding", f"line {line} of {name} is not UTF-8") from error
