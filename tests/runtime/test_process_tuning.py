import gc
import platform
import subprocess
import sys

import numpy as np
import pytest

from connectx.runtime.process_tuning import (
    blas_thread_controls,
    no_garbage_collection,
    one_blas_thread,
)

BLAS = np.show_config("dicts")["Build Dependencies"]["blas"]["name"]
LIBC, LIBC_VERSION = platform.libc_ver()
COUNT_PAGE_FAULTS = """
import resource, threading
from connectx.runtime.process_tuning import keep_freed_memory

def fill_and_free():
    bytearray(60_000_000)
    before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
    bytearray(60_000_000)
    print(resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before)

keep_freed_memory()
threading.Thread(target=fill_and_free).start()
"""


@pytest.mark.skipif(LIBC != "glibc" or LIBC_VERSION < "2.36", reason="others keep smaller blocks")
def test_a_large_temporary_of_a_thread_is_paged_in_only_once():
    assert int(subprocess.check_output([sys.executable, "-c", COUNT_PAGE_FAULTS])) < 10


def test_garbage_collection_is_held_off_only_for_the_block():
    with no_garbage_collection():
        assert not gc.isenabled()
    assert gc.isenabled()


@pytest.mark.skipif(BLAS != "scipy-openblas", reason="any other BLAS is left alone")
def test_blas_has_one_thread_only_for_the_block():
    get_threads, set_threads = blas_thread_controls()
    before = get_threads()
    set_threads(3)
    with one_blas_thread(), one_blas_thread():
        during = get_threads()
    assert (during, get_threads()) == (1, 3)
    set_threads(before)
