"""Which option the solver searches next. Order decides its speed, and nothing else."""

from connectx.runtime.instructions import count_bits, lowest_bit_index, remainder
from connectx.runtime.jit import Buffer, kernel
from connectx.runtime.rules.board import LADDER, UP, Shape
from connectx.runtime.solver.guide import GUIDED_DEPTH, Guide, prepare_forecasts, refutation_cost
from connectx.runtime.solver.node import (
    Node,
    Option,
    Options,
    copy_option,
    depth_to_search,
    first_option,
)

THREAT_BONUS = 8  # each against one point for a column nearer the centre
KILLER_BONUS = 2
POINTS_A_BIT = 64  # of the guide's forecast
EXPLORATION_BONUS = 10_000
EXPLORE_ONE_IN = 41  # a prime, so that the boards it divides are spread evenly


@kernel
def heuristic_priority(shape: Shape, node: Node, option: Option) -> int:
    """A cheap guess at how good a move is: new threats first, then the centre."""
    reachable_threats = option.threats & ~(node.their_threats << UP)
    column = lowest_bit_index(option.move) // shape.stride
    centrality = min(column, shape.columns - 1 - column)
    new_threats = count_bits(reachable_threats & ~node.my_threats)
    points = THREAT_BONUS * new_threats + KILLER_BONUS * (option.move == node.killer) + centrality
    return points * shape.columns + column  # the same order everywhere finds more transpositions


@kernel
def rank_by_guide(
    shape: Shape, options: Options, node: Node, guides: Buffer[Guide], exploring: int
) -> None:
    """Where it is worth it. `exploring` puts a few arbitrary moves first, to teach the guide."""
    is_deep = depth_to_search(shape, node.ply, node.target) >= GUIDED_DEPTH
    if not (shape.bits == LADDER.bits and is_deep and node.untried > 1 and len(guides) > 0):
        return
    prepare_forecasts(guides[0], node)
    first = first_option(shape, node)
    for index in range(first, first + node.untried):
        option = options[index]
        option.priority = -int(POINTS_A_BIT * refutation_cost(guides[0], node, option.move))
        if exploring and remainder(node.mine | option.move, EXPLORE_ONE_IN) == 0:
            option.priority += EXPLORATION_BONUS


@kernel
def take_best_option(shape: Shape, options: Options, node: Node, child: Node) -> None:
    """Make `child` from it. Most nodes need only one, so picking one at a time beats sorting."""
    node.untried -= 1
    first = first_option(shape, node)
    best = last = first + node.untried
    best_priority = options[last].priority
    for index in range(first, last):
        if options[index].priority > best_priority:
            best, best_priority = index, options[index].priority
    option = options[best]
    child.mine, child.theirs = node.theirs, node.mine | option.move
    child.my_threats, child.their_threats = node.their_threats & ~option.move, option.threats
    child.moves, child.ply, child.target = option.replies, node.ply + 1, 1 - node.target
    copy_option(options[last], option)
