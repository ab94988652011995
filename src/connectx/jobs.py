"""The one seam for parallel work: independent jobs, each a function and its arguments."""

import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, Self, TypeVar

import loky

Job = TypeVar("Job")
Result = TypeVar("Result")

# Each worker has one core, so its libraries must not start a thread for every core.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def core_count() -> int:
    """The cores that this process may use, within its affinity and container quota."""
    return int(loky.cpu_count())


class Workers:
    """A process for each core. Leaving the `with` block stops them, busy or not."""

    def __init__(self) -> None:
        # A worker may be killed mid-job, so its temporary files go where this can clear them.
        self.scratch = tempfile.TemporaryDirectory(prefix="connectx-", ignore_cleanup_errors=True)
        environment = ONE_THREAD | {"TMPDIR": self.scratch.name}
        self.pool = loky.ProcessPoolExecutor(
            core_count(), initializer=follow_parent, initargs=(os.getpid(),), env=environment
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.shutdown(kill_workers=True)
        self.scratch.cleanup()

    def start(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        return self.pool.submit(function, *arguments)

    def map(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Start every job now, and yield the results in the jobs' order."""
        futures = [self.start(function, job) for job in jobs][::-1]
        return (futures.pop().result() for _ in range(len(futures)))


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def exit_when_orphaned() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_when_orphaned, daemon=True).start()
