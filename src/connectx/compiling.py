"""Compiling kernels for the tools, which unlike a packed file can keep machine code on disk."""

import functools
import zlib
from pathlib import Path

from connectx import runtime
from connectx.runtime.jit import Function, compile_entry
from connectx.runtime.rules.board import Shape
from connectx.runtime.solver.native import NativeProve, numba_prove


def digest_of(*patterns: str, salt: str = "") -> str:
    """Of the runtime's source files that match."""
    folder = Path(runtime.__file__).parent
    sources = [path.read_text("utf-8") for each in patterns for path in sorted(folder.glob(each))]
    return f"{zlib.crc32(''.join([salt, *sources]).encode()):08x}"  # hashlib is slow to load


@functools.cache
def kernel_digest() -> str:
    """Keys the cache, since numba itself watches only an entry's own file."""
    return digest_of("**/*.py")


def cache_key(shape: Shape) -> str:
    return "_".join(map(str, ["", kernel_digest(), *shape.sizes]))


def cached_prove(shape: Shape) -> NativeProve:
    return numba_prove(shape, cache_key(shape))


def compiled_for(shape: Shape, entry: Function) -> Function:
    """`entry` closes over `shape`. A board too large to compile stays with the interpreter."""
    return compile_entry(entry, cache_key(shape)) if shape.compiles else entry
