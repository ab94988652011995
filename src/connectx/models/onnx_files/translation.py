"""An ONNX model as the runtime's list of steps.

One run in onnxruntime gives the shape of every tensor, and the contents of all that do not depend
on the board. Only the rest are translated. The model is taken as a function of one position, so
its tensors keep their own batch axis, of length 1, behind the runtime's.
"""

import math
from pathlib import Path

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.layouts import Grid, with_grid
from connectx.models.onnx_files.opening import (
    Proto,
    Session,
    downstream,
    import_onnx,
    nodes_behind,
    only_input,
    read_model,
    scores_and_values,
    sources_of,
)
from connectx.models.onnx_files.operators import OPERATORS, OnnxNode, is_translatable
from connectx.models.program import INPUT, Program, Size

MAX_INPUT_NUMBERS = 10_000_000


class OnnxProgram(Program):
    framework = "onnxruntime"

    def __init__(self, path: Path, grid: Grid) -> None:
        super().__init__()
        self.model = read_model(path)
        graph, self.board = self.model.graph, only_input(self.model.graph)
        self.opset = max(o.version for o in self.model.opset_import if o.domain in ("", "ai.onnx"))
        outputs = scores_and_values(graph)
        nodes, self.variable = nodes_behind(graph, outputs), downstream(graph, [self.board.name])
        refuse_unknown(nodes, self.variable)
        self.example = example_for(self.board, grid)
        self.samples = self.sample(nodes)
        self.batch = batch_of(self.example, [self.samples[name] for name in outputs])
        self.numbers = {self.board.name: INPUT}
        for node in nodes:
            if self.variable.intersection(node.output):
                results = OPERATORS[node.op_type](OnnxNode(node, self))
                self.numbers.update(zip(node.output, np.ravel(results).tolist(), strict=False))
        self.session = Session(self.model, nodes, [self.board], outputs)
        self.input_shape = list(self.size_of(self.board.name))
        self.outputs = list(map(self.number_of, outputs))
        self.output_sizes = [math.prod(self.size_of(name)) for name in outputs]

    def sample(self, nodes: list[Proto]) -> dict[str, np.ndarray]:
        """Every tensor, for empty boards."""
        to_array = import_onnx()[0].numpy_helper.to_array
        known = {tensor.name: to_array(tensor) for tensor in self.model.graph.initializer}
        names = [name for node in nodes for name in node.output if name]
        given = {self.board.name: self.example}
        return known | given | Session(self.model, nodes, [self.board], names).run(given)

    def size_of(self, name: str) -> Size:
        """Of a tensor, for one position."""
        shape = self.samples[name].shape
        if self.batch == 1 or name not in self.variable:
            return shape
        if not shape or shape[0] % self.batch:
            raise ConnectXError(
                f"the model mixes the {self.batch} positions of its batch; export it for just one"
            )
        return (shape[0] // self.batch, *shape[1:])

    def number_of(self, name: str) -> int:
        if name in self.variable:
            return self.numbers[name]
        value = self.samples[name]
        is_repeated = value.ndim > 1 and len(value) == self.batch and (value == value[:1]).all()
        return self.add_constant(value[:1] if is_repeated else value)

    def moved_by(self, node: Proto) -> list[np.ndarray]:
        """What a node makes of a first input that counts 1, 2, 3..., for one position."""
        helper, first = import_onnx()[0].helper, self.samples[node.input[0]]
        inputs = {name: self.samples[name] for name in node.input if name}
        inputs[node.input[0]] = np.arange(1, first.size + 1, dtype=np.int32).reshape(first.shape)
        if node.op_type == "Pad":  # its fill has the type of the data
            inputs[node.input[0]] = inputs[node.input[0]].astype(first.dtype)
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
            for name, a in inputs.items()
        ]
        moved = Session(self.model, [node], declared, list(node.output)).run(inputs)
        sizes = {name: self.size_of(name) for name in node.output}
        return [
            moved[name].ravel()[: math.prod(size)].reshape(size) for name, size in sizes.items()
        ]

    def reference(self, inputs: np.ndarray) -> list[np.ndarray]:
        """In batches of the model's own size, of which the last is filled up with repeats."""
        batches = np.resize(inputs, (-(-len(inputs) // self.batch), *self.example.shape))
        runs = [self.session.run({self.board.name: x}) for x in batches.astype(self.example.dtype)]
        return [
            np.array([run[name] for run in runs], np.float32).reshape(-1, size)[: len(inputs)]
            for name, size in zip(self.session.outputs, self.output_sizes, strict=True)
        ]


def refuse_unknown(nodes: list[Proto], variable: set[str]) -> None:
    unknown = {
        f"{node.domain}.{node.op_type}".lstrip(".")
        for node in nodes
        if not is_translatable(node, bool(variable.intersection(sources_of(node))))
    }
    if unknown:
        subject = "operator {} is" if len(unknown) == 1 else "operators {} are"
        names = ", ".join(sorted(unknown))[:300]
        raise ConnectXError(
            f"the ONNX {subject.format(names)} not supported; docs/packing.md lists what is"
        )


def example_for(board: Proto, grid: Grid) -> np.ndarray:
    """Zeros. A batch of any size is taken as 1."""
    tensor = board.type.tensor_type
    batch, *size = [d.dim_value if d.dim_value > 0 else None for d in tensor.shape.dim] or [1, None]
    if None in (shape := [batch or 1, *with_grid(size, grid)]):
        raise ConnectXError(f"the model's input {(*shape,)} must have a fixed size")
    if math.prod(shape) > MAX_INPUT_NUMBERS:
        raise ConnectXError(f"the model's input {(*shape,)} is too large for a board")
    return np.zeros(shape, import_onnx()[0].helper.tensor_dtype_to_np_dtype(tensor.elem_type))


def batch_of(example: np.ndarray, outputs: list[np.ndarray]) -> int:
    """How many positions it takes at once. A model for one may have no axis for the batch."""
    is_batched = example.ndim > 1 and all(one.shape[:1] == example.shape[:1] for one in outputs)
    return len(example) if is_batched else 1
