"""Translates a function of `keras.ops`, called on a model's tensors, into the runtime's steps."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from connectx.models.backend import keras
from connectx.models.program import Instruction, Size, affine, raised_to, unsupported
from connectx.models.steps import own_axes, rearrangement, reduction, relu

# By the name of Keras's class for each.
PAIRWISE = {
    "Add": "add",
    "Subtract": "subtract",
    "Multiply": "multiply",
    "Divide": "divide",
    "TrueDivide": "divide",
    "Maximum": "maximum",
    "Minimum": "minimum",
    "Equal": "equal",
    "Greater": "greater",
    "Less": "less",
}
ELEMENTWISE = {
    "Relu": "relu",
    "Relu6": "relu6",
    "Selu": "selu",
    "Silu": "silu",
    "HardSilu": "hard_silu",
    "Softplus": "softplus",
    "Softsign": "softsign",
    "Tanh": "tanh",
    "Sigmoid": "sigmoid",
    "HardSigmoid": "hard_sigmoid",
    "Exp": "exponential",
    "Log": "log",
    "Abs": "absolute",
    "Absolute": "absolute",
}
REDUCTIONS = {"Mean": "mean_over", "Sum": "sum_over", "Max": "max_over", "Min": "min_over"}
REARRANGEMENTS = ("Reshape", "Transpose", "ExpandDims", "Squeeze", "GetItem", "Flip", "Pad", "Tile")


def cast(function: Any, _: Size) -> list[Instruction]:
    dtype = getattr(function, "dtype", None) or function._dtype
    if dtype not in ("float32", "float64"):
        raise unsupported(function.name, f"a cast to {dtype} is")
    return []


WITH_OPTIONS: dict[str, Callable[[Any, Size], list[Instruction]]] = {
    "ReLU": relu,
    "LeakyRelu": lambda function, _: [("leaky_relu", {"slope": float(function.negative_slope)})],
    "Elu": lambda function, _: [("elu", {"alpha": float(function.alpha)})],
    "Gelu": lambda function, _: [("gelu", {"approximate": bool(function.approximate)})],
    "Softmax": lambda function, size: [("softmax", {"axis": own_axes(function, size)})],
    "LogSoftmax": lambda function, size: [("log_softmax", {"axis": own_axes(function, size)})],
    "Concatenate": lambda function, size: [("concatenate", {"axis": own_axes(function, size)[0]})],
    "Clip": lambda function, _: [("clip", {"low": function.x_min, "high": function.x_max})],
    "Negative": lambda *_: [affine(-1)],
    "Square": lambda *_: [raised_to(2)],
    "Sqrt": lambda *_: [raised_to(0.5)],
    "Cast": cast,
}
FUNCTIONS = {*PAIRWISE, *ELEMENTWISE, *REDUCTIONS, *REARRANGEMENTS, *WITH_OPTIONS, "Power"}


def translate_call(call: Any) -> tuple[list[Instruction], list[Any]]:
    """The steps, and the operands of the first: Keras's tensors, or numpy's constants."""
    function, tensors = call.operation, list(call.input_tensors)
    kind, size = type(function).__name__, tuple(tensors[0].shape[1:])
    arguments = [*call.arguments.args, *call.arguments.kwargs.values()]
    if kind in PAIRWISE:
        return [(PAIRWISE[kind], {})], [operand(one, call) for one in arguments]
    if kind == "Power" and isinstance(arguments[1], int | float):
        return [raised_to(arguments[1])], tensors
    if kind in ELEMENTWISE:
        return [(ELEMENTWISE[kind], {})], tensors
    if kind in REDUCTIONS:
        return reduction(REDUCTIONS[kind], own_axes(function, size), function, size), tensors
    if kind in REARRANGEMENTS:
        return rearrangement(function, size, *arguments[1:]), tensors
    if kind in WITH_OPTIONS:
        return WITH_OPTIONS[kind](function, size), tensors
    raise unsupported(function.name, f"this use of {kind} is")


def operand(argument: Any, call: Any) -> Any:
    if isinstance(argument, keras.KerasTensor):
        return argument
    constant = np.asarray(argument)
    if constant.ndim < len(call.output_tensors[0].shape):
        return constant
    if constant.size > math.prod(constant.shape[1:]):
        raise unsupported(call.operation.name, "a constant for each position of a batch is")
    return constant[0]
