"""The opening book: win, draw or loss for early positions on the ladder's board."""

from collections.abc import Mapping

import numpy as np

from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position

BOOK_PLIES = 8  # it has every unfinished position this far


class Book:
    """Sorted keys, one for a position and its mirror image, and the mover's value at each."""

    def __init__(self, keys: np.ndarray, values: np.ndarray) -> None:
        self.keys, self.values = keys, values

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Book":
        return cls(np.cumsum(arrays["key_gaps"]), arrays["values"])

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Gaps between keys repeat, so they compress far better than the keys."""
        return {"key_gaps": np.diff(self.keys, prepend=0), "values": self.values}

    def value(self, position: Position) -> int | None:
        if position.shape != LADDER or position.ply > BOOK_PLIES:
            return None
        key = position.key
        index = self.keys.searchsorted(key)
        found = index < len(self.keys) and self.keys[index] == key
        return int(self.values[index]) if found else None
