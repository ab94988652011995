"""How a position is shown to a network. Training and play both call this."""

import functools
from collections.abc import Callable

import numpy as np

from connectx.runtime.batch import Batch, bitboards
from connectx.runtime.board import UP, Shape, line_starts, playable_cells, safe_cells
from connectx.runtime.position import cell_bit_indices


def cell_planes(shape: Shape, *cell_sets: np.ndarray) -> np.ndarray:
    """[positions, sets, cells] of 0 and 1, with the cells in Kaggle's order."""
    sets = np.array(cell_sets).T
    return (sets[:, :, None] & cell_masks(shape)).astype(bool).astype(np.float32)


@functools.cache
def cell_masks(shape: Shape) -> np.ndarray:
    return bitboards(shape, [1 << bit for bit in cell_bit_indices(shape)])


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


def numbered(batch: Batch, sides: tuple[np.ndarray, np.ndarray], second: int) -> np.ndarray:
    """One plane: 1 for the first of `sides`, and `second` for the other."""
    return np.array([[1, second]], np.float32) @ cell_planes(batch.shape, *sides)


def raw_with_mark(batch: Batch) -> np.ndarray:
    marks = 1 + batch.plies[:, None, None] % 2
    return np.concatenate([numbered(batch, by_seat(batch), 2), marks], axis=2, dtype=np.float32)


def tactical_planes(batch: Batch) -> np.ndarray:
    """Stones, threats, safe moves, and the rows that follow-up play would give the mover."""
    shape, threats = batch.shape, batch.threats()
    safe = safe_cells(shape, batch.stones, threats[1])
    my_rows = (first_to_move(batch) ^ shape.top_rows) & empty(batch)
    return cell_planes(shape, *by_mover(batch), *threats, safe, my_rows)


def tactical_lines(batch: Batch) -> np.ndarray:
    """The tactical planes in one row, then two numbers for each side in each line open to it: how
    far it has got, and, if it lacks at most two stones, how soon their cells can be played.
    """
    shape, planes = batch.shape, tactical_planes(batch)
    in_reach = cell_planes(shape, batch.stones | playable_cells(shape, batch.stones))
    cells = np.concatenate([planes[:, :2], in_reach], axis=1).reshape(-1, shape.cells)
    counts = (cells @ line_matrix(shape)).reshape(len(batch), 3, -1)
    stones = counts[:, :2] * (counts[:, 1::-1] == 0)
    two_short = shape.inarow - 2
    readiness = (stones >= max(two_short, 1)) * np.maximum(counts[:, 2:] - two_short, 0) / 2
    parts = (planes, stones * (2 / shape.inarow), readiness)
    return np.concatenate([part.reshape(len(batch), 1, -1) for part in parts], axis=2)


@functools.cache
def line_matrix(shape: Shape) -> np.ndarray:
    """[cells, lines], with 1 where the cell is in the line."""
    lines = [
        sum(1 << start + distance * step for distance in range(shape.inarow))
        for step in sorted({UP, shape.across, shape.rising, shape.falling})
        for start in range(shape.bits)
        if line_starts(shape, shape.everywhere, step) >> start & 1
    ]
    return cell_planes(shape, bitboards(shape, lines))[:, 0].T


# Each gives [positions, planes, cells].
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
    "tactical": tactical_planes,
    "tactical-lines": tactical_lines,
}


def encode(batch: Batch, layout: str, input_shape: list[int], channels_last: bool) -> np.ndarray:
    planes = LAYOUTS[layout](batch)
    return (planes.swapaxes(1, 2) if channels_last else planes).reshape(len(batch), *input_shape)
