"""Random starts for games and searches."""

import functools
import random

from connectx.runtime.rules.board import Shape
from connectx.runtime.rules.position import Position

LATE_EMPTY_CELLS = 30  # few enough to solve in milliseconds, on any board
LATE_TRIES = 30


def random_opening(shape: Shape, plies: int, rng: random.Random) -> tuple[Position, list[int]]:
    """Up to `plies` random moves that hang no win in one. It stops short rather than end a game."""
    position = Position(shape)
    moves: list[int] = []
    while len(moves) < min(plies, shape.cells - 1) and (choices := quiet_moves(position)):
        moves.append(rng.choice(choices))
        position = position.play(moves[-1])
    return position, moves


def solvable_start(shape: Shape, rng: random.Random) -> Position:
    """The empty board; or, where games would rarely come within the solver's reach, a late one."""
    latest = Position(shape)
    for _ in range(0 if shape.fits_word else LATE_TRIES):
        opening = random_opening(shape, shape.cells - LATE_EMPTY_CELLS, rng)[0]
        latest = max(latest, opening, key=lambda position: position.ply)
        if latest.empty_cells <= LATE_EMPTY_CELLS:
            break
    return latest


@functools.lru_cache(maxsize=2**15)  # openings keep passing through the same early positions
def quiet_moves(position: Position) -> list[int]:
    return [] if position.winning_moves() else position.safe_moves()
