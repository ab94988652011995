"""Giving a model that exists the outputs that a learner trains."""

from typing import Any

from connectx.errors import ConnectXError
from connectx.models.architectures import policy_head, value_head
from connectx.models.backend import Model, keras
from connectx.models.graph import output_sizes


def with_heads(model: Model, actions: int, with_value: bool) -> Model:
    """Move scores as logits and, `with_value`, a value. A head that is missing starts afresh.

    New layers are named here, since Keras's own names may clash with those of a loaded model.
    """
    policy = value = None
    for size, output in zip(output_sizes(model), model.outputs, strict=True):
        if size not in (actions, 1):
            raise ConnectXError(f"the model must give {actions} scores, a value, or both")
        if size == actions and policy is None:
            policy = flat(as_logits(output), "flat_policy")
        else:
            value = flat(output, "flat_value")
    if policy is None:
        policy = policy_head(last_features(model), actions)
    if not with_value:
        return keras.Model(model.inputs[0], policy)
    if value is None:
        value = value_head(last_features(model))
    elif activation_of(before_reshaping(value)) == "sigmoid":
        value = keras.layers.Rescaling(2, offset=-1, name="signed_value")(value)
    return keras.Model(model.inputs[0], [policy, value])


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
    if isinstance(layer, keras.layers.Softmax):
        return "softmax"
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
