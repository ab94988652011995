"""Giving a model that exists the outputs that a learner trains."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.architectures import policy_head, value_head
from connectx.models.backend import Model, keras
from connectx.models.graph import output_sizes
from connectx.runtime.network.encoding import BY_COLUMN, split_layout


def with_heads(
    model: Model, actions: int, with_value: bool, plan: Mapping[str, Any] | None = None
) -> Model:
    """Move scores as logits and, `with_value`, a value. A head that is missing starts afresh.

    A ConnectX model has a `plan`, and may then score cells, or give three outcomes.
    New layers are named here, since Keras's own names may clash with those of a loaded model.
    """
    policy, value = own_heads(model, actions, plan or {})
    if policy is None:
        policy = policy_head(last_features(model), actions)
    if not with_value:
        return keras.Model(model.inputs[0], policy)
    if value is None:
        value = value_head(last_features(model))
    return keras.Model(model.inputs[0], [policy, value])


def own_heads(model: Model, actions: int, plan: Mapping[str, Any]) -> tuple[Any, Any]:
    policy = value = None
    for size, output in zip(output_sizes(model), model.outputs, strict=True):
        if size == actions and policy is None:
            policy = flat(as_logits(output), "flat_policy")
        elif size == 1:
            value = as_signed(flat(output, "flat_value"))
        elif size == len(outcomes := plan.get("value", {}).get("outcomes", ())):
            value = expectation_of(flat(as_logits(output), "flat_outcomes"), outcomes)
        elif plan.get("policy", {}).get("by_cell"):
            policy = best_in_column(as_logits(output), actions, plan["input"]["layout"])
        else:
            raise ConnectXError(f"the model must give {actions} scores, a value, or both")
    return policy, value


def as_signed(value: Any) -> Any:
    is_chance = activation_of(before_reshaping(value)) == "sigmoid"
    return keras.layers.Rescaling(2, offset=-1, name="signed_value")(value) if is_chance else value


def expectation_of(logits: Any, outcomes: list[int]) -> Any:
    weighing = keras.layers.Dense(1, use_bias=False, trainable=False, name="expected_outcome")
    value = weighing(keras.layers.Softmax(name="chances_of_outcomes")(logits))
    weighing.set_weights([np.reshape(outcomes, (-1, 1))])
    return value


def best_in_column(cell_scores: Any, columns: int, layout: str) -> Any:
    is_by_column = BY_COLUMN in split_layout(layout)[1]
    grid = (columns, -1, 1) if is_by_column else (-1, 1, columns)
    order = "channels_first" if is_by_column else "channels_last"
    cells = keras.layers.Reshape(grid, name="cell_scores")(cell_scores)
    return keras.layers.GlobalMaxPooling2D(order, name="column_scores")(cells)


def flat(tensor: Any, name: str) -> Any:
    """A convolutional head may leave axes of length one."""
    return tensor if len(tensor.shape) == 2 else keras.layers.Flatten(name=name)(tensor)


def before_reshaping(tensor: Any) -> Any:
    while isinstance(maker_of(tensor), keras.layers.Flatten | keras.layers.Reshape):
        tensor = input_of(tensor)
    return tensor


def has_kernel(layer: Any) -> bool:
    return isinstance(layer, keras.layers.Dense | keras.layers.Conv2D)


def maker_of(tensor: Any) -> Any:
    return tensor._keras_history.operation


def activation_of(tensor: Any) -> str:
    layer = maker_of(tensor)
    if (kind := type(layer).__name__) in ("Softmax", "Sigmoid"):  # a layer, or from keras.ops
        return kind.lower()
    return getattr(getattr(layer, "activation", None), "__name__", "linear")


def as_logits(scores: Any) -> Any:
    """The tensor that goes into a final softmax."""
    chances = before_reshaping(scores)
    if not activation_of(chances).startswith("softmax"):
        return scores
    layer, source = maker_of(chances), input_of(chances)
    if not has_kernel(layer):
        return source
    linear = type(layer).from_config(layer.get_config() | {"activation": None})
    logits = linear(source)
    linear.set_weights(layer.get_weights())
    return logits


def input_of(tensor: Any) -> Any:
    """Of the call that made `tensor`. A Sequential's layers have been called more than once."""
    layer, call, _ = tensor._keras_history
    return layer._inbound_nodes[call].input_tensors[0]


def last_features(model: Model) -> Any:
    """What the last trained Dense or Conv2D layer reads, in one row."""
    tensor = model.outputs[0]
    while not (has_kernel(layer := maker_of(tensor)) and layer.trainable):
        if tensor is model.inputs[0]:
            raise ConnectXError("the model lacks a head, and has no layer to add one beside")
        tensor = input_of(tensor)
    return flat(input_of(tensor), "head_features")
