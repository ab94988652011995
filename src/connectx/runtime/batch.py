"""Many positions of one shape at once, as arrays of bitboards."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from connectx.runtime.board import (
    Shape,
    all_line_starts,
    column_cells,
    mirror_image,
    playable_cells,
    safe_cells,
    threat_cells,
)
from connectx.runtime.position import Position


@dataclass(frozen=True)
class Batch:
    shape: Shape
    mine: np.ndarray
    theirs: np.ndarray

    @classmethod
    def of(cls, positions: Sequence[Position]) -> "Batch":
        shapes, mine, theirs = zip(*positions, strict=True)
        return cls(shapes[0], bitboards(shapes[0], mine), bitboards(shapes[0], theirs))

    @classmethod
    def joining(cls, batches: Sequence["Batch"]) -> "Batch":
        mine = np.concatenate([batch.mine for batch in batches])
        return cls(batches[0].shape, mine, np.concatenate([batch.theirs for batch in batches]))

    def __len__(self) -> int:
        return len(self.mine)

    def __getitem__(self, index: Any) -> "Batch":
        return Batch(self.shape, self.mine[index], self.theirs[index])

    def positions(self) -> list[Position]:
        sides = zip(self.mine.tolist(), self.theirs.tolist(), strict=True)
        return [Position(self.shape, mine, theirs) for mine, theirs in sides]

    @property
    def stones(self) -> np.ndarray:
        return self.mine | self.theirs

    @property
    def plies(self) -> np.ndarray:
        return np.fromiter(map(int.bit_count, self.stones.tolist()), np.int64)

    @property
    def is_lost(self) -> np.ndarray:
        return all_line_starts(self.shape, self.theirs).astype(bool)

    @property
    def is_over(self) -> np.ndarray:
        return self.is_lost | (self.stones == self.shape.everywhere)

    def threats(self) -> np.ndarray:
        """[2, positions]: the mover's threats, then the opponent's."""
        return threat_cells(self.shape, np.array([self.mine, self.theirs]), self.stones)

    def legal_moves(self) -> np.ndarray:
        """[positions, columns] of bool."""
        return self.by_column(playable_cells(self.shape, self.stones)).astype(bool)

    def sensible_moves(self) -> np.ndarray:
        """[positions, columns] of bool: wins in one, else safe moves, else any."""
        my_threats, their_threats = self.threats()
        playable = playable_cells(self.shape, self.stones)
        cells = playable & my_threats
        for fallback in (safe_cells(self.shape, self.stones, their_threats), playable):
            cells = np.where(cells != 0, cells, fallback)
        return self.by_column(cells).astype(bool)

    def children(self) -> "Batch":
        """[positions, columns]. A full column's child is meaningless."""
        theirs = self.mine[:, None] | self.by_column(playable_cells(self.shape, self.stones))
        return Batch(self.shape, np.broadcast_to(self.theirs[:, None], theirs.shape), theirs)

    def play(self, moves: np.ndarray) -> "Batch":
        cells = playable_cells(self.shape, self.stones) & column_masks(self.shape)[moves]
        return Batch(self.shape, self.theirs, self.mine | cells)

    def mirrored(self) -> "Batch":
        return Batch(self.shape, *mirror_image(self.shape, np.array([self.mine, self.theirs])))

    def by_column(self, cells: np.ndarray) -> np.ndarray:
        return cells[:, None] & column_masks(self.shape)


def bitboards(shape: Shape, values: Sequence[int]) -> np.ndarray:
    """Boards too large for a word stay Python integers."""
    return np.array(values, np.int64 if shape.fits_word else object)


@functools.cache
def column_masks(shape: Shape) -> np.ndarray:
    return bitboards(shape, [column_cells(shape, column) for column in range(shape.columns)])


def sample_moves(log_weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One column a row, in proportion to the weights (the Gumbel-max trick)."""
    return (log_weights + rng.gumbel(size=log_weights.shape)).argmax(axis=-1)
