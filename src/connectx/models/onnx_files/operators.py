"""Translates one ONNX node into the runtime's steps. An operator is supported if it is named here.

The operators are specified at https://onnx.ai/onnx/operators.
"""

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.onnx_files.opening import Proto, import_onnx, inner_nodes, sources_of
from connectx.models.program import (
    ENDLESS,
    Instruction,
    affine,
    raised_to,
    rearranged,
    reshaped,
    transposed,
    unsupported,
)
from connectx.models.windows import (
    Sweep,
    average_pooling,
    convolution,
    max_pooling,
    on_channels_first,
)

if TYPE_CHECKING:
    from connectx.models.onnx_files.translation import OnnxProgram

RESHAPES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity")
NEVER_CONSTANT = ("Loop", "Scan", "Random", "Bernoulli", "Multinomial")  # how their names start
BOOL = 9  # among ONNX's types
NOT = affine(-1, 1)


class OnnxNode:
    """A node whose result depends on the board."""

    def __init__(self, proto: Proto, program: "OnnxProgram") -> None:
        self.proto, self.program = proto, program
        read = import_onnx()[0].helper.get_attribute_value
        self.attributes = {attribute.name: read(attribute) for attribute in proto.attribute}
        self.size = program.size_of(proto.input[0])
        self.result_size = program.size_of(proto.output[0])

    def option(self, name: str, default: Any = None, place: int | None = None) -> Any:
        """An attribute. Later versions of ONNX made some of them the input at that place."""
        value = self.attributes.get(name, default)
        if place is not None and any(self.proto.input[place : place + 1]):
            return self.constant(place).tolist()
        return value.decode() if isinstance(value, bytes) else value

    def constant(self, place: int) -> np.ndarray:
        if (name := self.proto.input[place]) in self.program.variable:
            raise self.refusal(f"whose input {place} depends on the board")
        return self.program.samples[name]

    def weights(self, place: int, default: float = 0) -> np.ndarray:
        is_given = any(self.proto.input[place : place + 1])
        return np.array(self.constant(place) if is_given else default, np.float32)

    def axes(self, axes: int | Iterable[int]) -> list[int]:
        """As the runtime counts them, after its own batch."""
        return [axis % len(self.size) + 1 for axis in np.ravel(np.array(axes)).tolist()]

    def then(self, *steps: Instruction) -> int:
        """Those steps, on its first input."""
        return self.program.add_steps(steps, self.program.number_of(self.proto.input[0]))

    def combined(self, *steps: Instruction) -> int:
        """Those steps, on all its inputs."""
        return self.program.add_steps(steps, *map(self.program.number_of, self.proto.input))

    def refusal(self, case: str) -> ConnectXError:
        name = self.proto.name or self.proto.output[0]
        return unsupported(name, f"{self.proto.op_type} {case} is", "ONNX node")


Operator = Callable[[OnnxNode], int | list[int]]


def is_translatable(node: Proto, is_variable: bool) -> bool:
    """onnxruntime works out those that do not depend on the board, whatever they are."""
    if node.domain not in ("", "ai.onnx") or node.op_type.startswith(NEVER_CONSTANT):
        return False
    if node.op_type == "If":  # torch writes one for a `squeeze` whose length it does not know
        return all(inner.op_type in (*RESHAPES, "Constant") for inner in inner_nodes(node))
    return not is_variable or node.op_type in (*OPERATORS, "Shape", "Size")


def plain(operation: str, *more: Instruction) -> Operator:
    return lambda node: node.combined((operation, {}), *more)


def gemm(node: OnnxNode) -> int:
    if node.option("transA"):
        raise node.refusal("with transA")
    kernel = node.weights(1).T if node.option("transB") else node.weights(1)
    bias = node.option("beta", 1) * node.weights(2).ravel()
    return node.then(("dense", {"kernel": node.option("alpha", 1) * kernel.copy(), "bias": bias}))


