"""The guide: a small network that tells the solver which move to try first, on the ladder's board.

From a position and the question put to it, the guide forecasts whether the answer is yes, and how
many nodes a no would take to prove. It only orders moves: a bad forecast costs time, not an answer.

It is an n-tuple network with one hidden layer. Each line, each column and the question is a tuple,
whose state is a small code. Each code has a row of weights, and the layer is the sum of those rows:

    line      its four cells in base 3: empty 0, first player 1, second player 2
    column    its height
    question  the first player's target

A line that neither side can complete shares the row of zeros, so dead stones are out of sight. A
move changes only the tuples through its cell, so siblings share the rest of the sum.
"""

from collections.abc import Mapping
from typing import Annotated

import numpy as np

from connectx.runtime.instructions import as_word, lowest_bit_index
from connectx.runtime.jit import kernel, record_dtype
from connectx.runtime.rules.board import LADDER
from connectx.runtime.solver.node import Node

GUIDED_DEPTH = 21  # subtrees of less depth are too small to repay a forecast
GUIDE_WIDTH = 128
GUIDE_ROWS = 1554
LINES, LINE_CODES, MOST_TUPLES_A_CELL = 69, 3**4, 14
QUESTION = LINES + LADDER.columns  # the last tuple
TUPLES = QUESTION + 1
QUESTION_ZERO = LADDER.cells // 2  # the code for a target of 0
GUIDE_HEADS = 4  # for each side to move, attacking and defending
YES_LOGIT, LOG2_COST = GUIDE_OUTPUTS = range(2)
LOG2_E = 1.442695
SOFTPLUS_REACH = 5.545  # further from 0 than this, the curve is taken for its asymptotes


class Guide:
    rows: Annotated[np.ndarray, np.int16, (GUIDE_ROWS, GUIDE_WIDTH)]
    heads: Annotated[np.ndarray, np.float32, (GUIDE_HEADS, len(GUIDE_OUTPUTS), GUIDE_WIDTH)]
    shared_sum: Annotated[np.ndarray, np.int16, (GUIDE_WIDTH,)]  # scratch space
    hidden: Annotated[np.ndarray, np.int16, (GUIDE_WIDTH,)]  # scratch space
    biases: Annotated[np.ndarray, np.float32, (GUIDE_HEADS, len(GUIDE_OUTPUTS))]
    row_of: Annotated[np.ndarray, np.uint16, (TUPLES, LINE_CODES)]
    digits: Annotated[np.ndarray, np.uint8, (2, LADDER.bits, TUPLES)]  # what a stone adds to codes
    tuples_through: Annotated[np.ndarray, np.uint8, (LADDER.bits, MOST_TUPLES_A_CELL)]
    tuple_counts: Annotated[np.ndarray, np.uint8, (LADDER.bits,)]
    codes: Annotated[np.ndarray, np.uint8, (TUPLES,)]  # scratch space


GUIDE_FIELDS = record_dtype(Guide)


def guide_records(weights: Mapping[str, np.ndarray]) -> np.ndarray:
    """The guide as compiled code takes it: an array of one record, or of none without weights."""
    records = np.zeros(1 if weights else 0, GUIDE_FIELDS)
    for name, array in weights.items():
        records[name] = array
    return records


@kernel
def head_for(ply: int, target: int) -> int:
    return 2 * (ply & 1) + (target > 0)


@kernel
def set_codes(guide: Guide, mine: int, theirs: int, ply: int, target: int) -> None:
    mover, codes = ply & 1, guide.codes
    for each in range(TUPLES):
        codes[each] = 0
    add_digits(codes, guide.digits[mover], mine)
    add_digits(codes, guide.digits[1 - mover], theirs)
    codes[QUESTION] = QUESTION_ZERO + (1 - target if mover else target)


@kernel
def add_digits(codes: np.ndarray, digits: np.ndarray, stones: int) -> None:
    while stones:
        cell = lowest_bit_index(stones)
        stones &= stones - 1
        for each in range(TUPLES):
            codes[each] += digits[cell, each]


@kernel
def prepare_forecasts(guide: Guide, parent: Node) -> None:
    """Sum the rows of `parent`, from which its children's differ by a few."""
    set_codes(guide, as_word(parent.mine), as_word(parent.theirs), parent.ply, parent.target)
    total, rows = guide.shared_sum, guide.rows
    for unit in range(GUIDE_WIDTH):
        total[unit] = 0
    for each in range(TUPLES):
        row = guide.row_of[each, guide.codes[each]]
        for unit in range(GUIDE_WIDTH):
            total[unit] += rows[row, unit]


@kernel
def refutation_cost(guide: Guide, parent: Node, move: int) -> float:
    """log2 of the nodes to prove that the child answers no, over the chance that it does."""
    add_stone(guide, parent.ply & 1, lowest_bit_index(move))
    head = head_for(parent.ply + 1, 1 - parent.target)
    yes_logit, log2_cost = guide.biases[head, YES_LOGIT], guide.biases[head, LOG2_COST]
    for unit in range(GUIDE_WIDTH):
        active = np.float32(max(guide.hidden[unit], np.int16(0)))
        yes_logit += active * active * guide.heads[head, YES_LOGIT, unit]
        log2_cost += active * active * guide.heads[head, LOG2_COST, unit]
    return float(log2_cost + softplus_in_bits(yes_logit))


@kernel
def add_stone(guide: Guide, side: int, cell: int) -> None:
    """Make `hidden` the sum for the prepared position with one more stone."""
    hidden, rows = guide.hidden, guide.rows
    for unit in range(GUIDE_WIDTH):
        hidden[unit] = guide.shared_sum[unit]
    for index in range(guide.tuple_counts[cell]):
        each = guide.tuples_through[cell, index]
        code = guide.codes[each]
        old = guide.row_of[each, code]
        new = guide.row_of[each, code + guide.digits[side, cell, each]]
        for unit in range(GUIDE_WIDTH):
            hidden[unit] += rows[new, unit] - rows[old, unit]


@kernel
def softplus_in_bits(logit: float) -> float:
    """log2(1 + exp(logit)), to within 0.05. The shipped machine code has no libm to call."""
    nearness = max(1 - abs(logit) / SOFTPLUS_REACH, 0.0)
    return LOG2_E * max(logit, 0.0) + nearness * nearness * nearness * nearness
