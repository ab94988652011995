"""`solve`, which need not wait for the rest of the project to be imported."""

import math
import numbers
from typing import Any

from connectx.analysis.board_arrays import is_one_position, position_of, positions_of, shape_of
from connectx.analysis.solving import solve_position
from connectx.analysis.team import checked_threads
from connectx.api.arguments import public, truth_of
from connectx.errors import ConnectXError


@public
def solve(
    position: Any = "",
    *,
    exact: bool = False,
    each_column: bool = True,
    book: bool = True,
    time_limit: float = math.inf,
    threads: int = 0,
    **board: int,
) -> Any:
    """Give a `Solution` for a move string (columns from 1) or a board, or a list for many."""
    shape = shape_of(position, board, "solve")
    flags = truth_of(exact, "exact"), truth_of(each_column, "each_column"), truth_of(book, "book")
    if not (isinstance(time_limit, numbers.Real) and time_limit >= 0):
        raise ConnectXError(f"time_limit must be a number of seconds, not {time_limit!r:.80}")
    how = *flags, time_limit, checked_threads(threads)
    if is_one_position(position, shape):
        return solve_position(position_of(position, shape), *how)
    return [solve_position(each, *how) for each in positions_of(position, shape)]
