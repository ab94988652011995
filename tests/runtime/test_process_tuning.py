import gc

import numpy as np
import pytest

from connectx.runtime.process_tuning import (
    blas_thread_controls,
    no_garbage_collection,
    one_blas_thread,
)

BLAS = np.show_config("dicts")["Build Dependencies"]["blas"]["name"]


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
