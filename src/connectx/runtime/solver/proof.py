"""The solver's search. It answers one question: is the mover's score at least `target`?

A win scores one more than the stones that the winner has left, a draw 0, and a loss the negative of
the opponent's win. The answer is yes as soon as one child says no to `1 - target`.

Only moves that deny the opponent a win in one are played, so no mover ever has one. The path is
kept in `line` and not on the call stack, so a search can pause for the clock and carry on.
"""

from connectx.runtime.jit import Buffer, kernel, record_dtype
from connectx.runtime.rules.board import Shape, safe_cells, threat_cells
from connectx.runtime.solver.follow_up import follow_up_refutes
from connectx.runtime.solver.guide import Guide
from connectx.runtime.solver.node import (
    NO,
    OPEN,
    YES,
    Line,
    Node,
    Options,
    copy_option,
    first_option,
    has_choice,
)
from connectx.runtime.solver.ordering import heuristic_priority, rank_by_guide, take_best_option
from connectx.runtime.solver.table import Regions, prefetch_bucket, probe_table, store_answer
from connectx.runtime.solver.teamwork import (
    Claims,
    claim,
    defer_claimed_options,
    highest_answered,
    is_shared,
)


class Progress:
    root: int = 0  # its ply
    at: int = 0  # the ply of the node to open next
    nodes: int = 0  # opened so far, by every search
    pause_at: int = 0
    main_bits: int = 0  # for `Regions`
    exploring: int = 0
    log_before: int = 0  # answered nodes before this ply are copied to the journal
    logged: int = 0


PROGRESS_FIELDS = record_dtype(Progress)


@kernel
def prove(
    shape: Shape,
    table: Regions,
    claims: Claims,
    line: Line,
    options: Options,
    guides: Buffer[Guide],
    journal: Buffer[Node],
    progress: Progress,
) -> int:
    """Search until the root is answered, or return OPEN at `progress.pause_at` nodes."""
    root, node = progress.root, line[progress.at]
    answer = answer_unsearched(shape, table, node) if node.ply == root else OPEN
    while answer == OPEN and progress.nodes < progress.pause_at:
        node.opened_at = progress.nodes
        progress.nodes += 1
        if is_shared(shape, claims, node):
            claim(shape, claims, node)
            ply, answer = highest_answered(shape, table, line, root, node.ply)
            node = line[ply]
        if answer == OPEN:
            answer = expand(shape, table, options, node)
        if answer == OPEN:
            rank_by_guide(shape, options, node, guides, progress.exploring)
        while answer != OPEN:
            conclude(shape, table, journal, progress, node, answer)
            if node.ply == root:
                return answer
            child, node = node, line[node.ply - 1]
            answer = answer_after_child(node, child, answer)
            if is_shared(shape, claims, node):
                defer_claimed_options(shape, claims, options, node)
        parent, node = node, line[node.ply + 1]
        take_best_option(shape, options, parent, node)
    progress.at = node.ply
    return answer


@kernel
def answer_unsearched(shape: Shape, table: Regions, root: Node) -> int:
    mine, theirs, ply, target = root.mine, root.theirs, root.ply, root.target
    root.moves = safe_cells(shape, mine | theirs, root.their_threats)
    answer = answer_by_rules(shape, mine, theirs, root.their_threats, root.moves, ply, target)
    return probe_table(shape, table, mine, theirs, ply, target) if answer == OPEN else answer


@kernel
def expand(shape: Shape, table: Regions, options: Options, node: Node) -> int:
    """List a node's options, and answer it if the rules or the table already can."""
    first = first_option(shape, node)
    end = list_options(shape, table, options, node)
    if end < first:
        return YES
    mine, theirs, ply, target = node.mine, node.theirs, node.ply + 1, 1 - node.target
    kept = first
    for index in range(first, end):
        option = options[index]
        answer = probe_table(shape, table, theirs, mine | option.move, ply, target)
        if answer == NO:
            return YES
        option.priority = heuristic_priority(shape, node, option)
        copy_option(option, options[kept])
        kept += answer == OPEN
    node.untried = kept - first
    return OPEN if kept > first else NO


@kernel
def list_options(shape: Shape, table: Regions, options: Options, node: Node) -> int:
    """Those that the rules leave open. Gives the index of their end, or -1 if a move succeeds."""
    mine, theirs, ply, target = node.mine, node.theirs, node.ply + 1, 1 - node.target
    moves, end = node.moves, first_option(shape, node)
    while moves:
        move = moves & -moves
        moves ^= move
        stones = mine | theirs | move
        threats = threat_cells(shape, mine | move, stones)
        replies = safe_cells(shape, stones, threats)
        answer = answer_by_rules(shape, theirs, mine | move, threats, replies, ply, target)
        if answer == NO:
            return -1
        prefetch_bucket(shape, table, theirs, mine | move, ply, target)  # all load behind this loop
        option = options[end]
        option.move, option.threats, option.replies = move, threats, replies
        end += answer == OPEN
    return end


@kernel
def answer_by_rules(
    shape: Shape, mine: int, theirs: int, their_threats: int, moves: int, ply: int, target: int
) -> int:
    empty = shape.cells - ply
    if not moves:  # the opponent wins next, or the board is full
        return YES if target <= -(empty >> 1) else NO
    if target <= -(max(empty - 2, 0) >> 1):  # the opponent needs two more stones at least
        return YES
    if target > (empty - 1) >> 1:  # and so does the mover
        return NO
    return NO if follow_up_refutes(shape, mine, theirs, their_threats, ply, target) else OPEN


@kernel
def conclude(
    shape: Shape,
    table: Regions,
    journal: Buffer[Node],
    progress: Progress,
    node: Node,
    answer: int,
) -> None:
    work = progress.nodes - node.opened_at
    if has_choice(node.moves):  # a forced position's one child says the same
        store_answer(shape, table, node, answer, work)
    if node.ply < progress.log_before and progress.logged < len(journal):
        node.answer, node.work = answer, work
        journal[progress.logged] = node
        progress.logged += 1


@kernel
def answer_after_child(parent: Node, child: Node, answer: int) -> int:
    if answer == YES:
        return OPEN if parent.untried else NO
    parent.killer = child.theirs ^ parent.mine
    return YES
