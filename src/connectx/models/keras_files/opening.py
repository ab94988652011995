"""From a file to a Keras model: a .keras archive, or an HDF5 file with or without its layers."""

import contextlib
import io
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError, first_line, is_out_of_memory
from connectx.models.backend import Model, import_h5py, import_keras, keras
from connectx.models.file_kinds import MAX_MODEL_MEGABYTES, FileKind, damage_blamed_on
from connectx.models.keras_files.descriptions import (
    ACTIVATION_NAMES,
    Description,
    accepted_options,
    all_layers,
    is_description,
    is_from_keras_3,
    is_function,
    objects_in,
    vet,
)
from connectx.models.keras_files.rebuilding import batch_shape_of, decoded, rebuild
from connectx.models.keras_files.weights import StoredWeights
from connectx.models.layouts import Grid
from connectx.models.steps import TRANSLATORS
from connectx.models.store import MODEL_FILE
from connectx.system.files import MEGABYTE, read_json
from connectx.system.scratch import scratch_folder

DESCRIPTION_MEMBER, WEIGHTS_MEMBER = "config.json", "model.weights.h5"
MAX_DESCRIPTION_MEGABYTES = 20
FILLER_WORDS = re.compile(r"weights?|model|architecture|arch|config|structure|[\W_]")


def open_keras(path: Path, kind: FileKind, grid: Grid | None) -> Model:
    if kind is FileKind.KERAS_ARCHIVE:
        return open_archive(path, grid)
    description = None
    if kind is FileKind.KERAS_JSON:
        if not (description := read_description(path)):
            raise ConnectXError(f"{path} is not the JSON of a Keras model")
        path = weights_beside(path)
    h5py = import_h5py()
    with damage_blamed_on(path), h5py.File(path, locking=False) as file:
        weights = StoredWeights(file)
        if "model_config" in file.attrs:
            description = json.loads(file.attrs["model_config"])
    description = description or description_beside(path)
    with building(path, description):
        return rebuild(description, weights, grid)


def open_archive(path: Path, grid: Grid | None) -> Model:
    h5py = import_h5py()
    with damage_blamed_on(path), zipfile.ZipFile(path) as archive:
        if sum(one.file_size for one in archive.infolist()) > MAX_MODEL_MEGABYTES * MEGABYTE:
            raise ConnectXError(f"{path} unpacks to over the limit of {MAX_MODEL_MEGABYTES} MB")
        description = json.loads(archive.read(DESCRIPTION_MEMBER))
        data = archive.read(WEIGHTS_MEMBER)
        with h5py.File(io.BytesIO(data)) as file:
            weights = StoredWeights(file)
    with building(path, description):
        batch, *size = batch_shape_of(decoded(description))
        if is_from_keras_3(description) and batch is None and None not in size:
            return load_with_keras(description, data)
        return rebuild(description, weights, grid)


def weights_beside(path: Path) -> Path:
    files = sorted(file for suffix in ("h5", "hdf5") for file in path.parent.glob(f"*.{suffix}"))
    if not (partner := partner_of(path, files)):
        raise ConnectXError(f"{path} has only layers; put its weights beside it as {path.stem}.h5")
    return partner


def description_beside(path: Path) -> Description:
    found = {file: read_description(file) for file in sorted(path.parent.glob("*.json"))}
    descriptions = {file: description for file, description in found.items() if description}
    if not (partner := partner_of(path, list(descriptions))):
        raise ConnectXError(
            f"{path} has only weights; write model.to_json() beside it as {path.stem}.json,"
            " or save the whole model with model.save"
        )
    return descriptions[partner]


def partner_of(path: Path, files: list[Path]) -> Path | None:
    """The one of the same name, or of nearly the same, or else the only one."""
    same = [file for file in files if file.stem == path.stem]
    alike = [file for file in files if bare_name(file) == bare_name(path)]
    if len(files := same or alike or files) > 1:
        names = ", ".join(file.name for file in files[:5])
        raise ConnectXError(
            f"cannot tell which of {names} goes with {path};"
            f" name the right one {path.stem}{files[0].suffix}"
        )
    return files[0] if files else None


def bare_name(path: Path) -> str:
    return FILLER_WORDS.sub("", path.stem.lower())


def read_description(path: Path) -> Description | None:
    """Many people pass the text of `to_json` through `json.dump`, which quotes it."""
    with contextlib.suppress(ConnectXError, ValueError):
        content = read_json(path, MAX_DESCRIPTION_MEGABYTES)
        content = json.loads(content) if isinstance(content, str) else content
        return content if is_description(content) else None
    return None


@contextlib.contextmanager
def building(path: Path, description: Description) -> Iterator[None]:
    """The file has been read by now, so a failure here need not be its fault."""
    try:
        vet(description)
        import_keras()
        yield
    except Exception as error:  # Keras raises many kinds
        if isinstance(error, ConnectXError) or is_out_of_memory(error):
            raise
        raise ConnectXError(
            f"{path} was read, but Keras {keras.version()} could not build its model:"
            f" {type(error).__name__}: {first_line(error)}"
        ) from error


def load_with_keras(description: Description, weights: bytes) -> Model:
    """Through a copy without the idle options of a newer Keras, which this one would refuse."""
    for layer in all_layers(description):
        if layer["class_name"] in TRANSLATORS and not is_function(layer):
            layer["config"] = accepted_options(layer["class_name"], layer["config"])
    for part in objects_in(description):
        if part.get("module") == "keras.initializers":
            part["config"] = {k: v for k, v in part["config"].items() if v is not None}
    twins: dict[str, Any] = {k: keras.activations.get(v) for k, v in ACTIVATION_NAMES.items()}
    with scratch_folder() as scratch:
        with zipfile.ZipFile(scratch / MODEL_FILE, "w") as copy:
            copy.writestr(DESCRIPTION_MEMBER, json.dumps(description))
            copy.writestr(WEIGHTS_MEMBER, weights)
        return keras.saving.load_model(scratch / MODEL_FILE, twins, compile=False, safe_mode=True)
