"""One position, seen by the side to move. Columns count from 0."""

from collections.abc import Sequence
from typing import NamedTuple

from connectx.runtime.rules.board import (
    Shape,
    all_line_starts,
    canonical_key,
    column_cells,
    playable_cells,
    safe_cells,
    sensible_cells,
    threat_cells,
)


class Position(NamedTuple):
    shape: Shape
    mine: int = 0
    theirs: int = 0

    @classmethod
    def from_board(cls, shape: Shape, board: Sequence[int], mark: int) -> "Position":
        """Read Kaggle's board, with `mark` to move."""
        cells = list(zip(cell_bit_indices(shape), board, strict=True))
        mine = sum(1 << bit for bit, owner in cells if owner == mark)
        theirs = sum(1 << bit for bit, owner in cells if owner not in (0, mark))
        return cls(shape, mine, theirs)

    def to_board(self) -> list[int]:
        return [
            self.mark * (self.mine >> bit & 1) + (3 - self.mark) * (self.theirs >> bit & 1)
            for bit in cell_bit_indices(self.shape)
        ]

    @property
    def stones(self) -> int:
        return self.mine | self.theirs

    @property
    def key(self) -> int:
        """The same for its mirror image, and for no other position."""
        return canonical_key(*self)

    @property
    def ply(self) -> int:
        return self.stones.bit_count()

    @property
    def empty_cells(self) -> int:
        return self.shape.cells - self.ply

    @property
    def mark(self) -> int:
        return 1 + self.ply % 2

    @property
    def my_threats(self) -> int:
        return threat_cells(self.shape, self.mine, self.stones)

    @property
    def their_threats(self) -> int:
        return threat_cells(self.shape, self.theirs, self.stones)

    @property
    def is_lost(self) -> bool:
        """Has the last move completed a line?"""
        return all_line_starts(self.shape, self.theirs) != 0

    @property
    def is_over(self) -> bool:
        return self.is_lost or not self.empty_cells

    def play(self, column: int) -> "Position":
        cell = playable_cells(self.shape, self.stones) & column_cells(self.shape, column)
        return Position(self.shape, self.theirs, self.mine | cell)

    def legal_moves(self) -> list[int]:
        return self.moves_into(self.shape.everywhere)

    def winning_moves(self) -> list[int]:
        return self.moves_into(self.my_threats)

    def safe_moves(self) -> list[int]:
        """Moves after which the opponent cannot win at once."""
        return self.moves_into(safe_cells(self.shape, self.stones, self.their_threats))

    def sensible_moves(self) -> list[int]:
        threats = self.my_threats, self.their_threats
        return self.moves_into(sensible_cells(self.shape, self.stones, *threats))

    def moves_into(self, cells: int) -> list[int]:
        cells &= playable_cells(self.shape, self.stones)
        columns = range(self.shape.columns) if cells else ()
        return [column for column in columns if cells & column_cells(self.shape, column)]


def cell_bit_indices(shape: Shape) -> list[int]:
    """The bit of each cell of Kaggle's board, which runs row by row from the top."""
    rows, columns = reversed(range(shape.rows)), range(shape.columns)
    return [column * shape.stride + row for row in rows for column in columns]
