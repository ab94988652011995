"""The two ways in which Keras stores weights in HDF5, and which variable each array is for."""

import collections
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.keras_files.parts import Part

OLD_FOLDER = "_layer_checkpoint_dependencies"  # for `layers`, in Keras 2.12 and 2.13


class StoredWeights:
    """An .h5 file lists its arrays in order. A .keras file has a path for each, by class."""

    def __init__(self, file: Any) -> None:
        root = member(file, "model_weights") if "model_weights" in file else file
        self.is_listed = "layer_names" in root.attrs
        self.is_theanos = text_of(root.attrs.get("backend", "")) == "theano"
        self.listed = list(listed_arrays(root)) if self.is_listed else []
        self.by_path = {} if self.is_listed else arrays_by_path(file)

    def assign_to(self, model: Part) -> None:
        if self.is_listed:
            variables = [one for part in model.parts for one in part.listed_variables()]
            arrays = self.listed
        else:
            paths = dict(model.variables_by_path())
            variables = list(paths.values())
            arrays = [self.by_path[path] for path in paths if path in self.by_path]
        if len(arrays) != len(variables):
            raise misfit(f"its layers need {len(variables)} arrays, and it has {len(arrays)}")
        for variable, array in zip(variables, arrays, strict=True):
            if array.shape != (shape := tuple(variable.shape)):
                raise misfit(f"an array of {array.shape} stands where {shape} is needed")
            if self.is_theanos and variable.name.endswith("kernel"):
                array = np.flip(array, tuple(range(array.ndim - 2)))  # Theano truly convolves
            variable.assign(array.astype(np.float32))


def misfit(detail: str) -> ConnectXError:
    return ConnectXError(f"the model's weights do not fit its description: {detail}")


def listed_arrays(root: Any) -> Iterator[np.ndarray]:
    for layer in root.attrs["layer_names"]:
        group = member(root, text_of(layer))
        for name in group.attrs["weight_names"]:
            yield array_of(member(group, text_of(name)))


def arrays_by_path(file: Any) -> dict[str, np.ndarray]:
    """As in layers/batchnormalization1/vars/0, for the second layer of that class.

    Keras 2.13 skips numbers, so they are counted again here. On Windows it wrote backslashes.
    """
    names: list[str] = []
    file.visit(names.append)
    paths = {name: re.split(r"[/\\]", name.replace(OLD_FOLDER, "layers")) for name in names}
    folders = {tuple(path[:end]) for path in paths.values() for end in range(2, len(path), 2)}
    renamed: dict[tuple[str, ...], str] = {(): ""}
    earlier: collections.Counter[str] = collections.Counter()
    for folder in sorted(folders, key=lambda folder: (len(folder), class_and_number(folder[-1]))):
        stem = f"{renamed[folder[:-2]]}{folder[-2]}/{class_and_number(folder[-1])[0]}"
        renamed[folder] = f"{stem}{earlier[stem] or ''}/"
        earlier[stem] += 1
    return {
        f"{renamed[tuple(path[:-2])]}vars/{path[-1]}": array_of(file[name])
        for name, path in paths.items()
        if path[0] == "layers" and path[-2:-1] == ["vars"] and len(path) % 2 == 0
    }


def class_and_number(folder: str) -> tuple[str, int]:
    *words, last = folder.split("_")
    return ("".join(words), int(last)) if last.isdecimal() else ("".join([*words, last]), 0)


def member(group: Any, name: str) -> Any:
    if (found := group[name]).file != group.file:
        raise ConnectXError("the model's weights are links to another file")
    return found


def array_of(dataset: Any) -> np.ndarray:
    if dataset.external or dataset.is_virtual:
        raise ConnectXError("the model's weights are links to another file")
    return np.asarray(dataset)


def text_of(name: Any) -> str:
    return name.decode() if isinstance(name, bytes) else str(name)
