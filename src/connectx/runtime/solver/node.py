"""The solver's working memory: a node for each child of each position on the current path.

The children of a position at ply p sit side by side, from index (p + 1) * columns. Compiled, a node
is a record in an array; interpreted, it is any object with the same attributes.
"""

from typing import Any

import numpy as np

from connectx.runtime.jit import kernel
from connectx.runtime.rules.board import Shape

Node = Any
Tree = Any
ROOT = 0

NODE_FIELDS = np.dtype(
    [
        ("mine", np.int64),
        ("theirs", np.int64),
        ("my_threats", np.int64),
        ("their_threats", np.int64),
        ("ply", np.int64),
        ("target", np.int64),  # the question: is the mover's score at least this?
        ("floor", np.int64),  # what is known of that score
        ("ceiling", np.int64),
        ("moves", np.int64),  # the cells worth playing
        ("key", np.int64),
        ("parent", np.int64),
        ("untried", np.int64),  # one bit for each child still to search
        ("priority", np.float64),  # higher goes first
        ("opened_at", np.int64),  # the count of nodes when its search began
        ("work", np.int64),  # how many that search took
        ("killer", np.int64),  # in the first node of a ply: the move that last succeeded there
    ]
)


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
