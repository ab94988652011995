"""The Keras networks that training starts from."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.backend import Model, keras
from connectx.models.layouts import grid_of, layout_size
from connectx.runtime.network.lines import MIRROR_LAYOUT
from connectx.runtime.rules.board import Shape
from connectx.settings import Settings, setting

MLP_NARROWING = 8  # for a given time, a wide first layer and narrow later ones learn the most
MLP_LEAST_UNITS = 16
CONVOLUTION_HEAD_CHANNELS = 8
CONVOLUTION_HEAD_UNITS = 128
ATARI_CONVOLUTIONS = ((32, 8, 4), (64, 4, 2), (64, 3, 1))  # channels, size and stride
ATARI_LEAST_PIXELS = 36

KerasTensor = Any


def mirror(inputs: KerasTensor, design: "Design") -> KerasTensor:
    """An `mlp` on the position and its mirror image at once, which learns each lesson for both."""
    half = inputs.shape[1] // 2
    views = mirrored_layer(inputs[:, :half], inputs[:, half:], design.units, design)
    left, right = map(squared, views)
    for _ in range(design.depth):
        left, right = mirrored_layer(left, right, design.narrow_units, design)
    return keras.layers.Concatenate()([left, right])


def mirrored_layer(
    left: KerasTensor, right: KerasTensor, units: int, design: "Design"
) -> list[KerasTensor]:
    """Swapping its inputs swaps its outputs: that keeps their sum, and negates their difference."""
    layers = keras.layers
    even = layers.Dense(units)(layers.Add()([left, right]))
    odd = layers.Dense(units, use_bias=False)(layers.Subtract()([left, right]))
    return [design.hidden(merge, [even, odd]) for merge in (layers.Add(), layers.Subtract())]


def squared(features: KerasTensor) -> KerasTensor:
    """Squaring lets inputs act in pairs."""
    return keras.layers.Multiply()([features, features])


def mlp(inputs: KerasTensor, design: "Design") -> KerasTensor:
    features = squared(design.hidden(keras.layers.Dense(design.units), inputs))
    for _ in range(design.depth):
        features = design.hidden(keras.layers.Dense(design.narrow_units), features)
    return features


def plain(features: KerasTensor, design: "Design") -> KerasTensor:
    for _ in range(1 + design.depth):
        features = design.hidden(keras.layers.Dense(design.units), features)
    return features


def residual_convolutions(inputs: KerasTensor, design: "Design") -> KerasTensor:
    def convolution() -> Any:
        return keras.layers.Conv2D(design.units, 3, padding="same")

    features = design.hidden(convolution(), inputs)
    for _ in range(design.depth):
        change = design.normalised(convolution()(design.hidden(convolution(), features)))
        features = keras.layers.ReLU()(keras.layers.Add()([features, change]))
    features = design.pooled(features)
    features = design.hidden(keras.layers.Conv2D(CONVOLUTION_HEAD_CHANNELS, 1), features)
    features = keras.layers.Flatten()(features)
    return design.hidden(keras.layers.Dense(CONVOLUTION_HEAD_UNITS), features)


def atari(features: KerasTensor, design: "Design") -> KerasTensor:
    """The network of Mnih et al., 2015."""
    if min(features.shape[1:3]) < ATARI_LEAST_PIXELS:
        raise ConnectXError(f"--architecture atari needs {ATARI_LEAST_PIXELS} pixels a side")
    for channels, size, stride in ATARI_CONVOLUTIONS:
        features = design.hidden(keras.layers.Conv2D(channels, size, stride), features)
    features = keras.layers.Flatten()(design.pooled(features))
    return design.hidden(keras.layers.Dense(design.units), features)


class Architecture(NamedTuple):
    build_trunk: Callable[[KerasTensor, "Design"], KerasTensor]
    convolves: bool
    usual_width: int
    layout: str  # the usual one

    def board_input(self, shape: Shape, layout: str) -> tuple[int, ...]:
        planes, numbers = layout_size(shape, layout)
        if self.convolves and numbers != shape.cells:
            raise ConnectXError(f"convolutions need planes of the board, which {layout} is not")
        if self.layout == MIRROR_LAYOUT != layout:
            raise ConnectXError(f"--architecture mirror needs {MIRROR_LAYOUT}, not {layout}")
        return (*grid_of(shape, layout), planes) if self.convolves else (planes * numbers,)


ARCHITECTURES = {
    "mirror": Architecture(mirror, False, 512, MIRROR_LAYOUT),
    "mlp": Architecture(mlp, False, 640, "tactical-lines"),
    "plain": Architecture(plain, False, 128, "tactical-lines"),
    "conv": Architecture(residual_convolutions, True, 32, "tactical"),
    "atari": Architecture(atari, True, 512, "tactical"),
}


@dataclass(frozen=True)
class Design(Settings):
    architecture: str = setting("mlp", "the kind of network", choices=tuple(ARCHITECTURES))
    width: int = setting(0, "units or channels; 0 is the architecture's usual", 0, 4096)
    depth: int = setting(2, "layers, or residual blocks, after the first", 0, 32)
    dropout: float = setting(0.0, "the share of each hidden layer dropped in training", 0, 0.9)
    batch_norm: bool = setting(False, "normalise each hidden layer")
    max_pool: bool = setting(False, "pool 2x2 after the convolutions")
    dueling: bool = setting(False, "add one learned number to the scores of all moves")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_pool and not self.kind.convolves:
            raise ConnectXError("--max-pool needs --architecture conv")

    @property
    def kind(self) -> Architecture:
        return ARCHITECTURES[self.architecture]

    @property
    def units(self) -> int:
        return self.width or self.kind.usual_width

    @property
    def narrow_units(self) -> int:
        return max(self.units // MLP_NARROWING, MLP_LEAST_UNITS)

    def hidden(self, layer: Any, inputs: KerasTensor) -> KerasTensor:
        features = keras.layers.ReLU()(self.normalised(layer(inputs)))
        return keras.layers.Dropout(self.dropout)(features) if self.dropout else features

    def normalised(self, features: KerasTensor) -> KerasTensor:
        # Keras's momentum of 0.99 would lag far behind a network that changes this quickly.
        return (
            keras.layers.BatchNormalization(momentum=0.9)(features) if self.batch_norm else features
        )

    def pooled(self, features: KerasTensor) -> KerasTensor:
        return keras.layers.MaxPooling2D(2, padding="same")(features) if self.max_pool else features


def tune_tensorflow_for(settings: Settings) -> None:
    """For a process that only trains. Call it before Keras is first used.

    oneDNN, which is off by default on many CPUs, makes convolutions half as quick again. It can
    also make a batch of one a hundred times slower, so it is not imposed on a user's own program.
    """
    if isinstance(settings, Design) and settings.kind.convolves:
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def new_model(
    design: Design, input_shape: tuple[int, ...], dtype: str, actions: int, with_value: bool
) -> Model:
    """Outputs a score for each move and, `with_value`, a value. Inputs of bytes are pixels."""
    inputs = keras.Input(input_shape, dtype=dtype, name="position")
    features = keras.layers.Rescaling(1 / 255)(inputs) if dtype == "uint8" else inputs
    if design.kind.convolves and len(input_shape) != 3:
        raise ConnectXError(f"this game has no image for --architecture {design.architecture}")
    if not design.kind.convolves and len(input_shape) > 1:
        features = keras.layers.Reshape((math.prod(input_shape),))(features)
    features = design.kind.build_trunk(features, design)
    policy = policy_head(features, actions)
    if design.dueling:
        # V + A, as in equation 7 of Wang et al., 2016. Their equation 9 also subtracts the mean of
        # A so that V can be read as the state's value, but nothing here reads V alone.
        policy = keras.layers.Add()([policy, keras.layers.Dense(1)(features)])
    return keras.Model(inputs, [policy, value_head(features)] if with_value else policy)


def policy_head(features: KerasTensor, actions: int) -> KerasTensor:
    return keras.layers.Dense(actions, name="policy")(features)


def value_head(features: KerasTensor) -> KerasTensor:
    """P(at least a draw) + P(a win) - 1.

    The layer `outcome` has the logits of those two, so a label that is only a bound can still train
    one of them.
    """
    outcome = keras.layers.Dense(2, name="outcome")(features)
    expectation = keras.layers.Dense(1, name="value", trainable=False)
    value = expectation(keras.layers.Activation("sigmoid", name="outcome_chances")(outcome))
    expectation.set_weights([np.ones((2, 1)), -np.ones(1)])
    return value


def outcome_logits(model: Model) -> KerasTensor | None:
    """Those of its `value_head`, if it has one."""
    layers = {layer.name: layer for layer in model.layers}
    return layers["outcome"].output if layers.keys() >= {"outcome", "outcome_chances"} else None


def at_half_precision(model: Model) -> Model:
    """An uncompiled copy whose kernels pack into half the bytes with no change of output."""
    copy = keras.models.clone_model(model)
    with np.errstate(over="ignore"):  # exporting refuses what overflows
        copy.set_weights([w.astype(np.float16) if w.ndim > 1 else w for w in model.get_weights()])
    return copy
