"""Solving, as the command and the Python API offer it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from connectx import assets
from connectx.analysis.team import with_threads
from connectx.display import Block, Diagram, Table, as_html, duration, value_word
from connectx.errors import ConnectXError
from connectx.oracle import shared_solver
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import BOOK_PLIES
from connectx.runtime.solver.solver import Limit, Solver


@dataclass(frozen=True)
class Solution:
    value: int  # 1, 0 or -1 for the side to move
    seconds: float  # to find the value, and the score if there is one
    score: int | None  # larger is sooner
    plies_to_end: int | None  # under perfect play
    columns: list[int | None] | None  # each move's value, or score; None if it is full
    position: Position = field(repr=False)

    def verdict(self) -> str:
        distance = f" in {self.plies_to_end} plies (score {self.score})"
        return value_word(self.value) + ("" if self.score is None else distance)

    def column_words(self) -> list[str]:
        describe = value_word if self.score is None else str
        return ["full" if result is None else describe(result) for result in self.columns or []]

    def blocks(self) -> Iterator[Block]:
        position = self.position
        yield Diagram(position.to_board(), position.shape)
        yield f"\n{' XO'[position.mark]} to move: {self.verdict()} ({duration(self.seconds)})"
        if words := self.column_words():
            header = ["Column (from 1)", *(str(column + 1) for column in range(len(words)))]
            yield from ("", Table(header, [["Value" if self.score is None else "Score", *words]]))

    def _repr_html_(self) -> str:
        return as_html(self.blocks())


def solve_position(
    position: Position, exact: bool, each_column: bool, book: bool, time_limit: float, threads: int
) -> Solution:
    in_book = position.shape == LADDER and position.ply + each_column <= BOOK_PLIES
    if book and in_book and not exact:
        solver = Solver(LADDER, assets.shipped_book())  # it will not search, so need not compile
    else:
        solver = with_threads(shared_solver(position.shape, book), threads)
    judge = solver.score if exact else solver.value
    started = time.monotonic()
    limit = Limit(started + time_limit)
    try:
        result = judge(position, limit)
        seconds = time.monotonic() - started
        moves = position.legal_moves() if each_column else []
        by_move = {move: -judge(position.play(move), limit) for move in moves}
    except TimeoutError as error:
        raise ConnectXError(f"not solved within the time limit of {time_limit:g} s") from error
    return Solution(
        value=(result > 0) - (result < 0),
        seconds=seconds,
        score=result if exact else None,
        plies_to_end=plies_to_end(position, result) if exact else None,
        columns=[by_move.get(move) for move in range(position.shape.columns)] if moves else None,
        position=position,
    )


def plies_to_end(position: Position, score: int) -> int:
    if score > 0:
        return 2 * ((position.empty_cells + 1) // 2 - score) + 1
    return 2 * (position.empty_cells // 2 + score + 1) if score else position.empty_cells
