"""Gets the agent the best solver that its machine and its clock allow."""

import sys
import threading
import time
from collections.abc import Mapping

import numpy as np

from connectx.runtime.board import Shape
from connectx.runtime.book import Book
from connectx.runtime.clock import Clock
from connectx.runtime.solver import CompiledSolver, Solver

# Importing numba can stall every thread for a while, so only a clock with room to spare starts it.
SECONDS_TO_START_COMPILING = 5.0


class SolverSupply:
    """Holds the solver for the latest shape. It compiles on a thread, so no wait is endless."""

    def __init__(self, book: Book | None, guide: Mapping[str, np.ndarray], cache_key: str = ""):
        self.book, self.guide, self.cache_key = book, guide, cache_key
        self.current: Compilation | None = None

    def solver(self, shape: Shape, clock: Clock) -> Solver:
        if self.current is None or self.current.solver.shape != shape:
            self.current = Compilation(Solver(shape, self.book), self.guide, self.cache_key)
        if shape.fits_word:
            self.current.await_within(clock)
        return self.current.solver


class Compilation(threading.Thread):
    """Replaces an interpreted solver with a compiled one."""

    def __init__(self, solver: Solver, guide: Mapping[str, np.ndarray], cache_key: str) -> None:
        super().__init__(daemon=True)
        self.solver, self.guide, self.cache_key = solver, guide, cache_key
        self.obstacle = "no time to compile"

    def run(self) -> None:
        self.obstacle = "still compiling"
        try:
            shape, book = self.solver.shape, self.solver.book
            self.solver = CompiledSolver(shape, book, self.guide, self.cache_key)
            self.obstacle = ""
        except Exception as error:
            self.obstacle = f"numba failed with {error!r:.300}"

    def await_within(self, clock: Clock) -> None:
        if self.ident is None and clock.free + clock.credit >= SECONDS_TO_START_COMPILING:
            self.start()
        if self.is_alive():
            self.join(clock.deadline(0.5, borrow=True) - time.monotonic())
        if self.obstacle:
            report_fallback(f"{self.obstacle}; playing with numpy alone")


def report_fallback(message: str) -> None:
    """Kaggle keeps stderr in the episode's log."""
    print(f"connectx fallback: {message}", file=sys.stderr)
