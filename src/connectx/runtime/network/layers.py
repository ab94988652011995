"""The forward pass in numpy: one function for each kind of step that a model exports to.

Images are [batch, height, width, channels]. Strides, dilation and padding are settled on export, as
`windows`: [height, width, taps] indices of the input's cells, where -1 is a cell of zeros.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

Tensor = Any  # float32, batch first
SMALLEST_PROBABILITY = 1e-30
SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805
ERF_SCALE = 0.3275911  # Abramowitz and Stegun 7.1.26, good to 1.5e-7
ERF_POLYNOMIAL = np.array(
    [1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0], np.float32
)


def dense(x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    flat = x.reshape(-1, x.shape[-1]) @ kernel
    flat += bias
    return flat.reshape(*x.shape[:-1], -1)


def gather(x: Tensor, windows: np.ndarray) -> Tensor:
    """[batch, height, width, taps, channels]"""
    cells = x.reshape(len(x), -1, x.shape[-1])
    return np.concatenate([cells, np.zeros_like(cells[:, :1])], axis=1).take(windows, axis=1)


def convolve(x: Tensor, windows: np.ndarray, kernel: Tensor, bias: Tensor) -> Tensor:
    return dense(gather(x, windows).reshape(len(x), *windows.shape[:-1], -1), kernel, bias)


def convolve_groups(x: Tensor, windows: np.ndarray, kernel: Tensor, bias: Tensor) -> Tensor:
    """Each group of channels has its own kernel."""
    groups, inputs, _ = kernel.shape
    patches = gather(x, windows).reshape(-1, groups, x.shape[-1] // groups).swapaxes(0, 1)
    filtered = (patches.reshape(groups, -1, inputs) @ kernel).swapaxes(0, 1)
    return filtered.reshape(len(x), *windows.shape[:-1], -1) + bias


def normalise(x: Tensor, axes: list[int], epsilon: float) -> Tensor:
    centred = x - x.mean(tuple(axes), keepdims=True)
    return centred / np.sqrt(np.square(centred).mean(tuple(axes), keepdims=True) + epsilon)


def look_up(x: Tensor, places: np.ndarray, keys: np.ndarray, rows: Tensor) -> Tensor:
    """The row of a table whose sorted `keys` hold `x @ places`, or zeros if there is none."""
    at, found = find_keys(keys, x.astype(np.int64) @ places)
    return rows[at] * found[:, None]


def find_keys(keys: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    at = keys.searchsorted(wanted).clip(max=len(keys) - 1)
    return at, keys[at] == wanted


def aligned(xs: tuple[Tensor, ...]) -> list[Tensor]:
    """As Keras does, give inputs of lower rank new axes right after the batch."""
    rank = max(x.ndim for x in xs)
    return [x[(slice(None),) + (None,) * (rank - x.ndim)] for x in xs]


def merge(combine: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    return lambda *xs: functools.reduce(combine, aligned(xs)).astype(np.float32, copy=False)


def softplus(x: Tensor) -> Tensor:
    return np.logaddexp(x, 0)


def sigmoid(x: Tensor) -> Tensor:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def hard_sigmoid(x: Tensor) -> Tensor:
    return np.clip(x / 6 + 0.5, 0, 1)


def log_softmax(x: Tensor, axis: int | list[int] = -1) -> Tensor:
    axes = tuple(axis) if isinstance(axis, list) else axis
    shifted = x - x.max(axes, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axes, keepdims=True))


def elu(x: Tensor, alpha: float = 1.0) -> Tensor:
    return np.maximum(x, 0) + alpha * np.expm1(np.minimum(x, 0))


def leaky_relu(x: Tensor, slope: Tensor = 0.2) -> Tensor:
    return np.where(x > 0, x, slope * x)


def bounded_relu(x: Tensor, slope: float, threshold: float, cap: float | None) -> Tensor:
    return np.where(x > threshold, x.clip(threshold, cap), slope * (x - threshold))


def erf(x: Tensor) -> Tensor:
    tail = np.polyval(ERF_POLYNOMIAL, 1 / (1 + ERF_SCALE * np.abs(x))) * np.exp(-np.square(x))
    return np.copysign(1 - tail, x)


def gelu(x: Tensor, approximate: bool = False) -> Tensor:
    if approximate:
        return 0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)))
    return 0.5 * x * (1 + erf(x * 0.5**0.5))


ACTIVATIONS: dict[str, Callable[..., Tensor]] = {
    "relu": lambda x: x.clip(0, np.inf),  # four times as quick as `np.maximum(x, 0)`
    "relu6": lambda x: np.clip(x, 0, 6),
    "leaky_relu": leaky_relu,
    "elu": elu,
    "selu": lambda x: SELU_SCALE * elu(x, SELU_ALPHA),
    "gelu": gelu,
    "silu": lambda x: x * sigmoid(x),
    "hard_silu": lambda x: x * hard_sigmoid(x),
    "mish": lambda x: x * np.tanh(softplus(x)),
    "softplus": softplus,
    "softsign": lambda x: x / (1 + np.abs(x)),
    "tanh": np.tanh,
    "sigmoid": sigmoid,
    "hard_sigmoid": hard_sigmoid,
    "exponential": np.exp,
    "softmax": lambda x, axis=-1: np.exp(log_softmax(x, axis)),
    "log_softmax": log_softmax,
}

OPERATIONS: dict[str, Callable[..., Tensor]] = ACTIVATIONS | {
    "bounded_relu": bounded_relu,
    "absolute": np.abs,
    "clip": lambda x, low, high: x.clip(low, high),
    "erf": erf,
    "log": lambda x: np.log(np.maximum(x, SMALLEST_PROBABILITY)),
    "power": lambda x, exponent: x**exponent,
    "constant": lambda x, value: np.broadcast_to(value, (len(x), *value.shape)),
    "dense": dense,
    "convolve": convolve,
    "convolve_groups": convolve_groups,
    "gather": gather,
    "look_up": look_up,
    "normalise": normalise,
    "affine": lambda x, scale, shift: x * scale + shift,
    "max_over": lambda x, axes: x.max(tuple(axes)),
    "min_over": lambda x, axes: x.min(tuple(axes)),
    "mean_over": lambda x, axes: x.mean(tuple(axes)),
    "sum_over": lambda x, axes: x.sum(tuple(axes)),
    "reshape": lambda x, shape: x.reshape(len(x), *shape),
    "slice": lambda x, start, stop: x[:, start:stop],
    "transpose": lambda x, axes: x.transpose(axes),
    "concatenate": lambda *xs, axis: np.concatenate(xs, axis),
    "add": merge(np.add),
    "subtract": merge(np.subtract),
    "multiply": merge(np.multiply),
    "divide": merge(np.divide),
    "matmul": merge(np.matmul),
    "equal": merge(np.equal),
    "greater": merge(np.greater),
    "less": merge(np.less),
    "where": lambda *xs: np.where(*aligned(xs)),
    "maximum": merge(np.maximum),
    "minimum": merge(np.minimum),
    "average": lambda *xs: merge(np.add)(*xs) / len(xs),
}
