"""A model of any framework as the runtime's list of steps, and the steps that they all need."""

import abc
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from connectx.errors import ConnectXError

INPUT = 0  # tensors are numbered: the input, then each step's result
ENDLESS = 1e30  # stands for the infinity with which some models mask a full column

Instruction = tuple[str, dict[str, Any]]  # an operation, and its arrays and options
Size = tuple[int, ...]  # a tensor's shape, without the batch


class Program(abc.ABC):
    framework: str
    name = ""
    input_shape: list[int]
    outputs: list[int]
    output_sizes: list[int]  # the numbers in each

    def __init__(self) -> None:
        self.steps: list[dict[str, Any]] = []
        self.arrays: dict[str, np.ndarray] = {}

    @abc.abstractmethod
    def reference(self, inputs: np.ndarray) -> list[np.ndarray]:
        """What the framework itself returns."""

    def add_steps(self, steps: Iterable[Instruction], *sources: int) -> int:
        """Each feeds the next. Gives the last one's tensor."""
        for step in steps:
            sources = (self.add_step(step, sources),)
        return sources[0]

    def add_step(self, step: Instruction, sources: Sequence[int]) -> int:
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
            {"op": operation, "inputs": list(sources), "arrays": arrays, "options": options}
        )
        return number

    def add_constant(self, value: Any) -> int:
        """The same for each position."""
        value = np.asarray(np.clip(np.asarray(value, float), -ENDLESS, ENDLESS), np.float32)
        return self.add_step(("constant", {"value": value}), [INPUT])

    def last_operation(self, output: int) -> str:
        """What produced an output, ignoring changes of shape."""
        tensor = self.outputs[output]
        while tensor != INPUT and self.steps[tensor - 1]["op"] in ("reshape", "transpose"):
            tensor = self.steps[tensor - 1]["inputs"][0]
        return "input" if tensor == INPUT else str(self.steps[tensor - 1]["op"])


def unsupported(name: str, feature: str, part: str = "layer") -> ConnectXError:
    return ConnectXError(f"{part} {name!r}: {feature} not supported; docs/packing.md lists what is")


def transposed(axes: Iterable[int]) -> Instruction:
    return "transpose", {"axes": list(axes)}


def reshaped(*shape: int) -> Instruction:
    return "reshape", {"shape": list(shape)}


def affine(scale: Any, shift: Any = 0) -> Instruction:
    return "affine", {
        "scale": np.asarray(scale, np.float32),
        "shift": np.asarray(shift, np.float32),
    }


def raised_to(exponent: float) -> Instruction:
    return "power", {"exponent": exponent}


def rearranged(numbers: np.ndarray) -> list[Instruction]:
    """Any slicing, padding or repeating, from what it makes of a tensor that counts 1, 2, 3..."""
    cells = numbers.ravel().astype(np.int32) - 1
    if cells[0] >= 0 and (np.diff(cells) == 1).all():
        span = {"start": int(cells[0]), "stop": int(cells[-1]) + 1}
        return [reshaped(-1), ("slice", span), reshaped(*numbers.shape)]
    return [reshaped(-1, 1), ("gather", {"windows": cells}), reshaped(*numbers.shape)]
