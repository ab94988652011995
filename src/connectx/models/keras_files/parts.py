"""A layer, a function or a nested model of a file, as something that Keras 3 can call."""

import collections
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from connectx.models.backend import keras
from connectx.models.keras_files.descriptions import (
    ACTIVATION_NAMES,
    Description,
    accepted_options,
    is_for_training,
    name_of,
)
from connectx.models.program import unsupported
from connectx.models.steps import TRANSLATORS

PENALTIES = ("L1", "L2", "L1L2")
OLD_HARD_SIGMOID_SCALE = 1.2  # Keras 2's slope is 1/5, and Keras 3's is 1/6


@dataclass
class Part:
    kind: str
    name: str
    call: Callable[..., Any]
    layer: Any = None  # if it has the weights itself
    parts: list["Part"] = field(default_factory=list)

    def layers(self) -> Iterator[tuple[str, Any]]:
        if self.layer is not None:
            yield self.name, self.layer
        for part in self.parts:
            yield from part.layers()

    def listed_variables(self) -> list[Any]:
        """In an .h5 file's order: even in a nested model, all that are trained come first."""
        trained = [one for _, layer in self.layers() for one in layer.trainable_weights]
        return trained + [one for _, layer in self.layers() for one in layer.non_trainable_weights]

    def variables_by_path(self, folder: str = "") -> Iterator[tuple[str, Any]]:
        for number, variable in enumerate([] if self.layer is None else self.layer.weights):
            yield f"{folder}vars/{number}", variable
        earlier: collections.Counter[str] = collections.Counter()
        for part in self.parts:
            name = f"{part.kind.lower()}{earlier[part.kind] or ''}"
            yield from part.variables_by_path(f"{folder}layers/{name}/")
            earlier[part.kind] += 1


def layer_part(description: Description, is_old: bool) -> Part:
    """`is_old` if Keras 2 wrote it."""
    kind, config = description["class_name"], dict(description["config"])
    name, after = name_of(description), None
    if "activation" in config:
        config["activation"], after = activation_of(config["activation"], name, is_old)
    layer = new_layer(*(as_in_keras_3(kind, config) if is_old else (kind, config)))

    def call(inputs: Any, *_: Any, **__: Any) -> Any:
        return after(layer(inputs)) if after else layer(inputs)

    return Part(kind, name, call, layer)


def activation_of(saved: Any, layer_name: str, is_old: bool) -> tuple[str, Any]:
    """The name of one that the layer can apply, and what must follow the layer, if anything."""
    if isinstance(saved, dict) and saved["class_name"] in TRANSLATORS:
        return "linear", layer_part(saved, is_old).call
    name = saved["config"] if isinstance(saved, dict) else saved or "linear"
    if str(name) not in ACTIVATION_NAMES:
        raise unsupported(layer_name, f"the activation {name!s:.60} is")
    if is_old and name == "hard_sigmoid":
        return "linear", old_hard_sigmoid
    return ACTIVATION_NAMES[name], None


def old_hard_sigmoid(x: Any) -> Any:
    stretched = keras.layers.Rescaling(OLD_HARD_SIGMOID_SCALE)(x)
    return keras.layers.Activation("hard_sigmoid")(stretched)


def as_in_keras_3(kind: str, config: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    if kind == "LeakyReLU":
        config["negative_slope"] = config.pop("alpha")
    if kind == "ThresholdedReLU":
        kind, config["threshold"] = "ReLU", config.pop("theta")
    if (kind := kind.removesuffix("V1")) == "BatchNormalization":
        config["axis"], *others = np.atleast_1d(config["axis"]).tolist()
        if others:
            raise unsupported(config["name"], "batch normalisation over several axes is")
    if kind == "Flatten":  # the oldest never moved the channels, whatever keras.json now says
        config.setdefault("data_format", "channels_last")
    return kind, config


def new_layer(kind: str, config: dict[str, Any]) -> Any:
    """Under a name of Keras's choosing, which cannot clash. Its first weights do not matter."""
    options = accepted_options(kind, config)
    name, policy = options.pop("name", kind), options.pop("dtype", None)
    policy = policy["config"]["name"] if isinstance(policy, dict) else policy
    if str(policy).endswith("float16"):
        raise unsupported(name, f"{policy} arithmetic is")
    for option in list(filter(is_for_training, options)):
        saved = options.pop(option)
        if isinstance(saved, dict) and saved.get("class_name") in PENALTIES:
            options[option] = keras.regularizers.L1L2(**saved["config"])
    return getattr(keras.layers, kind)(**options, dtype="float32")
