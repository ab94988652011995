"""The rules, on bitboards, for any rows, columns and inarow.

A set of cells is an integer. Each column takes `rows + 1` bits; the spare bit on top keeps a line
from running on into the next column. On the ladder's board:

     6 13 20 27 34 41 48    spare
     5 12 19 26 33 40 47
     4 11 18 25 32 39 46
     3 10 17 24 31 38 45
     2  9 16 23 30 37 44
     1  8 15 22 29 36 43
     0  7 14 21 28 35 42    bottom
"""

import functools
from typing import NamedTuple, TypeVar

import numpy as np

from connectx.runtime.double_words import DOUBLE_WORD, DoubleWord
from connectx.runtime.jit import kernel

WORD_BITS, DOUBLE_WORD_BITS = 63, 127  # what they hold, apart from the sign
UP = 1  # the shift from a cell to the one above it

Bits = TypeVar("Bits", int, np.ndarray)  # one bitboard, or an array of them


class Shape(NamedTuple):
    """A board's size and the masks that follow from it. Make one with `board_shape`."""

    rows: int
    columns: int
    inarow: int
    cells: int
    stride: int  # bits a column
    bits: int
    spare_bits: int  # in the word or double word that holds them
    score_bits: int  # enough for any number from 0 to twice `cells`
    bottom: int
    first_column: int
    everywhere: int
    top_rows: int  # the top row and every second row below it
    across: int  # shifts to the next cell of a line
    rising: int
    falling: int

    def __str__(self) -> str:
        return f"{self.columns}x{self.rows} with {self.inarow} in a row"

    @property
    def sizes(self) -> list[int]:
        """What `board_shape` takes."""
        return [self.rows, self.columns, self.inarow]

    @property
    def fits_word(self) -> bool:
        return self.bits <= WORD_BITS

    @property
    def compiles(self) -> bool:
        """A larger board stays with the interpreter, and its unbounded integers."""
        return self.bits <= DOUBLE_WORD_BITS

    @property
    def word(self) -> np.dtype:
        """How kernels store a bitboard."""
        if self.fits_word:
            return np.dtype(np.int64)
        return DOUBLE_WORD if self.compiles else np.dtype(object)


@functools.cache
def board_shape(rows: int = 6, columns: int = 7, inarow: int = 4) -> Shape:
    inarow = min(inarow, max(rows, columns) + 1)  # all lines too long to fit are the same game
    stride = rows + 1
    bits = stride * columns
    mask, room = (int, WORD_BITS) if bits <= WORD_BITS else (DoubleWord, DOUBLE_WORD_BITS)
    bottom = sum(1 << column * stride for column in range(columns))
    # A direction in which no line fits repeats the vertical one, which keeps every shift in range.
    diagonals_fit = inarow <= min(rows, columns)
    return Shape(
        rows=rows,
        columns=columns,
        inarow=inarow,
        cells=rows * columns,
        stride=stride,
        bits=bits,
        spare_bits=room - bits,
        score_bits=(2 * rows * columns).bit_length(),
        bottom=mask(bottom),
        first_column=mask((1 << rows) - 1),
        everywhere=mask(bottom * ((1 << rows) - 1)),
        top_rows=mask(sum(bottom << row for row in range(rows - 1, -1, -2))),
        across=stride if inarow <= columns else UP,
        rising=stride + 1 if diagonals_fit else UP,
        falling=stride - 1 if diagonals_fit else UP,
    )


LADDER = board_shape()


@kernel
def column_cells(shape: Shape, column: int) -> int:
    return shape.first_column << column * shape.stride


@kernel
def playable_cells(shape: Shape, stones: Bits) -> Bits:
    """The lowest empty cell of each column: adding one carries up to it."""
    return (stones + shape.bottom) & shape.everywhere


@kernel
def cells_up_to(shape: Shape, cells: Bits) -> Bits:
    """Each column up to and including the lowest of `cells`; all of a column that has none."""
    capped = cells | (shape.bottom << shape.rows)
    return (capped ^ (capped - shape.bottom)) & shape.everywhere


@kernel
def line_starts(shape: Shape, stones: Bits, step: int) -> Bits:
    """The first cell of each complete line of `stones` in one direction."""
    starts = stones
    for distance in range(1, shape.inarow):
        starts = starts & (stones >> distance * step)
    return starts


@kernel
def all_line_starts(shape: Shape, stones: Bits) -> Bits:
    """Non-zero if `stones` hold a line."""
    return (
        line_starts(shape, stones, UP)
        | line_starts(shape, stones, shape.across)
        | line_starts(shape, stones, shape.rising)
        | line_starts(shape, stones, shape.falling)
    )


@kernel
def line_gaps(shape: Shape, stones: Bits, step: int) -> Bits:
    """Cells that would complete a line of `stones` in one direction.

    With `aN` for "a stone N steps ahead" and `BN` for "N stones in a row behind", four in a row is
    ((a3 | B1) & a2 | B2) & a1 | B3.
    """
    gaps = behind = stones | -1
    for count in range(1, shape.inarow):
        behind = behind & (stones << count * step)
        gaps = (gaps & (stones >> (shape.inarow - count) * step)) | behind
    return gaps


@kernel
def threat_cells(shape: Shape, own: Bits, stones: Bits) -> Bits:
    """Empty cells, playable yet or not, that would complete a line of `own`."""
    gaps = own | -1
    for distance in range(1, shape.inarow):  # a vertical line can only lack its top
        gaps = gaps & (own << distance)
    gaps = (
        gaps
        | line_gaps(shape, own, shape.across)
        | line_gaps(shape, own, shape.rising)
        | line_gaps(shape, own, shape.falling)
    )
    return gaps & (shape.everywhere ^ stones)


@kernel
def safe_cells(shape: Shape, stones: Bits, their_threats: Bits) -> Bits:
    """Moves after which the opponent cannot win at once. Branch-free, so it takes arrays too."""
    playable = playable_cells(shape, stones)
    forced = playable & their_threats
    moves = playable * (forced == 0) + forced * ((forced & (forced - 1)) == 0)
    return moves & ~(their_threats >> UP)


def sensible_cells(shape: Shape, stones: Bits, my_threats: Bits, their_threats: Bits) -> Bits:
    """Wins in one; else safe moves; else, all being lost, a block; else any move."""
    playable = playable_cells(shape, stones)
    cells = playable & my_threats
    for others in (safe_cells(shape, stones, their_threats), playable & their_threats, playable):
        cells = cells | others * (cells == 0)
    return cells


@kernel
def mirror_image(shape: Shape, bits: Bits) -> Bits:
    column_and_spare = shape.first_column << UP | 1
    image = bits & 0
    for column in range(shape.columns):
        image = (image << shape.stride) | ((bits >> column * shape.stride) & column_and_spare)
    return image


@kernel
def position_key(mine: Bits, theirs: Bits) -> Bits:
    """One number a position. A column of height h gives 2**h - 1 plus the mover's stones in it."""
    return (mine | theirs) + mine


@kernel
def canonical_key(shape: Shape, mine: Bits, theirs: Bits) -> Bits:
    """One number for a position and its mirror image: the smaller of their keys."""
    key = position_key(mine, theirs)
    image = mirror_image(shape, key)
    return key + (image - key) * (image < key)
