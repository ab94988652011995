"""Putting an agent's files where it looks for them.

Kaggle unpacks an archive into one absolute folder, which agents name in their code. Here each game
has a scratch folder instead. It is mounted at that path where the system allows. Elsewhere the path
is replaced in the unpacked files, by one as long, so that compiled programs survive the edit.
"""

import contextlib
import functools
import os
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from connectx.matches.archives import MAIN, is_archive, unpack
from connectx.system.scratch import scratch_folder

KAGGLE_FOLDER = Path("/kaggle_simulations/agent")
MOUNTING = Path(__file__).with_name("mounting.py")


class Installed(NamedTuple):
    scratch: Path
    working_folder: Path
    main: Path  # as the agent sees it
    launcher: tuple[str | Path, ...] = ()  # to put before the agent's command


@contextlib.contextmanager
def installed(source: bytes) -> Iterator[Installed]:
    """Kaggle's loader does not enter an archive's folder, so a relative path misses its files."""
    relocating = is_archive(source) and not can_mount()
    with scratch_folder(stand_in_path() if relocating else None) as scratch:
        (folder := scratch / KAGGLE_FOLDER.name).mkdir()
        if not is_archive(source):
            (folder / MAIN).write_bytes(source)
            yield Installed(scratch, folder, folder / MAIN)
            return
        unpack(source, folder)
        (elsewhere := scratch / "working").mkdir()
        if relocating:
            relocate(folder)
            yield Installed(scratch, elsewhere, folder / MAIN)
        else:
            yield Installed(scratch, elsewhere, KAGGLE_FOLDER / MAIN, mounter(scratch, folder))


def mounter(scratch: Path, folder: Path) -> tuple[str | Path, ...]:
    return sys.executable, "-I", "-S", MOUNTING, scratch, folder, KAGGLE_FOLDER


@functools.cache
def can_mount() -> bool:
    """Not on macOS, nor in most containers."""
    with scratch_folder() as scratch:
        command = [*mounter(scratch, scratch), "true"]
        return subprocess.run(command, capture_output=True).returncode == 0


def stand_in_path() -> Path:
    return Path(f"/tmp/cx{os.urandom(16).hex()}"[: len(str(KAGGLE_FOLDER.parent))])


def relocate(folder: Path) -> None:
    """Without the first slash, to reach a path that is joined from its parts too."""
    old, new = (bytes(path.parent).lstrip(b"/") for path in (KAGGLE_FOLDER, folder))
    for file in filter(Path.is_file, folder.rglob("*")):
        if old in (content := file.read_bytes()) and not zipfile.is_zipfile(file):  # checksummed
            file.write_bytes(content.replace(old, new))
