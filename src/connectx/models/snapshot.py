"""A model as it was at one moment, which can be run while the model itself is being trained."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.backend import Model, keras
from connectx.models.graph import Graph
from connectx.models.train_step import convolves, on_tensorflow, predictor
from connectx.runtime.network.network import Network
from connectx.runtime.rules.board import LADDER

MOST_NUMPY_WEIGHTS = 50_000  # up to here, a call into Keras costs more than its arithmetic


class Snapshot(NamedTuple):
    copy: Model | Network
    predict: Callable[[np.ndarray], np.ndarray]
    update: Callable[[], object]  # to the weights that the model has now


def snapshot_of(model: Model) -> Snapshot:
    if model.count_params() <= MOST_NUMPY_WEIGHTS and not convolves(model):
        with contextlib.suppress(ConnectXError):  # a user's model may have any layers
            if holds_plain_weights(graph := Graph(model)):
                return numpy_snapshot(graph)
    copy = frozen_copy(model)
    return Snapshot(copy, predictor(copy), weight_copier(model, copy))


def frozen_copy(model: Model) -> Model:
    copy = keras.models.clone_model(model)
    copy.set_weights(model.get_weights())
    copy.trainable = False
    return copy


def numpy_snapshot(graph: Graph) -> Snapshot:
    arrays = {name: array.copy() for name, array in graph.arrays.items()}
    # A forward pass never reads the board.
    network = Network(
        {"board": LADDER.sizes, "steps": graph.steps, "outputs": graph.outputs}, arrays
    )
    read_weights = weight_reader(graph.model)

    @np.errstate(all="ignore")  # the loss reports a divergence
    def predict(inputs: np.ndarray) -> np.ndarray:
        return network.forward(inputs.astype(np.float32, copy=False))[0]

    def update() -> None:
        for array, weight in zip(arrays.values(), read_weights(), strict=True):
            array[...] = weight

    return Snapshot(network, predict, update)


def holds_plain_weights(graph: Graph) -> bool:
    """Are its arrays the model's weights, in order? Batch normalisation's, for one, are derived."""
    weights = graph.model.get_weights()
    pairs = map(np.array_equal, graph.arrays.values(), weights)
    return len(graph.arrays) == len(weights) and all(pairs)


def weight_copier(model: Model, copy: Model) -> Callable[[], object]:
    """A call that gives `copy` the weights that `model` then has."""

    def assign() -> None:
        for ours, theirs in zip(copy.weights, model.weights, strict=True):
            ours.assign(theirs.value)

    if not on_tensorflow():
        return lambda: copy.set_weights(model.get_weights())
    from connectx.models.tensorflow_graphs import direct_call

    return direct_call(assign)


def weight_reader(model: Model) -> Callable[[], list[Any]]:
    if not on_tensorflow():
        return model.get_weights
    from connectx.models.tensorflow_graphs import direct_call

    read = direct_call(lambda: [weight.value.read_value() for weight in model.weights])
    return lambda: [tensor.numpy() for tensor in read()]
