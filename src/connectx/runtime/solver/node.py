"""The solver's working memory: a node for each ply of the current path, and each node's options."""

from connectx.runtime.jit import Bitboard, Buffer, kernel
from connectx.runtime.rules.board import Bits, Shape

NO, YES, OPEN = range(3)


class Node:
    mine: Bitboard = 0
    theirs: Bitboard = 0
    my_threats: Bitboard = 0
    their_threats: Bitboard = 0
    moves: Bitboard = 0  # the cells worth playing
    killer: Bitboard = 0  # the move that last succeeded at this ply
    ply: int = 0
    target: int = 0  # the question: is the mover's score at least this?
    untried: int = 0  # how many options are still to search
    opened_at: int = 0  # the count of nodes when its search began
    answer: int = 0  # only in the journal
    work: int = 0  # likewise: the nodes that its search took


class Option:
    """A move that may answer a node, and what is known of the child that it leads to."""

    move: Bitboard = 0
    threats: Bitboard = 0  # those of the player who makes it
    replies: Bitboard = 0  # the child's `moves`
    priority: int = 0  # higher goes first


Line = Buffer[Node]  # by ply
Options = Buffer[Option]  # a node's untried ones come first in its row


@kernel
def first_option(shape: Shape, node: Node) -> int:
    return node.ply * shape.columns


@kernel
def copy_option(source: Option, place: Option) -> None:
    place.move, place.threats = source.move, source.threats
    place.replies, place.priority = source.replies, source.priority


@kernel
def has_choice(moves: int) -> bool:
    return moves & (moves - 1) != 0


@kernel
def stones_to_spare(target: Bits) -> Bits:
    """How many the winner must have left: `target - 1` for the mover, `-target` for the other."""
    return abs(2 * target - 1) >> 1


@kernel
def horizon(shape: Shape, ply: int, target: int) -> int:
    """The plies that can bear on a question. One about a quick ending needs fewer."""
    return shape.cells - ply - 2 * stones_to_spare(target)


@kernel
def depth_to_search(shape: Shape, ply: Bits, target: Bits) -> Bits:
    """A measure of a search's size. It is beyond the horizon, since emptier boards branch more."""
    return shape.cells - ply - stones_to_spare(target)
