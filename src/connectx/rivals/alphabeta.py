"""Alpha-beta to a fixed depth, with the two evaluations that entrants usually write."""

import functools
from collections.abc import Callable

import numpy as np

from connectx.compiling import compiled_for
from connectx.runtime.instructions import count_bits, lowest_bit_index
from connectx.runtime.jit import Buffer, kernel, record_dtype
from connectx.runtime.rules.board import (
    LADDER,
    UP,
    column_cells,
    line_starts,
    safe_cells,
    threat_cells,
)
from connectx.runtime.rules.position import Position

EVALUATIONS = ("lines", "threats")
WON = 10_000
CENTRE_FIRST = tuple(column_cells(LADDER, column) for column in (3, 2, 4, 1, 5, 0, 6))
CENTRE, NEAR_CENTRE = CENTRE_FIRST[0], CENTRE_FIRST[1] | CENTRE_FIRST[2]


class Frame:
    """One level of the search. A kernel cannot call itself, so the stack is an array."""

    mine: int
    theirs: int
    untried: int
    alpha: int
    beta: int


FRAME_FIELDS = record_dtype(Frame)


@kernel
def score_by_lines(own: int, others: int) -> int:
    """2 for each open line that has two stones, 5 for three, and 3 for a stone in the centre."""
    score = 3 * count_bits(own & CENTRE)
    for step in (UP, LADDER.across, LADDER.rising, LADDER.falling):
        is_open = line_starts(LADDER, LADDER.everywhere ^ others, step)
        one = two = three = 0  # the lines with at least so many
        for distance in range(LADDER.inarow):
            stone = is_open & (own >> distance * step)
            one, two, three = one | stone, two | one & stone, three | two & stone
        score += 2 * count_bits(two) + 3 * count_bits(three)
    return score


@kernel
def score_by_threats(own: int, stones: int, own_rows: int) -> int:
    """A threat counts for more on a row that following up would give to its owner."""
    threats = threat_cells(LADDER, own, stones)
    centre = 3 * count_bits(own & CENTRE) + count_bits(own & NEAR_CENTRE)
    return 6 * count_bits(threats) + 10 * count_bits(threats & own_rows) + centre


@kernel
def static_score(mine: int, theirs: int, by_threats: bool) -> int:
    if not by_threats:
        return score_by_lines(mine, theirs) - score_by_lines(theirs, mine)
    stones = mine | theirs
    my_rows = LADDER.top_rows if count_bits(stones) % 2 else ~LADDER.top_rows
    return score_by_threats(mine, stones, my_rows) - score_by_threats(theirs, stones, ~my_rows)


@kernel
def most_central(cells: int) -> int:
    for column in CENTRE_FIRST:
        if cells & column:
            return cells & column
    return 0


@kernel
def open_frame(frame: Frame, mine: int, theirs: int, alpha: int, beta: int) -> None:
    """Only safe moves are tried, so the mover never has a win in one."""
    stones = mine | theirs
    frame.mine, frame.theirs, frame.alpha, frame.beta = mine, theirs, alpha, beta
    frame.untried = safe_cells(LADDER, stones, threat_cells(LADDER, theirs, stones))
    if not frame.untried:
        frame.alpha = 0 if stones == LADDER.everywhere else count_bits(stones) - WON


@kernel
def search_frames(stack: Buffer[Frame], depth: int, by_threats: bool) -> int:
    """The score of the first frame, which must be open."""
    level = 0
    while True:
        frame = stack[level]
        if frame.untried and level == depth:
            frame.alpha, frame.untried = static_score(frame.mine, frame.theirs, by_threats), 0
        if frame.untried and frame.alpha < frame.beta:
            move = most_central(frame.untried)
            frame.untried ^= move
            level += 1
            open_frame(stack[level], frame.theirs, frame.mine | move, -frame.beta, -frame.alpha)
        elif level:
            level -= 1
            stack[level].alpha = max(stack[level].alpha, -frame.alpha)
        else:
            return frame.alpha


@functools.cache
def compiled_search() -> Callable[..., int]:
    def best_columns(stack: Buffer[Frame], mine: int, theirs: int, by_threats: bool) -> int:
        """A bit for each column that ties for the best score."""
        stones, best, columns = mine | theirs, -WON, 0
        untried = safe_cells(LADDER, stones, threat_cells(LADDER, theirs, stones))
        while untried:
            move = most_central(untried)
            untried ^= move
            open_frame(stack[0], theirs, mine | move, -WON, 1 - best)
            score = -search_frames(stack, len(stack) - 1, by_threats)
            if score >= best:
                column = lowest_bit_index(move) // LADDER.stride
                best, columns = score, columns * (score == best) | 1 << column
        return columns

    return compiled_for(LADDER, best_columns)


@functools.lru_cache(maxsize=200_000)  # a defence steers for the same positions again and again
def alphabeta_moves(position: Position, evaluation: str, depth: int) -> list[int]:
    """Those that tie for the best. The mover must have a safe move, and no win in one."""
    stack, by_threats = np.zeros(depth, FRAME_FIELDS), evaluation == "threats"
    columns = compiled_search()(stack, position.mine, position.theirs, by_threats)
    return [column for column in range(LADDER.columns) if columns >> column & 1]
