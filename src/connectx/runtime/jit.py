"""One source, two speeds: plain Python that numba compiles when it is there.

A `@kernel` stays an ordinary function, so it also runs on Python's unbounded integers, and often on
numpy arrays. To give the same answers each way, no kernel relies on overflow, or shifts by the
whole width of a word.
"""

from collections.abc import Callable
from typing import Annotated, Any, Protocol, TypeVar, get_type_hints

import numpy as np

from connectx.runtime.instructions import teach_numba_instructions

Function = TypeVar("Function", bound=Callable[..., Any])
Element = TypeVar("Element")
Bitboard = Annotated[int, "as wide as the board"]

# Kernels never allocate, so reference counting (`_nrt`) would be pure overhead.
JIT_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": True}
UNREGISTERED_KERNELS: list[Callable[..., Any]] = []


class Buffer(Protocol[Element]):
    """What a kernel indexes: a numpy array when compiled, and a list or a dict when interpreted."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int) -> Element: ...

    def __setitem__(self, index: int, element: Element) -> None: ...


def record_dtype(record: type, bitboard: Any = np.int64) -> np.dtype:
    """A kernel's record is an instance of that class when interpreted, and of this when compiled.

    An array in it is annotated with its element's type and its shape.
    """
    scalars = {int: np.int64, float: np.float64, Bitboard: bitboard}
    return np.dtype(
        [
            (name, scalars[kind]) if kind in scalars else (name, *kind.__metadata__)
            for name, kind in get_type_hints(record, include_extras=True).items()
        ]
    )


def kernel(function: Function) -> Function:
    """Let compiled code call `function`."""
    UNREGISTERED_KERNELS.append(function)
    return function


def compile_entry(entry: Function, cache_key: str = "") -> Function:
    """Compile `entry`, on its first call, with every kernel inlined into it.

    Inlining turns whatever `entry` closes over, such as the board's shape, into constants. With a
    `cache_key` the machine code is kept on disk. numba watches only the entry's own file, so the
    key has to change with any kernel.
    """
    import numba

    register_kernels()
    entry.__qualname__ += cache_key
    options = JIT_OPTIONS | {"nogil": True, "no_cfunc_wrapper": True}
    return numba.njit(entry, cache=bool(cache_key), **options)


def compile_c_entry(entry: Callable[..., int], signature: Any, cache_key: str = "") -> Any:
    """The same, but at once, and to a `cfunc`: code that needs no numba to call it."""
    import numba

    register_kernels()
    entry.__qualname__ += cache_key
    options = JIT_OPTIONS | {"_nrt": True}  # `carray` insists, though it has nothing to count
    return numba.cfunc(signature, cache=bool(cache_key), **options)(entry)


def register_kernels() -> None:
    from numba.extending import register_jitable

    options = JIT_OPTIONS | {"forceinline": True, "no_cfunc_wrapper": True}
    teach_numba_instructions()
    register = register_jitable(pipeline_class=kernel_compiler(), **options)
    while UNREGISTERED_KERNELS:
        register(UNREGISTERED_KERNELS.pop())


def kernel_compiler() -> type:
    """numba's compiler, leaving optimisation to the entry instead of repeating it at each level.

    That more than halves the compile. If numba renames the hook, only the saving is lost.
    """
    from numba.core.compiler import Compiler

    class KernelCompiler(Compiler):  # type: ignore[misc]
        def __init__(self, typing_context: Any, target_context: Any, _: Any, *rest: Any) -> None:
            library = target_context.codegen().create_library("kernel")
            library._optimize_final_module = lambda: None
            super().__init__(typing_context, target_context, library, *rest)

    return KernelCompiler
