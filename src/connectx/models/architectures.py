"""The Keras networks that training starts from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from connectx.models.backend import Model, keras
from connectx.models.export import layout_size
from connectx.runtime.board import Shape

MLP_NARROWING = 8  # for a given time, a wide first layer and narrow later ones learn the most
MLP_LEAST_UNITS = 16
CONVOLUTION_HEAD_CHANNELS = 8
CONVOLUTION_HEAD_UNITS = 128


def mlp(shape: Shape, layout: str, width: int, depth: int) -> tuple[Any, Any]:
    inputs = keras.Input(layout_size(shape, layout)[1:], name="position")
    features = keras.layers.Dense(width, "relu")(inputs)
    features = keras.layers.Multiply()([features, features])  # squaring lets inputs act in pairs
    for _ in range(depth):
        features = keras.layers.Dense(max(width // MLP_NARROWING, MLP_LEAST_UNITS), "relu")(
            features
        )
    return inputs, features


def residual_convolutions(shape: Shape, layout: str, width: int, depth: int) -> tuple[Any, Any]:
    def convolve(tensor: Any, activation: str | None) -> Any:
        return keras.layers.Conv2D(width, 3, padding="same", activation=activation)(tensor)

    planes, _ = layout_size(shape, layout)
    inputs = keras.Input((shape.rows, shape.columns, planes), name="position")
    features = convolve(inputs, "relu")
    for _ in range(depth):
        change = convolve(convolve(features, "relu"), None)
        features = keras.layers.ReLU()(keras.layers.Add()([features, change]))
    features = keras.layers.Conv2D(CONVOLUTION_HEAD_CHANNELS, 1, activation="relu")(features)
    features = keras.layers.Flatten()(features)
    return inputs, keras.layers.Dense(CONVOLUTION_HEAD_UNITS, "relu")(features)


class Architecture(NamedTuple):
    build_trunk: Callable[[Shape, str, int, int], tuple[Any, Any]]  # gives its input and features
    layout: str
    usual_width: int


ARCHITECTURES = {
    "mlp": Architecture(mlp, "tactical-lines", 640),
    "conv": Architecture(residual_convolutions, "tactical", 32),
}


def policy_and_value(architecture: Architecture, shape: Shape, width: int, depth: int) -> Model:
    """Outputs column logits and a value.

    The value is P(at least a draw) + P(a win) - 1. The layer `outcome` has the logits of those two,
    so a label that is only a bound can still train one of them.
    """
    width = width or architecture.usual_width
    inputs, features = architecture.build_trunk(shape, architecture.layout, width, depth)
    policy = keras.layers.Dense(shape.columns, name="policy")(features)
    outcome = keras.layers.Dense(2, name="outcome")(features)
    expectation = keras.layers.Dense(1, name="value", trainable=False)
    value = expectation(keras.layers.Activation("sigmoid")(outcome))
    expectation.set_weights([np.ones((2, 1)), -np.ones(1)])
    return keras.Model(inputs, [policy, value])


def at_half_precision(model: Model) -> Model:
    """An uncompiled copy whose kernels pack into half the bytes with no change of output."""
    copy = keras.models.clone_model(model)
    copy.set_weights([w.astype(np.float16) if w.ndim > 1 else w for w in model.get_weights()])
    return copy
