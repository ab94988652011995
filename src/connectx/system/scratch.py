"""Temporary folders that end with their maker, as do the child processes that work in them.

Nothing in a process can clean up after `kill -9`. So each folder has a janitor: a shell that waits
for its input to close, which happens only if the maker dies, and then runs this file as a script.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

JANITOR = ["/bin/sh", "-c", 'read _; exec "$@"', "janitor", sys.executable, "-P", __file__]


@contextlib.contextmanager
def scratch_folder(folder: Path | None = None) -> Iterator[Path]:
    """To tie a child process and all its descendants to it, make it that child's TMPDIR."""
    folder = folder or Path(tempfile.gettempdir(), f"connectx-{os.urandom(8).hex()}")
    with subprocess.Popen(
        [*JANITOR, folder], stdin=subprocess.PIPE, start_new_session=True
    ) as janitor:
        folder.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            clear_away(folder)
            janitor.kill()


def clear_away(folder: Path) -> None:
    while tenants := list(processes_tied_to(folder)):  # one may start another before it dies
        for process in tenants:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
    shutil.rmtree(folder, ignore_errors=True)


def processes_tied_to(folder: Path) -> Iterator[psutil.Process]:
    """A process can leave its parent, its group and its session, but seldom drops its TMPDIR."""
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error):  # it has ended, or is another user's
            if (process := psutil.Process(pid)).environ().get("TMPDIR", "").startswith(str(folder)):
                yield process


if __name__ == "__main__":
    clear_away(Path(sys.argv[1]))
