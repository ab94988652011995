import gc

from connectx.runtime.process_tuning import (
    blas_thread_controls,
    no_garbage_collection,
    one_blas_thread,
)


def test_pauses_are_held_off_only_for_the_block():
    get_threads, _ = blas_thread_controls()
    before = get_threads()
    with no_garbage_collection(), one_blas_thread():
        assert (gc.isenabled(), get_threads()) == (False, 1)
    assert (gc.isenabled(), get_threads()) == (True, before)
