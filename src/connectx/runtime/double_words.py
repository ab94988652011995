"""128-bit integers for numba, so that the kernels compile unchanged for boards of 64 to 127 bits.

LLVM has the arithmetic already. What is missing is numba's type for it, and numpy's.
"""

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

DOUBLE_WORD = np.dtype("V16")  # as numpy stores one: 16 bytes, the lowest first

# Each operator's name in Python, and its instruction's in llvmlite.
ARITHMETIC = {"and": "and_", "or": "or_", "xor": "xor", "add": "add", "sub": "sub", "mul": "mul"}
SHIFTS = {"lshift": "shl", "rshift": "ashr"}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<"}


class DoubleWord(int):
    """A constant that numba is to hold in 128 bits, and so too whatever is computed from it."""


def to_double_words(numbers: Iterable[int]) -> np.ndarray:
    data = b"".join(number.to_bytes(DOUBLE_WORD.itemsize, "little") for number in numbers)
    return np.frombuffer(data, DOUBLE_WORD)


@functools.cache
def teach_numba_double_words() -> None:
    from numba import types
    from numba.core.typeconv.rules import default_casting_rules
    from numba.extending import lower_builtin, type_callable, typeof_impl
    from numba.np.numpy_support import FROM_DTYPE

    # numba finds an integer type's dtype by its name.
    wide = types.Integer("V16", bitwidth=128, signed=True)
    FROM_DTYPE[DOUBLE_WORD] = wide  # type: ignore[index]
    default_casting_rules.safe(types.int64, wide)
    typeof_impl.register(DoubleWord)(lambda *_: wide)

    def teach(function: Any, operands: int, result: Any, emit: Callable[..., Any]) -> None:
        """If any operand is wide, all are widened."""
        signature = result(*[wide] * operands)

        def typer(left: Any, right: Any = None) -> Any:
            return signature if wide in (left, right) else None

        type_callable(function)(lambda _: typer)
        lower_builtin(function, *signature.args)(lambda _, code, __, args: emit(code, *args))

    for name, instruction in (ARITHMETIC | SHIFTS).items():
        for function in (f"__{name}__", f"__i{name}__"):
            teach(getattr(operator, function), 2, wide, emitter(instruction))
    for name, symbol in COMPARISONS.items():
        teach(getattr(operator, name), 2, types.boolean, emitter("icmp_signed", symbol))
    teach(operator.neg, 1, wide, emitter("neg"))
    teach(operator.invert, 1, wide, emitter("not_"))


def emitter(instruction: str, *first: str) -> Callable[..., Any]:
    return lambda code, *operands: getattr(code, instruction)(*first, *operands)
