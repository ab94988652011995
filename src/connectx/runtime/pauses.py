"""Two sources of long pauses, held off for the length of a move."""

import contextlib
import ctypes
import functools
import gc
from collections.abc import Callable, Iterator

import numpy as np


@contextlib.contextmanager
def no_garbage_collection() -> Iterator[None]:
    """A full collection can take longer than the clock has left."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """On a busy or rationed CPU, a small product waits far longer for threads than they save."""
    get_threads, set_threads = blas_thread_controls()
    threads = get_threads()
    set_threads(1)
    try:
        yield
    finally:
        set_threads(threads)


@functools.cache
def blas_thread_controls() -> tuple[Callable[[], int], Callable[[int], None]]:
    """Those of the OpenBLAS in numpy's wheels. Any other BLAS is left alone."""
    try:
        blas = ctypes.CDLL(np.linalg._umath_linalg.__file__)
        return blas.scipy_openblas_get_num_threads64_, blas.scipy_openblas_set_num_threads64_
    except (AttributeError, OSError):
        return lambda: 1, lambda _: None
