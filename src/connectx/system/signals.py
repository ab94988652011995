"""Being told to stop: by Ctrl-C, by a scheduler (SIGTERM), or by a closed terminal (SIGHUP)."""

import contextlib
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
REMINDER_SECONDS = 0.5

Handler = Callable[[int, Any], None]


@contextlib.contextmanager
def handled_by(handler: Handler, numbers: Iterable[int] = STOP_SIGNALS) -> Iterator[None]:
    """A signal that is being ignored, as under `nohup`, stays so."""
    is_main = threading.current_thread() is threading.main_thread()  # no other may set a handler
    with contextlib.ExitStack() as restore:
        for number in numbers if is_main else ():
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield


def is_second_ctrl_c(number: int, earlier: list[int]) -> bool:
    """That means "do not wait". The other two are often delivered twice, and mean no more."""
    return number == signal.SIGINT and number in earlier


@contextlib.contextmanager
def stops_deferred() -> Iterator[list[int]]:
    """Deliver a stop only when the block ends. Yields the signals that are waiting."""
    waiting: list[int] = []

    def note(number: int, _: Any) -> None:
        if is_second_ctrl_c(number, waiting):
            waiting.clear()
            raise KeyboardInterrupt
        waiting.append(number)

    try:
        with handled_by(note):
            yield waiting
    finally:
        if waiting:
            signal.raise_signal(waiting[0])


@contextlib.contextmanager
def stops_as_interrupts() -> Iterator[list[int]]:
    """Make every stop raise KeyboardInterrupt. Yields the signals that have come.

    A destructor or a library can swallow the exception, so it is raised again until it gets out.
    """
    received: list[int] = []
    report_unraisable = sys.unraisablehook

    def interrupt(number: int, _: Any) -> None:
        is_urgent = is_second_ctrl_c(number, received)
        received.append(number)
        signal.setitimer(signal.ITIMER_REAL, REMINDER_SECONDS)
        if is_urgent or not was_interrupted(sys.exception()):  # else it is cleaning up already
            raise KeyboardInterrupt

    sys.unraisablehook = lambda failure: None if received else report_unraisable(failure)
    with handled_by(interrupt, (*STOP_SIGNALS, signal.SIGALRM)):
        try:
            yield received
        finally:
            sys.unraisablehook = report_unraisable
            if received:
                signal.setitimer(signal.ITIMER_REAL, 0)


def was_interrupted(error: BaseException | None) -> bool:
    """Is it an interrupt, or an error that one led to?"""
    if error is None:
        return False
    return isinstance(error, KeyboardInterrupt) or was_interrupted(error.__context__)


@contextlib.contextmanager
def children_deaf_to_stops() -> Iterator[None]:
    """Processes started in this block leave stops to their parent, from their first instruction."""
    with stops_deferred():  # or another thread would take the signal on this one's behalf
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)
