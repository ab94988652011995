"""Solving that goes on only while the page keeps asking, so stale work drops out by itself."""

import contextlib
import threading
import time
from collections.abc import Iterator
from typing import Any

from connectx.oracle import shared_solver
from connectx.runtime.rules.board import Shape

SLICE_SECONDS = 0.1
SOLVER_LOCKS: dict[Shape, threading.Lock] = {}
COMPILER_LOCK = threading.Lock()
COMPILED_SHAPES: set[Shape] = set()

Findings = dict[str, Any]


class Piecework:
    """Each of `findings` is more complete than the last. The first must need no solver."""

    def __init__(self, findings: Iterator[Findings], shape: Shape) -> None:
        self.findings, self.lock = findings, solver_lock(shape)
        self.latest, self.working, self.was_asked = next(findings), True, False

    def advance(self) -> Findings:
        """The first call answers at once. Each later one works for a slice, if it gets a turn."""
        if self.working and self.was_asked:
            with turn_at(self.lock) as has_turn:
                if has_turn:
                    self.work_until(time.monotonic() + SLICE_SECONDS)
        self.was_asked = True
        return {"working": self.working} | self.latest

    def work_until(self, deadline: float) -> None:
        for findings in self.findings:
            self.latest = findings
            if time.monotonic() > deadline:
                return
        self.working = False


def solver_lock(shape: Shape) -> threading.Lock:
    """A shape's shared solver serves one thread at a time."""
    return SOLVER_LOCKS.setdefault(shape, threading.Lock())


@contextlib.contextmanager
def turn_at(lock: threading.Lock) -> Iterator[bool]:
    """Nobody queues for long: a page that still wants its answer asks again."""
    has_turn = lock.acquire(timeout=SLICE_SECONDS)
    try:
        yield has_turn
    finally:
        if has_turn:
            lock.release()


def needs_compiling(shape: Shape) -> bool:
    return shape.compiles and shape not in COMPILED_SHAPES


def compile_solver(shape: Shape) -> Iterator[None]:
    """It takes seconds and cannot be stopped, so it must not start for a size that was passed."""
    while needs_compiling(shape):
        yield
        with turn_at(COMPILER_LOCK) as has_turn:
            if has_turn:
                shared_solver(shape)
                COMPILED_SHAPES.add(shape)
