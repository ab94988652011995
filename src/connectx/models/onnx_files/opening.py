"""From an ONNX file to the nodes that compute its scores, and a way to run them."""

import functools
import importlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from connectx.errors import ConnectXError, first_line, missing_extra
from connectx.models.backend import native_stderr_silenced
from connectx.models.file_kinds import MAX_MODEL_MEGABYTES, damage_blamed_on
from connectx.system.files import MEGABYTE

Proto = Any  # one of ONNX's messages: a model, a graph or a node

CHOICES = ("ArgMax", "Multinomial")  # they turn scores into a move
SILENT = 4  # onnxruntime logs only what is fatal


@functools.cache
def import_onnx() -> tuple[Any, Any]:
    """onnx and onnxruntime."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        with native_stderr_silenced():
            import onnx
            import onnxruntime

            importlib.import_module("onnx.inliner")
    except Exception as error:  # a broken install raises many kinds
        if isinstance(error, ModuleNotFoundError) and error.name in ("onnx", "onnxruntime"):
            raise missing_extra("An ONNX model", "onnx") from error
        raise ConnectXError(f"onnx or onnxruntime cannot start: {first_line(error)}") from error
    onnxruntime.disable_telemetry_events()
    return onnx, onnxruntime


def read_model(path: Path) -> Proto:
    onnx, _ = import_onnx()
    with damage_blamed_on(path, "an ONNX model"):
        model = onnx.load_model_from_string(path.read_bytes())
        if not model.graph.output or not model.opset_import:
            raise ValueError("it has no outputs, or no version")
        check_side_files(model, path)
        onnx.load_external_data_for_model(model, str(path.parent))
    return onnx.inliner.inline_local_functions(model) if model.functions else model


def check_side_files(model: Proto, path: Path) -> None:
    """torch's newer exporter keeps the weights in NAME.onnx.data."""
    entries = (entry for tensor in model.graph.initializer for entry in tensor.external_data)
    for name in {entry.value for entry in entries if entry.key == "location"}:
        if not (file := path.parent / name).is_file():
            raise ConnectXError(f"{path} keeps its weights in {name!r}, which is not beside it")
        if file.stat().st_size > MAX_MODEL_MEGABYTES * MEGABYTE:
            raise ConnectXError(f"{file} is over the limit of {MAX_MODEL_MEGABYTES} MB")


def only_input(graph: Proto) -> Proto:
    """Old exporters list the weights as inputs too."""
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [one for one in graph.input if one.name not in weights]
    if len(inputs) != 1:
        raise ConnectXError(f"the model has {len(inputs)} inputs; it must have one")
    return inputs[0]


def inner_nodes(node: Proto) -> list[Proto]:
    return [inner for attribute in node.attribute for inner in attribute.g.node]


def sources_of(node: Proto) -> list[str]:
    """Its inputs, and whatever its branches read."""
    return [*node.input, *(name for inner in inner_nodes(node) for name in sources_of(inner))]


def downstream(graph: Proto, names: Iterable[str]) -> set[str]:
    """Those tensors, and all that depend on their contents."""
    found = set(names)
    for node in graph.node:
        if node.op_type not in ("Shape", "Size") and found.intersection(sources_of(node)):
            found.update(filter(None, node.output))
    return found


def nodes_behind(graph: Proto, names: Iterable[str]) -> list[Proto]:
    wanted, nodes = set(names), []
    for node in reversed(graph.node):
        if wanted.intersection(node.output):
            wanted.update(filter(None, sources_of(node)))
            nodes.append(node)
    return nodes[::-1]


def scores_and_values(graph: Proto) -> list[str]:
    """The outputs. A policy may return its move: then the scores that it chose from stand in for
    that, and for all that follows from it, such as the move's probability.
    """
    outputs = [output.name for output in graph.output]
    choices = [node for node in nodes_behind(graph, outputs) if node.op_type in CHOICES]
    if not choices:
        return outputs
    scores, chosen = choices[-1].input[0], downstream(graph, choices[-1].output)
    others = [name for name in outputs if name not in chosen]
    earlier = {name for node in nodes_behind(graph, [scores]) for name in node.output}
    return others if earlier.intersection(others) else [scores, *others]


class Session:
    """Some of a model's nodes, in onnxruntime."""

    def __init__(
        self, model: Proto, nodes: list[Proto], inputs: list[Proto], outputs: list[str]
    ) -> None:
        onnx, onnxruntime = import_onnx()
        read = {name for node in nodes for name in sources_of(node)} - {i.name for i in inputs}
        weights = [tensor for tensor in model.graph.initializer if tensor.name in read]
        results = [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = onnx.helper.make_graph(nodes, "part", inputs, results, weights)
        part = onnx.helper.make_model(
            graph, ir_version=max(model.ir_version, 4), opset_imports=model.opset_import
        )
        options = onnxruntime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = SILENT, 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self.start = functools.cache(
            lambda: onnxruntime.InferenceSession(
                part.SerializeToString(), options, ["CPUExecutionProvider"]
            )
        )
        self.outputs = outputs

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        try:
            return dict(zip(self.outputs, self.start().run(self.outputs, inputs), strict=True))
        except Exception as error:  # onnxruntime's have no common base
            raise ConnectXError(f"onnxruntime cannot run the model: {first_line(error)}") from error
