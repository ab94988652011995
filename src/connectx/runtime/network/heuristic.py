"""An evaluation without a network, for boards that none was trained on."""

import math

import numpy as np

from connectx.runtime.network.network import Evaluation
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import UP, Shape, line_starts

OPEN_LINE_VALUES = (0.0, 0.16, 0.06, 0.015, 0.004)  # by the most stones that the line lacks
EDGE_LOGIT = -1.5


def heuristic_evaluation(batch: Batch) -> Evaluation:
    shape = batch.shape
    logits = EDGE_LOGIT * np.abs(np.linspace(-1, 1, shape.columns))
    values = [
        math.tanh(line_potential(shape, mine, theirs) - line_potential(shape, theirs, mine))
        for _, mine, theirs in batch.positions()
    ]
    return Evaluation(np.tile(logits, (len(batch), 1)), np.array(values))


def line_potential(shape: Shape, own: int, blockers: int) -> float:
    """Lines still open to `own`, each worth more the fewer stones it lacks."""
    potential = 0.0
    for step in {UP, shape.across, shape.rising, shape.falling}:
        # lacking[n] holds the starts of open lines with at most n empty cells so far.
        lacking = [line_starts(shape, shape.everywhere ^ blockers, step)] * len(OPEN_LINE_VALUES)
        for distance in range(shape.inarow):
            filled = own >> distance * step
            lacking = [
                now & filled | fewer for now, fewer in zip(lacking, [0, *lacking], strict=False)
            ]
        potential += sum(
            value * starts.bit_count()
            for value, starts in zip(OPEN_LINE_VALUES, lacking, strict=True)
        )
    return potential
