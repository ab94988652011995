"""Search trees in flat arrays: one tree in lists for a move, or many compiled for self-play.

A simulation is `select_leaf`, then `expand_leaf` unless the rules settle it, then `back_up`. What
can be seen to the end is proved, as in MCTS-Solver (Winands et al., 2008).
"""

import math
from typing import Any, NamedTuple

import numpy as np

from connectx.runtime.jit import kernel
from connectx.runtime.network.network import Evaluation
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import (
    Shape,
    all_line_starts,
    column_cells,
    playable_cells,
    safe_cells,
    threat_cells,
)

NO_NODE = -1
C_PUCT = 1.0
UNIFORM_PRIOR = 0.3  # the share of the prior that is spread evenly, so that no move is ruled out
FPU_REDUCTION = 0.2  # first-play urgency: an untried move's Q is this much below its parent's
LEAST_CHANCE = 1e-9
PROOF_BONUS = 1e6  # puts a proven win above any guess, and a proven loss below


class Forest(NamedTuple):
    """The roots are the first nodes. An edge is `node * columns + column`."""

    mine: Any
    theirs: Any
    options: Any  # the cells that are worth playing
    parent: Any
    q: Any  # the mean value, for the side that moved into the node
    visits: Any  # simulations that went on through it
    proven: Any
    child: Any  # by edge
    prior: Any  # by edge; 0 if the move is not an option
    size: Any  # one number: the nodes in use


def plant_forest(roots: Batch, options: np.ndarray, nodes_a_tree: int) -> Forest:
    nodes = len(roots) * nodes_a_tree
    boards = np.zeros((3, nodes), roots.mine.dtype)
    boards[:, : len(roots)] = roots.mine, roots.theirs, options
    return Forest(
        mine=boards[0],
        theirs=boards[1],
        options=boards[2],
        parent=np.full(nodes, NO_NODE, np.int32),
        q=np.zeros(nodes, np.float32),
        visits=np.zeros(nodes, np.int32),
        proven=np.zeros(nodes, bool),
        child=np.full(nodes * roots.shape.columns, NO_NODE, np.int32),
        prior=np.zeros(nodes * roots.shape.columns, np.float32),
        size=np.array([len(roots)]),
    )


def policies_and_values(evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray]:
    """As `expand_leaf` needs them, whatever the network said. A policy need not sum to 1."""
    logits, values = (
        np.where(np.isfinite(part), part, 0).astype(np.float32) for part in evaluation
    )
    by_column = logits.T.copy()  # numpy is slow to reduce short rows
    policies = np.exp(by_column - by_column.max(axis=0)) + LEAST_CHANCE
    return policies.T.copy(), values.clip(-1, 1)


@kernel
def add_child(shape: Shape, forest: Forest, node: int, column: int) -> int:
    child = forest.size[0]
    forest.size[0] += 1
    forest.child[node * shape.columns + column] = child
    forest.parent[child] = node
    forest.mine[child] = forest.theirs[node]
    forest.theirs[child] = forest.mine[node] | (forest.options[node] & column_cells(shape, column))
    apply_rules(shape, forest, child)
    return child


@kernel
def apply_rules(shape: Shape, forest: Forest, node: int) -> None:
    """Prove a node that is over or decided by force in two plies, or else find its options."""
    mine, theirs = forest.mine[node], forest.theirs[node]
    stones = mine | theirs
    forest.options[node] = safe_cells(shape, stones, threat_cells(shape, theirs, stones))
    forest.proven[node] = True
    if all_line_starts(shape, theirs):
        forest.q[node] = 1.0
    elif stones == shape.everywhere:
        forest.q[node] = 0.0
    elif threat_cells(shape, mine, stones) & playable_cells(shape, stones):
        forest.q[node] = -1.0
    elif not forest.options[node]:
        forest.q[node] = 1.0
    else:
        forest.proven[node] = False


@kernel
def expand_leaf(shape: Shape, forest: Forest, node: int, policy: Any, value: float) -> None:
    forest.q[node] = -value
    total, count = 0.0, 0
    for column in range(shape.columns):
        if forest.options[node] & column_cells(shape, column):
            total, count = total + policy[column], count + 1
    for column in range(shape.columns):
        if forest.options[node] & column_cells(shape, column):
            prior = (1 - UNIFORM_PRIOR) * policy[column] / total + UNIFORM_PRIOR / count
            forest.prior[node * shape.columns + column] = prior


@kernel
def select_move(shape: Shape, forest: Forest, node: int) -> int:
    """The most Q + U, by PUCT (Silver et al., 2017): U = c * P * sqrt(N) / (1 + n).

    Unlike the paper's, N counts the node's own visit, and an untried move's Q is not 0.
    """
    exploration = C_PUCT * math.sqrt(1 + forest.visits[node])
    best_column, best_score = 0, -2 * PROOF_BONUS
    for column in range(shape.columns):
        edge = node * shape.columns + column
        child, prior = forest.child[edge], forest.prior[edge]
        if not prior:
            continue
        if child == NO_NODE:
            score = -forest.q[node] - FPU_REDUCTION + exploration * prior
        else:
            q = forest.q[child] * (PROOF_BONUS if forest.proven[child] else 1)
            score = q + exploration * prior / (1 + forest.visits[child])
        if score > best_score:
            best_column, best_score = column, score
    return best_column


@kernel
def select_leaf(shape: Shape, forest: Forest, node: int, column: int) -> int:
    """Play `column`, then the most promising moves, down to a node that is new or proven."""
    while True:
        child = forest.child[node * shape.columns + column]
        if child == NO_NODE:
            return add_child(shape, forest, node, column)
        if forest.proven[child]:
            return child
        node, column = child, select_move(shape, forest, child)


@kernel
def back_up(shape: Shape, forest: Forest, leaf: int) -> None:
    node, value, proving = leaf, forest.q[leaf], forest.proven[leaf]
    forest.visits[leaf] += proving
    while forest.parent[node] != NO_NODE:
        node, value = forest.parent[node], -value
        forest.visits[node] += 1
        proving = proving and try_to_prove(shape, forest, node)
        if proving:
            value = forest.q[node]
        elif not forest.proven[node]:
            forest.q[node] += (value - forest.q[node]) / (1 + forest.visits[node])


@kernel
def try_to_prove(shape: Shape, forest: Forest, node: int) -> bool:
    """It takes one move that wins, or proofs of them all."""
    best, complete = -1.0, True
    for edge in range(node * shape.columns, (node + 1) * shape.columns):
        child = forest.child[edge]
        if child != NO_NODE and forest.proven[child]:
            best = max(best, forest.q[child])
        elif forest.prior[edge]:
            complete = False
    if complete or best > 0:
        forest.proven[node], forest.q[node] = True, -best
    return forest.proven[node]
