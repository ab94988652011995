"""Layouts that describe each line: each run of cells with which a game could be won."""

import functools

import numpy as np

from connectx.runtime.network.planes import by_seat, cell_flags, cell_planes, empty, tactical_sets
from connectx.runtime.rules.batch import Batch, bitboards
from connectx.runtime.rules.board import (
    UP,
    Shape,
    line_starts,
    playable_cells,
    safe_cells,
    threat_cells,
)

MIRROR_LAYOUT = "mirror-lines"


def tactical_lines(batch: Batch) -> np.ndarray:
    """The tactical planes in one row, then each side's stones and readiness in each open line."""
    shape = batch.shape
    in_reach = batch.stones | playable_cells(shape, batch.stones)
    flags = cell_flags(shape, in_reach, *tactical_sets(batch))
    counts = line_matrix(shape) @ flags[:3].astype(np.float32)
    reachable, sides = counts[0], counts[1:]
    stones = sides * (sides[::-1] == 0)
    parts = (flags[1:], stones * (2 / shape.inarow), readiness(shape, stones, reachable))
    return np.concatenate([part.reshape(1, -1, len(batch)) for part in parts], axis=1)


def mirror_lines(batch: Batch) -> np.ndarray:
    """The left half of the board, and then the right half as a mirror shows it.

    The first player always comes first, because which rows fall to whom goes by seat. Each half has
    the turn; planes of threats, safe cells and playable cells; and `line_prospects`.
    """
    shape, stones, seats = batch.shape, batch.stones, np.array(by_seat(batch))
    is_seconds_turn, threats = batch.plies % 2, threat_cells(shape, seats, stones)
    safe = safe_cells(shape, stones, np.where(is_seconds_turn, *threats))
    flags = cell_flags(shape, *threats, safe, playable_cells(shape, stones))
    turn = np.broadcast_to(is_seconds_turn, (2, 1, len(batch)))
    parts = (turn, *flags[:, halves(cell_twins(shape))], *line_prospects(batch, seats, threats))
    return np.concatenate(parts, axis=1, dtype=np.float32).reshape(1, -1, len(batch))


def line_prospects(batch: Batch, seats: np.ndarray, threats: np.ndarray) -> list[np.ndarray]:
    """For each seat, three of [halves, lines, positions]: how far it has got in each open line, its
    readiness there, and how far again if follow-up play would give it the rest of the line.

    The last two leave out a line that needs the cell just above one of the opponent's threats.
    """
    shape, playable = batch.shape, playable_cells(batch.shape, batch.stones)
    followers = shape.top_rows & ~playable
    barred = seats[::-1] | (threats[::-1] << UP & empty(batch))
    denied = barred | (np.array([followers, ~followers]) & empty(batch))
    cells = cell_planes(shape, *seats, *barred, *denied, batch.stones | playable)
    counts = halved_line_matrix(shape) @ cells[:, None]
    stones, is_live, is_promised = counts[:2], counts[2:4] == 0, counts[4:6] == 0
    progress = (stones + 1) / max(shape.inarow - 1, 1)
    ready = readiness(shape, stones * is_live, reachable=counts[-1])
    return [*progress * (stones[::-1] == 0), *ready, *progress * is_promised]


def readiness(shape: Shape, stones: np.ndarray, reachable: np.ndarray) -> np.ndarray:
    """For a line that lacks at most two stones, how soon their cells can be played."""
    two_short = shape.inarow - 2
    return (stones >= max(two_short, 1)) * (np.maximum(reachable - two_short, 0) / 2)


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


@functools.cache
def halved_line_matrix(shape: Shape) -> np.ndarray:
    return line_matrix(shape)[halves(line_twins(shape))]


def cell_twins(shape: Shape) -> np.ndarray:
    """For each cell, the one that takes its place in the mirror image."""
    return np.arange(shape.cells).reshape(shape.rows, shape.columns)[:, ::-1].ravel()


def line_twins(shape: Shape) -> np.ndarray:
    members = line_matrix(shape).T
    twins = np.empty(members.shape[1], np.int64)
    twins[np.lexsort(members)] = np.lexsort(members[cell_twins(shape)])
    return twins


def halves(twins: np.ndarray) -> np.ndarray:
    """[2, pairs]: one of each pair, and then the other. What is its own twin is in both."""
    left = np.flatnonzero(np.arange(len(twins)) <= twins)
    return np.array([left, twins[left]])
