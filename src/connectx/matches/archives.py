"""A .tar.gz with main.py at its top: Kaggle's way to upload an agent with files beside it."""

import contextlib
import gzip
import io
import os
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from connectx.errors import first_line
from connectx.matches.forfeits import Forfeit
from connectx.system.files import MEGABYTE

MAIN = "main.py"
GZIP_MAGIC = b"\x1f\x8b"
MAX_UNPACKED_MEGABYTES = 1000
MAX_MEMBERS = 50_000


def is_archive(source: bytes) -> bool:
    return source.startswith(GZIP_MAGIC)


def unpack(source: bytes, folder: Path) -> None:
    """Into an empty folder. Symbolic links are made last, so nothing is written through one."""
    with opened(source) as archive:
        links: dict[Path, str] = {}
        for member in vetted_members(archive):
            path = folder / member.name
            (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
            if member.issym():
                links[path] = member.linkname
            elif member.islnk() and not path.exists():  # tar links a file named twice to itself
                path.hardlink_to(folder / member.linkname)
            elif member.isfile():
                write_member(archive, member, path)
        make_links(links, folder)
    if not (folder / MAIN).is_file():
        raise Forfeit("archive", f"it has no {MAIN} at its top{instead_of_main(folder)}")


@contextlib.contextmanager
def opened(source: bytes) -> Iterator[tarfile.TarFile]:
    try:
        with gzip.open(io.BytesIO(source)) as stream, tarfile.TarFile(fileobj=stream) as archive:
            yield archive
            stream.seek(2 * MAX_UNPACKED_MEGABYTES * MEGABYTE)  # the checksum is at the end
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        cause = f"it is damaged, or is gzip without tar ({first_line(error)})"
        raise Forfeit("archive", cause) from error
    except OSError as error:
        raise Forfeit("archive", f"it cannot be unpacked ({error.strerror})") from error


def vetted_members(archive: tarfile.TarFile) -> list[tarfile.TarInfo]:
    """By their headers, before anything is written."""
    size = 0
    for count, member in enumerate(archive, start=1):
        if leaves_folder(member.name) or (member.islnk() and leaves_folder(member.linkname)):
            raise Forfeit("archive", f"its member {member.name!r} leaves the folder")
        if member.isdev():
            raise Forfeit("archive", f"its member {member.name!r} is a device or a pipe")
        if (size := size + member.size) > MAX_UNPACKED_MEGABYTES * MEGABYTE:
            raise Forfeit("too large", f"it unpacks past the limit of {MAX_UNPACKED_MEGABYTES} MB")
        if count > MAX_MEMBERS:
            raise Forfeit("too large", f"it has over the limit of {MAX_MEMBERS:,} members")
    return archive.getmembers()


def leaves_folder(name: str) -> bool:
    path = PurePosixPath(name)
    return path.is_absolute() or ".." in path.parts


def write_member(archive: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> None:
    content = archive.extractfile(member)
    assert content
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
    path.chmod(0o755 if member.mode & 0o111 else 0o644)


def make_links(links: dict[Path, str], folder: Path) -> None:
    for path, target in links.items():
        path.symlink_to(target)
    for path in links:  # only now, since one link may lead through another
        if not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
            name = str(path.relative_to(folder))
            raise Forfeit("archive", f"its member {name!r} is a link that leaves the folder")


def instead_of_main(folder: Path) -> str:
    """The likeliest slip: the folder itself was archived, or the file has another name."""
    found = [*sorted(folder.rglob(MAIN)), *sorted(folder.glob("[!.]*.py"))]
    return f", but has {str(found[0].relative_to(folder))!r}" if found else ""
