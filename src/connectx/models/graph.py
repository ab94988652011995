"""Flattens a Keras model, nested or not, into the runtime's list of steps."""

import math
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.backend import Model, keras
from connectx.models.operations import translate_call
from connectx.models.program import INPUT, Program, unsupported
from connectx.models.steps import translate


class Graph(Program):
    framework = "Keras"

    def __init__(self, model: Model) -> None:
        super().__init__()
        if len(model.inputs) != 1:
            raise ConnectXError(f"the model has {len(model.inputs)} inputs; it must have one")
        self.model, self.name = model, model.name
        self.input_shape = list(model.inputs[0].shape[1:])
        if None in self.input_shape:
            raise ConnectXError(f"the model's input {(*self.input_shape,)} must have a fixed size")
        self.outputs, self.output_sizes = self.add_model(model, [INPUT]), output_sizes(model)

    def reference(self, inputs: np.ndarray) -> list[np.ndarray]:
        structured = keras.tree.pack_sequence_as(getattr(self.model, "input", None), [inputs])
        outputs = keras.tree.flatten(self.model(structured, training=False))
        return list(map(keras.ops.convert_to_numpy, outputs))

    def add_model(self, model: Model, inputs: list[int]) -> list[int]:
        numbers = dict(zip(map(id, model.inputs), inputs, strict=True))
        for call in calls_in_order(model):
            if call.arguments.kwargs.get("training"):
                raise unsupported(call.operation.name, "calling with training=True is")
            if isinstance(call.operation, keras.Model):
                sources = [numbers[id(tensor)] for tensor in call.input_tensors]
                results = self.add_model(call.operation, sources)
            else:
                results = [self.add_call(call, numbers)]
            numbers.update(zip(map(id, call.output_tensors), results, strict=True))
        return [numbers[id(tensor)] for tensor in model.outputs]

    def add_call(self, call: Any, numbers: dict[int, int]) -> int:
        if isinstance(call.operation, keras.layers.Layer):
            operands = call.input_tensors
            steps = translate(call.operation, tuple(operands[0].shape[1:]))
        else:
            steps, operands = translate_call(call)
        sources = [
            numbers[id(one)] if isinstance(one, keras.KerasTensor) else self.add_constant(one)
            for one in operands
        ]
        return self.add_steps(steps, *sources)


def output_sizes(model: Model) -> list[int]:
    return [math.prod(output.shape[1:]) for output in model.outputs]


def calls_in_order(model: Model) -> list[Any]:
    """Each call of a layer, inputs first. Keras has no public way to list them."""
    functional = model._functional if isinstance(model, keras.Sequential) else model
    by_depth = functional._nodes_by_depth
    calls = (call for depth in sorted(by_depth, reverse=True) for call in by_depth[depth])
    return [call for call in calls if call.input_tensors]
