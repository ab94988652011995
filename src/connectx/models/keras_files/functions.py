"""Functions that a saved model calls on its tensors, as calls of `keras.ops`.

TensorFlow 2.4 and later name the Python function, and give its keywords. Earlier ones save a node
of the graph, with its attributes and constant inputs. Both come down to the one table here.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from connectx.models.backend import keras
from connectx.models.program import unsupported

TensorFunction = Callable[..., Any]

# The nodes whose function is not just their name in snake case.
NODE_FUNCTIONS = {
    "AddV2": "add",
    "BiasAdd": "add",
    "Sub": "subtract",
    "Mul": "multiply",
    "RealDiv": "truediv",
    "Neg": "negative",
    "ConcatV2": "concat",
    **{name: f"reduce_{name.lower()}" for name in ("Mean", "Sum", "Max", "Min")},
}
NODE_KEYWORDS = {"keep_dims": "keepdims", "squeeze_dims": "axis", "DstT": "dtype"}
SAME_IN_KERAS = (
    *("relu", "relu6", "elu", "selu", "softplus", "softsign", "tanh", "sigmoid"),
    *("exp", "log", "abs", "negative", "square", "sqrt"),
)


def snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def as_array(operand: Any) -> Any:
    return np.array(operand, np.float32) if isinstance(operand, list) else operand


def single(name: str) -> TensorFunction:
    return lambda x, **_: getattr(keras.ops, name)(x)


def pairwise(name: str) -> TensorFunction:
    return lambda x, y, **_: getattr(keras.ops, name)(as_array(x), as_array(y))


def reducing(name: str) -> TensorFunction:
    def reduce(x: Any, axis: Any = None, keepdims: bool = False, **_: Any) -> Any:
        return getattr(keras.ops, name)(x, axis, bool(keepdims))

    return reduce


def normalising(name: str) -> TensorFunction:
    return lambda x, axis=None, **_: getattr(keras.ops, name)(x, -1 if axis is None else axis)


def get_item(x: Any, slice_spec: Any, **_: Any) -> Any:
    items = slice_spec if isinstance(slice_spec, list) else [slice_spec]
    key = (slice(i["start"], i["stop"], i["step"]) if isinstance(i, dict) else i for i in items)
    return x[tuple(key)]


def strided_slice(x: Any, begin: Any, end: Any, strides: Any, **masks: Any) -> Any:
    def item(axis: int) -> Any:
        def has(mask: str) -> bool:
            return bool(masks.get(f"{mask}_mask", 0) >> axis & 1)

        if has("ellipsis") or has("new_axis"):
            return ... if has("ellipsis") else None
        start, stop = None if has("begin") else begin[axis], None if has("end") else end[axis]
        return begin[axis] if has("shrink_axis") else slice(start, stop, strides[axis])

    return x[tuple(map(item, range(len(begin))))]


def reshape(x: Any, shape: Any, **_: Any) -> Any:
    """The first length is taken for the batch's."""
    return keras.layers.Reshape(tuple(map(int, shape[1:])))(x)


def cast(x: Any, dtype: Any, **_: Any) -> Any:
    return keras.ops.cast(x, "float32" if re.fullmatch("float(32|64)?|double", dtype) else dtype)


def squeeze(x: Any, axis: Any = None, **_: Any) -> Any:
    ones = [number for number, length in enumerate(x.shape) if length == 1]
    return keras.ops.squeeze(x, ones if axis in (None, []) else axis)


def clip(x: Any, clip_value_min: float, clip_value_max: float, **_: Any) -> Any:
    return keras.ops.clip(x, clip_value_min, clip_value_max)


TENSORFLOW_FUNCTIONS: dict[str, TensorFunction] = {
    **{name: single(name) for name in SAME_IN_KERAS},
    **{name: pairwise(name) for name in ("add", "subtract", "multiply", "maximum", "minimum")},
    **{name: pairwise(name) for name in ("divide", "equal", "greater", "less")},
    **{f"reduce_{name}": reducing(name) for name in ("mean", "sum", "max", "min")},
    **{name: normalising(name) for name in ("softmax", "log_softmax")},
    **dict.fromkeys(("identity", "stop_gradient", "convert_to_tensor"), lambda x, **_: x),
    **dict.fromkeys(("silu", "swish"), lambda x, beta=1, **_: x * keras.ops.sigmoid(x * beta)),
    "truediv": pairwise("divide"),
    "pow": pairwise("power"),
    "leaky_relu": lambda x, alpha=0.2, **_: keras.ops.leaky_relu(x, alpha),
    "gelu": lambda x, approximate=False, **_: keras.ops.gelu(x, approximate),
    "clip_by_value": clip,
    "cast": cast,
    "concat": lambda values, axis, **_: keras.ops.concatenate(values, axis),
    "expand_dims": lambda x, axis, **_: keras.ops.expand_dims(x, axis),
    "getitem": get_item,
    "pad": lambda x, paddings, **_: keras.ops.pad(x, paddings),
    "reshape": reshape,
    "reverse": lambda x, axis, **_: keras.ops.flip(x, axis),
    "shape": lambda x, **_: np.array([-1, *x.shape[1:]]),
    "squeeze": squeeze,
    "strided_slice": strided_slice,
    "transpose": lambda x, perm, **_: keras.ops.transpose(x, perm),
}


def tensorflow_function(config: dict[str, Any]) -> TensorFunction:
    node = config.get("node_def", {})
    saved = node["op"] if node else config["function"]
    name = NODE_FUNCTIONS.get(saved, snake_case(saved)) if node else saved.rpartition(".")[2]
    if name not in TENSORFLOW_FUNCTIONS:
        raise unsupported(config["name"], f"TensorFlow's {saved} is")
    function = TENSORFLOW_FUNCTIONS[name]

    def call(x: Any, **keywords: Any) -> Any:
        if keywords.get("mode", "CONSTANT") != "CONSTANT" or keywords.get("constant_values"):
            raise unsupported(config["name"], "padding with anything but zeros is")
        return function(x, **keywords)

    def call_node(tensors: Any) -> Any:
        operands = tensors if isinstance(tensors, list) else [tensors]
        for place, constant in sorted((int(k), v) for k, v in config["constants"].items()):
            operands.insert(place, constant)
        operands = [operands[:-1], operands[-1]] if name == "concat" else operands
        attributes = node.get("attr", {}).items()
        return function(*operands, **{NODE_KEYWORDS.get(k, k): attribute(v) for k, v in attributes})

    return call_node if node else call


def attribute(saved: dict[str, Any]) -> Any:
    """From a protocol buffer's JSON, where integers are text."""
    kind, value = next(iter(saved.items()))
    if kind == "list":
        return [int(number) for number in value.get("i", [])]
    if kind == "type":
        return value.removeprefix("DT_").lower()
    return int(value) if kind == "i" else value


def keras_function(kind: str, config: dict[str, Any]) -> TensorFunction:
    """One of `keras.ops`, which Keras 3 can write into an .h5 file but not read back."""
    if kind == "GetItem":
        return get_item
    function = keras.activations.relu if kind == "ReLU" else getattr(keras.ops, snake_case(kind))
    options = {option: value for option, value in config.items() if option != "name"}

    def call(*operands: Any, **keywords: Any) -> Any:
        is_pair = len(operands) == 2 and kind != "Pad"
        return function(*(map(as_array, operands) if is_pair else operands), **keywords, **options)

    return call
