"""Runs the search that numba compiled ahead of time, since the ladder cannot import numba.

A wrong instruction would end the process, so nothing is called before the machine is checked.
"""

import contextlib
import ctypes
import functools
import mmap
import platform
import sys
from collections.abc import Mapping

import numpy as np

from connectx.runtime.rules.board import LADDER, Shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import Book
from connectx.runtime.solver.native import NATIVE_PROTOTYPE, NativeProve
from connectx.runtime.solver.solver import CompiledSolver, Limit

# All that the code uses beyond plain x86-64, by numpy's name and by LLVM's. The rest of x86-64-v3
# gains under 1%, and numpy 2.0 cannot tell whether a CPU has it.
CPU_FEATURES = {"AVX2": "avx2", "FMA3": "fma", "POPCNT": "popcnt"}

# A question that takes the guide, both tables and a few thousand nodes.
KNOWN_MOVES, KNOWN_SCORE = (3, 5, 4, 4, 3, 1, 4, 3, 3, 6, 5, 2, 3, 0), 7
KNOWN_ANSWER_NODES = 100_000  # at most, however poor the guide


def is_x86_64_linux() -> bool:
    """A 32-bit Python on a 64-bit kernel is not."""
    pointer_bytes = ctypes.sizeof(ctypes.c_void_p)
    return (sys.platform, platform.machine(), pointer_bytes) == ("linux", "x86_64", 8)


def check_machine(shape: Shape) -> None:
    """Raises RuntimeError unless the code is for this board, this system and this CPU."""
    if shape != LADDER:
        raise RuntimeError(f"it is for {LADDER}")
    if not is_x86_64_linux():
        raise RuntimeError("it is for x86-64 Linux")
    # numpy has asked the CPU itself, where /proc/cpuinfo may be hidden or be an emulator's host's.
    from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]

    if missing := [name for name in CPU_FEATURES if not __cpu_features__.get(name)]:
        raise RuntimeError(f"this CPU lacks {' and '.join(missing)}")


def machine_code_solver(
    code: np.ndarray, book: Book | None, guide: Mapping[str, np.ndarray]
) -> CompiledSolver:
    """Only after `check_machine`. Raises RuntimeError unless the code loads and answers rightly."""
    solver = CompiledSolver(LADDER, executable(code), book, guide, zeros_in_small_pages)
    known = functools.reduce(Position.play, KNOWN_MOVES, Position(LADDER))
    try:
        is_right = solver.score(known, Limit(nodes=KNOWN_ANSWER_NODES)) == KNOWN_SCORE
    except TimeoutError:
        is_right = False
    if not is_right:
        raise RuntimeError("it got a known answer wrong")
    return solver


def executable(code: np.ndarray) -> NativeProve:
    """The code starts at its first byte, and refers to nothing outside itself."""
    try:
        access = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
        memory = mmap.mmap(-1, code.nbytes, mmap.MAP_PRIVATE, access)
    except OSError as error:
        raise RuntimeError("executable memory was refused") from error
    memory.write(code.tobytes())
    function = NATIVE_PROTOTYPE(ctypes.addressof(ctypes.c_char.from_buffer(memory)))
    vars(function)["memory"] = memory  # which is unmapped when nothing refers to it
    return function


def zeros_in_small_pages(size: int, dtype: np.dtype) -> np.ndarray:
    """numpy asks for huge pages. Whenever the table grew, a few nodes would then page in all the
    new part at once, which can take 75 ms, with no look at the clock.
    """
    memory = mmap.mmap(-1, size * dtype.itemsize, mmap.MAP_PRIVATE)
    with contextlib.suppress(OSError):  # a kernel without huge pages refuses the advice
        memory.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(memory, dtype)
