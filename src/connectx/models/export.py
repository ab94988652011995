"""From a Keras model to the runtime's `Network`, and the check that the two agree."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from connectx.errors import ConnectXError, Divergence
from connectx.models.backend import Model, keras
from connectx.models.graph import Graph
from connectx.models.layouts import checked_layout, fit_layout
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import Shape
from connectx.settings import BoardSettings

TOLERANCE = 1e-4  # absolute, or relative for outputs above 1
NAME_PREFIX = "connectx"
MODEL_NAME = re.compile(
    rf"{NAME_PREFIX}\.(?P<layout>[a-z_-]+)"
    r"\.(?P<rows>\d+)\.(?P<columns>\d+)\.(?P<inarow>\d+)(?P<flags>(\.\w+)*)"
)


@dataclass(frozen=True)
class Signature:
    """What a model's input and outputs mean."""

    shape: Shape
    layout: str
    value_for_first_player: bool = False
    judges_children: bool = False  # play by the value head, though there is a policy too
    symmetric: bool = False  # trained on mirror images alike, so their values can be averaged

    def to_model_name(self) -> str:
        """A run's model carries its signature as its name, so a copy of the file packs alike."""
        flags = [name for name, value in vars(self).items() if value is True]
        layout = self.layout.replace("+", "__").replace(",", "_")  # as TensorFlow's names allow
        return ".".join([NAME_PREFIX, layout, *map(str, self.shape.sizes), *flags])

    @classmethod
    def from_model_name(cls, name: str) -> "Signature | None":
        if not (match := MODEL_NAME.fullmatch(name)):
            return None
        shape = BoardSettings(*map(int, match.group("rows", "columns", "inarow"))).shape
        flags = {field.name: True for field in fields(cls)[2:] if field.name in match["flags"]}
        layout = match["layout"].replace("__", "+").replace("_", ",")
        return cls(shape, checked_layout(layout, "the layout in the model's name"), **flags)


def export(model: Model, signature: Signature) -> Network:
    graph = Graph(model)
    heads = find_heads(model, graph, signature)
    by_policy = "policy" in heads and not (signature.judges_children and "value" in heads)
    plan = {
        "board": signature.shape.sizes,
        "input": plan_input(list(model.inputs[0].shape[1:]), signature),
        **heads,
        "plays_by": "policy" if by_policy else "children",
        "symmetric": signature.symmetric,
        "outputs": graph.outputs,
        "steps": graph.steps,
    }
    check_finite(graph.arrays.values())
    return Network(plan, graph.arrays)


def check_finite(weights: Iterable[np.ndarray]) -> None:
    if not all(np.isfinite(array).all() for array in weights):
        raise Divergence("the model has NaN or infinite weights; its training diverged")


def plan_input(input_shape: list[int], signature: Signature) -> dict[str, Any]:
    return fit_layout(input_shape, signature.shape, signature.layout)


def output_sizes(model: Model) -> list[int]:
    return [math.prod(output.shape[1:]) for output in model.outputs]


def find_heads(model: Model, graph: Graph, signature: Signature) -> dict[str, Any]:
    sizes, columns = output_sizes(model), signature.shape.columns
    if sorted(sizes) not in ([columns], [1], [1, columns]):
        raise ConnectXError(
            f"the model's outputs have sizes {sizes}; they must be {columns} column scores,"
            " one value, or both"
        )
    heads: dict[str, Any] = {}
    for output, size in enumerate(sizes):
        operation = graph.last_operation(output)
        if size == columns and "policy" not in heads:
            heads["policy"] = {"output": output, "probabilities": operation == "softmax"}
        else:
            heads["value"] = {
                "output": output,
                "probabilities": operation == "sigmoid",
                "for_first_player": signature.value_for_first_player,
            }
    return heads


def check_parity(model: Model, network: Network, positions: Batch) -> float:
    """The largest difference between Keras's outputs and numpy's. Raises if it is too large."""
    inputs = network.encode(positions)
    structured = keras.tree.pack_sequence_as(getattr(model, "input", None), [inputs])
    expected = map(
        keras.ops.convert_to_numpy, keras.tree.flatten(model(structured, training=False))
    )
    differences = [
        np.abs(ours - theirs).max() / max(1, np.abs(theirs).max())
        for ours, theirs in zip(network.forward(inputs), expected, strict=True)
    ]
    difference = float(np.max(differences))
    if not difference <= TOLERANCE:  # NaN fails too
        raise ConnectXError(f"the numpy network differs from Keras by {difference:.2g}")
    return difference


def halved(network: Network) -> Network:
    """Its kernels at half precision."""
    with np.errstate(over="ignore"):  # an overflow fails the parity check that follows
        arrays = {
            name: array.astype(np.float16) if name.endswith("kernel") else array
            for name, array in network.arrays.items()
        }
    return Network(network.plan, arrays)
