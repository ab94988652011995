"""Boards as numpy arrays, in Kaggle's 0, 1 and 2 with the top row first, and as a model's input."""

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.layouts import fit_layout, grid_of, layout_size
from connectx.notation import position_from_board, position_from_moves
from connectx.runtime.network.encoding import CHANNELS_FIRST, encode, split_layout
from connectx.runtime.network.network import CHUNK_POSITIONS
from connectx.runtime.rules.batch import Batch, bitboards
from connectx.runtime.rules.board import LADDER, Shape
from connectx.runtime.rules.position import Position, cell_bit_indices
from connectx.settings import MAX_BOARD_SIDE, BoardSettings, settings_of


def boards_of(positions: Batch) -> np.ndarray:
    """[positions, rows, columns]."""
    grid = [positions.shape.rows, positions.shape.columns]
    return np.ascontiguousarray(encode(positions, "raw", grid, False), np.int8)


def numbers_in(given: Any) -> np.ndarray | None:
    with contextlib.suppress(TypeError, ValueError):  # its rows differ in length
        if (array := np.asarray(given)).dtype.kind in "iuf":
            return array
    return None


def shape_of(boards: Any, sizes: Mapping[str, Any], call: str) -> Shape:
    """`sizes` has what the user said of the board. Boards that have rows tell the rest."""
    array = numbers_in(boards)
    grid = () if array is None else array.shape[-2:]
    is_on_its_side = grid == (LADDER.columns, LADDER.rows)  # more often a slip than another game
    is_grid = len(grid) == 2 and 0 < min(grid) <= max(grid) <= MAX_BOARD_SIDE
    if is_grid and not is_on_its_side and not sizes.keys() & {"rows", "columns"}:
        sizes = {"rows": grid[0], "columns": grid[1], **sizes}
    return settings_of(BoardSettings, sizes, call).shape


def is_one_position(given: Any, shape: Shape) -> bool:
    array = numbers_in(given)
    if array is None:
        return isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable)
    return array.shape == (shape.rows, shape.columns) or (array.ndim < 2 and array.size > 0)


def position_of(given: Any, shape: Shape) -> Position:
    """An unfinished one, from a move string or a board."""
    if isinstance(given, str):
        return position_from_moves(given, shape)
    if (array := numbers_in(given)) is None or not array.ndim:
        raise ConnectXError(f'give moves as text, such as "4453", or a board, not {given!r:.80}')
    if not is_one_position(array, shape):
        raise not_a_board(shape)
    return position_from_board(cells_of(array, shape)[0].tolist(), shape)


def positions_of(given: Iterable[Any], shape: Shape) -> list[Position]:
    positions: list[Position] = []
    try:
        for each in given:
            positions.append(position_of(each, shape))
    except ConnectXError as error:
        raise ConnectXError(f"at index {len(positions)}: {error}") from error
    return positions


def cells_of(boards: Any, shape: Shape) -> np.ndarray:
    """[boards, cells], from one board or many, flat or in rows."""
    array = numbers_in(boards)
    forms = [(shape.cells,), (shape.rows, shape.columns)]
    if array is None or not (array.shape in forms or array.shape[1:] in forms):
        raise not_a_board(shape)
    if not np.isin(array, (0, 1, 2)).all():
        raise not_a_board(shape)
    return array.reshape(-1, shape.cells).astype(np.int8)


def not_a_board(shape: Shape) -> ConnectXError:
    return ConnectXError(
        f"a board of {shape} must have {shape.cells} cells, or {shape.rows} rows of"
        f" {shape.columns}, each 0, 1 or 2; for another board, give its rows and columns"
    )


def batch_of(boards: Any, shape: Shape) -> Batch:
    """Finished games are taken too, since a value network is asked about a move's result."""
    cells, bits = (
        cells_of(boards, shape),
        bitboards(shape, [1 << b for b in cell_bit_indices(shape)]),
    )
    first, second = ((cells == mark) @ bits for mark in (1, 2))
    lead = (cells == 1).sum(axis=1) - (cells == 2).sum(axis=1)
    floats = (cells[:, : -shape.columns] != 0) & (cells[:, shape.columns :] == 0)
    if (impossible := (lead < 0) | (lead > 1) | floats.any(axis=1)).any():
        position_from_board(cells[impossible][0].tolist(), shape)  # which says what is wrong
    return Batch(shape, np.where(lead, second, first), np.where(lead, first, second))


def usual_input(shape: Shape, layout: str) -> dict[str, Any]:
    """What `encode` takes to give an image, if the layout has planes, or else a row of numbers."""
    planes, numbers = layout_size(shape, layout)
    grid, is_first = grid_of(shape, layout), CHANNELS_FIRST in split_layout(layout)[1]
    image = [planes, *grid] if is_first else [*grid, planes]
    return fit_layout(image if numbers == shape.cells else [planes * numbers], shape, layout)


def encoded(positions: Batch, plan: Mapping[str, Any]) -> np.ndarray:
    """A part at a time, since a layout's working arrays are several times its size."""
    inputs = np.empty((len(positions), *plan["input_shape"]), np.float32)
    for start in range(0, len(positions), CHUNK_POSITIONS):
        part = slice(start, start + CHUNK_POSITIONS)
        inputs[part] = encode(positions[part], **plan)
    return inputs
