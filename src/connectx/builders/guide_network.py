"""The guide in floating point, with its gradients, for training.

Its first layer reads at most 77 of 1,554 rows. It sums those, where Keras would multiply by a
matrix of mostly zeros.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from connectx.compiling import compiled_for
from connectx.runtime.network.layers import OPERATIONS
from connectx.runtime.network.lines import line_matrix
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import cell_bit_indices
from connectx.runtime.solver.guide import (
    GUIDE_HEADS,
    GUIDE_OUTPUTS,
    GUIDE_ROWS,
    GUIDE_WIDTH,
    LINE_CODES,
    LINES,
    LOG2_COST,
    MOST_TUPLES_A_CELL,
    QUESTION,
    QUESTION_ZERO,
    TUPLES,
    YES_LOGIT,
    guide_records,
    head_for,
    set_codes,
)

# A node that a search answered, and the nodes that it took.
EXAMPLE_FIELDS = np.dtype(
    [
        ("mine", np.int64),
        ("theirs", np.int64),
        ("ply", np.int8),
        ("target", np.int8),
        ("yes", np.bool),
        ("work", np.int32),
    ]
)
ZERO_ROW = 0
ROW_UNIT = 1 / 128  # rows ship as whole numbers of this, in a byte
LARGEST_ROW_WEIGHT = 127 * ROW_UNIT
# The search pays the mean cost, but costs are too heavy-tailed to learn their mean. A power of
# the cost is a middle way between that and the mean of the logarithm.
COST_POWER = 0.5
COST_WEIGHT = 2.0
LARGEST_SURPRISE = 4.0
TYPICAL_LOG2_COST = 8.0

Weights = dict[str, np.ndarray]


@functools.cache
def tuple_tables() -> Weights:
    """Which tuples a stone changes and by how much, and each code's row."""
    lines = np.zeros((LINES, LADDER.bits), int)
    lines[:, cell_bit_indices(LADDER)] = line_matrix(LADDER)
    digits = np.zeros((2, LADDER.bits, TUPLES), np.uint8)
    digits[..., :LINES] = np.multiply.outer([1, 2], (3 ** lines.cumsum(axis=1) // 3 * lines).T)
    for cell in cell_bit_indices(LADDER):
        digits[:, cell, LINES + cell // LADDER.stride] = 1
    is_through = digits[0] > 0
    has_row = codes_with_rows(is_vertical=np.any(lines[:, 1:] & lines[:, :-1], axis=1))
    return {
        "digits": digits,
        "tuples_through": np.argsort(~is_through, stable=True)[:, :MOST_TUPLES_A_CELL].astype("u1"),
        "tuple_counts": is_through.sum(axis=1, dtype=np.uint8),
        "row_of": (has_row.cumsum().reshape(has_row.shape) * has_row).astype(np.uint16),
    }


def codes_with_rows(is_vertical: np.ndarray) -> np.ndarray:
    """[tuples, codes] of bool. A line has a row while just one side has stones in it."""
    cells = np.arange(LINE_CODES)[:, None] // 3 ** np.arange(LADDER.inarow) % 3
    is_one_sided = (cells == 1).any(axis=1) != (cells == 2).any(axis=1)
    is_stacked = (np.diff(np.sign(cells)) <= 0).all(axis=1)
    has_row = np.zeros((TUPLES, LINE_CODES), bool)
    has_row[:LINES] = is_one_sided & ~cells.all(axis=1) & (is_stacked | ~is_vertical[:, None])
    has_row[LINES:QUESTION, 1 : LADDER.rows + 1] = True
    has_row[QUESTION, 1 : 2 * QUESTION_ZERO] = True
    return has_row


def new_weights(rng: np.random.Generator) -> Weights:
    outputs = (GUIDE_HEADS, len(GUIDE_OUTPUTS))
    weights = {
        "rows": rng.normal(0, 0.04, (GUIDE_ROWS, GUIDE_WIDTH)),
        "heads": rng.normal(0, 0.06, (*outputs, GUIDE_WIDTH)),
        "biases": np.zeros(outputs),
    }
    weights["rows"][ZERO_ROW], weights["biases"][:, LOG2_COST] = 0, TYPICAL_LOG2_COST
    return {name: array.astype(np.float32) for name, array in weights.items()}


def quantised(weights: Weights) -> Weights:
    """The guide as the solver takes it."""
    rows = np.round(weights["rows"] / ROW_UNIT).astype(np.int8)
    return weights | tuple_tables() | {"rows": rows, "heads": weights["heads"] * ROW_UNIT**2}


def forward(weights: Weights, examples: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that each example reads, its hidden layer before squaring, and its forecasts."""
    read = np.zeros((len(examples), TUPLES + 1), np.uint16)
    hidden = np.zeros((len(examples), GUIDE_WIDTH), np.float32)
    compiled(sum_rows)(bare_guide(), examples, weights["rows"], read, hidden)
    active = np.maximum(hidden, 0, out=hidden)
    by_head = np.tensordot(active * active, weights["heads"], (1, 2)) + weights["biases"]
    return read, active, by_head[np.arange(len(examples)), heads_of(examples)]


def heads_of(examples: Any) -> Any:
    return head_for(examples["ply"], examples["target"])


def loss_and_slopes(forecasts: np.ndarray, examples: np.ndarray) -> tuple[float, np.ndarray]:
    """Cross-entropy on the answer and, where it was no, a gamma deviance on the cost."""
    yes, logits, power = examples["yes"], forecasts[:, YES_LOGIT], COST_POWER * np.log(2)
    surprise = power * (np.log2(examples["work"]) - forecasts[:, LOG2_COST])
    capped = np.minimum(surprise, LARGEST_SURPRISE)  # past the cap, follow the tangent
    deviance = np.exp(capped) * (1 + surprise - capped) - surprise - 1
    losses = np.logaddexp(0, logits) - yes * logits + COST_WEIGHT * ~yes * deviance
    slopes = np.empty_like(forecasts)
    slopes[:, YES_LOGIT] = OPERATIONS["sigmoid"](logits) - yes
    slopes[:, LOG2_COST] = COST_WEIGHT * ~yes * power * (1 - np.exp(capped))
    return float(losses.mean()), slopes / len(examples)


def loss_and_gradients(weights: Weights, examples: np.ndarray) -> tuple[float, Weights]:
    read, active, forecasts = forward(weights, examples)
    loss, slopes = loss_and_slopes(forecasts, examples)
    by_head = np.zeros((len(examples), *weights["biases"].shape), np.float32)
    by_head[np.arange(len(examples)), heads_of(examples)] = slopes
    rows = np.zeros_like(weights["rows"])
    compiled(spread_slopes)(rows, read, active * np.tensordot(2 * by_head, weights["heads"]))
    heads = np.tensordot(by_head, active * active, (0, 0))
    return loss, {"rows": rows, "heads": heads, "biases": by_head.sum(axis=0)}


@functools.cache
def compiled(function: Callable[..., None]) -> Callable[..., None]:
    return compiled_for(LADDER, function)


@functools.cache
def bare_guide() -> np.ndarray:
    """With tables, and no weights."""
    return guide_records(tuple_tables())


def sum_rows(guides: Any, examples: Any, rows: Any, read: Any, sums: Any) -> None:
    """Also lists the rows that each example reads, ending with the row of zeros."""
    guide = guides[0]
    for n, example in enumerate(examples):
        set_codes(guide, example.mine, example.theirs, example.ply, example.target)
        count = 0
        for each in range(TUPLES):
            read[n, count] = guide.row_of[each, guide.codes[each]]
            count += read[n, count] != ZERO_ROW
        for row in read[n, :count]:
            for unit in range(GUIDE_WIDTH):
                sums[n, unit] += rows[row, unit]


def spread_slopes(rows: Any, read: Any, slopes: Any) -> None:
    for n in range(len(read)):
        for row in read[n]:
            if row == ZERO_ROW:
                break
            for unit in range(GUIDE_WIDTH):
                rows[row, unit] += slopes[n, unit]
