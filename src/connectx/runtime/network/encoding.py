"""How a position is shown to a network. Training and play both call this.

A layout is spelled as its planes, joined by `+`, and then any qualifiers, each after a comma: as in
`signed,bottom-first` or `theirs+empty+mine,by-column`.
"""

from collections.abc import Callable

import numpy as np

from connectx.runtime.network.lines import MIRROR_LAYOUT, mirror_lines, tactical_lines
from connectx.runtime.network.planes import (
    TACTICAL_PLANES,
    by_mover,
    by_seat,
    by_turn,
    cell_planes,
    empty,
    first_to_move,
    numbered,
    raw_with_mark,
    tactical_sets,
)
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import Shape, playable_cells

QUALIFIERS = ("swapped", "bottom-first", "by-column", "channels-first", "channels-last")
SWAPPED, BOTTOM_FIRST, BY_COLUMN, CHANNELS_FIRST, CHANNELS_LAST = QUALIFIERS
# A flat layout starts with whole boards. The numbers after those belong to no one cell.
LEADING_BOARDS = {"tactical-lines": TACTICAL_PLANES, MIRROR_LAYOUT: 0}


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
    MIRROR_LAYOUT: mirror_lines,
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
    boards = np.arange(LEADING_BOARDS.get(names[0], 1))[:, None]
    order = (boards * batch.shape.cells + cell_order(batch.shape, layout)).ravel()
    planes[:, : len(order)] = planes[:, order]
    return planes


def encode(batch: Batch, layout: str, input_shape: list[int], channels_last: bool) -> np.ndarray:
    planes = planes_of(batch, layout).transpose((2, 1, 0) if channels_last else (2, 0, 1))
    return planes.reshape(len(batch), *input_shape)
