"""Random starts for games and searches."""

import random

from connectx.runtime.rules.board import Shape
from connectx.runtime.rules.position import Position


def random_opening(shape: Shape, plies: int, rng: random.Random) -> tuple[Position, list[int]]:
    """Up to `plies` random moves that hang no win in one. It stops short rather than end a game."""
    position = Position(shape)
    moves: list[int] = []
    while len(moves) < min(plies, shape.cells - 1) and not position.winning_moves():
        if not (safe := position.safe_moves()):
            break
        moves.append(rng.choice(safe))
        position = position.play(moves[-1])
    return position, moves
