"""Compiling kernels for the tools, which unlike a packed file can keep machine code on disk."""

import functools
import hashlib
from pathlib import Path

from connectx import runtime
from connectx.runtime.jit import Function, compile_entry
from connectx.runtime.rules.board import Shape
from connectx.runtime.solver.native import NativeProve, numba_prove


@functools.cache
def kernel_digest() -> str:
    """Keys the cache, since numba itself watches only an entry's own file."""
    sources = sorted(Path(runtime.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]


def cache_key(shape: Shape) -> str:
    return "_".join(map(str, ["", kernel_digest(), *shape.sizes]))


def cached_prove(shape: Shape) -> NativeProve:
    return numba_prove(shape, cache_key(shape))


def compiled_for(shape: Shape, entry: Function) -> Function:
    """`entry` closes over `shape`. A board too large for a word stays with the interpreter."""
    if not shape.fits_word:
        return entry
    return compile_entry(entry, cache_key(shape))
