"""Point clouds: reading them, resampling them and damaging them."""

from pathlib import Path

import numpy as np

POINTS = 512  # in a cloud that is trained on, and in a completion
LEAST_MISSING, MOST_MISSING = 0.2, 0.7
MAX_MEGABYTES = 2000


class BadInput(Exception):
    """Its message is one line for the user."""


def read_clouds(path: Path, *axes: str) -> np.ndarray:
    """An array with those axes, and then one of x, y and z."""
    if path.stat().st_size > MAX_MEGABYTES * 1e6:
        raise BadInput(f"{path} is over the limit of {MAX_MEGABYTES} MB")
    try:
        clouds = np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise BadInput(f"{path} is not a whole .npy array of numbers ({error})") from error
    if clouds.shape[len(axes) :] != (3,) or not clouds.size:
        raise BadInput(f"{path} has shape {list(clouds.shape)}, not [{', '.join(axes)}, 3]")
    if clouds.dtype.kind not in "fiu":
        raise BadInput(f"{path} holds {clouds.dtype}, not real numbers")
    if not (finite := np.isfinite(clouds)).all():
        index = list(map(int, np.unravel_index(finite.argmin(), clouds.shape)))
        raise BadInput(f"{path} has NaN or infinity at index {index}")
    return clouds


def resample(cloud: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """That many of its points. They repeat only if it has too few."""
    return cloud[np.resize(rng.permutation(len(cloud)), count)]


def damage(cloud: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Without that share of its points: the ones nearest to a random one."""
    distances = np.square(cloud - cloud[rng.integers(len(cloud))]).sum(axis=1)
    return cloud[np.argsort(distances)[round(share * len(cloud)) :]]
