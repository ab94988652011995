"""Sets of cells as planes of numbers, which layouts are made of.

Positions are the last axis, since numpy is quick only along long rows.
"""

import functools

import numpy as np

from connectx.runtime.rules.batch import Batch, bitboards_to_bytes
from connectx.runtime.rules.board import Shape, safe_cells
from connectx.runtime.rules.position import cell_bit_indices

TACTICAL_PLANES = 6


def cell_flags(shape: Shape, *cell_sets: np.ndarray) -> np.ndarray:
    """[sets, cells, positions] of bool, with the cells in Kaggle's order."""
    byte_of_cell, bit_of_cell = cell_places(shape)
    data = bitboards_to_bytes(shape, np.array(cell_sets)).swapaxes(1, 2)
    return data.take(byte_of_cell, axis=1) & bit_of_cell != 0


@functools.cache
def cell_places(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    byte, bit = np.divmod(cell_bit_indices(shape), 8)
    return byte, (1 << bit).astype(np.uint8)[:, None]


def cell_planes(shape: Shape, *cell_sets: np.ndarray) -> np.ndarray:
    return cell_flags(shape, *cell_sets).astype(np.float32)


def by_mover(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    return batch.mine, batch.theirs


def by_seat(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    swap = (batch.mine ^ batch.theirs) * (batch.plies % 2)
    return batch.mine ^ swap, batch.theirs ^ swap


def empty(batch: Batch) -> np.ndarray:
    return ~batch.stones


def first_to_move(batch: Batch) -> np.ndarray:
    """Every cell when the first player is to move, and none otherwise."""
    return (batch.stones | -1) * (1 - batch.plies % 2)


def by_turn(batch: Batch, first: int, second: int) -> np.ndarray:
    """One plane, filled with the number for the side to move."""
    numbers = np.where(batch.plies % 2, second, first).astype(np.float32)
    return np.tile(numbers, (1, batch.shape.cells, 1))


def numbered(batch: Batch, sides: tuple[np.ndarray, np.ndarray], second: int) -> np.ndarray:
    """One plane: 1 for the first of `sides`, and `second` for the other."""
    planes = cell_planes(batch.shape, *sides)
    return planes[:1] + second * planes[1:]


def raw_with_mark(batch: Batch) -> np.ndarray:
    marks = 1 + batch.plies[None, None] % 2
    return np.concatenate([numbered(batch, by_seat(batch), 2), marks], axis=1, dtype=np.float32)


def tactical_sets(batch: Batch) -> list[np.ndarray]:
    """Stones, threats, safe moves, and the rows that follow-up play would give the mover."""
    threats = batch.threats()
    safe = safe_cells(batch.shape, batch.stones, threats[1])
    my_rows = (first_to_move(batch) ^ batch.shape.top_rows) & empty(batch)
    return [*by_mover(batch), *threats, safe, my_rows]
