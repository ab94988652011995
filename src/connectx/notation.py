"""Positions as people write them: move strings, which count columns from 1, and Kaggle's boards."""

import numbers
import re
from collections.abc import Sequence
from typing import Any

from connectx.errors import ConnectXError
from connectx.runtime.rules.board import Shape, all_line_starts
from connectx.runtime.rules.position import Position

FULL_COLUMN = -9999  # in a list of scores by column
LARGEST_DIGIT = 9  # wider boards need commas between moves


def parse_moves(text: str, shape: Shape) -> list[int]:
    """Columns from 0. Commas or spaces may separate the moves."""
    words = re.findall(r"[^,\s]" if shape.columns <= LARGEST_DIGIT else r"[^,\s]+", text)
    names = {str(column + 1): column for column in range(shape.columns)}
    for number, word in enumerate(words, start=1):
        if word not in names:
            advice = "; put commas between moves" if len(word) > 1 else ""
            raise ConnectXError(
                f"position {text[:80]!r}: move {number} is {word[:20]!r},"
                f" not a column from 1 to {shape.columns}{advice}"
            )
    return [names[word] for word in words]


def format_moves(moves: Sequence[int], shape: Shape) -> str:
    return ("" if shape.columns <= LARGEST_DIGIT else ",").join(str(move + 1) for move in moves)


def why_illegal(move: int, columns: int) -> str:
    return "is full" if 0 <= move < columns else "does not exist"


def positions_along(moves: Sequence[int], shape: Shape) -> list[Position]:
    """The empty board, then the position after each move."""
    positions = [Position(shape)]
    for number, move in enumerate(moves, start=1):
        position = positions[-1]
        if position.is_over:
            problem = f"the game was over before move {number}"
        elif move not in position.legal_moves():
            state = why_illegal(move, shape.columns)
            problem = f"move {number} is into column {move + 1}, which {state}"
        else:
            positions.append(position.play(move))
            continue
        raise ConnectXError(f"position {format_moves(moves, shape)[:80]!r}: {problem}")
    return positions


def position_from_moves(text: str, shape: Shape) -> Position:
    position = positions_along(parse_moves(text, shape), shape)[-1]
    if position.is_over:
        ending = "its last move completes a line" if position.is_lost else "the board is full"
        raise ConnectXError(f"position {text[:80]!r}: the game is finished; {ending}")
    return position


def position_from_board(board: Any, shape: Shape) -> Position:
    """An unfinished position from Kaggle's list of cells."""
    if not isinstance(board, Sequence) or len(board) != shape.cells:
        raise ConnectXError(f"a board of {shape} must be a list of {shape.cells} cells")
    if not all(isinstance(cell, numbers.Real) and cell in (0, 1, 2) for cell in board):
        raise ConnectXError("a board's cells must each be 0, 1 or 2")
    first, second = board.count(1), board.count(2)
    position = Position.from_board(shape, board, 1 + first - second)
    if first - second not in (0, 1):
        problem = f"{first} stones of player 1 and {second} of player 2 are impossible"
    elif column := floating_column(position):
        problem = f"a stone floats in column {column} (from 1)"
    elif position.is_over or all_line_starts(shape, position.mine):
        problem = "the game is finished"
    else:
        return position
    raise ConnectXError(f"board {'/'.join(board_rows(board, shape))[:120]}: {problem}")


def floating_column(position: Position) -> int:
    """Counted from 1, or 0 if every stone rests on another."""
    shape, stones = position.shape, position.stones
    floating = stones & ~(stones << 1 | shape.bottom)
    return (floating.bit_length() - 1) // shape.stride + 1


def board_rows(board: Sequence[int], shape: Shape) -> list[str]:
    cells = "".join(".XO"[int(cell)] for cell in board)
    return [cells[start : start + shape.columns] for start in range(0, shape.cells, shape.columns)]


def draw_board(board: Sequence[int], shape: Shape, first_column: int = 1) -> str:
    """X moves first. The last line numbers the columns."""
    width = len(str(shape.columns - 1 + first_column))
    labels = [str(first_column + column) for column in range(shape.columns)]
    lines = [*board_rows(board, shape), labels]
    return "\n".join(" ".join(cell.rjust(width) for cell in line) for line in lines)
