"""The solver as the tools use it: compiled once, with the shipped book and guide."""

import functools

from connectx import assets
from connectx.compiling import cached_prove
from connectx.runtime.rules.board import LADDER, Shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.machine_code import check_machine, executable
from connectx.runtime.solver.native import NativeProve
from connectx.runtime.solver.solver import NO_LIMIT, CompiledSolver, Limit, Solver
from connectx.shipped_code import StaleCodeError, shipped_machine_code

COMPILED_REACH, INTERPRETED_REACH = 70_000_000, 20_000  # nodes times columns


def compiled_solver(shape: Shape, book: bool = True) -> CompiledSolver:
    opening_book = assets.shipped_book() if book else None
    return CompiledSolver(shape, native_prove(shape), opening_book, assets.shipped_guide())


def native_prove(shape: Shape) -> NativeProve:
    """The shipped machine code where it can run, since importing numba takes half a second."""
    try:
        check_machine(shape)
        return executable(shipped_machine_code().code)
    except (RuntimeError, StaleCodeError):
        return cached_prove(shape)


@functools.lru_cache(maxsize=4)
def shared_solver(shape: Shape, book: bool = True) -> Solver:
    """This process's solver for a shape, whose table stays warm between calls."""
    return compiled_solver(shape, book) if shape.compiles else Solver(shape)


def limit_off_ladder(solver: Solver, nodes: int) -> Limit:
    """The ladder's board has a book, and so needs no limit."""
    return NO_LIMIT if solver.shape == LADDER else Limit(nodes=solver.nodes + nodes)


def work_of_a_second(solver: Solver) -> Limit:
    work = COMPILED_REACH if solver.shape.compiles else INTERPRETED_REACH
    return Limit(nodes=solver.nodes + work // solver.shape.columns)


def move_values(solver: Solver, position: Position, limit: Limit = NO_LIMIT) -> dict[int, int]:
    """What each legal move secures for the side that makes it."""
    return {move: -solver.value(position.play(move), limit) for move in position.legal_moves()}