def matmul(node: OnnxNode) -> int:
    right = node.proto.input[1]
    if right in node.program.variable or node.program.samples[right].ndim > 2:
        return node.combined(("matmul", {}))
    kernel, bias = node.weights(1).reshape(node.size[-1], -1), np.zeros(1, np.float32)
    return node.then(("dense", {"kernel": kernel, "bias": bias}), reshaped(*node.result_size))


def sliding(steps_for: Callable[[OnnxNode, list[Sweep]], list[Instruction]]) -> Operator:
    def operator(node: OnnxNode) -> int:
        if node.size[0] != 1:
            raise node.refusal("on several images for each position")
        steps = on_channels_first(steps_for(node, sweeps_of(node)), len(node.size) - 2)
        return node.then(reshaped(*node.size[1:]), *steps, reshaped(*node.result_size))

    return operator


def sweeps_of(node: OnnxNode) -> list[Sweep]:
    ones = [1] * (len(node.size) - 2)
    taps = node.option("kernel_shape") or node.constant(1).shape[2:]
    moves = (taps, node.option("strides", ones), node.option("dilations", ones))
    sweeps = [Sweep(*one) for one in zip(node.size[2:], node.result_size[2:], *moves, strict=True)]
    if (automatic := node.option("auto_pad", "")).startswith("SAME"):
        return [s._replace(padding=(s.overhang + (automatic == "SAME_LOWER")) // 2) for s in sweeps]
    before = node.option("pads", [0] * len(sweeps))
    return [sweep._replace(padding=before[axis]) for axis, sweep in enumerate(sweeps)]


def convolve(node: OnnxNode, sweeps: list[Sweep]) -> list[Instruction]:
    kernel = np.moveaxis(node.weights(1), (1, 0), (-2, -1)).copy()
    return convolution(sweeps, kernel, node.weights(2), node.option("group", 1))


def average(node: OnnxNode, sweeps: list[Sweep]) -> list[Instruction]:
    if not node.option("count_include_pad"):
        return average_pooling(sweeps)
    pads = np.reshape(node.option("pads", [0, 0] * len(sweeps)), (2, -1)).sum(axis=0).tolist()
    if node.option("auto_pad", "").startswith("SAME"):
        pads = [sweep.overhang for sweep in sweeps]
    padded = [s._replace(length=s.length + n, padding=0) for s, n in zip(sweeps, pads, strict=True)]
    return average_pooling(sweeps, padded)


def by_channel(node: OnnxNode, place: int) -> np.ndarray:
    return node.weights(place).reshape(-1, *[1] * (len(node.size) - 2))


def batch_normalisation(node: OnnxNode) -> int:
    if node.option("training_mode") or len(node.proto.output) > 1:
        raise node.refusal("in training mode (call model.eval() before you export)")
    gamma, beta, mean, variance = (by_channel(node, place) for place in range(1, 5))
    scale = gamma / np.sqrt(variance + node.option("epsilon", 1e-5))
    return node.then(affine(scale, beta - mean * scale))


def normalised(node: OnnxNode, first_axis: int) -> Instruction:
    axes = node.axes(range(first_axis % len(node.size), len(node.size)))
    return "normalise", {"axes": axes, "epsilon": node.option("epsilon", 1e-5)}


def layer_normalisation(node: OnnxNode) -> int:
    scaling = affine(node.weights(1), node.weights(2))
    return node.then(normalised(node, node.option("axis", -1)), scaling)


def instance_normalisation(node: OnnxNode) -> int:
    return node.then(normalised(node, 2), affine(by_channel(node, 1), by_channel(node, 2)))


def dropout(node: OnnxNode) -> int:
    if node.option("training_mode", place=2):
        raise node.refusal("in training mode (call model.eval() before you export)")
    return node.then()


def reduced_axes(node: OnnxNode) -> list[int]:
    first = 2 if node.proto.op_type.startswith("Global") else 0
    every = () if node.option("noop_with_empty_axes") else range(first, len(node.size))
    return node.axes(node.option("axes", place=1) or every)


def reducing(operation: str, *before: Instruction, after: Iterable[Instruction] = ()) -> Operator:
    def operator(node: OnnxNode) -> int:
        reduce = (operation, {"axes": reduced_axes(node)})
        return node.then(*before, reduce, *after, reshaped(*node.result_size))

    return operator


def log_sum_exp(node: OnnxNode) -> int:
    """It is any score less its log-softmax, and the largest loses the least precision."""
    axes = reduced_axes(node)
    largest = ("max_over", {"axes": axes})
    terms = node.then(largest), node.then(("log_softmax", {"axis": axes}), largest)
    return node.program.add_steps([("subtract", {}), reshaped(*node.result_size)], *terms)


def normalising(operation: str) -> Operator:
    """Before version 13, these also took in every axis after the one that they name."""

    def operator(node: OnnxNode) -> int:
        is_old, rank = node.program.opset < 13, len(node.size)
        axis = node.option("axis", 1 if is_old else -1) % rank
        return node.then((operation, {"axis": node.axes(range(axis, rank) if is_old else axis)}))

    return operator


def reshape(node: OnnxNode) -> int:
    return node.then(reshaped(*node.result_size))


def branch(node: OnnxNode) -> int:
    node.constant(0)
    source = next(name for name in sources_of(node.proto) if name in node.program.variable)
    return node.program.add_steps([reshaped(*node.result_size)], node.program.number_of(source))


def transpose(node: OnnxNode) -> int:
    backwards = range(len(node.size))[::-1]
    return node.then(transposed([0, *node.axes(node.option("perm", backwards))]))


def rearrange(node: OnnxNode) -> list[int]:
    for place, name in enumerate(node.proto.input[1:], start=1):
        if name:
            node.constant(place)
    if node.proto.op_type == "Pad" and np.any(node.option("value", 0, place=2)):
        raise node.refusal("with a number other than 0")
    moved = node.program.moved_by(node.proto)
    if any(numbers.max(initial=0) > math.prod(node.size) for numbers in moved):
        raise node.refusal("across the positions of a batch")
    return [node.then(*rearranged(numbers)) for numbers in moved]


def cast(node: OnnxNode) -> int:
    """Every tensor is float32. A cast that would round something fails the parity check."""
    if node.option("to") != BOOL:
        return node.then()
    return node.program.add_steps([("equal", {}), NOT], node.then(), node.program.add_constant(0))


def indicators(node: OnnxNode, place: int, count: int, *after: Instruction) -> int:
    """The input at that place, with a new last axis that is 1 at its number and 0 elsewhere."""
    program, name = node.program, node.proto.input[place]
    numbers = program.add_steps([reshaped(*program.size_of(name), 1)], program.number_of(name))
    return program.add_steps([("equal", {}), *after], numbers, program.add_constant(range(count)))


def one_hot(node: OnnxNode) -> int:
    if node.option("axis", -1) not in (-1, len(node.size)):
        raise node.refusal("on any axis but the last")
    off, on = node.weights(2)
    return indicators(node, 0, node.result_size[-1], affine(on - off, off))


def gather(node: OnnxNode) -> int | list[int]:
    """From a table of weights, it is an embedding."""
    if node.proto.input[0] in node.program.variable or node.option("axis"):
        return rearrange(node)
    table, bias = node.weights(0).reshape(node.size[0], -1), np.zeros(1, np.float32)
    lookup = ("dense", {"kernel": table, "bias": bias})
    return indicators(node, 1, len(table), lookup, reshaped(*node.result_size))


def celu(node: OnnxNode) -> int:
    alpha = node.option("alpha", 1.0)
    return node.then(affine(1 / alpha), ("elu", {}), affine(alpha))


def clipped(low: Any, high: Any) -> Instruction:
    return "clip", {"low": float(max(low, -ENDLESS)), "high": float(min(high, ENDLESS))}


def clip(node: OnnxNode) -> int:
    return node.then(clipped(node.option("min", -ENDLESS, 1), node.option("max", ENDLESS, 2)))


def hard_sigmoid(node: OnnxNode) -> int:
    return node.then(affine(node.option("alpha", 0.2), node.option("beta", 0.5)), clipped(0, 1))


def power(node: OnnxNode) -> int:
    if (exponent := node.weights(1)).size > 1:
        raise node.refusal("with several exponents")
    return node.then(raised_to(exponent.item()))


def gelu(node: OnnxNode) -> int:
    return node.then(("gelu", {"approximate": node.option("approximate") == "tanh"}))


SAME_BUT_FOR_CASE = (
    *("Relu", "Selu", "Mish", "Softplus", "Softsign", "Tanh", "Sigmoid", "Erf", "Log"),
    *("Add", "Equal", "Greater", "Less", "Where"),
)

OPERATORS: dict[str, Operator] = {
    **{name: plain(name.lower()) for name in SAME_BUT_FOR_CASE},
    **dict.fromkeys(RESHAPES, reshape),
    **dict.fromkeys(("Slice", "Split", "Pad", "Expand", "Tile"), rearrange),
    "Gemm": gemm,
    "MatMul": matmul,
    "Conv": sliding(convolve),
    "MaxPool": sliding(lambda _, sweeps: max_pooling(sweeps)),
    "AveragePool": sliding(average),
    "GlobalMaxPool": reducing("max_over"),
    "GlobalAveragePool": reducing("mean_over"),
    "BatchNormalization": batch_normalisation,
    "LayerNormalization": layer_normalisation,
    "InstanceNormalization": instance_normalisation,
    "Dropout": dropout,
    "ReduceMax": reducing("max_over"),
    "ReduceMin": reducing("min_over"),
    "ReduceMean": reducing("mean_over"),
    "ReduceSum": reducing("sum_over"),
    "ReduceL2": reducing("sum_over", raised_to(2), after=[raised_to(0.5)]),
    "ReduceLogSumExp": log_sum_exp,
    "Softmax": normalising("softmax"),
    "LogSoftmax": normalising("log_softmax"),
    "If": branch,
    "Transpose": transpose,
    "Concat": lambda n: n.combined(("concatenate", {"axis": n.axes(n.option("axis"))[0]})),
    "Cast": cast,
    "CastLike": lambda node: node.then(),
    "Gather": gather,
    "OneHot": one_hot,
    "Sub": plain("subtract"),
    "Mul": plain("multiply"),
    "Div": plain("divide"),
    "Sum": plain("add"),
    "Max": plain("maximum"),
    "Min": plain("minimum"),
    "And": plain("minimum"),
    "Or": plain("maximum"),
    "Not": lambda node: node.then(NOT),
    "GreaterOrEqual": plain("less", NOT),
    "LessOrEqual": plain("greater", NOT),
    "Neg": lambda node: node.then(affine(-1)),
    "Abs": plain("absolute"),
    "Exp": plain("exponential"),
    "Pow": power,
    "Sqrt": lambda node: node.then(raised_to(0.5)),
    "Reciprocal": lambda node: node.then(raised_to(-1)),
    "Clip": clip,
    "Celu": celu,
    "Elu": lambda node: node.then(("elu", {"alpha": node.option("alpha", 1.0)})),
    "LeakyRelu": lambda node: node.then(("leaky_relu", {"slope": node.option("alpha", 0.01)})),
    "PRelu": lambda node: node.then(("leaky_relu", {"slope": node.weights(1)})),
    "HardSigmoid": hard_sigmoid,
    "HardSwish": plain("hard_silu"),
    "Gelu": gelu,
}
