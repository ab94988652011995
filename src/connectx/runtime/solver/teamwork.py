"""How threads that search for the same answer, with one table, keep out of each other's way.

Once a node's first child has failed to refute it, all the others will probably be needed. Each
thread then prefers those that no other has claimed, and finds the rest in the table. This is
Weill's ABDADA (1996), with the claims apart from the table. A wrong claim costs only time.
"""

from connectx.runtime.instructions import as_word, remainder
from connectx.runtime.jit import Buffer, kernel
from connectx.runtime.rules.board import Shape
from connectx.runtime.solver.node import OPEN, Line, Node, Options, first_option, horizon
from connectx.runtime.solver.table import ENDGAME_PLIES, Regions, probe_table, table_key

CLAIMS = 4093  # a prime
DEFERRAL = 1_000_000  # far more than any priority

Claims = Buffer[int]  # the keys of nodes lately opened; empty for a thread that works alone


@kernel
def is_shared(shape: Shape, claims: Claims, node: Node) -> bool:
    """Do the results of the node's children reach the other threads?"""
    return len(claims) > 0 and horizon(shape, node.ply, node.target) > ENDGAME_PLIES + 1


@kernel
def claim(shape: Shape, claims: Claims, node: Node) -> None:
    key = table_key(shape, node.mine, node.theirs, node.ply)
    claims[remainder(key, CLAIMS)] = as_word(key)


@kernel
def defer_claimed_options(shape: Shape, claims: Claims, options: Options, node: Node) -> None:
    first = first_option(shape, node)
    for index in range(first, first + node.untried):
        option = options[index]
        key = table_key(shape, node.theirs, node.mine | option.move, node.ply + 1)
        if claims[remainder(key, CLAIMS)] == key and option.priority > -DEFERRAL // 2:
            option.priority -= DEFERRAL


@kernel
def highest_answered(
    shape: Shape, table: Regions, line: Line, root: int, at: int
) -> tuple[int, int]:
    """The first ply of the path that another thread has now answered, and how; else `at`, OPEN."""
    for ply in range(root, at + 1):
        node = line[ply]
        answer = probe_table(shape, table, node.mine, node.theirs, ply, node.target)
        if answer != OPEN:
            return ply, answer
    return at, OPEN
