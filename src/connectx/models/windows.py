"""Convolution and pooling in any number of dimensions, as steps on tables of cells."""

from typing import NamedTuple

import numpy as np

from connectx.models.program import Instruction, affine, transposed


class Sweep(NamedTuple):
    """How a window moves along one axis."""

    length: int
    stops: int
    taps: int
    stride: int = 1
    spacing: int = 1
    padding: int = 0  # before the first cell

    @property
    def overhang(self) -> int:
        """The padding that it needs, at both ends together."""
        span = (self.taps - 1) * self.spacing + 1
        return max((self.stops - 1) * self.stride + span - self.length, 0)


def windows(sweeps: list[Sweep]) -> np.ndarray:
    """[*stops, taps]: the input cell under each tap, or -1 where it is over the padding."""
    counts = [sweep.stops for sweep in sweeps] + [sweep.taps for sweep in sweeps]
    stops, taps = np.split(np.indices(counts), 2)
    cells, inside = np.zeros(counts, np.int32), np.ones(counts, bool)
    for sweep, stop, tap in zip(sweeps, stops, taps, strict=True):
        place = stop * sweep.stride + tap * sweep.spacing - sweep.padding
        cells = cells * sweep.length + place
        inside &= (place >= 0) & (place < sweep.length)
    return np.where(inside, cells, -1).reshape(*counts[: len(sweeps)], -1).astype(np.int32)


def convolution(
    sweeps: list[Sweep], kernel: np.ndarray, bias: np.ndarray, groups: int = 1
) -> list[Instruction]:
    """`kernel` is [*taps, the channels of a group, filters]."""
    arrays = {"windows": windows(sweeps), "kernel": kernel.reshape(-1, kernel.shape[-1])}
    if groups == 1:
        return [("convolve", {**arrays, "bias": bias})]
    by_group = np.stack(np.split(arrays["kernel"], groups, axis=1))
    return [("convolve_groups", {**arrays, "kernel": by_group, "bias": bias})]


def max_pooling(sweeps: list[Sweep]) -> list[Instruction]:
    cells = windows(sweeps)
    cells = np.where(cells < 0, cells.max(-1, keepdims=True), cells)  # padding must never win
    return [("gather", {"windows": cells}), ("max_over", {"axes": [cells.ndim]})]


def average_pooling(sweeps: list[Sweep], counted: list[Sweep] | None = None) -> list[Instruction]:
    """Padding does not count, unless it is inside the `counted` sweeps."""
    cells = windows(sweeps)
    shares = 1 / (windows(counted or sweeps) >= 0).sum(-1, keepdims=True, dtype=np.float32)
    return [("gather", {"windows": cells}), ("sum_over", {"axes": [cells.ndim]}), affine(shares)]


def on_channels_first(steps: list[Instruction], dimensions: int) -> list[Instruction]:
    """The runtime's steps take channels last."""
    to_back, to_front = [*range(2, dimensions + 2), 1], [dimensions + 1, *range(1, dimensions + 1)]
    return [transposed([0, *to_back]), *steps, transposed([0, *to_front])]
