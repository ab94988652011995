"""What the owner of a model file says about it, and the ways of reading it that this leaves."""

import itertools
from dataclasses import dataclass

from connectx.errors import ConnectXError
from connectx.models.export import OUTCOME_VALUES, Signature
from connectx.models.layouts import LAYOUT_HELP, Grid, checked_layout, grid_of, likely_grids
from connectx.models.program import Program
from connectx.runtime.rules.board import LADDER, Shape, board_shape
from connectx.settings import MAX_BOARD_SIDE, BoardSettings, Settings, setting

# Whose chances a value gives, as whether it goes by seat and whether it is negated.
SIDES = {
    "mover": (False, False),
    "first": (True, False),
    "opponent": (False, True),
    "second": (True, True),
}
OUTCOME_ORDERS = tuple(map("-".join, itertools.permutations(OUTCOME_VALUES)))


@dataclass(frozen=True)
class ModelHints(Settings):
    """What is left empty is measured. A run records its own."""

    input: str = setting("", f"a model file's layout, measured if not given: {LAYOUT_HELP}")
    value_for: str = setting("", "whose chances its value gives", choices=("", *SIDES))
    rows: int = setting(0, "rows of the board; 0 tells from the model", 0, MAX_BOARD_SIDE)
    columns: int = setting(0, "columns of the board; 0 tells from the model", 0, MAX_BOARD_SIDE)
    inarow: int = setting(4, "stones in a line that win", 1, MAX_BOARD_SIDE)
    outcomes: str = setting("", "the order of a value of three", choices=("", *OUTCOME_ORDERS))
    insist: bool = setting(False, "keep to --input, even if another layout measures better")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "input", self.input and checked_layout(self.input))

    @property
    def shape(self) -> Shape:
        """The board to assume for a model that would take any."""
        return board_shape(self.rows or LADDER.rows, self.columns or LADDER.columns, self.inarow)

    @property
    def grid(self) -> Grid:
        return grid_of(self.shape, self.input)

    def signature(self, shape: Shape) -> Signature:
        """With the usual choice for what is not given."""
        by_seat, negated = SIDES[self.value_for or "mover"]
        outcomes = self.outcomes or Signature.outcomes
        return Signature(shape, self.input, by_seat, value_negated=negated, outcomes=outcomes)

    def allow(self, signature: Signature) -> bool:
        return (
            self.input in ("", signature.layout)
            and self.value_for in ("", side_of(signature))
            and self.outcomes in ("", signature.outcomes)
        )


def side_of(signature: Signature) -> str:
    way = signature.value_for_first_player, signature.value_negated
    return next(side for side in SIDES if SIDES[side] == way)


def as_flags(signature: Signature) -> str:
    """Those that say it, less any that have their usual value."""
    side, outcomes = side_of(signature), signature.outcomes
    return (
        f"--input {signature.layout}"
        + f" --value-for {side}" * (side != "mover")
        + f" --outcomes {outcomes}" * (outcomes != Signature.outcomes)
    )


def board_of(program: Program, hints: ModelHints) -> Shape:
    """The board that the flags name, or else the only one that the model's sizes suggest."""
    if hints.rows and hints.columns:
        return hints.shape
    grids = likely_grids(program.input_shape, program.output_sizes, hints.input)
    grids = {(r, c) for r, c in grids if hints.rows in (0, r) and hints.columns in (0, c)}
    if len(grids) != 1:
        raise ConnectXError(
            f"cannot tell the board from the input {(*program.input_shape,)} as {hints.input!r};"
            " check --input, or give --rows and --columns"
        )
    return BoardSettings(*grids.pop(), hints.inarow).shape
