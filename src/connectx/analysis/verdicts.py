"""The solver's verdicts on boards where it may never finish: cheap answers first, in short steps.

Work is a generator that yields after each step, so a caller can show what is known, or walk away.
"""

import contextlib
import itertools
from collections.abc import Iterable, Iterator

from connectx.oracle import COMPILED_REACH, INTERPRETED_REACH
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.solver import (
    LOSS,
    QUICK_MOVES,
    WIN,
    CompiledSolver,
    Limit,
    Solver,
    best_score,
)

# Efforts are roughly in seconds, but are counted in nodes, so that any machine finds the same.
GLANCE, LOOK, FULL_EFFORT = 1 / 256, 1 / 16, 1.0


class Verdicts:
    """The value of each move for the side that makes it, clipped to `floor` and `ceiling`."""

    def __init__(self, position: Position, floor: int = LOSS, ceiling: int = WIN) -> None:
        self.position, self.floor, self.ceiling = position, floor, ceiling
        self.values: dict[int, int] = {}

    def unsolved(self) -> list[int]:
        legal = [] if self.position.is_over else self.position.legal_moves()
        return [move for move in legal if move not in self.values]

    def solve(self, solver: Solver) -> Iterator[None]:
        """The ladder's board is always solved. Elsewhere, one failure at full effort ends it."""
        if solver.shape == LADDER:
            yield from self.try_each(solver, (GLANCE * 4**n for n in itertools.count(1)))
            return
        yield from self.try_each(solver, (GLANCE, LOOK))
        for move in self.unsolved():
            if not self.try_move(solver, move, FULL_EFFORT):
                return
            yield

    def try_each(self, solver: Solver, efforts: Iterable[float]) -> Iterator[None]:
        """A round of the unsolved moves for each effort. The table keeps what a failure learned."""
        for effort in itertools.takewhile(lambda _: self.unsolved(), efforts):
            for move in self.unsolved():
                self.try_move(solver, move, effort)
                yield

    def try_move(self, solver: Solver, move: int, effort: float) -> bool:
        child = self.position.play(move)
        if (value := value_within(solver, child, effort, -self.ceiling, -self.floor)) is not None:
            self.values[move] = -value
        return value is not None


def value_within(
    solver: Solver, position: Position, effort: float, floor: int = LOSS, ceiling: int = WIN
) -> int | None:
    if solver.shape != LADDER and (value := near_ending(solver, position, effort / 2)):
        return min(max(value, floor), ceiling)
    with contextlib.suppress(TimeoutError):
        return solver.narrow(position, floor, ceiling, [], limit_for(solver, effort))
    return None


def near_ending(solver: Solver, position: Position, effort: float) -> int | None:
    """A win or a loss in a few moves. A search for any win may wander off and never see it."""
    limit = limit_for(solver, effort)
    with contextlib.suppress(TimeoutError):
        for score in range(best_score(position), 0, -1)[:QUICK_MOVES]:
            if solver.reaches(position, score, limit):
                return WIN
            if not solver.reaches(position, 1 - score, limit):
                return LOSS
    return None


def limit_for(solver: Solver, effort: float) -> Limit:
    reach = COMPILED_REACH if isinstance(solver, CompiledSolver) else INTERPRETED_REACH
    return Limit(nodes=solver.nodes + effort * reach / solver.shape.columns)
