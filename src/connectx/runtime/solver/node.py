"""The solver's working memory: a node for each child of each position on the current path.

The children of a position at ply p sit side by side, from index (p + 1) * columns.
"""

from connectx.runtime.jit import Buffer, kernel, record_dtype
from connectx.runtime.rules.board import Shape

ROOT = 0


class Node:
    mine: int = 0
    theirs: int = 0
    my_threats: int = 0
    their_threats: int = 0
    ply: int = 0
    target: int = 0  # the question: is the mover's score at least this?
    floor: int = 0  # what is known of that score
    ceiling: int = 0
    moves: int = 0  # the cells worth playing
    key: int = 0
    parent: int = 0
    untried: int = 0  # one bit for each child still to search
    priority: float = 0  # higher goes first
    opened_at: int = 0  # the count of nodes when its search began
    work: int = 0  # how many that search took
    killer: int = 0  # in the first node of a ply: the move that last succeeded there


NODE_FIELDS = record_dtype(Node)
Tree = Buffer[Node]


def tree_size(shape: Shape) -> int:
    return (shape.cells + 2) * shape.columns


@kernel
def first_child(shape: Shape, node: Node) -> int:
    return (node.ply + 1) * shape.columns


@kernel
def horizon(shape: Shape, node: Node) -> int:
    """The plies that can bear on the node's question. One about a quick ending needs fewer."""
    stones_to_spare = max(node.target - 1, -node.target)
    return shape.cells - node.ply - 2 * stones_to_spare


@kernel
def move_between(parent: Node, child: Node) -> int:
    return child.theirs ^ parent.mine
