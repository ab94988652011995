"""What kind of model a file holds, and how to convert the kinds that only their own code can open.

The contents decide, since Keras 2 wrote HDF5 under any name, `.keras` included.
"""

import contextlib
import enum
import zipfile
from collections.abc import Iterator
from pathlib import Path

from connectx.errors import ConnectXError, first_line, is_out_of_memory
from connectx.system.files import MEGABYTE, reading

MAX_MODEL_MEGABYTES = 1000
SAVED_MODEL_FILE = "saved_model.pb"
HDF5_START, ZIP_START, PICKLE_START = b"\x89HDF", b"PK\x03\x04", b"\x80"
LFS_START = b"version https://git-lfs"
TORCH_SUFFIXES = (".pt", ".pth", ".safetensors")
TORCH_MAGIC = (0x1950A86A20F9469CFC6C).to_bytes(10, "little")  # of the format before 1.6
SB3_ALGORITHMS = {b"stable_baselines3.dqn": "DQN", b"MaskableActorCritic": "MaskablePPO"}


class FileKind(enum.Enum):
    KERAS_ARCHIVE = enum.auto()
    HDF5 = enum.auto()
    KERAS_JSON = enum.auto()
    ONNX = enum.auto()


BY_SUFFIX = {
    ".keras": FileKind.KERAS_ARCHIVE,
    ".h5": FileKind.HDF5,
    ".hdf5": FileKind.HDF5,
    ".json": FileKind.KERAS_JSON,
    ".onnx": FileKind.ONNX,
}


def kind_of_file(path: Path) -> FileKind:
    if path.name == SAVED_MODEL_FILE:
        raise ConnectXError(saved_model_advice(path.parent))
    with reading(path), path.open("rb") as file:
        start = file.read(64)
    if path.stat().st_size > MAX_MODEL_MEGABYTES * MEGABYTE:
        raise ConnectXError(f"{path} is over the limit of {MAX_MODEL_MEGABYTES} MB")
    if start.startswith(HDF5_START):
        return FileKind.HDF5
    if start.startswith(ZIP_START):
        return kind_of_archive(path)
    if start.startswith(LFS_START):
        raise ConnectXError(f"{path} is only Git LFS's pointer to the file; run `git lfs pull`")
    if path.suffix in TORCH_SUFFIXES or TORCH_MAGIC in start:
        raise ConnectXError(torch_advice(path))
    if start.startswith(PICKLE_START) or path.suffix == ".index":
        raise ConnectXError(
            f"{path} is a pickle or a checkpoint, which only its own code can load;"
            " load it in Python, and give the model to connectx.pack"
        )
    if path.suffix.lower() not in BY_SUFFIX:
        raise ConnectXError(f"{path} is not a .keras, .h5 or .onnx file")
    return BY_SUFFIX[path.suffix.lower()]


def kind_of_archive(path: Path) -> FileKind:
    with damage_blamed_on(path, "a model"), zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if {"data", "policy.pth"} <= set(names):
            with archive.open("data") as record:
                raise ConnectXError(sb3_advice(path, record.read(MEGABYTE)))
    if "config.json" in names:
        return FileKind.KERAS_ARCHIVE
    if any(name.endswith("/data.pkl") for name in names):
        raise ConnectXError(torch_advice(path, any("/code/" in name for name in names)))
    raise ConnectXError(
        f"{path} is a zip archive, but not one of Keras, torch or Stable-Baselines3;"
        " unpack it, and name the model inside"
    )


@contextlib.contextmanager
def damage_blamed_on(path: Path, kind: str = "a Keras model") -> Iterator[None]:
    """Only for reading the bytes. The readers raise many kinds, and all mean the same to a user."""
    try:
        yield
    except Exception as error:
        if isinstance(error, ConnectXError | ImportError) or is_out_of_memory(error):
            raise
        reason = first_line(error)
        raise ConnectXError(f"{path} is damaged, cut off or not {kind}: {reason}") from error


def torch_advice(path: Path, is_script: bool = False) -> str:
    name = repr(str(path))
    if is_script:
        load = f"model = torch.jit.load({name}, 'cpu')"
    elif path.suffix == ".safetensors":
        load = (
            f"import safetensors.torch as st; model = YourNetwork(); st.load_model(model, {name})"
        )
    else:
        load = f"model = YourNetwork(); model.load_state_dict(torch.load({name}, 'cpu'))"
    example = "torch.zeros(1, 2, 6, 7)"
    return (
        f"{path} is a PyTorch file, which only its own code can load. Convert it to ONNX in Python,"
        f" with the shape of your own input, and use that: import torch; {load}; torch.onnx.export("
        f"model.eval(), ({example},), {str(path.with_suffix('.onnx'))!r}, dynamo=False)"
    )


def sb3_advice(path: Path, record: bytes) -> str:
    algorithm = next((name for sign, name in SB3_ALGORITHMS.items() if sign in record), "PPO")
    package = "sb3_contrib" if algorithm == "MaskablePPO" else "stable_baselines3"
    return (
        f"{path} is a Stable-Baselines3 model, which only its own code can load. This Python"
        f" converts it through ONNX, and packs it: import connectx, {package};"
        f" connectx.pack({package}.{algorithm}.load({str(path)!r}))"
    )


def saved_model_advice(folder: Path) -> str:
    converted = f"{folder.resolve() if folder == Path() else folder}.h5"
    return (
        f"{folder} is a TensorFlow SavedModel, which only Keras 2 can load. Convert it in Python,"
        " with the tf-keras package, and use the .h5 file: import tf_keras;"
        f" tf_keras.models.load_model({str(folder)!r}, compile=False).save({converted!r})"
    )
