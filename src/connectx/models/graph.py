"""Flattens a Keras model, nested or not, into the runtime's list of steps."""

from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.backend import Model, keras
from connectx.models.steps import Instruction, translate, unsupported

INPUT = 0  # tensors are numbered: the input, then each step's result


class Graph:
    def __init__(self, model: Model) -> None:
        self.steps: list[dict[str, Any]] = []
        self.arrays: dict[str, np.ndarray] = {}
        if len(model.inputs) != 1:
            raise ConnectXError(f"the model has {len(model.inputs)} inputs; it must have one")
        self.outputs = self.add_model(model, [INPUT])

    def add_model(self, model: Model, inputs: list[int]) -> list[int]:
        numbers = dict(zip(map(id, model.inputs), inputs, strict=True))
        for call in calls_in_order(model):
            sources = [numbers[id(tensor)] for tensor in call.input_tensors]
            if isinstance(call.operation, keras.Model):
                results = self.add_model(call.operation, sources)
            else:
                results = [self.add_layer(call, sources)]
            numbers.update(zip(map(id, call.output_tensors), results, strict=True))
        return [numbers[id(tensor)] for tensor in model.outputs]

    def add_layer(self, call: Any, sources: list[int]) -> int:
        layer, arguments = call.operation, call.arguments
        steps = translate(layer, tuple(call.input_tensors[0].shape[1:]))
        if arguments.kwargs.get("training"):
            raise unsupported(layer.name, "calling with training=True is")
        if not isinstance(layer, keras.layers.Layer) and len(arguments.args) > len(sources):
            raise unsupported(layer.name, "arithmetic with a constant is")
        for step in steps:
            sources = [self.add_step(step, sources)]
        return sources[0]

    def add_step(self, step: Instruction, sources: list[int]) -> int:
        operation, parameters = step
        number = len(self.steps) + 1
        arrays, options = {}, {}
        for role, value in parameters.items():
            if isinstance(value, np.ndarray):
                arrays[role] = f"{operation}_{number}_{role}"
                self.arrays[arrays[role]] = value
            else:
                options[role] = value
        self.steps.append(
            {"op": operation, "inputs": sources, "arrays": arrays, "options": options}
        )
        return number

    def last_operation(self, output: int) -> str:
        """What produced an output, ignoring changes of shape."""
        tensor = self.outputs[output]
        while tensor != INPUT and self.steps[tensor - 1]["op"] == "reshape":
            tensor = self.steps[tensor - 1]["inputs"][0]
        return "input" if tensor == INPUT else str(self.steps[tensor - 1]["op"])


def calls_in_order(model: Model) -> list[Any]:
    """Each call of a layer, inputs first. Keras has no public way to list them."""
    functional = model._functional if isinstance(model, keras.Sequential) else model
    by_depth = functional._nodes_by_depth
    calls = (call for depth in sorted(by_depth, reverse=True) for call in by_depth[depth])
    return [call for call in calls if call.input_tensors]
