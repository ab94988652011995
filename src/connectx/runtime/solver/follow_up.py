"""What the player who just moved can secure by only ever answering (Allis's follow-up).

Pair the empty cells of each column from the top. When the mover takes the lower cell of a pair, the
follower takes the upper one. A column with an odd number of empty cells has its playable cell left
over; if there is an even number of those, the follower answers one with another. So the follower
gets every upper cell (F), and the mover at most the rest (m):

    F F F F F F F
    m m m m m m m
    F F m F F F F
    m m x m m m m
    F m o m F F F
    m x o x m m m

If that leaves the mover no line, the mover cannot win, and loses if it gives the follower one. The
cells above the follower's threats are then never played, which says how soon.
"""

from connectx.runtime.instructions import count_bits, lowest_bit_index
from connectx.runtime.jit import kernel
from connectx.runtime.rules.board import (
    UP,
    Shape,
    all_line_starts,
    cells_up_to,
    column_cells,
    line_starts,
    playable_cells,
)


@kernel
def follow_up_refutes(
    shape: Shape, mine: int, theirs: int, their_threats: int, ply: int, target: int
) -> bool:
    """Does the rule prove that the mover's score is below `target`?"""
    stones = mine | theirs
    covered = shape.everywhere & ~stones & ~playable_cells(shape, stones)
    upper_cells = shape.top_rows
    if (shape.cells - ply) & 1:
        # One cell would be left over, unless a threat takes an odd number of cells above it out of
        # the game. That column is then paired from the threat down.
        anchors = their_threats & covered & ~shape.top_rows
        if not anchors:
            return target > 0 and not has_room_for_line(shape, theirs, their_threats)
        upper_cells ^= column_cells(shape, lowest_bit_index(anchors) // shape.stride)
    followers = theirs | (covered & upper_cells)
    in_play = cells_up_to(shape, their_threats & followers)
    stones_never_played = (shape.cells - count_bits(in_play)) >> 1
    if target < -stones_never_played or has_line_first(shape, in_play & ~followers, followers):
        return False
    return target > 0 or all_line_starts(shape, followers) != 0


@kernel
def has_line_first(shape: Shape, movers: int, followers: int) -> bool:
    if earlier_lines(shape, movers, followers, shape.across):  # by far the likeliest
        return True
    rising = earlier_lines(shape, movers, followers, shape.rising)
    falling = earlier_lines(shape, movers, followers, shape.falling)
    return rising | falling | line_starts(shape, movers, UP) != 0


@kernel
def earlier_lines(shape: Shape, movers: int, followers: int, step: int) -> int:
    """The mover's lines in one direction, less those above one that the follower fills first."""
    beneath = cells_up_to(shape, line_starts(shape, followers, step))
    return line_starts(shape, movers, step) & beneath


@kernel
def has_room_for_line(shape: Shape, theirs: int, their_threats: int) -> bool:
    """Could the mover win given every empty cell? No game gets past two stacked threats."""
    stacked = their_threats & (their_threats << UP)
    return all_line_starts(shape, cells_up_to(shape, stacked) & ~theirs) != 0
