"""Which child the solver searches next. Order decides its speed, and nothing else."""

from connectx.runtime.jit import Buffer, count_bits, kernel, lowest_bit_index
from connectx.runtime.rules.board import UP, Shape
from connectx.runtime.solver.guide import GUIDED_PLIES, Guide, prepare_forecasts, refutation_cost
from connectx.runtime.solver.node import Node, Tree, first_child, horizon, move_between

THREAT_BONUS = 8  # each against one point for a column nearer the centre
KILLER_BONUS = 2
EXPLORATION_BONUS = 1000
EXPLORE_ONE_IN = 41  # a prime, so that the keys it divides are spread evenly


@kernel
def heuristic_priority(shape: Shape, parent: Node, child: Node, killer: int) -> float:
    """A cheap guess at how good a move is: new threats first, then the centre."""
    move = move_between(parent, child)
    reachable_threats = child.their_threats & ~(parent.their_threats << UP)
    column = lowest_bit_index(move) // shape.stride
    centrality = min(column, shape.columns - 1 - column)
    new_threats = count_bits(reachable_threats & ~parent.my_threats)
    return THREAT_BONUS * new_threats + KILLER_BONUS * (move == killer) + centrality


@kernel
def rank_children(
    shape: Shape, tree: Tree, node: Node, guides: Buffer[Guide], exploring: int
) -> None:
    """Set the priorities. `exploring` puts a few arbitrary moves first, to teach the guide."""
    first, untried = first_child(shape, node), node.untried
    if not untried & (untried - 1):
        return
    guided = len(guides) > 0 and horizon(shape, node) > shape.cells - GUIDED_PLIES
    if guided:
        prepare_forecasts(guides[0], node)
    while untried:
        child = tree[first + lowest_bit_index(untried)]
        untried &= untried - 1
        if guided:
            child.priority = -refutation_cost(guides[0], node, child)
        else:
            child.priority = heuristic_priority(shape, node, child, tree[first].killer)
        if exploring and node.ply < GUIDED_PLIES and child.key % EXPLORE_ONE_IN == 0:
            child.priority += EXPLORATION_BONUS


@kernel
def take_best_child(shape: Shape, tree: Tree, node: Node) -> int:
    """Most nodes need only one child, so picking one at a time beats sorting."""
    first, untried = first_child(shape, node), node.untried
    best = lowest_bit_index(untried)
    best_priority = tree[first + best].priority
    untried &= untried - 1
    while untried:
        index = lowest_bit_index(untried)
        untried &= untried - 1
        if tree[first + index].priority >= best_priority:
            best, best_priority = index, tree[first + index].priority
    node.untried ^= 1 << best
    return first + best
