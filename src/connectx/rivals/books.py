"""How a rival moves while it is exact: in its opening book, and in the end game."""

import functools
import random

from connectx import assets
from connectx.oracle import shared_solver
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.move_values import quickest_win
from connectx.runtime.solver.solver import DRAW, NO_LIMIT, WIN, Limit
from connectx.system.formats import read_arrays

QUICKEST_BOOK_PLIES = 8  # the solver is too slow at distances before this, so they are stored
NODES_OFF_THE_BOOK = 20_000_000  # for an earlier position that quickest play does not reach


def any_good_move(position: Position, rng: random.Random) -> int:
    """Evenly among the moves that keep the value."""
    moves, solver = position.sensible_moves(), shared_solver(LADDER)
    rng.shuffle(moves)
    for value in (WIN, DRAW):
        for move in moves:
            if solver.move_reaches(position, move, value, NO_LIMIT):
                return move
    return moves[0]


def quickest_good_move(position: Position, rng: random.Random) -> int:
    """One of the quickest wins. Without a win, any good move."""
    if stored := stored_quickest_wins(position):
        return rng.choice(stored)
    solver, first = shared_solver(LADDER), any_good_move(position, rng)
    if not solver.move_reaches(position, first, WIN, NO_LIMIT):
        return first
    others = [move for move in position.sensible_moves() if move != first]
    is_early = position.ply < QUICKEST_BOOK_PLIES
    limit = Limit(nodes=solver.nodes + NODES_OFF_THE_BOOK) if is_early else NO_LIMIT
    return quickest_win(solver, position, [first, *rng.sample(others, len(others))], limit)


def stored_quickest_wins(position: Position) -> list[int]:
    children = quickest_book().get(position.key, ())
    return [move for move in position.legal_moves() if position.play(move).key in children]


@functools.cache
def quickest_book() -> dict[int, set[int]]:
    """From a position's key to the keys that its quickest wins lead to."""
    book: dict[int, set[int]] = {}
    for key, child in read_arrays(assets.QUICKEST_BOOK, assets.BOOK_VERSION)["moves"].tolist():
        book.setdefault(key, set()).add(child)
    return book
