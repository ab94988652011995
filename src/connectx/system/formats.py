"""The files that this project writes and reads back. docs/formats.md lists them."""

import contextlib
import io
import zipfile
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from connectx.errors import ConnectXError, first_line
from connectx.system.files import read_json, reading, replacing, write_json

MAX_RECORD_MEGABYTES = 2000  # the metrics of a month of training


@contextlib.contextmanager
def blaming(path: Path, fault: str = "is damaged or cut off") -> Iterator[None]:
    """Damage shows as many kinds of error, and they all mean the same to a user."""
    try:
        yield
    except Exception as error:
        raise ConnectXError(f"{path} {fault}: {first_line(error)}") from error


def write_record(path: Path, version: int, record: Any) -> None:
    """A dataclass, as JSON."""
    write_json(path, {"version": version, **vars(record)})


def read_record[Record](path: Path, version: int, kind: type[Record]) -> Record:
    """As that dataclass, with the type of every field checked."""
    import msgspec  # which `solve` need not wait for

    content = read_json(path, MAX_RECORD_MEGABYTES)
    check_version(path, content.get("version") if isinstance(content, dict) else None, version)
    with blaming(path, "is damaged"):
        return msgspec.convert(content, kind)


class StoredArrays(dict[str, np.ndarray]):
    path: Path
    version: int

    def __missing__(self, name: str) -> NoReturn:
        raise ConnectXError(f"{self.path} is damaged, or is another kind of file: it has no {name}")


def write_arrays(
    path: Path, version: int, arrays: Mapping[str, Any], compress: bool = False
) -> None:
    save = np.savez_compressed if compress else np.savez
    with replacing(path) as draft:
        save(draft, version=version, **arrays)


def read_arrays(path: Path, version: int, older: Container[int] = ()) -> StoredArrays:
    """Each member is read to its end, since only then is its checksum checked."""
    arrays = StoredArrays()
    arrays.path = path
    with reading(path), path.open("rb") as file, blaming(path), zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            arrays[name.removesuffix(".npy")] = np.load(io.BytesIO(archive.read(name)))
    arrays.version = arrays["version"].tolist()
    if arrays.version not in older:
        check_version(path, arrays.version, version)
    del arrays["version"]
    return arrays


def check_version(path: Path, found: Any, expected: int) -> None:
    if found != expected:
        raise ConnectXError(f"{path} has format version {found}; this connectx reads {expected}")
