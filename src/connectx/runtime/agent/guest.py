"""The user's own agent, in a process of its own, where it can crash or be cut off without harm."""

import contextlib
import gc
import io
import operator
import os
import random
import signal
import sys
import time
import traceback
import weakref
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any

import numpy as np

GUEST_FILE = "your agent"  # in tracebacks
LOADED = "loaded"
ORPHAN_SECONDS = 120  # a process that is stuck ends itself, in case nothing is left to end it
GUEST_LOG_CHARACTERS = 10_000


class GuestError(Exception):
    """It gave no move. The message completes "your agent ..."."""


class Guest:
    """A fork, so that the agent finds what it would in Kaggle's own process."""

    def __init__(self, source: str) -> None:
        self.pipe, far_end = Pipe()
        self.is_loaded, seed = False, random.getrandbits(32)
        if not (pid := os.fork()):
            try:
                self.pipe.close()
                serve_as_guest(source, far_end, seed)
            finally:
                os._exit(0)
        far_end.close()
        self.end = weakref.finalize(self, end_process, pid, os.getpid())

    def ask(self, observation: dict[str, Any], configuration: dict[str, Any]) -> None:
        """It starts to think, once it has loaded."""
        self.question = observation, configuration
        if self.is_loaded:
            with contextlib.suppress(OSError):  # it has died, as `answer` will find
                self.pipe.send(self.question)

    def answer(self, deadline: float) -> int:
        try:
            if not self.is_loaded:
                if not self.pipe.poll(max(deadline - time.monotonic(), 0)):
                    raise GuestError("is still loading")
                self.is_loaded = self.pipe.recv() == LOADED
                if time.monotonic() > deadline:
                    raise GuestError("has only just loaded")
                self.ask(*self.question)
            if not self.pipe.poll(max(deadline - time.monotonic(), 0)):
                self.end()
                raise GuestError("took too long")
            move, failure, output, log = self.pipe.recv()
        except (EOFError, OSError) as error:
            self.end()
            raise GuestError("ended its process") from error
        sys.stdout.write(output)
        sys.stderr.write(log)
        if failure:
            raise GuestError(failure)
        return move


def end_process(pid: int, parent: int) -> None:
    if os.getpid() == parent:  # a later fork inherits this duty, but not the child
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)


class GuestStruct(dict[str, Any]):
    """Kaggle's observations answer to both `.board` and `["board"]`."""

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self.__dict__ = self


def serve_as_guest(source: str, pipe: Connection, seed: int) -> None:
    gc.enable()
    random.seed(seed)
    np.random.seed(seed)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    sys.stdout, sys.stderr = streams = io.StringIO(), io.StringIO()
    signal.alarm(ORPHAN_SECONDS)
    function, failure = attempted(last_callable, source)
    pipe.send(LOADED)
    while True:
        signal.alarm(0)
        arguments = list(map(GuestStruct, pipe.recv()))
        signal.alarm(ORPHAN_SECONDS)
        reply = (None, failure) if failure else attempted(column_from, function, arguments)
        pipe.send((*reply, *(stream.getvalue()[-GUEST_LOG_CHARACTERS:] for stream in streams)))
        for stream in streams:
            stream.truncate(stream.seek(0))


def last_callable(source: str) -> Callable[..., Any]:
    """As Kaggle loads a file."""
    namespace: dict[str, Any] = {}
    exec(compile(source, GUEST_FILE, "exec"), namespace)
    return [value for value in namespace.values() if callable(value)][-1]


def column_from(function: Callable[..., Any], arguments: list[GuestStruct]) -> int:
    count = function.__code__.co_argcount if hasattr(function, "__code__") else None
    return int(operator.index(function(*arguments[:count])))


def attempted(function: Callable[..., Any], *arguments: Any) -> tuple[Any, str]:
    """Its result, or else what went wrong."""
    try:
        return function(*arguments), ""
    except BaseException as error:  # SystemExit too
        frames = traceback.extract_tb(error.__traceback__)
        places = [f" at line {frame.lineno}" for frame in frames if frame.filename == GUEST_FILE]
        return None, f"failed{''.join(places[-1:])} with {type(error).__name__}: {error!s:.200}"
