"""How a position is shown to a network. Training and play both call this.

A layout is spelled as its planes, joined by `+`, and then any qualifiers, each after a comma: as in
`signed,bottom-first` or `theirs+empty+mine,by-column`.

Positions are the last axis until `encode` turns the result round, since numpy is quick only along
long rows.
"""

import functools
from collections.abc import Callable

import numpy as np

from connectx.runtime.rules.batch import Batch, bitboards, bitboards_to_bytes
from connectx.runtime.rules.board import UP, Shape, line_starts, playable_cells, safe_cells
from connectx.runtime.rules.position import cell_bit_indices

QUALIFIERS = ("swapped", "bottom-first", "by-column", "channels-first", "channels-last")
SWAPPED, BOTTOM_FIRST, BY_COLUMN, CHANNELS_FIRST, CHANNELS_LAST = QUALIFIERS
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


def tactical_lines(batch: Batch) -> np.ndarray:
    """The tactical planes in one row, then two numbers for each side in each line open to it: how
    far it has got, and, if it lacks at most two stones, how soon their cells can be played.
    """
    shape = batch.shape
    in_reach = batch.stones | playable_cells(shape, batch.stones)
    flags = cell_flags(shape, in_reach, *tactical_sets(batch))
    counts = line_matrix(shape) @ flags[:3].astype(np.float32)
    reachable, sides = counts[0], counts[1:]
    stones = sides * (sides[::-1] == 0)
    two_short = shape.inarow - 2
    readiness = (stones >= max(two_short, 1)) * (np.maximum(reachable - two_short, 0) / 2)
    parts = (flags[1:], stones * (2 / shape.inarow), readiness)
    return np.concatenate([part.reshape(1, -1, len(batch)) for part in parts], axis=1)


@functools.cache
def line_matrix(shape: Shape) -> np.ndarray:
    """[lines, cells], with 1 where the cell is in the line."""
    lines = [
        sum(1 << start + distance * step for distance in range(shape.inarow))
        for step in sorted({UP, shape.across, shape.rising, shape.falling})
        for start in range(shape.bits)
        if line_starts(shape, shape.everywhere, step) >> start & 1
    ]
    return cell_planes(shape, bitboards(shape, lines))[0].T.copy()


# Each gives [planes, cells, positions].
LAYOUTS: dict[str, Callable[[Batch], np.ndarray]] = {
    "raw": lambda batch: numbered(batch, by_seat(batch), 2),
    "raw-mark": raw_with_mark,
    "relative": lambda batch: numbered(batch, by_mover(batch), 2),
    "signed": lambda batch: numbered(batch, by_mover(batch), -1),
    "signed-seats": lambda batch: numbered(batch, by_seat(batch), -1),
    "planes": lambda batch: cell_planes(batch.shape, *by_mover(batch)),
    "planes-empty": lambda batch: cell_planes(batch.shape, *by_mover(batch), empty(batch)),
    "planes-turn": lambda batch: cell_planes(batch.shape, *by_mover(batch), first_to_move(batch)),
    "one-hot": lambda batch: cell_planes(batch.shape, empty(batch), *by_seat(batch)),
    "tactical": lambda batch: cell_planes(batch.shape, *tactical_sets(batch)),
    "tactical-lines": tactical_lines,
}

# Single planes, for layouts that have no name.
PLANES: dict[str, Callable[[Batch], np.ndarray]] = {
    "mine": lambda batch: cell_planes(batch.shape, batch.mine),
    "theirs": lambda batch: cell_planes(batch.shape, batch.theirs),
    "first": lambda batch: cell_planes(batch.shape, by_seat(batch)[0]),
    "second": lambda batch: cell_planes(batch.shape, by_seat(batch)[1]),
    "empty": lambda batch: cell_planes(batch.shape, empty(batch)),
    "playable": lambda batch: cell_planes(batch.shape, playable_cells(batch.shape, batch.stones)),
    "ones": lambda batch: by_turn(batch, 1, 1),
    "turn": lambda batch: by_turn(batch, 1, 0),
    "second-turn": lambda batch: by_turn(batch, 0, 1),
    "signed-turn": lambda batch: by_turn(batch, 1, -1),
    "mark": lambda batch: by_turn(batch, 1, 2),
}


def split_layout(layout: str) -> tuple[list[str], list[str]]:
    """The names of its planes, and its qualifiers."""
    names, *qualifiers = layout.split(",")
    return names.split("+"), qualifiers


def cell_order(shape: Shape, layout: str) -> np.ndarray:
    """Kaggle's number for each cell, in the order in which the layout lists them."""
    _, qualifiers = split_layout(layout)
    grid = np.arange(shape.cells).reshape(shape.rows, shape.columns)
    grid = grid[::-1] if BOTTOM_FIRST in qualifiers else grid
    return (grid.T if BY_COLUMN in qualifiers else grid).ravel()


def planes_of(batch: Batch, layout: str) -> np.ndarray:
    """[planes, cells, positions]"""
    if layout in LAYOUTS:
        return LAYOUTS[layout](batch)
    names, qualifiers = split_layout(layout)
    if SWAPPED in qualifiers:
        batch = Batch(batch.shape, batch.theirs, batch.mine)
    planes = np.concatenate([(LAYOUTS | PLANES)[name](batch) for name in names])
    # A flat layout starts with whole boards. The numbers after those belong to no one cell.
    boards = np.arange(TACTICAL_PLANES if names == ["tactical-lines"] else 1)[:, None]
    order = (boards * batch.shape.cells + cell_order(batch.shape, layout)).ravel()
    planes[:, : len(order)] = planes[:, order]
    return planes


def encode(batch: Batch, layout: str, input_shape: list[int], channels_last: bool) -> np.ndarray:
    planes = planes_of(batch, layout).transpose((2, 1, 0) if channels_last else (2, 0, 1))
    return planes.reshape(len(batch), *input_shape)
