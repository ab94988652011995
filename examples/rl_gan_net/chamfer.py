"""Chamfer distance: the mean squared distance from each point to the other cloud's nearest."""

import numba
import numpy as np


def find_nearest(clouds: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each point of each cloud, the index of the nearest point in that cloud's target."""
    found = np.zeros(clouds.shape[:2], np.int32)
    for n in range(len(clouds)):
        x, y, z = clouds[n, :, 0].copy(), clouds[n, :, 1].copy(), clouds[n, :, 2].copy()
        least, index = np.full(len(x), np.inf, np.float32), found[n]
        for j in range(targets.shape[1]):
            a, b, c = targets[n, j]
            for i in range(len(x)):  # innermost and without branches, so that it is vectorised
                distance = (x[i] - a) ** 2 + (y[i] - b) ** 2 + (z[i] - c) ** 2
                index[i] = j if distance < least[i] else index[i]
                least[i] = min(distance, least[i])
    return found


nearest = numba.njit("int32[:, :](float32[:, :, :], float32[:, :, :])", nogil=True)(find_nearest)


def chamfer_from(clouds: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """One way only, so it is 0 from a part of a target. One number a cloud."""
    matched = np.take_along_axis(targets, nearest(clouds, targets)[..., None], axis=1)
    return np.square(clouds - matched).sum(axis=2).mean(axis=1)


def chamfer(clouds: np.ndarray, others: np.ndarray) -> np.ndarray:
    return chamfer_from(clouds, others) + chamfer_from(others, clouds)
