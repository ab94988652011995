"""Solving, as the command and the Python API offer it."""

import math
import numbers
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from connectx import assets
from connectx.errors import ConnectXError
from connectx.notation import position_from_board, position_from_moves
from connectx.oracle import shared_solver
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import BOOK_PLIES
from connectx.runtime.solver.solver import Limit, Solver
from connectx.settings import BoardSettings


@dataclass(frozen=True)
class Solution:
    value: int  # 1, 0 or -1 for the side to move
    seconds: float  # to find the value, and the score if there is one
    score: int | None = None  # larger is sooner
    plies_to_end: int | None = None  # under perfect play
    columns: list[int | None] | None = None  # each move's value, or score; None if it is full


def solve(
    position: str | Sequence[int] = "",
    *,
    exact: bool = False,
    each_column: bool = True,
    book: bool = True,
    time_limit: float = math.inf,
    rows: int = 6,
    columns: int = 7,
    inarow: int = 4,
) -> Solution:
    """Solve a move string (columns from 1) or a Kaggle board."""
    shape = BoardSettings(rows, columns, inarow).shape
    if not (isinstance(time_limit, numbers.Real) and time_limit >= 0):
        raise ConnectXError(f"time_limit must be a number of seconds, not {time_limit!r:.80}")
    if isinstance(position, str):
        parsed = position_from_moves(position, shape)
    elif isinstance(position, Iterable):
        parsed = position_from_board(list(position), shape)
    else:
        raise ConnectXError(f'give moves as text, such as "4453", or a board, not {position!r:.80}')
    return solve_position(parsed, exact, each_column, book, time_limit)


def solve_position(
    position: Position, exact: bool, each_column: bool, book: bool, time_limit: float
) -> Solution:
    in_book = position.shape == LADDER and position.ply + each_column <= BOOK_PLIES
    if book and in_book and not exact:
        solver = Solver(LADDER, assets.shipped_book())  # it will not search, so it needs no numba
    else:
        solver = shared_solver(position.shape, book)
    judge = solver.score if exact else solver.value
    started = time.monotonic()
    limit = Limit(started + time_limit)
    try:
        result = judge(position, limit)
        seconds = time.monotonic() - started
        moves = position.legal_moves() if each_column else []
        by_move = {move: -judge(position.play(move), limit) for move in moves}
    except TimeoutError as error:
        raise ConnectXError(f"not solved within the time limit of {time_limit:g} s") from error
    return Solution(
        value=(result > 0) - (result < 0),
        seconds=seconds,
        score=result if exact else None,
        plies_to_end=plies_to_end(position, result) if exact else None,
        columns=[by_move.get(move) for move in range(position.shape.columns)] if moves else None,
    )


def plies_to_end(position: Position, score: int) -> int:
    if score > 0:
        return 2 * ((position.empty_cells + 1) // 2 - score) + 1
    return 2 * (position.empty_cells // 2 + score + 1) if score else position.empty_cells
