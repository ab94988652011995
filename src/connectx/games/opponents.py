"""Fast equivalents of Kaggle's two agents: each makes every move with the original's chance.

Kaggle's `negamax` looks four plies beyond its own move. There it scores the side to move by the
empty cells and by the most stones of its own that one more would touch. Scores here are doubled,
which makes them whole numbers.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator

import numpy as np

from connectx.compiling import compiled_for
from connectx.games.boards import Opponent, Reply
from connectx.games.game import random_moves
from connectx.runtime.instructions import count_bits
from connectx.runtime.jit import kernel
from connectx.runtime.rules.batch import Batch, bitboards_to_words, sample_moves
from connectx.runtime.rules.board import UP, Shape, column_cells, playable_cells, threat_cells

NEGAMAX_PLIES = 4
BEYOND_ANY_SCORE = 1 << 20

AlphaBeta = Callable[[Shape, int, int, int, int], int]


@kernel
def score_of_winning_now(shape: Shape, stones: int) -> int:
    return shape.cells + 1 - count_bits(stones)


@kernel
def horizon_score(shape: Shape, mine: int, theirs: int, floor: int, ceiling: int) -> int:
    playable = playable_cells(shape, mine | theirs)
    sideways = shape.stride if shape.columns > 1 else 0
    left, right = playable & (mine << sideways), playable & (mine >> sideways)
    below = playable & ((mine & ~shape.bottom) << UP)  # the original overlooks the bottom row
    one, two = left | right | below, (left & right) | (below & (left | right))
    touching = (one != 0) + (two != 0) + ((left & right & below) != 0)
    return score_of_winning_now(shape, mine | theirs) + 2 * touching


def unless_decided(score_by_looking: AlphaBeta) -> AlphaBeta:
    @kernel
    def score(shape: Shape, mine: int, theirs: int, floor: int, ceiling: int) -> int:
        stones = mine | theirs
        if stones == shape.everywhere:
            return 0
        if threat_cells(shape, mine, stones) & playable_cells(shape, stones):
            return score_of_winning_now(shape, stones)
        return score_by_looking(shape, mine, theirs, floor, ceiling)

    return score


def one_ply_above(deeper: AlphaBeta) -> AlphaBeta:
    """Alpha-beta. Kernels are inlined and so cannot recurse; each ply is its own function."""

    @kernel
    def score(shape: Shape, mine: int, theirs: int, floor: int, ceiling: int) -> int:
        cells = playable_cells(shape, mine | theirs)
        while cells and floor < ceiling:
            cell = cells & -cells
            cells ^= cell
            floor = max(floor, -deeper(shape, theirs, mine | cell, -ceiling, -floor))
        return floor

    return unless_decided(score)


reply_score = unless_decided(horizon_score)
for _ in range(NEGAMAX_PLIES - 1):
    reply_score = one_ply_above(reply_score)


@kernel
def best_columns(shape: Shape, mine: int, theirs: int) -> int:
    """A bit for each column that ties for the best score. Of wins in one, only the first."""
    stones = mine | theirs
    playable = playable_cells(shape, stones)
    wins = playable & threat_cells(shape, mine, stones)
    best, columns = -BEYOND_ANY_SCORE, 0
    for column in range(shape.columns):
        cell = playable & column_cells(shape, column)
        if cell & wins:
            return 1 << column
        if cell and not wins:
            score = -reply_score(shape, theirs, mine | cell, -BEYOND_ANY_SCORE, 1 - best)
            if score >= best:
                best, columns = score, columns * (score == best) | 1 << column
    return columns


@functools.cache
def column_finder(shape: Shape) -> Callable[[np.ndarray, np.ndarray, np.ndarray], None]:
    def find_columns(mine: np.ndarray, theirs: np.ndarray, found: np.ndarray) -> None:
        for game in range(len(found)):
            found[game] = best_columns(shape, mine[game], theirs[game])

    return compiled_for(shape, find_columns)


def negamax_chances(boards: Batch) -> np.ndarray:
    """[positions, columns]. The original tosses a coin at each tie, from left to right."""
    found = np.zeros(len(boards), np.int64)
    mine, theirs = (bitboards_to_words(boards.shape, side) for side in (boards.mine, boards.theirs))
    column_finder(boards.shape)(mine, theirs, found)
    tied = found[:, None] >> np.arange(boards.shape.columns) & 1
    count, rank = tied.sum(axis=1, keepdims=True), tied.cumsum(axis=1)
    return tied * 0.5 ** (count - rank + (rank > 1))


@contextlib.contextmanager
def negamax_opponent(rng: np.random.Generator) -> Iterator[Reply]:
    def reply(boards: Batch) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return sample_moves(np.log(negamax_chances(boards)), rng)

    yield reply


@contextlib.contextmanager
def random_opponent(rng: np.random.Generator) -> Iterator[Reply]:
    yield lambda boards: random_moves(boards.legal_moves(), rng)


FAST_OPPONENTS: dict[str, Opponent] = {"random": random_opponent, "negamax": negamax_opponent}
