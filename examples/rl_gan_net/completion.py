"""Completing a cloud with the trained networks. It needs only numpy, and so starts at once."""

import zipfile
from pathlib import Path
from typing import Any, Self

import numpy as np

from .clouds import BadInput

VERSION = 1
LEAK = 0.1  # the slope of every hidden unit below zero
METHODS = ("autoencoder", "agent", "hybrid")


class Model:
    """`arrays` has NETWORK.N for each network's weights, and the training set's centre and scale.

    It also has the `held_out` clouds. Those, and all that is given or returned, are in the user's
    own units.
    """

    def __init__(self, arrays: dict[str, Any]) -> None:
        self.arrays: dict[str, Any] = arrays | {"version": VERSION}

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with zipfile.ZipFile(path), np.load(path) as file:
                arrays = dict(file)
        except (zipfile.BadZipFile, ValueError) as error:
            raise BadInput(f"{path} is damaged, or is not a model ({error})") from error
        if "actor.0" not in arrays or arrays["version"] != VERSION:
            raise BadInput(f"{path} is not a model of format version {VERSION}")
        return cls(arrays)

    def keep(self, network: str, weights: list[np.ndarray]) -> None:
        self.arrays |= {f"{network}.{n}": array for n, array in enumerate(weights)}

    def run(self, network: str, x: np.ndarray) -> np.ndarray:
        weights = [array for name, array in self.arrays.items() if name.startswith(f"{network}.")]
        for kernel, bias in zip(weights[:-2:2], weights[1::2], strict=False):
            x = x @ kernel + bias
            x = np.maximum(x, LEAK * x)
        return x @ weights[-2] + weights[-1]

    def normalised(self, clouds: np.ndarray) -> np.ndarray:
        return ((clouds - self.arrays["centre"]) / self.arrays["scale"]).astype(np.float32)

    def encode(self, cloud: np.ndarray) -> np.ndarray:
        return self.run("encoder", self.normalised(cloud)).max(axis=0)

    def decode(self, code: np.ndarray) -> np.ndarray:
        cloud = self.run("decoder", code).reshape(-1, 3)
        return cloud * self.arrays["scale"] + self.arrays["centre"]

    def complete(self, partial: np.ndarray, method: str) -> np.ndarray:
        code = self.encode(partial)
        steered = self.run("generator", np.tanh(self.run("actor", code)))
        choices = {"autoencoder": [code], "agent": [steered], "hybrid": [code, steered]}[method]
        return self.decode(max(choices, key=lambda code: self.run("discriminator", code).item()))

    def guess(self, rng: np.random.Generator) -> np.ndarray:
        """What the GAN makes of random noise."""
        noise = rng.uniform(-1, 1, len(self.arrays["generator.0"]))
        return self.decode(self.run("generator", noise))
