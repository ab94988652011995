"""Opening a Keras file without running any code from it, and working out how to read it."""

import contextlib
import json
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError, first_line
from connectx.models.backend import Model, keras
from connectx.models.export import Signature, export, output_sizes
from connectx.models.layouts import LAYOUT_HELP, checked_layout, likely_grids
from connectx.models.steps import TRANSLATORS, unsupported
from connectx.models.store import MODEL_FILE, holds_table, read_network
from connectx.runtime.network.encoding import LAYOUTS
from connectx.runtime.network.layers import ACTIVATIONS
from connectx.runtime.network.network import Network
from connectx.runtime.rules.board import Shape
from connectx.settings import MAX_BOARD_SIDE, BoardSettings, Settings, setting
from connectx.system.files import MEGABYTE
from connectx.system.scratch import scratch_folder

MAX_MODEL_MEGABYTES = 1000
# Keras saves activations such as tf.nn.relu, but loads them only if told which of its own they are.
TENSORFLOW_ACTIVATIONS = {name: name for name in ACTIVATIONS} | {"softmax_v2": "softmax"}
CONTAINERS = ("Sequential", "Functional", "Model", "InputLayer")


@dataclass(frozen=True)
class ModelHints(Settings):
    """What the owner of a Keras file knows about it. A run records its own."""

    input: str = setting("", f"the layout of a model file's input: {LAYOUT_HELP}")
    value_for: str = setting("mover", "whose chances its value gives", choices=("mover", "first"))
    rows: int = setting(0, "rows of the board; 0 tells from the model", 0, MAX_BOARD_SIDE)
    columns: int = setting(0, "columns of the board; 0 tells from the model", 0, MAX_BOARD_SIDE)
    inarow: int = setting(4, "stones in a line that win", 1, MAX_BOARD_SIDE)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "input", self.input and checked_layout(self.input))


def load_network(path: Path, hints: ModelHints) -> Network:
    """For playing. A run needs no TensorFlow."""
    return read_network(path) if path.is_dir() else load_and_export(path, hints)[1]


def load_and_export(path: Path, hints: ModelHints) -> tuple[Model, Network]:
    model = load_model(path)
    if signature := Signature.from_model_name(model.name):
        refuse_contradictions(path, signature, hints)
    elif hints.input:
        signature = Signature(board_of(model, hints), hints.input, hints.value_for == "first")
    else:
        layouts = ", ".join(LAYOUTS)
        raise ConnectXError(f"{path} does not say what its input means; give --input: {layouts}")
    return model, export(model, signature)


def refuse_contradictions(path: Path, signature: Signature, hints: ModelHints) -> None:
    own = ModelHints(signature.layout, "mover", *signature.shape.sizes)
    for name, given in vars(hints).items():
        if given not in (getattr(ModelHints, name), getattr(own, name)):
            raise ConnectXError(f"{path} records its {name} as {getattr(own, name)}, not {given}")


def load_model(path: Path) -> Model:
    """From a Keras file, or a run that has one."""
    if holds_table(path):
        raise ConnectXError(f"{path} has a table, not a network")
    path = path / MODEL_FILE if path.is_dir() else path
    if path.suffix not in (".keras", ".h5", ".hdf5"):
        raise ConnectXError(f"{path} is not a .keras or .h5 file")
    if path.stat().st_size > MAX_MODEL_MEGABYTES * MEGABYTE:
        raise ConnectXError(f"{path} is over the limit of {MAX_MODEL_MEGABYTES} MB")
    try:
        refuse_code(architecture := architecture_of(path))
        twins = {name: keras.activations.get(twin) for name, twin in TENSORFLOW_ACTIVATIONS.items()}
        with for_older_keras(path, architecture) as readable:
            model = keras.saving.load_model(readable, twins, compile=False, safe_mode=True)
    except ConnectXError:
        raise
    except Exception as error:  # the readers raise many kinds, and all mean the same to a user
        reason = first_line(error)
        raise ConnectXError(f"{path} is damaged, cut off or not a Keras model: {reason}") from error
    if not getattr(model, "inputs", None):
        raise ConnectXError(f"{path} has no input shape; start the model with keras.Input")
    return model


def architecture_of(path: Path) -> Any:
    if path.suffix == ".keras":
        with zipfile.ZipFile(path) as archive:
            architecture = json.loads(archive.read("config.json"))
        architecture.pop("compile_config", None)  # never loaded, so a custom loss does no harm
        return architecture
    import h5py

    with h5py.File(path) as file:
        if "model_config" not in file.attrs:
            raise ConnectXError(f"{path} has only weights; save the whole model with model.save")
        return json.loads(file.attrs["model_config"])


@contextlib.contextmanager
def for_older_keras(path: Path, architecture: Any) -> Iterator[Path]:
    """A copy without unused options that Keras 3.16 saves, and a notebook's 3.13 would refuse."""
    if path.suffix != ".keras":
        yield path.absolute()
        return
    for part in objects_in(architecture):
        if part.get("module") == "keras.initializers":
            part["config"] = {k: v for k, v in part["config"].items() if v is not None}
        if part.get("renorm") is False:  # of BatchNormalization
            for option in ("renorm", "renorm_clipping", "renorm_momentum"):
                part.pop(option, None)
    with scratch_folder() as scratch:
        copy = scratch / MODEL_FILE
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w") as new:
            for name in old.namelist():
                is_config = name == "config.json"
                new.writestr(name, json.dumps(architecture) if is_config else old.read(name))
        yield copy


def refuse_code(architecture: Any) -> None:
    """Vet the description before Keras builds anything, whatever its safe mode covers."""
    parts = list(objects_in(architecture))
    for layer in [architecture, *(layer for part in parts for layer in part.get("layers", []))]:
        kind = layer["class_name"]
        if kind not in TRANSLATORS and kind not in CONTAINERS:
            raise unsupported(layer["config"].get("name", kind), f"{kind} layers are")
    for part in filter(is_foreign, parts):
        name = part.get("registered_name") or part.get("config")
        raise ConnectXError(f"the model needs code that is not Keras's own: {str(name)[:60]}")


def is_foreign(part: dict[str, Any]) -> bool:
    package = (part.get("module") or "keras").partition(".")[0]
    if part.get("class_name") == "function":
        is_tensorflows = package in ("tensorflow", "builtins")  # Keras 3.13 writes the latter
        return not is_tensorflows or part["config"] not in TENSORFLOW_ACTIVATIONS
    return package != "keras" or part.get("class_name") == "__lambda__"


def objects_in(content: Any) -> Iterator[dict[str, Any]]:
    if isinstance(content, dict):
        yield content
        content = [value for key, value in content.items() if key != "compile_config"]
    if isinstance(content, list):
        for item in content:
            yield from objects_in(item)


def board_of(model: Model, hints: ModelHints) -> Shape:
    """The board that the flags name, or else the only one that the model's sizes suggest."""
    size = tuple(model.inputs[0].shape[1:])
    if None in size:
        raise ConnectXError(f"the model's input {size} must have a fixed size")
    if hints.rows and hints.columns:
        return BoardSettings(hints.rows, hints.columns, hints.inarow).shape
    grids = likely_grids(list(size), output_sizes(model), hints.input)
    grids = {(r, c) for r, c in grids if hints.rows in (0, r) and hints.columns in (0, c)}
    if len(grids) != 1:
        raise ConnectXError(
            f"cannot tell the board from the input {size} as {hints.input!r};"
            " check --input, or give --rows and --columns"
        )
    return BoardSettings(*grids.pop(), hints.inarow).shape
