"""Three sources of lost time: paging, garbage collection and idle threads."""

import contextlib
import ctypes
import functools
import gc
from collections.abc import Callable, Iterator

import numpy as np

M_TOP_PAD, M_MMAP_THRESHOLD = -2, -3  # options of glibc's mallopt
THREAD_HEAP_BYTES = 64 << 20  # a thread's heaps come in this size, so no larger block can be kept


@functools.cache
def keep_freed_memory() -> None:
    """Stop glibc from returning each large temporary to the system, to be paged in again.

    Encoding a batch is four times as quick for it.
    """
    with contextlib.suppress(AttributeError):  # macOS has no mallopt
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_TOP_PAD, THREAD_HEAP_BYTES)
        if not mallopt(M_MMAP_THRESHOLD, THREAD_HEAP_BYTES):
            mallopt(M_MMAP_THRESHOLD, THREAD_HEAP_BYTES // 2)  # the most that older glibc allows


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
    with contextlib.ExitStack() as restore:
        if (threads := get_threads()) > 1:  # else another thread may be here, and will restore it
            restore.callback(set_threads, threads)
            set_threads(1)
        yield


@functools.cache
def blas_thread_controls() -> tuple[Callable[[], int], Callable[[int], None]]:
    """Those of the OpenBLAS in numpy's wheels. Any other BLAS is left alone."""
    try:
        blas = ctypes.CDLL(np.linalg._umath_linalg.__file__)
        return blas.scipy_openblas_get_num_threads64_, blas.scipy_openblas_set_num_threads64_
    except (AttributeError, OSError):
        return lambda: 1, lambda _: None
