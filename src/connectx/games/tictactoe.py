"""Tic-tac-toe: ConnectX's lines without its gravity. Moves are cells, row by row from the top."""

import functools
from typing import Self

import numpy as np

from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import board_shape
from connectx.runtime.rules.position import Position, cell_bit_indices

NAME = "tictactoe"
SHAPE = board_shape(3, 3, 3)
CELLS = 1 << np.array(cell_bit_indices(SHAPE))


class FreeBatch(Batch):
    def legal_moves(self) -> np.ndarray:
        return self.stones[:, None] & CELLS == 0

    def play(self, moves: np.ndarray) -> Self:
        return type(self)(self.shape, self.theirs, self.mine | CELLS[moves])


class FreePosition(Position):
    def legal_moves(self) -> list[int]:
        return [move for move, cell in enumerate(CELLS.tolist()) if not self.stones & cell]

    def play(self, column: int) -> "FreePosition":
        return FreePosition(self.shape, self.theirs, self.mine | int(CELLS[column]))


@functools.cache
def perfect_value(position: Position) -> int:
    """1, 0 or -1 for the side to move."""
    if position.is_over:
        return -position.is_lost
    return max(-perfect_value(position.play(move)) for move in position.legal_moves())


@functools.cache
def unfinished_positions() -> list[Position]:
    levels: list[list[Position]] = [[FreePosition(SHAPE)]]
    while levels[-1]:
        children = {parent.play(move) for parent in levels[-1] for move in parent.legal_moves()}
        levels.append(sorted(child for child in children if not child.is_over))
    return [position for level in levels for position in level]
