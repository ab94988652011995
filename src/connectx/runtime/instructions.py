"""What a processor does in an instruction or two, as plain functions that numba learns to emit."""

import functools
from collections.abc import Callable
from typing import Any

from connectx.runtime.double_words import teach_numba_double_words


def count_bits(bits: int) -> int:
    return bits.bit_count()


def bit_length(bits: int) -> int:
    return bits.bit_length()


def lowest_bit_index(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def as_word(bits: int) -> int:
    """Where only the low word of a double word matters."""
    return bits


def remainder(bits: int, divisor: int) -> int:
    """Unlike `%`, it has no sign to correct. The divisor must be under 2**31."""
    return bits % divisor


def prefetch(array: Any, index: int) -> None:
    """Start loading `array[index]` into the cache. The interpreter has no use for the hint."""


@functools.cache
def teach_numba_instructions() -> None:
    from llvmlite.ir import IntType
    from numba import types
    from numba.core.cgutils import false_bit, true_bit
    from numba.extending import lower_builtin, type_callable

    def teach(function: Callable[[int], int], emit: Callable[[Any, Any], Any]) -> None:
        """It takes a word or a double word, and gives a word."""
        type_callable(function)(lambda _: lambda bits: types.int64)
        lower_builtin(function, types.Integer)(
            lambda _, code, __, args: code.trunc(emit(code, *args), IntType(64))
        )

    teach_numba_double_words()
    teach(count_bits, lambda code, bits: code.ctpop(bits))
    teach(bit_length, lambda code, n: code.sub(n.type(n.type.width), code.ctlz(n, false_bit)))
    teach(lowest_bit_index, lambda code, bits: code.cttz(bits, true_bit))
    teach(as_word, lambda _, bits: bits)
    type_callable(remainder)(lambda _: lambda bits, divisor: types.int64)
    lower_builtin(remainder, types.Integer, types.int64)(emit_remainder)
    type_callable(prefetch)(lambda _: lambda array, index: types.none)
    lower_builtin(prefetch, types.Array, types.int64)(emit_prefetch)


def emit_remainder(_: Any, code: Any, __: Any, arguments: Any) -> Any:
    """A word at a time: LLVM turns that into multiplications, but would call out to divide more."""
    bits, divisor = arguments
    word = divisor.type
    low = code.urem(code.trunc(bits, word), divisor)
    if bits.type == word:
        return low
    high = code.urem(code.trunc(code.lshr(bits, bits.type(word.width)), word), divisor)
    high_unit = code.add(code.urem(word(-1), divisor), word(1))  # what 2**64 leaves
    return code.urem(code.add(code.mul(high, high_unit), low), divisor)


def emit_prefetch(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
    from llvmlite import ir
    from numba.core import cgutils

    array, index = arguments
    data = context.make_array(signature.args[0])(context, code, array).data
    address = code.bitcast(code.gep(data, [index]), cgutils.voidptr_t)
    for_reading, keep_close, is_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
    operands = [address, for_reading, keep_close, is_data]
    prototype = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
    instruction = cgutils.get_or_insert_function(code.module, prototype, "llvm.prefetch.p0")
    code.call(instruction, operands)
    return context.get_dummy_value()
