"""Layouts as users spell them, and how one fits a model's input."""

import functools
import itertools
import math
from typing import Any

from connectx.errors import ConnectXError
from connectx.runtime.network.encoding import (
    BY_COLUMN,
    CHANNELS_FIRST,
    CHANNELS_LAST,
    LAYOUTS,
    LEADING_BOARDS,
    PLANES,
    QUALIFIERS,
    planes_of,
    split_layout,
)
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, Shape
from connectx.runtime.rules.position import Position

FLAT_LAYOUTS = ("raw-mark", *LEADING_BOARDS)  # they have more numbers than cells
LAYOUT_HELP = (
    f"one of {', '.join(LAYOUTS)}, or planes joined as in mine+theirs+empty;"
    f" then any of {' '.join(f',{word}' for word in QUALIFIERS)}"
)

Grid = tuple[int, int]  # a plane's height and width


def checked_layout(text: object, name: str = "--input") -> str:
    """In its one proper spelling."""
    parts, qualifiers = split_layout("".join(text.split()) if isinstance(text, str) else "")
    known = LAYOUTS.keys() if len(parts) == 1 else LAYOUTS.keys() - FLAT_LAYOUTS
    if set(parts) - known - PLANES.keys() or set(qualifiers) - set(QUALIFIERS):
        raise ConnectXError(f"{name} must be {LAYOUT_HELP}; not {text!r:.80}")
    return ",".join(["+".join(parts), *(word for word in QUALIFIERS if word in qualifiers)])


@functools.cache
def layout_size(shape: Shape, layout: str) -> tuple[int, ...]:
    """Its planes, and the numbers in each."""
    return planes_of(Batch.of([Position(shape)]), layout).shape[:2]


def grid_of(shape: Shape, layout: str) -> Grid:
    is_on_its_side = BY_COLUMN in split_layout(layout)[1]
    return (shape.columns, shape.rows) if is_on_its_side else (shape.rows, shape.columns)


def with_grid(lengths: list[Any], grid: Grid | None) -> list[Any]:
    """A fully convolutional model may leave its height and width open, as None."""
    sides = iter(grid or ())
    is_open = grid and lengths.count(None) == 2
    return [next(sides) if is_open and length is None else length for length in lengths]


def without_ones(lengths: list[int]) -> list[int]:
    return [length for length in lengths if length != 1]


def fit_layout(input_shape: list[int], shape: Shape, layout: str) -> dict[str, Any]:
    """The arguments with which `encode` fills an input of that shape."""
    planes, cells = layout_size(shape, layout)
    qualifiers = split_layout(layout)[1]
    boards = [[cells]]
    if cells == shape.cells:
        # Some models were fed Kaggle's list reshaped to columns by rows, with no transposing.
        boards += [list(grid_of(shape, layout)), [shape.columns, shape.rows]]
    arrangements = [([planes * cells], False), ([planes * cells], True)]  # with channels last?
    for board in boards:
        arrangements += [([*board, planes], True)] * (planes > 1) + [([planes, *board], False)]
    for lengths, is_last in arrangements:
        is_wanted = (CHANNELS_FIRST if is_last else CHANNELS_LAST) not in qualifiers or planes == 1
        if is_wanted and without_ones(lengths) == without_ones(input_shape):
            return {"layout": layout, "input_shape": input_shape, "channels_last": is_last}
    raise ConnectXError(
        f"the model's input {tuple(input_shape)} does not fit the layout {layout!r},"
        f" which has {planes} plane(s) of {cells} numbers"
        f" for {shape.rows} rows by {shape.columns} columns"
    )


def likely_grids(size: list[int], output_sizes: list[int], layout: str) -> set[tuple[int, int]]:
    """Rows and columns, leaving out any that a mistake about the ladder's board would explain."""
    planes, numbers = layout_size(LADDER, layout)
    cells = math.prod(size) // planes - (numbers - LADDER.cells)
    columns = max((width for width in output_sizes if width != cells), default=1)
    ladder, on_its_side = (LADDER.rows, LADDER.columns), (LADDER.columns, LADDER.rows)
    sides = itertools.pairwise(without_ones(size))
    if grids := {(height, width) for height, width in sides if height * width == cells}:
        if BY_COLUMN in split_layout(layout)[1]:
            return {(rows, columns) for columns, rows in grids}
        return {ladder} if cells == LADDER.cells and columns == ladder[1] else grids - {on_its_side}
    if cells == LADDER.cells:
        return {ladder}
    may_be_outcomes = columns == 3 and cells % LADDER.cells == 0
    may_be_wrong_layout = columns in (LADDER.columns, LADDER.cells) or may_be_outcomes
    if columns == 1 or cells % columns or may_be_wrong_layout:
        return set()
    return {(cells // columns, columns)}
