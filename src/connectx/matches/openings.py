"""Random starts for games and searches."""

import functools
import random

from connectx.runtime.rules.board import Shape
from connectx.runtime.rules.position import Position


def random_opening(shape: Shape, plies: int, rng: random.Random) -> tuple[Position, list[int]]:
    """Up to `plies` random moves that hang no win in one. It stops short rather than end a game."""
    position = Position(shape)
    moves: list[int] = []
    while len(moves) < min(plies, shape.cells - 1) and (choices := quiet_moves(position)):
        moves.append(rng.choice(choices))
        position = position.play(moves[-1])
    return position, moves


@functools.lru_cache(maxsize=2**15)  # openings keep passing through the same early positions
def quiet_moves(position: Position) -> list[int]:
    return [] if position.winning_moves() else position.safe_moves()
