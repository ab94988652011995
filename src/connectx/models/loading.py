"""Opening a model file without running any code from it, and working out how to read it."""

import sys
from pathlib import Path
from typing import NamedTuple

from connectx.errors import ConnectXError
from connectx.models.backend import Model
from connectx.models.export import Signature, check_finite, check_parity, export, game_positions
from connectx.models.file_kinds import FileKind, kind_of_file
from connectx.models.graph import Graph
from connectx.models.guessing import Finding, find_signature
from connectx.models.hints import ModelHints
from connectx.models.keras_files.opening import open_keras
from connectx.models.layouts import Grid
from connectx.models.onnx_files.translation import OnnxProgram
from connectx.models.program import Program
from connectx.models.store import MODEL_FILE, holds_table, read_network
from connectx.runtime.network.network import Network


class Loaded(NamedTuple):
    program: Program
    network: Network
    finding: Finding


def load_network(path: Path, hints: ModelHints) -> Network:
    """For playing. A run needs no TensorFlow."""
    if path.is_dir():
        return read_network(path)
    program, network, finding = load_file(path, hints)
    check_parity(program, network, game_positions(network.shape))
    remark_on(path, finding)
    return network


def load_and_export(path: Path, hints: ModelHints) -> tuple[Model, Network]:
    """For training, which needs a Keras model."""
    model = load_model(path, hints.grid)
    _, network, finding = interpret(path, Graph(model), hints)
    remark_on(path, finding)
    return model, network


def load_file(path: Path, hints: ModelHints) -> Loaded:
    """A Keras or ONNX file, or a run's model."""
    if path.is_file() and kind_of_file(path) is FileKind.ONNX:
        return interpret(path, OnnxProgram(path, hints.grid), hints)
    return interpret(path, Graph(load_model(path, hints.grid)), hints)


def load_model(path: Path, grid: Grid | None = None) -> Model:
    """From a Keras file, or a run that has one. An input of any size is given that of `grid`."""
    if holds_table(path):
        raise ConnectXError(f"{path} has a table, not a network")
    path = path / MODEL_FILE if path.is_dir() else path
    if (kind := kind_of_file(path)) is FileKind.ONNX:
        raise ConnectXError("an ONNX or torch model can play, but only a Keras one can be trained")
    model = open_keras(path, kind, grid)
    if not getattr(model, "inputs", None):
        raise ConnectXError(f"{path} has no input shape; start the model with keras.Input")
    return model


def interpret(path: Path, program: Program, hints: ModelHints) -> Loaded:
    check_finite(program.arrays.values())
    if signature := Signature.from_model_name(program.name):
        refuse_contradictions(path, signature, hints)
    finding = Finding(signature) if signature else find_signature(program, hints)
    return Loaded(program, export(program, finding.signature), finding)


def refuse_contradictions(path: Path, signature: Signature, hints: ModelHints) -> None:
    rows, columns, inarow = signature.shape.sizes
    own = ModelHints(signature.layout, "mover", rows, columns, inarow, insist=hints.insist)
    for name, given in vars(hints).items():
        if given not in (getattr(ModelHints, name), getattr(own, name)):
            recorded = getattr(own, name) or "none"
            raise ConnectXError(f"{path} records its {name} as {recorded}, not {given}")


def remark_on(path: Path, finding: Finding) -> None:
    """Only packing stops for an objection. To see how a wrong layout plays does no harm."""
    for remark in filter(None, (finding.measurement, finding.objection)):
        print(f"{path.name}: {remark}", file=sys.stderr)
