"""Reading what people save, and writing files whole or not at all."""

import contextlib
import fcntl
import io
import json
import os
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from connectx.errors import ConnectXError

MEGABYTE = 1_000_000
MAX_RECORD_MEGABYTES = 2000  # the metrics of a month of training
BUILD = Path("build")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write. It takes the place of `path` only if the block succeeds."""
    draft = path.with_name(f".draft-{os.getpid()}-{path.name}")
    with writing_to(path):
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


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
    with writing_to(folder / ".lock"):
        lock = (folder / ".lock").open("w")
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


def read_text(path: Path, max_megabytes: int) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(max_megabytes * MEGABYTE + 1)
    except OSError as error:
        raise ConnectXError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > max_megabytes * MEGABYTE:
        raise ConnectXError(f"{path} is over the limit of {max_megabytes} MB")
    return decode_text(data, path)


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


def read_record(path: Path, version: int) -> dict[str, Any]:
    """Read a JSON file that this project wrote."""
    record = read_json(path, MAX_RECORD_MEGABYTES)
    check_version(path, record.get("version") if isinstance(record, dict) else None, version)
    return dict(record)


def write_arrays(
    path: Path, version: int, arrays: Mapping[str, Any], compress: bool = False
) -> None:
    save = np.savez_compressed if compress else np.savez
    with replacing(path) as draft:
        save(draft, version=version, **arrays)


def read_arrays(path: Path, version: int) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
    except OSError as error:
        raise ConnectXError(f"cannot read {path}: {error.strerror}") from error
    except (zipfile.BadZipFile, ValueError, EOFError) as error:
        raise ConnectXError(f"{path} is damaged or cut off") from error
    check_version(path, arrays.pop("version", None), version)
    return arrays


def check_version(path: Path, found: Any, expected: int) -> None:
    if found != expected:
        raise ConnectXError(f"{path} has format version {found}; this connectx reads {expected}")
