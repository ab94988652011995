"""The search as native code, called through ctypes whether numba compiled it now or earlier."""

import ctypes
import functools
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from connectx.runtime.jit import compile_c_entry, record_dtype, register_kernels
from connectx.runtime.rules.board import Shape
from connectx.runtime.solver.guide import GUIDE_FIELDS
from connectx.runtime.solver.node import Node, Option
from connectx.runtime.solver.proof import PROGRESS_FIELDS, prove
from connectx.runtime.solver.table import ENDGAME_ENTRIES, MAIN_ENTRIES, Regions

# It takes the addresses of the table's two regions, the claims, line, options, guides, journal and
# progress, and then how many claims, guides and nodes of journal there are.
NativeProve = Callable[..., int]
NATIVE_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 8, *[ctypes.c_int64] * 3)
COMPILING = threading.Lock()  # or each thread would compile, some with kernels yet to register


def numba_prove(shape: Shape, cache_key: str = "") -> NativeProve:
    with COMPILING:
        return NATIVE_PROTOTYPE(compile_prove(shape, cache_key).address)


@functools.cache
def compile_prove(shape: Shape, cache_key: str = "") -> Any:
    from numba import carray, from_dtype
    from numba.types import CPointer, int64

    def entry(  # type: ignore[no-untyped-def]
        main, endgames, claims, line, options, guides, journal, progress, claimed, guided, room
    ) -> int:
        state = carray(progress, 1)[0]
        return prove(
            shape,
            Regions(carray(main, MAIN_ENTRIES), carray(endgames, ENDGAME_ENTRIES), state.main_bits),
            carray(claims, claimed),
            carray(line, shape.cells + 1),
            carray(options, shape.cells * shape.columns),
            carray(guides, guided),
            carray(journal, room),
            state,
        )

    register_kernels()
    word = shape.word
    node, option = record_dtype(Node, word), record_dtype(Option, word)
    arrays = (word, word, np.dtype(np.int64), node, option, GUIDE_FIELDS, node, PROGRESS_FIELDS)
    signature = int64(*(CPointer(from_dtype(each)) for each in arrays), int64, int64, int64)
    return compile_c_entry(entry, signature, cache_key)
