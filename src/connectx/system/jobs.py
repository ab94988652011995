"""The one seam for parallel work: independent jobs, on the local cores or on a Ray cluster."""

import contextlib
import contextvars
import multiprocessing.resource_tracker
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future
from typing import Any, Protocol, Self

import loky
import loky.backend.resource_tracker

from connectx.system.scratch import scratch_folder
from connectx.system.signals import children_deaf_to_stops

# Each worker has one core, so its libraries must not start a thread for every core.
ONE_THREAD = dict.fromkeys(
    [
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"),
        *("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"),
    ],
    "1",
)
RETRIES = 2  # after a worker dies; more would only repeat a job that kills its worker


class Job[Result](Protocol):
    def result(self) -> Result: ...


class Pool(Protocol):
    def start[Result](self, function: Callable[..., Result], *arguments: Any) -> Job[Result]: ...

    def close(self) -> None:
        """Stop what was started, busy or not."""


def core_count() -> int:
    """The cores that this process may use, within its affinity and container quota."""
    return int(loky.cpu_count())


class LocalPool:
    """A process for each core. If one dies, loky stops them all, and their jobs start again."""

    def __init__(self, environment: Mapping[str, str] = ONE_THREAD) -> None:
        self.cleanup = contextlib.ExitStack()
        self.environment = {
            **environment,
            "TMPDIR": str(self.cleanup.enter_context(scratch_folder())),
        }
        self.executor = new_executor(self.environment)
        self.uncollected: dict[LocalJob[Any], None] = {}  # in order
        self.failures = 0

    def start[Result](self, function: Callable[..., Result], *arguments: Any) -> Job[Result]:
        job = LocalJob(self, function, arguments)
        self.uncollected[job] = None
        return job

    def recover(self, error: BrokenExecutor) -> None:
        self.failures += 1
        if self.failures > RETRIES:
            raise error
        self.executor.shutdown(kill_workers=True)
        self.executor = new_executor(self.environment)
        for job in self.uncollected:
            if isinstance(job.future.exception(), BrokenExecutor):
                job.submit()

    def close(self) -> None:
        with self.cleanup:
            self.executor.shutdown(kill_workers=True)


class LocalJob[Result]:
    future: Future[Result]

    def __init__(self, pool: LocalPool, function: Callable[..., Result], arguments: Any) -> None:
        self.pool, self.function, self.arguments = pool, function, arguments
        self.submit()

    def submit(self) -> None:
        try:
            with children_deaf_to_stops():  # this is when loky starts its workers
                self.future = self.pool.executor.submit(self.function, *self.arguments)
        except BrokenExecutor as error:
            self.future = Future()
            self.future.set_exception(error)

    def result(self) -> Result:
        while isinstance(error := self.future.exception(), BrokenExecutor):
            self.pool.recover(error)
        self.pool.uncollected.pop(self, None)
        self.pool.failures = 0
        return self.future.result()


def new_executor(environment: Mapping[str, str]) -> Any:
    # loky replaces a worker that has grown, between jobs. That is welcome, and no news to a user.
    warnings.filterwarnings("ignore", "A worker was restarted", UserWarning)
    start_resource_trackers()
    return loky.ProcessPoolExecutor(core_count(), env=environment)


def start_resource_trackers() -> None:
    """These helper processes free the semaphores of a program that was killed. Left to start
    themselves, they would warn as they did it, and would not survive a SIGHUP.
    """
    sys.warnoptions.append("ignore:resource_tracker")  # which they inherit
    for tracker in (multiprocessing.resource_tracker, loky.backend.resource_tracker):
        with children_deaf_to_stops():
            tracker.ensure_running()
    sys.warnoptions.pop()


NEW_POOL = contextvars.ContextVar[Callable[[], Pool]]("NEW_POOL", default=LocalPool)


@contextlib.contextmanager
def jobs_on(cluster: str | None) -> Iterator[None]:
    """Within this block, `Workers` are those of the Ray cluster at that address, if any."""
    if not cluster:
        yield
        return
    from connectx.system.cluster import RayPool, connected_to

    with connected_to(cluster, ONE_THREAD):
        token = NEW_POOL.set(lambda: RayPool(RETRIES))
        try:
            yield
        finally:
            NEW_POOL.reset(token)


class Workers:
    """Leaving the `with` block stops them, busy or not."""

    def __init__(self) -> None:
        self.pool = NEW_POOL.get()()
        self.start = self.pool.start

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.close()

    def map[Argument, Result](
        self, function: Callable[[Argument], Result], arguments: Iterable[Argument]
    ) -> Iterator[Result]:
        """Start a job for each argument now, and yield the results in order."""
        jobs = [self.start(function, argument) for argument in arguments][::-1]
        return (jobs.pop().result() for _ in range(len(jobs)))
