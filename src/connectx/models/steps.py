"""Translates one Keras layer into the runtime's steps. A layer is supported if it is named here."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from connectx.models.backend import keras
from connectx.models.program import (
    Instruction,
    Size,
    affine,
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
from connectx.runtime.network.layers import ACTIVATIONS

Translator = Callable[[Any, Size], list[Instruction]]


def translate(layer: Any, size: Size) -> list[Instruction]:
    """The steps that do at inference what `layer` does, each feeding the next."""
    kind = type(layer).__name__
    if kind not in TRANSLATORS or not type(layer).__module__.startswith("keras."):
        raise unsupported(layer.name, f"{kind} layers are")
    if getattr(layer, "compute_dtype", "float32") != "float32":
        raise unsupported(layer.name, f"{layer.compute_dtype} arithmetic is")
    return TRANSLATORS[kind](layer, size)


def weights(variable: Any, default: Any = 0) -> np.ndarray:
    value = default if variable is None else keras.ops.convert_to_numpy(variable)
    return np.asarray(value, np.float32)


def activation(layer: Any, size: Size) -> list[Instruction]:
    function = layer.activation
    if isinstance(function, keras.layers.Layer):  # as in Dense(8, activation=LeakyReLU())
        return translate(function, tuple(layer.compute_output_shape((None, *size))[1:]))
    name = getattr(function, "__name__", repr(function))
    if name != "linear" and name not in ACTIVATIONS:
        raise unsupported(layer.name, f"the activation {name} is")
    return [] if name == "linear" else [(name, {})]


def dense(layer: Any, size: Size) -> list[Instruction]:
    return [
        ("dense", {"kernel": weights(layer.kernel), "bias": weights(layer.bias)}),
        *activation(layer, size),
    ]


def sliding(steps_for: Callable[[Any, list[Sweep]], list[Instruction]]) -> Translator:
    """For a layer that slides a window over its input."""

    def translator(layer: Any, size: Size) -> list[Instruction]:
        is_last = layer.data_format == "channels_last"
        steps = steps_for(layer, sweeps_of(layer, size[:-1] if is_last else size[1:]))
        steps = steps if is_last else on_channels_first(steps, len(size) - 1)
        return steps + (activation(layer, size) if hasattr(layer, "activation") else [])

    return translator


def sweeps_of(layer: Any, lengths: Size) -> list[Sweep]:
    taps = getattr(layer, "kernel_size", None) or layer.pool_size
    options = np.broadcast_arrays(lengths, taps, layer.strides, getattr(layer, "dilation_rate", 1))
    sweeps = []
    for length, count, stride, spacing in np.transpose(options).tolist():
        span = (count - 1) * spacing + 1
        stops = math.ceil((length - span + 1 if layer.padding == "valid" else length) / stride)
        sweep = Sweep(length, stops, count, stride, spacing)
        # Keras puts an odd cell of padding at the far end.
        padding = span - 1 if layer.padding == "causal" else sweep.overhang // 2
        sweeps.append(sweep._replace(padding=padding))
    return sweeps


def ordinary(layer: Any, sweeps: list[Sweep]) -> list[Instruction]:
    return convolution(sweeps, weights(layer.kernel), weights(layer.bias), layer.groups)


def depthwise(sweeps: list[Sweep], variable: Any, bias: Any = None) -> list[Instruction]:
    """Each channel is a group."""
    *taps, channels, _ = (kernel := weights(variable)).shape
    return convolution(sweeps, kernel.reshape(*taps, 1, -1), weights(bias), channels)


def separable(layer: Any, sweeps: list[Sweep]) -> list[Instruction]:
    mixing = weights(layer.pointwise_kernel).reshape(-1, layer.filters)
    pointwise = ("dense", {"kernel": mixing, "bias": weights(layer.bias)})
    return [*depthwise(sweeps, layer.depthwise_kernel), pointwise]


def global_pooling(layer: Any, size: Size) -> list[Instruction]:
    first = 1 if layer.data_format == "channels_last" else 2
    operation = "max_over" if "Max" in type(layer).__name__ else "mean_over"
    return reduction(operation, list(range(first, first + len(size) - 1)), layer, size)


def reduction(operation: str, axes: list[int], layer: Any, size: Size) -> list[Instruction]:
    kept = [1 if axis in axes else length for axis, length in enumerate(size, start=1)]
    return [(operation, {"axes": axes}), *([reshaped(*kept)] if layer.keepdims else [])]


def rearrangement(layer: Any, size: Size, *arguments: Any) -> list[Instruction]:
    """Found by trying it on a batch of two, whose second position has the numbers negated."""
    numbers = np.arange(1, math.prod(size) + 1, dtype=np.float32).reshape(size)
    batch = keras.ops.convert_to_tensor(np.array([numbers, -numbers]))
    moved = keras.ops.convert_to_numpy(layer(batch, *arguments))
    if moved.shape[:1] != (2,) or not np.array_equal(np.abs(moved[0]), -moved[1]):
        raise unsupported(layer.name, "mixing the positions of a batch is")
    if np.array_equal(moved[0].ravel(), numbers.ravel()):
        return [reshaped(*moved.shape[1:])]
    return rearranged(moved[0])


def along(axes: list[int], size: Size, array: np.ndarray) -> np.ndarray:
    """Shape weights that belong to some axes so that they broadcast over the others."""
    shape = [length if axis in axes else 1 for axis, length in enumerate(size, start=1)]
    return array.reshape(shape) if array.ndim else array


def own_axes(layer: Any, size: Size) -> list[int]:
    axes = sorted(int(axis or 0) % (len(size) + 1) for axis in np.atleast_1d(layer.axis))
    if 0 in axes:
        raise unsupported(layer.name, "mixing the positions of a batch is")
    return axes


def batch_normalisation(layer: Any, size: Size) -> list[Instruction]:
    scale = weights(layer.gamma, 1) / np.sqrt(weights(layer.moving_variance) + layer.epsilon)
    shift = weights(layer.beta) - weights(layer.moving_mean) * scale
    return [affine(*(along(own_axes(layer, size), size, array) for array in (scale, shift)))]


def layer_normalisation(layer: Any, size: Size) -> list[Instruction]:
    if getattr(layer, "rms_scaling", False):
        raise unsupported(layer.name, "rms_scaling is")
    axes = own_axes(layer, size)
    scale, shift = (along(axes, size, a) for a in (weights(layer.gamma, 1), weights(layer.beta)))
    return [("normalise", {"axes": axes, "epsilon": layer.epsilon}), affine(scale, shift)]


def flatten(layer: Any, size: Size) -> list[Instruction]:
    if layer.data_format == "channels_last":
        return [reshaped(-1)]
    return [transposed([0, *range(2, len(size) + 1), 1]), reshaped(-1)]


def relu(layer: Any, _: Size) -> list[Instruction]:
    slope, threshold, cap = layer.negative_slope, layer.threshold, layer.max_value
    if not slope and not threshold and cap is None:
        return [("relu", {})]
    return [("bounded_relu", {"slope": slope, "threshold": threshold, "cap": cap})]


def merging(operation: str) -> Translator:
    return lambda *_: [(operation, {})]


INACTIVE_AT_INFERENCE = (
    "Identity",
    "Dropout",
    "SpatialDropout1D",
    "SpatialDropout2D",
    "AlphaDropout",
    "GaussianDropout",
    "GaussianNoise",
    "ActivityRegularization",
)

IN_ONE_OR_TWO_DIMENSIONS: dict[str, Translator] = {
    "Conv": sliding(ordinary),
    "DepthwiseConv": sliding(lambda layer, sweeps: depthwise(sweeps, layer.kernel, layer.bias)),
    "SeparableConv": sliding(separable),
    "MaxPooling": sliding(lambda _, sweeps: max_pooling(sweeps)),
    "AveragePooling": sliding(lambda _, sweeps: average_pooling(sweeps)),
    "GlobalMaxPooling": global_pooling,
    "GlobalAveragePooling": global_pooling,
    "ZeroPadding": rearrangement,
    "Cropping": rearrangement,
}

TRANSLATORS: dict[str, Translator] = {
    **dict.fromkeys(INACTIVE_AT_INFERENCE, lambda *_: []),
    **{f"{kind}{n}D": steps for kind, steps in IN_ONE_OR_TWO_DIMENSIONS.items() for n in (1, 2)},
    "Dense": dense,
    "BatchNormalization": batch_normalisation,
    "LayerNormalization": layer_normalisation,
    "Rescaling": lambda layer, _: [affine(layer.scale, layer.offset)],
    "Flatten": flatten,
    "Reshape": lambda layer, _: [reshaped(*layer.target_shape)],
    "Permute": lambda layer, _: [transposed([0, *layer.dims])],
    "Add": merging("add"),
    "Subtract": merging("subtract"),
    "Multiply": merging("multiply"),
    "Maximum": merging("maximum"),
    "Minimum": merging("minimum"),
    "Average": merging("average"),
    "Concatenate": lambda layer, size: [("concatenate", {"axis": own_axes(layer, size)[0]})],
    "Activation": activation,
    "ReLU": relu,
    "LeakyReLU": lambda layer, _: [("leaky_relu", {"slope": float(layer.negative_slope)})],
    "PReLU": lambda layer, _: [("leaky_relu", {"slope": weights(layer.alpha)})],
    "ELU": lambda layer, _: [("elu", {"alpha": float(layer.alpha)})],
    "Softmax": lambda layer, size: [("softmax", {"axis": own_axes(layer, size)})],
}
