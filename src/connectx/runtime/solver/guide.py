"""The guide: a small network that tells the solver which move to try first, on the ladder's board.

From a position and the question put to it, the guide forecasts whether the answer is yes, and how
many nodes a no would take to prove. It only orders moves: a bad forecast costs time, not an answer.

Its inputs are a few set bits, so the first layer is a sum of rows, most of them shared by siblings.
"""

from collections.abc import Mapping
from typing import Annotated

import numpy as np

from connectx.runtime.jit import kernel, lowest_bit_index, record_dtype
from connectx.runtime.rules.board import LADDER, Bits
from connectx.runtime.solver.node import Node, move_between

GUIDED_PLIES = 19  # deeper subtrees are too small to repay a forecast
GUIDE_WIDTH = 128
GUIDE_HEAD = 32
MOVER_STONES, OTHER_STONES, MOVER_THREATS, OTHER_THREATS, QUESTION = GUIDE_PLANES = range(5)
YES_LOGIT, LOG2_COST = GUIDE_OUTPUTS = range(2)
QUESTION_ZERO = LADDER.bits // 2  # the bit that stands for a target of 0
LOG2_E = 1.442695
SOFTPLUS_REACH = 5.545  # further from 0 than this, the curve is taken for its asymptotes


class Guide:
    # Odd and even plies each have a first layer: parity decides most Connect Four endings.
    first: Annotated[np.ndarray, (2, len(GUIDE_PLANES), LADDER.bits, GUIDE_WIDTH)]
    second: Annotated[np.ndarray, (GUIDE_HEAD, GUIDE_WIDTH)]
    second_bias: Annotated[np.ndarray, (GUIDE_HEAD,)]
    shared_sum: Annotated[np.ndarray, (GUIDE_WIDTH,)]  # scratch space
    hidden: Annotated[np.ndarray, (GUIDE_WIDTH,)]  # scratch space
    third: Annotated[np.ndarray, (len(GUIDE_OUTPUTS), GUIDE_HEAD)]
    third_bias: Annotated[np.ndarray, (len(GUIDE_OUTPUTS),)]


GUIDE_FIELDS = record_dtype(Guide)


def guide_records(weights: Mapping[str, np.ndarray]) -> np.ndarray:
    """The guide as compiled code takes it: an array of one record, or of none without weights."""
    records = np.zeros(1 if weights else 0, GUIDE_FIELDS)
    for name, array in weights.items():
        records[name] = array
    return records


@kernel
def question_bit(target: Bits) -> Bits:
    return 1 << (target + QUESTION_ZERO)


@kernel
def add_rows(total: np.ndarray, rows: np.ndarray, bits: int, sign: int) -> None:
    while bits:
        row = lowest_bit_index(bits)
        for unit in range(GUIDE_WIDTH):
            total[unit] += np.float32(sign) * rows[row, unit]
        bits &= bits - 1


@kernel
def prepare_forecasts(guide: Guide, parent: Node) -> None:
    """Sum the rows that the children of `parent` share. Its mover is their other side."""
    first, total = guide.first[(parent.ply + 1) & 1], guide.shared_sum
    for unit in range(GUIDE_WIDTH):
        total[unit] = 0
    question = question_bit(1 - parent.target)
    planes = (parent.theirs, parent.mine, parent.their_threats, parent.my_threats, question)
    for plane in range(len(planes)):
        add_rows(total, first[plane], planes[plane], 1)


@kernel
def refutation_cost(guide: Guide, parent: Node, child: Node) -> float:
    """log2 of the nodes to prove that `child` answers no, over the chance that it does."""
    first, hidden = guide.first[child.ply & 1], guide.hidden
    stone = lowest_bit_index(move_between(parent, child))
    for unit in range(GUIDE_WIDTH):
        hidden[unit] = guide.shared_sum[unit] + first[OTHER_STONES, stone, unit]
    add_rows(hidden, first[OTHER_THREATS], child.their_threats ^ parent.my_threats, 1)
    add_rows(hidden, first[MOVER_THREATS], child.my_threats ^ parent.their_threats, -1)

    zero = np.float32(0)
    yes_logit, log2_cost = guide.third_bias[YES_LOGIT], guide.third_bias[LOG2_COST]
    for head in range(GUIDE_HEAD):
        total = guide.second_bias[head]
        for unit in range(GUIDE_WIDTH):
            total += guide.second[head, unit] * (hidden[unit] if hidden[unit] > zero else zero)
        if total > zero:
            yes_logit += total * guide.third[YES_LOGIT, head]
            log2_cost += total * guide.third[LOG2_COST, head]
    return float(log2_cost + softplus_in_bits(yes_logit))


@kernel
def softplus_in_bits(logit: float) -> float:
    """log2(1 + exp(logit)), to within 0.05. The shipped machine code has no libm to call."""
    nearness = max(1 - abs(logit) / SOFTPLUS_REACH, 0.0)
    return LOG2_E * max(logit, 0.0) + nearness * nearness * nearness * nearness
