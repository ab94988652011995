"""A network's first layer on positions and on their mirror images, for the cost of one.

Mirroring a position only swaps its features in pairs. The sum of a pair stays as it is, and the
difference changes sign. So if the sums give `even` and the differences `odd`, the layer gives
`even + odd` for the position and `even - odd` for its image, from two products of half the size.
"""

import numpy as np

from connectx.runtime.network.layers import Tensor
from connectx.runtime.network.lines import cell_twins, line_twins
from connectx.runtime.network.planes import TACTICAL_PLANES
from connectx.runtime.rules.board import Shape

FOLDED_LAYOUT = "tactical-lines"


class FoldedLayer:
    """A dense layer on inputs in `FOLDED_LAYOUT`."""

    def __init__(self, shape: Shape, kernel: Tensor, bias: Tensor) -> None:
        twins = mirror_twins(shape, len(kernel))
        self.left = np.flatnonzero(np.arange(len(twins)) < twins)
        self.right, self.middle = twins[self.left], np.flatnonzero(np.arange(len(twins)) == twins)
        left, right = kernel[self.left] / 2, kernel[self.right] / 2
        self.even_kernel = np.concatenate([left + right, kernel[self.middle], bias[None]])
        self.odd_kernel = left - right

    def __call__(self, inputs: Tensor) -> Tensor:
        """The rows for `inputs`, and then those for their mirror images."""
        features = inputs.T  # as `encode` leaves them in memory
        left, right, ones = features[self.left], features[self.right], np.ones_like(features[:1])
        sums = np.concatenate([left + right, features[self.middle], ones])
        even, odd = sums.T @ self.even_kernel, (left - right).T @ self.odd_kernel
        both = np.empty((2, *even.shape), even.dtype)
        np.add(even, odd, out=both[0])
        np.subtract(even, odd, out=both[1])
        return both.reshape(2 * len(inputs), -1)


def mirror_twins(shape: Shape, features: int) -> np.ndarray:
    """For each feature, the one that takes its place in the mirror image."""
    cells, lines = cell_twins(shape), line_twins(shape)
    planes, by_line = np.split(np.arange(features), [TACTICAL_PLANES * shape.cells])
    by_line = by_line.reshape(-1, len(lines) or 1)[:, lines]
    return np.concatenate([planes.reshape(-1, shape.cells)[:, cells], by_line], axis=None)
