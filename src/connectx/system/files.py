"""Reading what people save, and writing files whole or not at all."""

import contextlib
import fcntl
import io
import json
import os
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError
from connectx.system.signals import stops_deferred

MEGABYTE = 1_000_000
BUILD = Path("build")
LOCK_FILE = ".lock"


@contextlib.contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield an unused name beside `path`. Whatever has that name afterwards is deleted."""
    draft = path.with_name(f".draft-{os.getpid()}-{path.name}")
    with writing_to(path):
        try:
            yield draft
        finally:
            remove(draft)


def remove_abandoned_drafts(folder: Path) -> None:
    """Only `kill -9` leaves any. The caller must have sole use of the folder."""
    for draft in folder.glob(".draft-[0-9]*-*"):
        remove(draft)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write. It takes the place of `path` only if the block succeeds."""
    with drafting(path) as draft:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)


@contextlib.contextmanager
def replacing_together(folder: Path) -> Iterator[Path]:
    """Yield a folder to write in. Its files move into `folder` once they all exist, by name."""
    with drafting(folder / "files") as drafts:
        drafts.mkdir()
        yield drafts
        with stops_deferred():
            for draft in sorted(drafts.iterdir()):
                draft.replace(folder / draft.name)


def write_new_json(names: Iterable[Path], content: Any) -> Path:
    """Under the first of `names` that is free, even if another process wants it too."""
    for path in (path for path in names if not path.exists()):
        with drafting(path) as draft:
            write_json(draft, content)
            with contextlib.suppress(FileExistsError), stops_deferred():
                path.touch(exist_ok=False)
                return draft.replace(path)
    raise ConnectXError("there is no name left to save under")


@contextlib.contextmanager
def failure_only_noted() -> Iterator[None]:
    """For a by-product: failing to get or save it must not withhold the result."""
    try:
        yield
    except ConnectXError as error:
        print(f"connectx: {error}", file=sys.stderr)


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Make the folder for `path`, and report any failure to write by that name."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except FileExistsError as error:
        raise ConnectXError(f"cannot write {path}: {error.filename} is not a folder") from error
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else str(error)
        raise ConnectXError(f"cannot write {path}: {reason}") from error


def check_writable(path: Path) -> None:
    with writing_to(path):
        tempfile.TemporaryFile(dir=path.parent).close()


@contextlib.contextmanager
def sole_use_of(folder: Path, activity: str) -> Iterator[None]:
    """The operating system releases the lock, even after `kill -9`."""
    with writing_to(folder / LOCK_FILE):
        lock = (folder / LOCK_FILE).open("w")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise ConnectXError(f"another process is {activity} {folder}") from error
        yield


def is_in_use(folder: Path) -> bool:
    try:
        with sole_use_of(folder, "using"):
            return False
    except ConnectXError:
        return True


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)


def write_json(path: Path, content: Any) -> None:
    write_bytes(path, (json.dumps(content, indent=2) + "\n").encode())


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConnectXError(f"cannot read {path}: {error.strerror}") from error


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    with reading(path), path.open("rb") as file:
        data = file.read(max_megabytes * MEGABYTE + 1)
    if len(data) > max_megabytes * MEGABYTE:
        raise ConnectXError(f"{path} is over the limit of {max_megabytes} MB")
    return data


def read_text(path: Path, max_megabytes: int) -> str:
    return decode_text(read_bytes(path, max_megabytes), path)


def decode_text(data: bytes, name: object) -> str:
    """With any BOM dropped, and every kind of line ending as a newline."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ConnectXError(f"{name}, line {line}: not UTF-8; save it as UTF-8") from error


def read_toml(path: Path) -> dict[str, Any]:
    """Its keys may be spelled as flags are, with hyphens."""
    try:
        content = tomllib.loads(read_text(path, max_megabytes=1))
    except (ValueError, RecursionError) as error:
        raise ConnectXError(f"{path} is not TOML: {error}") from error
    settings = {name.replace("-", "_"): value for name, value in content.items()}
    if len(settings) < len(content):
        raise ConnectXError(f"{path} gives a setting twice, with hyphens and with underscores")
    return settings


def read_json(path: Path, max_megabytes: int = 50) -> Any:
    return parse_json(read_text(path, max_megabytes), path)


def parse_json(text: str, name: object) -> Any:
    with reading_json(name):
        return json.loads(text)


@contextlib.contextmanager
def reading_json(name: object) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise ConnectXError(f"{name}, line {error.lineno}: not JSON: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise ConnectXError(f"{name}: the JSON is too deep, or a number too long") from error
