"""What the page shows of a position. The rules are worked out here, not in the page."""

from typing import Any

from connectx.runtime.rules.board import UP, line_starts
from connectx.runtime.rules.position import Position, cell_bit_indices


def position_view(position: Position) -> dict[str, Any]:
    shape = position.shape
    return {
        "board": position.to_board(),
        "mark": position.mark,
        "legal": [] if position.is_over else position.legal_moves(),
        "winner": 3 - position.mark if position.is_lost else None,
        "line": winning_cells(position),
        "line_fits": shape.inarow <= max(shape.rows, shape.columns),
    }


def winning_cells(position: Position) -> list[int]:
    """Indices into Kaggle's board."""
    shape, cells = position.shape, 0
    for step in (UP, shape.across, shape.rising, shape.falling):
        starts = line_starts(shape, position.theirs, step)
        for distance in range(shape.inarow):
            cells |= starts << distance * step
    return [index for index, bit in enumerate(cell_bit_indices(shape)) if cells >> bit & 1]
