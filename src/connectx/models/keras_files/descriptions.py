"""A model's description: the JSON in which Keras lists its layers. What may be built from it."""

import functools
import inspect
from collections.abc import Iterator
from typing import Any

from connectx.errors import ConnectXError
from connectx.models.backend import keras
from connectx.models.operations import FUNCTIONS
from connectx.models.program import unsupported
from connectx.models.steps import TRANSLATORS
from connectx.runtime.network.layers import ACTIVATIONS

Description = dict[str, Any]  # of a model or of a layer: its `class_name` and `config`

MODELS = ("Sequential", "Functional", "Model")
TENSORFLOW_CALLS = ("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")
KNOWN_KINDS = {*MODELS, *TRANSLATORS, *FUNCTIONS, *TENSORFLOW_CALLS}
KNOWN_KINDS |= {"InputLayer", "ThresholdedReLU", "BatchNormalizationV1"}
KERAS_PACKAGES = ("keras", "tf_keras")
# Keras saves activations such as tf.nn.relu, but loads them only if told which of its own they are.
ACTIVATION_NAMES = {name: name for name in ("linear", *ACTIVATIONS)} | {
    "softmax_v2": "softmax",
    "log_softmax_v2": "log_softmax",
    "swish": "silu",
    "hard_swish": "hard_silu",
    "exp": "exponential",
    "identity": "linear",
}
FOR_TRAINING = ("_initializer", "_regularizer", "_constraint")  # how such options' names end
WITHOUT_EFFECT = ("batch_input_shape", "trainable", "noise_shape", "renorm_momentum", "fused")


def is_description(content: Any) -> bool:
    return isinstance(content, dict) and {"class_name", "config"} <= content.keys()


def is_from_keras_3(model: Description) -> bool:
    """Not every file gives a version, but Keras 2 has another name for the input's shape."""
    return any("batch_shape" in part for part in objects_in(model))


def layers_of(model: Description) -> list[Description]:
    """Before 2.2.3, a Sequential's configuration was the bare list."""
    config = model["config"] if model["class_name"] in MODELS else []
    return config if isinstance(config, list) else config["layers"]


def name_of(layer: Description) -> str:
    config = layer["config"] if isinstance(layer["config"], dict) else {}
    return str(config.get("name", layer["class_name"]))


def all_layers(model: Description) -> Iterator[Description]:
    yield model
    for layer in layers_of(model):
        yield from all_layers(layer)


def objects_in(content: Any) -> Iterator[dict[str, Any]]:
    if isinstance(content, dict):
        yield content
        content = list(content.values())
    if isinstance(content, list):
        for item in content:
            yield from objects_in(item)


def vet(model: Description) -> None:
    """Before Keras builds anything, whatever its safe mode covers.

    Code that only training would use, such as a custom loss or initializer, is left out.
    """
    for layer in all_layers(model):
        layer.pop("compile_config", None)
        kind, config = layer["class_name"], layer["config"]
        if kind not in KNOWN_KINDS:
            raise unsupported(name_of(layer), f"{kind} layers are")
        for option in [name for name in config if kind not in MODELS and is_for_training(name)]:
            if any(map(is_foreign, objects_in(config[option]))):
                del config[option]
    for part in filter(is_foreign, objects_in(model)):
        name = part.get("registered_name") or part.get("config")
        name = part["config"] if name == "function" else name
        raise ConnectXError(f"the model needs code that is not Keras's own: {str(name)[:60]}")


def is_for_training(option: str) -> bool:
    return option.endswith(FOR_TRAINING)


def is_foreign(part: dict[str, Any]) -> bool:
    package = (part.get("module") or "keras").partition(".")[0]
    if part.get("class_name") == "function":
        is_known = package in (*KERAS_PACKAGES, "tensorflow", "builtins")  # the last may be tf.nn
        return not is_known or str(part["config"]) not in ACTIVATION_NAMES
    return package not in KERAS_PACKAGES or part.get("class_name") == "__lambda__"


def accepted_options(kind: str, config: dict[str, Any]) -> dict[str, Any]:
    """Another Keras saves options that this one lacks. Those that are not in use can go."""
    known = options_of(kind)
    for option, value in config.items():
        is_idle = not value or option in WITHOUT_EFFECT or (option, value) == ("groups", 1)
        if option not in known and not is_idle and not is_for_training(option):
            raise unsupported(config.get("name", kind), f"the option {option} is")
    return {option: value for option, value in config.items() if option in known}


@functools.cache
def options_of(kind: str) -> set[str]:
    """Its constructor's, and those of the classes to which that passes the rest."""
    options: set[str] = set()
    for ancestor in inspect.getmro(getattr(keras.layers, kind)):
        if "__init__" in vars(ancestor):
            options |= (own := set(inspect.signature(vars(ancestor)["__init__"]).parameters))
            if "kwargs" not in own:
                break
    return options


def is_function(layer: Description) -> bool:
    """Of `keras.ops`. Some share their name with a layer, but only a layer can be trained."""
    config = layer["config"]
    return layer["class_name"] in FUNCTIONS and "trainable" not in config
