"""What the solver can say about a list of moves, each answer usable if the limit cuts it short."""

import contextlib
from typing import NamedTuple

from connectx.runtime.rules.position import Position
from connectx.runtime.solver.solver import LOSS, WIN, Limit, Solver, best_score


class SecuredValue(NamedTuple):
    value: int  # what `moves[0]` is proven to secure
    moves: list[int]  # those not proven worse
    complete: bool  # is it proven that nothing secures more?


def secure_value(
    solver: Solver, position: Position, moves: list[int], limit: Limit
) -> SecuredValue:
    """Raise the secured value one step at a time, trying `moves` in their order."""
    known = solver.book.value(position) if solver.book else None
    value, untested = LOSS, moves
    try:
        while untested and value < (WIN if known is None else known):
            if solver.move_reaches(position, untested[0], value + 1, limit):
                value, moves = value + 1, untested
            else:
                untested = untested[1:]
    except TimeoutError:
        return SecuredValue(value, untested if value == LOSS else moves, complete=False)
    return SecuredValue(value, moves, complete=True)


def moves_reaching(
    solver: Solver, position: Position, moves: list[int], target: int, limit: Limit
) -> list[int]:
    """Those proven to reach `target` within the limit."""
    proven = []
    for move in moves:
        with contextlib.suppress(TimeoutError):  # the book may still know the later ones
            if solver.move_reaches(position, move, target, limit):
                proven.append(move)
    return proven


def quickest_win(solver: Solver, position: Position, moves: list[int], limit: Limit) -> int:
    """`moves[0]` is known to win. Look for the soonest win first: it is the cheapest to find."""
    with contextlib.suppress(TimeoutError):
        for target in range(best_score(position) - 1, WIN, -1):
            for move in moves:
                if solver.move_reaches(position, move, target, limit):
                    return move
    return moves[0]


def stubborn_moves(
    solver: Solver, position: Position, moves: list[int], horizon: int, limit: Limit
) -> list[int]:
    """In a lost position: the moves that last `horizon` more turns, or else the longest."""
    lost_at_once = -(position.empty_cells // 2)
    with contextlib.suppress(TimeoutError):
        for target in range(lost_at_once + 2, min(lost_at_once + horizon, LOSS) + 1):
            lasting = [move for move in moves if solver.move_reaches(position, move, target, limit)]
            if not lasting:
                break
            moves = lasting
    return moves
