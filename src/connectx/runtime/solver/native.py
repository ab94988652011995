"""The search as native code, called through ctypes whether numba compiled it now or earlier."""

import ctypes
import functools
import threading
from collections.abc import Callable
from typing import Any

from connectx.runtime.jit import compile_c_entry
from connectx.runtime.rules.board import Shape
from connectx.runtime.solver.guide import GUIDE_FIELDS
from connectx.runtime.solver.node import NODE_FIELDS, tree_size
from connectx.runtime.solver.proof import PROGRESS_FIELDS, prove
from connectx.runtime.solver.table import TABLE_ENTRIES

# It takes the addresses of the table, tree, guides, journal and progress, and then how many guides
# and how many nodes of journal there are.
NativeProve = Callable[..., int]
NATIVE_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 5, *[ctypes.c_int64] * 2)
COMPILING = threading.Lock()  # or each thread would compile, some with kernels yet to register


def numba_prove(shape: Shape, cache_key: str = "") -> NativeProve:
    with COMPILING:
        return NATIVE_PROTOTYPE(compile_prove(shape, cache_key).address)


@functools.cache
def compile_prove(shape: Shape, cache_key: str = "") -> Any:
    from numba import carray, from_dtype
    from numba.types import CPointer, int64

    nodes = tree_size(shape)

    def entry(
        table: Any, tree: Any, guides: Any, journal: Any, progress: Any, guided: int, room: int
    ) -> int:
        return prove(
            shape,
            carray(table, TABLE_ENTRIES),
            carray(tree, nodes),
            carray(guides, guided),
            carray(journal, room),
            carray(progress, 1)[0],
        )

    records = map(from_dtype, (NODE_FIELDS, GUIDE_FIELDS, NODE_FIELDS, PROGRESS_FIELDS))
    signature = int64(CPointer(int64), *map(CPointer, records), int64, int64)
    return compile_c_entry(entry, signature, cache_key)
