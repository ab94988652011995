"""Plain Monte Carlo tree search: UCT (Kocsis and Szepesvari, 2006) with playouts of safe moves."""

import functools
import math
from collections.abc import Callable

import numpy as np

from connectx.compiling import compiled_for
from connectx.runtime.instructions import count_bits, lowest_bit_index
from connectx.runtime.jit import Buffer, kernel, record_dtype
from connectx.runtime.rules.board import LADDER, safe_cells, threat_cells
from connectx.runtime.rules.position import Position

UCT_EXPLORATION = 1.4
ROOT = NO_CHILD = 0  # which is nobody's child


class UctNode:
    mine: int
    theirs: int
    untried: int
    parent: int
    first_child: int
    next_sibling: int
    visits: int
    total: int  # of the results, for the side that moved into it


UCT_FIELDS = record_dtype(UctNode)


@kernel
def safe_moves(mine: int, theirs: int) -> int:
    return safe_cells(LADDER, mine | theirs, threat_cells(LADDER, theirs, mine | theirs))


@kernel
def random_cell(cells: int) -> int:
    for _ in range(int(np.random.random() * count_bits(cells))):
        cells &= cells - 1
    return cells & -cells


@kernel
def playout(mine: int, theirs: int) -> int:
    """The result for the mover."""
    sign, moves = 1, safe_moves(mine, theirs)
    while moves:
        mine, theirs, sign = theirs, mine | random_cell(moves), -sign
        moves = safe_moves(mine, theirs)
    return 0 if mine | theirs == LADDER.everywhere else -sign


@kernel
def highest_bound(nodes: Buffer[UctNode], parent: UctNode) -> int:
    best, best_bound, log_visits = NO_CHILD, -2.0, math.log(parent.visits)
    at = parent.first_child
    while at != NO_CHILD:
        child = nodes[at]
        bound = child.total / child.visits + UCT_EXPLORATION * math.sqrt(log_visits / child.visits)
        if bound > best_bound:
            best, best_bound = at, bound
        at = child.next_sibling
    return best


@kernel
def grow(nodes: Buffer[UctNode], unused: int) -> int:
    """Go down to a leaf, and make it at `unused` unless the game ends first."""
    at = ROOT
    while not nodes[at].untried and nodes[at].first_child != NO_CHILD:
        at = highest_bound(nodes, nodes[at])
    parent, child = nodes[at], nodes[unused]
    if not parent.untried:
        return at
    move = random_cell(parent.untried)
    parent.untried ^= move
    child.mine, child.theirs, child.parent = parent.theirs, parent.mine | move, at
    child.untried = safe_moves(child.mine, child.theirs)
    child.next_sibling, parent.first_child = parent.first_child, unused
    return unused


@kernel
def most_visited(nodes: Buffer[UctNode]) -> int:
    best = at = nodes[ROOT].first_child
    while at != NO_CHILD:
        best = at if nodes[at].visits > nodes[best].visits else best
        at = nodes[at].next_sibling
    return lowest_bit_index(nodes[best].theirs ^ nodes[ROOT].mine) // LADDER.stride


@functools.cache
def compiled_search() -> Callable[..., int]:
    def search(nodes: Buffer[UctNode], mine: int, theirs: int, seed: int) -> int:
        np.random.seed(seed)  # numba's own generator, not numpy's
        root = nodes[ROOT]
        root.mine, root.theirs, root.untried = mine, theirs, safe_moves(mine, theirs)
        for unused in range(1, len(nodes)):
            at = grow(nodes, unused)
            result = -playout(nodes[at].mine, nodes[at].theirs)
            while at != ROOT:
                nodes[at].visits += 1
                nodes[at].total += result
                at, result = nodes[at].parent, -result
            root.visits += 1
        return most_visited(nodes)

    return compiled_for(LADDER, search)


def uct_move(position: Position, playouts: int, seed: int) -> int:
    """The mover must have a safe move, and no win in one."""
    nodes = np.zeros(1 + playouts, UCT_FIELDS)
    return compiled_search()(nodes, position.mine, position.theirs, seed)
