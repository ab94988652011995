"""What the page shows of a position. Rules and verdicts are worked out here, not in the page."""

from typing import Any

import numpy as np

from connectx.oracle import value_within_reach
from connectx.runtime.network.layers import log_softmax
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import UP, line_starts
from connectx.runtime.rules.position import Position, cell_bit_indices


def position_view(position: Position) -> dict[str, Any]:
    return {
        "board": position.to_board(),
        "mark": position.mark,
        "legal": [] if position.is_over else position.legal_moves(),
        "winner": 3 - position.mark if position.is_lost else None,
        "line": winning_cells(position),
    }


def winning_cells(position: Position) -> list[int]:
    """Indices into Kaggle's board."""
    shape, cells = position.shape, 0
    for step in (UP, shape.across, shape.rising, shape.falling):
        starts = line_starts(shape, position.theirs, step)
        for distance in range(shape.inarow):
            cells |= starts << distance * step
    return [index for index, bit in enumerate(cell_bit_indices(shape)) if cells >> bit & 1]


def analysis_view(position: Position, network: Network) -> dict[str, Any]:
    """By column, for the side to move. None marks a full column, or one beyond the solver."""
    legal = [] if position.is_over else position.legal_moves()
    verdicts: list[int | None] = [None] * position.shape.columns
    for move in sorted(legal, key=lambda move: move in position.safe_moves()):  # cheap ones first
        if (value := value_within_reach(position.play(move))) is None:
            break
        verdicts[move] = -value
    fits = legal and network.shape == position.shape
    return {"verdicts": verdicts, "opinion": network_opinion(position, network) if fits else None}


def network_opinion(position: Position, network: Network) -> dict[str, Any]:
    """From 0 to 1 for each column: the points that it expects, or else its share of the policy."""
    scores = network.move_scores(Batch.of([position]))[0]
    by_policy = network.plan["plays_by"] == "policy"
    shares = np.exp(log_softmax(scores)) if by_policy else (scores.clip(-1, 1) + 1) / 2
    return {
        "meaning": "how much it favours the move" if by_policy else "the points that it expects",
        "shares": [None if np.isinf(s) else float(x) for s, x in zip(scores, shares, strict=True)],
    }
