"""The defender's openings: how often it plays each move, in the positions that it steers for."""

from typing import NamedTuple

import numpy as np

from connectx.runtime.network.layers import find_keys
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, position_key


class Repertoire(NamedTuple):
    opening_keys: np.ndarray  # sorted, with the defender to move
    opening_chances: np.ndarray  # [positions, columns]

    @classmethod
    def empty(cls) -> "Repertoire":
        return cls(np.array([-1]), np.zeros((1, LADDER.columns), np.float16))

    def chances(self, positions: Batch) -> np.ndarray:
        """[positions, columns], all zero for a position that is not in it."""
        at, found = find_keys(self.opening_keys, position_key(positions.mine, positions.theirs))
        return self.opening_chances[at].astype(float) * found[:, None]
