"""The solver as the tools use it: cached on disk, with the shipped book and guide."""

import functools

from connectx import assets
from connectx.compiling import cached_prove
from connectx.runtime.rules.board import LADDER, Shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.solver import NO_LIMIT, CompiledSolver, Limit, Solver

COMPILED_REACH, INTERPRETED_REACH = 70_000_000, 20_000  # nodes times columns


def compiled_solver(shape: Shape, book: bool = True) -> CompiledSolver:
    opening_book = assets.shipped_book() if book else None
    return CompiledSolver(shape, cached_prove(shape), opening_book, assets.shipped_guide())


@functools.lru_cache(maxsize=4)
def shared_solver(shape: Shape, book: bool = True) -> Solver:
    """This process's solver for a shape, whose table stays warm between calls."""
    return compiled_solver(shape, book) if shape.fits_word else Solver(shape)


def limit_off_ladder(solver: Solver, nodes: int) -> Limit:
    """The ladder's board has a book, and so needs no limit."""
    return NO_LIMIT if solver.shape == LADDER else Limit(nodes=solver.nodes + nodes)


def work_of_a_second(solver: Solver) -> Limit:
    work = COMPILED_REACH if solver.shape.fits_word else INTERPRETED_REACH
    return Limit(nodes=solver.nodes + work // solver.shape.columns)


def move_values(solver: Solver, position: Position, limit: Limit = NO_LIMIT) -> dict[int, int]:
    """What each legal move secures for the side that makes it."""
    return {move: -solver.value(position.play(move), limit) for move in position.legal_moves()}
