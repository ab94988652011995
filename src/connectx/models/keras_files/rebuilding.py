"""Builds a Keras 3 model from a description, layer by layer.

Keras 3's own reader of these files refuses many, and takes a few for another network.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from connectx.errors import ConnectXError
from connectx.models.backend import Model, keras
from connectx.models.keras_files.descriptions import (
    MODELS,
    TENSORFLOW_CALLS,
    Description,
    all_layers,
    is_from_keras_3,
    is_function,
    layers_of,
    name_of,
)
from connectx.models.keras_files.functions import keras_function, tensorflow_function
from connectx.models.keras_files.parts import Part, layer_part
from connectx.models.keras_files.weights import StoredWeights
from connectx.models.layouts import Grid, with_grid
from connectx.models.program import unsupported

CONSTANT = "_CONSTANT_VALUE"  # in place of a layer's name
# How Keras writes what JSON has no form for.
DECODERS: dict[str, Callable[[Any], Any]] = {
    "__tuple__": lambda saved: saved["items"] if "items" in saved else saved["config"],
    "TensorShape": lambda saved: saved["items"],
    "__ellipsis__": lambda _: ...,
    "__slice__": lambda saved: saved["config"],
    "__numpy__": lambda saved: saved["config"]["value"],
    "__tensor__": lambda saved: saved["config"]["value"],
    "ndarray": lambda saved: saved["value"],
    "__keras_tensor__": lambda saved: saved["config"]["keras_history"],
}


class Link(NamedTuple):
    """To a tensor: one of the results of one of the calls of a layer."""

    layer: str
    call: int
    result: int


class SavedCall(NamedTuple):
    layer: str
    number: int
    arguments: list[Any]
    keywords: dict[str, Any]


def rebuild(description: Description, weights: StoredWeights, grid: Grid | None) -> Model:
    is_old, description = not is_from_keras_3(description), decoded(description)
    board = keras.Input(with_grid(batch_shape_of(description)[1:], grid))
    whole = part_of(description, is_old)
    outputs = keras.tree.flatten(whole.call(board))
    model = keras.Model(board, outputs if len(outputs) > 1 else outputs[0])
    weights.assign_to(whole)
    taken = {operation.name for operation in model.operations}
    for name, layer in [(whole.name, model), *whole.layers()]:
        if name not in taken and "/" not in name:
            taken.add(name)
            layer.name = name
    return model


def decoded(content: Any) -> Any:
    if isinstance(content, list):
        return list(map(decoded, content))
    if not isinstance(content, dict):
        return content
    if decode := DECODERS.get(str(content.get("class_name") or content.get("type"))):
        return decoded(decode(content))
    return {key: decoded(value) for key, value in content.items()}


def batch_shape_of(model: Description) -> list[Any]:
    if (count := sum(layer["class_name"] == "InputLayer" for layer in layers_of(model))) > 1:
        raise ConnectXError(f"the model has {count} inputs; it must have one")
    for layer in all_layers(model):
        config = layer["config"] if isinstance(layer["config"], dict) else {}
        for key in ("batch_shape", "batch_input_shape", "build_input_shape"):
            if config.get(key):
                return list(config[key])
        if layer["class_name"] not in MODELS:
            break
    raise ConnectXError("the model has no input shape; start it with keras.Input")


def part_of(layer: Description, is_old: bool) -> Part:
    kind, config = layer["class_name"], layer["config"]
    name = name_of(layer)
    if kind in MODELS:
        inner = [one for one in layers_of(layer) if one["class_name"] != "InputLayer"]
        parts = [part_of(one, is_old) for one in inner]
        if kind == "Sequential":
            return Part(kind, name, in_sequence(parts), parts=parts)
        names = (one["name"] for one in inner)
        wiring = Wiring(config, dict(zip(names, parts, strict=True)), is_old)
        return Part(kind, name, wiring.call, parts=parts)
    if kind in TENSORFLOW_CALLS:
        return Part(kind, name, tensorflow_function(config))
    if not is_old and is_function(layer):
        return Part(kind, name, keras_function(kind, config))
    return layer_part(layer, is_old)


def in_sequence(parts: list[Part]) -> Callable[..., Any]:
    def call(tensor: Any, **_: Any) -> Any:
        for part in parts:
            tensor = part.call(tensor)
        return tensor

    return call


class Wiring:
    """Of a Functional model."""

    def __init__(self, config: dict[str, Any], parts: dict[str, Part], is_old: bool) -> None:
        self.parts = parts
        self.calls = [
            SavedCall(layer["name"], number, *arguments_of(node))
            for layer in config["layers"]
            for number, node in enumerate(layer["inbound_nodes"])
        ]
        self.inputs = list(links_in(linked(config["input_layers"])))
        self.outputs = list(links_in(linked(config["output_layers"])))
        if not is_old:  # here alone, Keras 3 counts a Functional's calls from 1
            nested = {name for name, part in parts.items() if part.kind == "Functional"}
            self.outputs = [o._replace(call=o.call - (o.layer in nested)) for o in self.outputs]
        # Versions differ on the number of a nested model's first call, but not on their order.
        links = [*self.inputs, *self.outputs, *links_in([call[2:] for call in self.calls])]
        self.numbers: dict[str, list[int]] = {}
        for layer, number in sorted({link[:2] for link in links}):
            self.numbers.setdefault(layer, []).append(number)

    def call(self, inputs: Any, **_: Any) -> Any:
        given = zip(self.inputs, keras.tree.flatten(inputs), strict=True)
        results = {self.key(link): [tensor] for link, tensor in given}

        def filled(content: Any) -> Any:
            return mapped(lambda link: results[self.key(link)][link.result], content)

        waiting = self.calls
        while ready := [c for c in waiting if all(self.key(x) in results for x in links_in(c[2:]))]:
            for layer, number, arguments, keywords in ready:
                if keywords.get("training"):
                    raise unsupported(layer, "calling with training=True is")
                result = self.parts[layer].call(*filled(arguments), **filled(keywords))
                results[layer, number] = result if isinstance(result, list) else [result]
            waiting = [call for call in waiting if call[:2] not in results]
        outputs = filled(self.outputs)
        return outputs if len(outputs) > 1 else outputs[0]

    def key(self, link: Link) -> tuple[str, int]:
        return link.layer, self.numbers[link.layer].index(link.call)


def arguments_of(node: Any) -> tuple[list[Any], dict[str, Any]]:
    """Keras 2 lists the tensors of the first argument, and repeats the keywords after each."""
    if isinstance(node, dict) and "args" in node:
        return linked(node["args"]), linked(node["kwargs"])
    entries = list(entries_in(node))
    first = [entry[2] if entry[0] == CONSTANT else Link(*entry[:3]) for entry in entries]
    keywords = linked(entries[0][3]) if len(entries[0]) > 3 else {}
    return [first if len(first) > 1 else first[0]], keywords


def is_entry(content: Any) -> bool:
    is_list = isinstance(content, list) and len(content) in (3, 4)
    return is_list and isinstance(content[0], str) and isinstance(content[1], int)


def entries_in(content: Any) -> Iterator[list[Any]]:
    if is_entry(content):
        yield content
    else:
        for item in members_of(content):
            yield from entries_in(item)


def links_in(content: Any) -> Iterator[Link]:
    if isinstance(content, Link):
        yield content
    else:
        for item in members_of(content):
            yield from links_in(item)


def members_of(content: Any) -> list[Any]:
    """Keras takes a dictionary in the order of its keys."""
    if isinstance(content, dict):
        return [content[key] for key in sorted(content)]
    return list(content) if isinstance(content, list | tuple) else []


def linked(content: Any) -> Any:
    return mapped(lambda entry: Link(*entry[:3]), content, is_entry)


def mapped(
    change: Callable[[Any], Any],
    content: Any,
    applies: Callable[[Any], bool] = lambda item: isinstance(item, Link),
) -> Any:
    if applies(content):
        return change(content)
    if isinstance(content, dict):
        return {key: mapped(change, value, applies) for key, value in content.items()}
    if isinstance(content, list):
        return [mapped(change, item, applies) for item in content]
    return content
