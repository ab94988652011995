"""Makes a process run as it would on a slower CPU."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator

RUNNING_SECONDS = 0.004


@contextlib.contextmanager
def slowed(process_group: int, factor: float) -> Iterator[None]:
    """Let the group run for only one part in `factor` of the time."""
    done = threading.Event()

    def throttle() -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):  # it has ended
            while factor > 1 and not done.wait(RUNNING_SECONDS):
                os.killpg(process_group, signal.SIGSTOP)
                done.wait((factor - 1) * RUNNING_SECONDS)
                os.killpg(process_group, signal.SIGCONT)

    thread = threading.Thread(target=throttle, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
