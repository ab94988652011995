"""The solver's search. It answers one question: is the mover's score at least `target`?

A win scores one more than the stones that the winner has left, a draw 0, and a loss the negative of
the opponent's win. The answer is yes as soon as one child says no to `1 - target`.

Only moves that deny the opponent a win in one are played, so no mover ever has one. The path is
kept in `tree` and not on the call stack, so a search can pause for the clock and carry on.
"""

from connectx.runtime.jit import Buffer, kernel, record_dtype
from connectx.runtime.rules.board import Shape, safe_cells, threat_cells
from connectx.runtime.solver.follow_up import follow_up_ceiling
from connectx.runtime.solver.guide import Guide
from connectx.runtime.solver.node import ROOT, Node, Tree, first_child, move_between
from connectx.runtime.solver.ordering import rank_children, take_best_child
from connectx.runtime.solver.table import (
    TranspositionTable,
    prefetch_bucket,
    probe_table,
    store_bounds,
    table_key,
)

NO, YES, OPEN = range(3)


class Progress:
    at: int = 0  # the node to open next
    nodes: int = 0  # opened so far, by every search
    pause_at: int = 0
    exploring: int = 0
    log_before: int = 0  # answered nodes before this ply are copied to the journal
    logged: int = 0


PROGRESS_FIELDS = record_dtype(Progress)


@kernel
def prove(
    shape: Shape,
    table: TranspositionTable,
    tree: Tree,
    guides: Buffer[Guide],
    journal: Buffer[Node],
    progress: Progress,
) -> int:
    """Search until the root is answered, or return OPEN at `progress.pause_at` nodes."""
    at = progress.at
    answer = answer_unsearched(shape, table, tree[ROOT]) if at == ROOT else OPEN
    while answer == OPEN and progress.nodes < progress.pause_at:
        node = tree[at]
        node.opened_at = progress.nodes
        progress.nodes += 1
        answer = expand(shape, table, tree, at)
        if answer == OPEN:
            rank_children(shape, tree, node, guides, progress.exploring)
        while answer != OPEN:
            conclude(shape, table, journal, progress, node, answer)
            if at == ROOT:
                return answer
            at = node.parent
            answer = answer_after_child(shape, tree, tree[at], node, answer)
            node = tree[at]
        at = take_best_child(shape, tree, node)
    progress.at = at
    return answer


@kernel
def answer_unsearched(shape: Shape, table: TranspositionTable, root: Node) -> int:
    bound_by_rules(shape, root)
    root.key = table_key(shape, root)
    probe_table(shape, table, root)
    if root.ceiling < root.target:
        return NO
    return YES if root.floor >= root.target else OPEN


@kernel
def expand(shape: Shape, table: TranspositionTable, tree: Tree, at: int) -> int:
    """Make the children of a node, and answer it if the rules or the table already can."""
    node = tree[at]
    first = end = first_child(shape, node)
    moves = node.moves
    while moves:
        child = tree[end]
        make_child(shape, node, moves & -moves, child)
        moves &= moves - 1
        if child.ceiling < child.target:
            return YES
        if child.floor < child.target:
            child.parent = at
            child.key = table_key(shape, child)
            prefetch_bucket(shape, table, child)  # all buckets load at once, behind this loop
            end += 1
    node.untried = 0
    for index in range(first, end):
        child = tree[index]
        if has_choice(child):
            probe_table(shape, table, child)
        if child.ceiling < child.target:
            return YES
        node.untried |= (child.floor < child.target) << (index - first)
    return OPEN if node.untried else NO


@kernel
def make_child(shape: Shape, parent: Node, move: int, child: Node) -> None:
    mine, theirs = parent.theirs, parent.mine | move
    child.mine, child.theirs = mine, theirs
    child.my_threats = parent.their_threats & ~move
    child.their_threats = threat_cells(shape, theirs, mine | theirs)
    child.ply = parent.ply + 1
    child.target = 1 - parent.target
    bound_by_rules(shape, child)


@kernel
def bound_by_rules(shape: Shape, node: Node) -> None:
    empty = shape.cells - node.ply
    node.moves = safe_cells(shape, node.mine | node.theirs, node.their_threats)
    if not node.moves:  # the opponent wins next, or the board is full
        node.floor = node.ceiling = -(empty >> 1)
        return
    node.floor = -(max(empty - 2, 0) >> 1)  # the opponent needs two more stones at least
    node.ceiling = (empty - 1) >> 1  # and so does the mover
    if 0 <= node.target <= node.ceiling:
        ceiling = follow_up_ceiling(shape, node.mine, node.theirs, node.their_threats, node.ply)
        node.ceiling = min(node.ceiling, ceiling)


@kernel
def has_choice(node: Node) -> bool:
    """A forced position stays out of the table: its one child says the same."""
    return node.moves & (node.moves - 1) != 0


@kernel
def conclude(
    shape: Shape,
    table: TranspositionTable,
    journal: Buffer[Node],
    progress: Progress,
    node: Node,
    answer: int,
) -> None:
    node.work = progress.nodes - node.opened_at
    if answer == YES:
        node.floor = node.target
    else:
        node.ceiling = node.target - 1
    if has_choice(node):
        store_bounds(shape, table, node)
    if node.ply < progress.log_before and progress.logged < len(journal):
        journal[progress.logged] = node
        progress.logged += 1


@kernel
def answer_after_child(shape: Shape, tree: Tree, parent: Node, child: Node, answer: int) -> int:
    if answer == YES:
        return OPEN if parent.untried else NO
    tree[first_child(shape, parent)].killer = move_between(parent, child)
    return YES
