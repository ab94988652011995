"""Gets the agent the best solver that it can have: machine code, numba, or the interpreter."""

import sys
import threading
import time
from collections.abc import Callable, Mapping

import numpy as np

from connectx.runtime.rules.board import Shape
from connectx.runtime.solver.book import Book
from connectx.runtime.solver.machine_code import check_machine, machine_code_solver
from connectx.runtime.solver.native import NativeProve, numba_prove
from connectx.runtime.solver.solver import CompiledSolver, Solver

# How the agent's lines on stderr start. Kaggle keeps them in the episode's log.
SOLVER_LINE, FALLBACK_LINE = "connectx solver: ", "connectx fallback: "
MACHINE_CODE, NUMBA, INTERPRETER, NO_SOLVER = "machine code", "numba", "interpreter", "none"

# Importing numba can stall every thread for a while, so only a clock with room to spare starts it.
SECONDS_TO_START_COMPILING = 5.0

Compiler = Callable[[Shape], NativeProve]


class SolverLoader:
    """Holds the solver for the latest shape. Only one thread at a time may use it."""

    def __init__(
        self,
        book: Book | None,
        guide: Mapping[str, np.ndarray],
        read_machine_code: Callable[[], np.ndarray] | None = None,
        compile_search: Compiler = numba_prove,
    ) -> None:
        self.book, self.guide = book, guide
        self.read_machine_code, self.compile_search = read_machine_code, compile_search
        self.current: Compilation | None = None
        self.why_no_machine_code = ""

    def solver(self, shape: Shape, deadline: float) -> Solver:
        """It waits for numba until the deadline at most."""
        if self.current is None or self.current.solver.shape != shape:
            self.current = Compilation(self.ready_made(shape), self.guide, self.compile_search)
        if shape.compiles and not isinstance(self.current.solver, CompiledSolver):
            self.current.await_until(deadline)
        return self.current.solver

    def ready_made(self, shape: Shape) -> Solver:
        """The best that needs no compiling."""
        self.why_no_machine_code = ""
        try:
            if not self.read_machine_code:
                raise RuntimeError("none was given")
            check_machine(shape)
            return machine_code_solver(self.read_machine_code(), self.book, self.guide)
        except Exception as error:
            self.why_no_machine_code = f"{error!s:.200}" or type(error).__name__
            return Solver(shape, self.book)

    def describe(self) -> str:
        """Which solver the latest call gave."""
        assert self.current
        if not self.why_no_machine_code:
            return MACHINE_CODE
        name = NUMBA if isinstance(self.current.solver, CompiledSolver) else INTERPRETER
        return f"{name} (the machine code cannot run: {self.why_no_machine_code})"


class Compilation(threading.Thread):
    """Replaces an interpreted solver with a compiled one, on a thread, so no wait is endless."""

    def __init__(
        self, solver: Solver, guide: Mapping[str, np.ndarray], compile_search: Compiler
    ) -> None:
        super().__init__(daemon=True)
        self.solver, self.guide, self.compile_search = solver, guide, compile_search
        self.obstacle = "no time to compile"

    def run(self) -> None:
        self.obstacle = "still compiling"
        try:
            shape, book = self.solver.shape, self.solver.book
            native_prove = self.compile_search(shape)
            self.solver = CompiledSolver(shape, native_prove, book, self.guide)
            self.obstacle = ""
        except Exception as error:
            self.obstacle = f"numba failed with {error!r:.300}"

    def await_until(self, deadline: float) -> None:
        if self.ident is None and deadline - time.monotonic() >= SECONDS_TO_START_COMPILING:
            self.start()
        if self.is_alive():
            self.join(deadline - time.monotonic())
        if self.obstacle:
            report_fallback(f"{self.obstacle}; playing with numpy alone")


def report_fallback(message: str) -> None:
    sys.stderr.write(f"{FALLBACK_LINE}{message}\n")  # in one piece, which `print` is not
