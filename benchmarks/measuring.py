"""Running a command as a user would, with its time and the peak memory of all its processes."""

import contextlib
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import psutil

FIRST_SAMPLE_SECONDS, SAMPLE_SECONDS = 0.02, 0.15


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(arguments: Sequence[object], environment: Mapping[str, str] | None = None) -> Cost:
    """Of the interpreter with these arguments, from its start to its exit."""
    command, samples, done = [sys.executable, *map(str, arguments)], [0], threading.Event()

    def sample(pid: int) -> None:
        while not done.wait(min(FIRST_SAMPLE_SECONDS * len(samples), SAMPLE_SECONDS)):
            samples.append(resident_bytes(pid))

    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process:
            threading.Thread(target=sample, args=(process.pid,), daemon=True).start()
        seconds = time.perf_counter() - started
        done.set()
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{command} failed:\n{log.read()[-2000:]}")
    return Cost(seconds, max(samples) / 1e6)


def connectx(*arguments: object) -> float:
    return cost_of(["-m", "connectx", *arguments]).seconds


def resident_bytes(pid: int) -> int:
    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
    return 0
