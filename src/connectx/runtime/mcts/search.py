"""Choosing one move by tree search, without numba."""

import time
from collections.abc import Callable

from connectx.runtime.mcts.forest import (
    NO_NODE,
    Forest,
    add_child,
    back_up,
    expand_leaf,
    plant_forest,
    policies_and_values,
    select_leaf,
    select_move,
)
from connectx.runtime.network.network import Evaluation
from connectx.runtime.rules.batch import Batch, bitboards
from connectx.runtime.rules.board import column_cells, playable_cells
from connectx.runtime.rules.position import Position

SEARCH_ROOT = 0

Evaluator = Callable[[Batch], Evaluation]


class SearchTree:
    """Evaluates a new node with all its siblings: in numpy that costs little more than one."""

    def __init__(
        self, position: Position, moves: list[int], evaluator: Evaluator, nodes: int
    ) -> None:
        self.shape, self.evaluator = position.shape, evaluator
        cells = sum(column_cells(self.shape, move) for move in moves)
        options = bitboards(self.shape, [cells & playable_cells(self.shape, position.stones)])
        arrays = plant_forest(Batch.of([position]), options, nodes)
        self.forest = Forest(*(array.tolist() for array in arrays))  # lists index faster
        self.evaluate_nodes([SEARCH_ROOT])

    def simulate(self) -> None:
        shape, forest, size = self.shape, self.forest, self.forest.size[0]
        leaf = select_leaf(shape, forest, SEARCH_ROOT, select_move(shape, forest, SEARCH_ROOT))
        if leaf >= size:
            family = self.all_children(forest.parent[leaf])
            self.evaluate_nodes([node for node in family if not forest.proven[node]])
            leaf = max(family, key=lambda node: (forest.q[node], forest.proven[node]))
        back_up(shape, forest, leaf)

    def all_children(self, node: int) -> list[int]:
        """Adds those that are missing."""
        shape, forest, first_edge = self.shape, self.forest, node * self.shape.columns
        for column in range(shape.columns):
            if forest.prior[first_edge + column] and forest.child[first_edge + column] == NO_NODE:
                add_child(shape, forest, node, column)
        return [n for n in forest.child[first_edge : first_edge + shape.columns] if n != NO_NODE]

    def evaluate_nodes(self, nodes: list[int]) -> None:
        if not nodes:
            return
        forest = self.forest
        positions = [Position(self.shape, forest.mine[n], forest.theirs[n]) for n in nodes]
        policies, values = policies_and_values(self.evaluator(Batch.of(positions)))
        for node, policy, value in zip(nodes, policies.tolist(), values.tolist(), strict=True):
            expand_leaf(self.shape, forest, node, policy, value)

    def merit(self, move: int) -> tuple[float, ...]:
        """Of proven losses, the one that took longest to prove is the hardest to see."""
        forest, child = self.forest, self.forest.child[move]
        q = forest.q[child]
        return q * forest.proven[child], forest.visits[child], q, forest.prior[move]


def search_move(
    position: Position, moves: list[int], evaluator: Evaluator, simulations: int, deadline: float
) -> int:
    """The best of `moves`, after `simulations` or at the deadline, whichever comes first."""
    tree = SearchTree(position, moves, evaluator, 1 + simulations * position.shape.columns)
    for _ in range(simulations):
        tree.simulate()
        if tree.forest.proven[SEARCH_ROOT] or time.monotonic() >= deadline:
            break
    return max(moves, key=tree.merit)
