"""Translates one Keras layer into the runtime's steps. A layer is supported if it is named here."""

from collections.abc import Callable
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.backend import keras
from connectx.runtime.network.layers import ACTIVATIONS

CHANNELS_TO_BACK, CHANNELS_TO_FRONT = [0, 2, 3, 1], [0, 3, 1, 2]

Instruction = tuple[str, dict[str, Any]]  # an operation, and its arrays and options
Size = tuple[int, ...]  # a layer's input shape, without the batch
Translator = Callable[[Any, Size], list[Instruction]]


def translate(layer: Any, size: Size) -> list[Instruction]:
    """The steps that do at inference what `layer` does, each feeding the next."""
    kind = type(layer).__name__
    if kind not in TRANSLATORS or not type(layer).__module__.startswith("keras."):
        raise unsupported(layer.name, f"{kind} layers are")
    if getattr(layer, "compute_dtype", "float32") != "float32":
        raise unsupported(layer.name, f"{layer.compute_dtype} arithmetic is")
    return TRANSLATORS[kind](layer, size)


def unsupported(layer_name: str, feature: str) -> ConnectXError:
    return ConnectXError(
        f"layer {layer_name!r}: {feature} not supported; docs/packing.md lists what is"
    )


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


def on_images(steps_for: Translator) -> Translator:
    """Let a translator written for channels last serve channels first too."""

    def translator(layer: Any, size: Size) -> list[Instruction]:
        if layer.data_format == "channels_last":
            return steps_for(layer, size)
        steps = steps_for(layer, (*size[1:], size[0]))
        return [transposed(CHANNELS_TO_BACK), *steps, transposed(CHANNELS_TO_FRONT)]

    return translator


def transposed(axes: list[int]) -> Instruction:
    return "transpose", {"axes": axes}


def reshaped(*shape: int) -> Instruction:
    return "reshape", {"shape": list(shape)}


def windows(size: Size, layer: Any, taps: Size) -> np.ndarray:
    """[height, width, taps]: the input cell under each tap, or -1 where it is over the padding."""
    spacings = getattr(layer, "dilation_rate", (1, 1))
    strides = np.broadcast_to(layer.strides, 2)
    reach = []
    for length, count, spacing, stride in zip(size[:2], taps, spacings, strides, strict=True):
        span = (count - 1) * spacing + 1
        starts = np.arange(0, length if layer.padding == "same" else length - span + 1, stride)
        padding = max(starts[-1] + span - length, 0)  # Keras puts the odd one at the far end
        reach.append(starts[:, None] + np.arange(count) * spacing - padding // 2)
    return cells_at(size, *reach)


def cells_at(size: Size, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    row, column = rows[:, None, :, None], columns[None, :, None, :]
    inside = (row >= 0) & (row < size[0]) & (column >= 0) & (column < size[1])
    cells = np.where(inside, row * size[1] + column, -1)
    return cells.reshape(len(rows), len(columns), -1).astype(np.int32)


def convolution(layer: Any, size: Size) -> list[Instruction]:
    if layer.groups != 1:
        raise unsupported(layer.name, "grouped convolution is")
    kernel = weights(layer.kernel).reshape(-1, layer.filters)
    cells = windows(size, layer, layer.kernel_size)
    return [("convolve", {"windows": cells, "kernel": kernel, "bias": weights(layer.bias)})]


def max_pooling(layer: Any, size: Size) -> list[Instruction]:
    cells = windows(size, layer, layer.pool_size)
    cells = np.where(cells < 0, cells.max(-1, keepdims=True), cells)  # padding must never win
    return [("gather", {"windows": cells}), ("max_over", {"axes": [3]})]


def average_pooling(layer: Any, size: Size) -> list[Instruction]:
    cells = windows(size, layer, layer.pool_size)
    shares = 1 / (cells >= 0).sum(-1, keepdims=True, dtype=np.float32)  # padding does not count
    return [("gather", {"windows": cells}), ("sum_over", {"axes": [3]}), affine(shares)]


def global_pooling(layer: Any, size: Size) -> list[Instruction]:
    axes = [1, 2] if layer.data_format == "channels_last" else [2, 3]
    return reduction(
        "max_over" if "Max" in type(layer).__name__ else "mean_over", axes, layer, size
    )


def mean(layer: Any, size: Size) -> list[Instruction]:
    """`keras.ops.mean`, as duelling networks use it."""
    return reduction("mean_over", own_axes(layer, size), layer, size)


def reduction(operation: str, axes: list[int], layer: Any, size: Size) -> list[Instruction]:
    kept = [1 if axis in axes else length for axis, length in enumerate(size, start=1)]
    return [(operation, {"axes": axes}), *([reshaped(*kept)] if layer.keepdims else [])]


def zero_padding(layer: Any, size: Size) -> list[Instruction]:
    rows, columns = (
        np.arange(-before, length + after)[:, None]
        for length, (before, after) in zip(size[:2], layer.padding, strict=True)
    )
    return [("gather", {"windows": cells_at(size, rows, columns)}), ("sum_over", {"axes": [3]})]


def affine(scale: Any, shift: Any = 0) -> Instruction:
    return "affine", {
        "scale": np.asarray(scale, np.float32),
        "shift": np.asarray(shift, np.float32),
    }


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
    "SpatialDropout2D",
    "AlphaDropout",
    "GaussianDropout",
    "GaussianNoise",
    "ActivityRegularization",
)

TRANSLATORS: dict[str, Translator] = {
    **dict.fromkeys(INACTIVE_AT_INFERENCE, lambda *_: []),
    "Dense": dense,
    "Conv2D": lambda layer, size: on_images(convolution)(layer, size) + activation(layer, size),
    "MaxPooling2D": on_images(max_pooling),
    "AveragePooling2D": on_images(average_pooling),
    "GlobalMaxPooling2D": global_pooling,
    "GlobalAveragePooling2D": global_pooling,
    "ZeroPadding2D": on_images(zero_padding),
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
    "Mean": mean,
    "Concatenate": lambda layer, size: [("concatenate", {"axis": own_axes(layer, size)[0]})],
    "Activation": activation,
    "ReLU": relu,
    "LeakyReLU": lambda layer, _: [("leaky_relu", {"slope": float(layer.negative_slope)})],
    "PReLU": lambda layer, _: [("leaky_relu", {"slope": weights(layer.alpha)})],
    "ELU": lambda layer, _: [("elu", {"alpha": float(layer.alpha)})],
    "Softmax": lambda layer, size: [("softmax", {"axis": own_axes(layer, size)})],
}
