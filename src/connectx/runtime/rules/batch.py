"""Many positions of one shape at once, as arrays of bitboards."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from connectx.runtime.double_words import DOUBLE_WORD, to_double_words
from connectx.runtime.rules.board import (
    Shape,
    all_line_starts,
    canonical_key,
    column_cells,
    mirror_image,
    playable_cells,
    sensible_cells,
    threat_cells,
)
from connectx.runtime.rules.position import Position


@dataclass(frozen=True)
class Batch:
    shape: Shape
    mine: np.ndarray
    theirs: np.ndarray

    @classmethod
    def of(cls, positions: Sequence[Position]) -> Self:
        shapes, mine, theirs = zip(*positions, strict=True)
        return cls(shapes[0], bitboards(shapes[0], mine), bitboards(shapes[0], theirs))

    @classmethod
    def joining(cls, batches: Sequence["Batch"]) -> "Batch":
        mine = np.concatenate([batch.mine for batch in batches])
        return cls(batches[0].shape, mine, np.concatenate([batch.theirs for batch in batches]))

    @classmethod
    def of_records(cls, shape: Shape, records: np.ndarray) -> Self:
        """From their fields `mine` and `theirs`."""
        return cls(shape, *(bitboards_from_words(shape, records[f]) for f in ("mine", "theirs")))

    def __len__(self) -> int:
        return len(self.mine)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.shape, self.mine[index], self.theirs[index])

    def positions(self) -> list[Position]:
        sides = zip(self.mine.tolist(), self.theirs.tolist(), strict=True)
        return [Position(self.shape, mine, theirs) for mine, theirs in sides]

    @property
    def stones(self) -> np.ndarray:
        return self.mine | self.theirs

    @property
    def keys(self) -> np.ndarray:
        return canonical_key(self.shape, self.mine, self.theirs)

    @property
    def plies(self) -> np.ndarray:
        return np.bitwise_count(self.stones).astype(np.int64)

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
        """[positions, columns] of bool."""
        return self.by_column(self.sensible_cells()).astype(bool)

    def sensible_cells(self) -> np.ndarray:
        return sensible_cells(self.shape, self.stones, *self.threats())

    def children(self) -> "Batch":
        """[positions, columns]. A full column's child is meaningless."""
        theirs = self.mine[:, None] | self.by_column(playable_cells(self.shape, self.stones))
        return Batch(self.shape, np.broadcast_to(self.theirs[:, None], theirs.shape), theirs)

    def play(self, moves: np.ndarray) -> Self:
        cells = playable_cells(self.shape, self.stones) & column_masks(self.shape)[moves]
        return type(self)(self.shape, self.theirs, self.mine | cells)

    def mirrored(self) -> "Batch":
        return Batch(self.shape, *mirror_image(self.shape, np.array([self.mine, self.theirs])))

    def by_column(self, cells: np.ndarray) -> np.ndarray:
        return (column_masks(self.shape)[:, None] & cells).T  # numpy is quick along long rows


def bitboards(shape: Shape, values: Sequence[int]) -> np.ndarray:
    """Boards too large for a word stay Python integers."""
    return np.array(values, np.int64 if shape.fits_word else object)


def bitboards_to_bytes(shape: Shape, boards: np.ndarray) -> np.ndarray:
    """With a new last axis of bytes, the lowest first."""
    if shape.fits_word:
        return np.ascontiguousarray(boards, "<i8")[..., None].view(np.uint8)
    size = shape.bits // 8 + 1
    data = b"".join((board & shape.everywhere).to_bytes(size, "little") for board in boards.flat)
    return np.frombuffer(data, np.uint8).reshape(*boards.shape, size)


def bitboards_from_bytes(shape: Shape, data: np.ndarray) -> np.ndarray:
    if shape.fits_word:
        return data.view("<i8")[..., 0]
    boards = [int.from_bytes(row.tobytes(), "little") for row in data.reshape(-1, data.shape[-1])]
    return bitboards(shape, boards).reshape(data.shape[:-1])


def bitboards_to_words(shape: Shape, boards: np.ndarray) -> np.ndarray:
    """A new row of them, as records hold them and compiled code takes them."""
    return to_double_words(boards) if shape.word == DOUBLE_WORD else boards.copy()


def bitboards_from_words(shape: Shape, words: np.ndarray) -> np.ndarray:
    return bitboards_from_bytes(shape, words[..., None].view(np.uint8))


@functools.cache
def column_masks(shape: Shape) -> np.ndarray:
    return bitboards(shape, [column_cells(shape, column) for column in range(shape.columns)])


def sample_moves(log_weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One column a row, in proportion to the weights (the Gumbel-max trick)."""
    return (log_weights + rng.gumbel(size=log_weights.shape)).argmax(axis=-1)
