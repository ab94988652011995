"""Tic-tac-toe: ConnectX's lines without its gravity. Moves are cells, row by row from the top."""

import functools
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from connectx.errors import ConnectXError
from connectx.games.boards import BoardGame
from connectx.games.game import (
    SELF_PLAY,
    Assessor,
    Game,
    GameOptions,
    Learned,
    Payoff,
    Scorer,
    best_moves,
)
from connectx.games.opponents import FAST_OPPONENTS, random_opponent
from connectx.games.win_rates import chance_rates, match_rates
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import board_shape
from connectx.runtime.rules.position import Position, cell_bit_indices

SHAPE = board_shape(3, 3, 3)
CELLS = 1 << np.array(cell_bit_indices(SHAPE))


class FreeBatch(Batch):
    def legal_moves(self) -> np.ndarray:
        return self.stones[:, None] & CELLS == 0

    def play(self, moves: np.ndarray) -> Self:
        return type(self)(self.shape, self.theirs, self.mine | CELLS[moves])


class FreePosition(Position):
    def legal_moves(self) -> list[int]:
        return [move for move, cell in enumerate(CELLS.tolist()) if not self.stones & cell]

    def play(self, column: int) -> "FreePosition":
        return FreePosition(self.shape, self.theirs, self.mine | int(CELLS[column]))


@functools.cache
def perfect_value(position: Position) -> int:
    """1, 0 or -1 for the side to move."""
    if position.is_over:
        return -position.is_lost
    return max(-perfect_value(position.play(move)) for move in position.legal_moves())


@functools.cache
def unfinished_positions() -> list[Position]:
    levels: list[list[Position]] = [[FreePosition(SHAPE)]]
    while levels[-1]:
        children = {parent.play(move) for parent in levels[-1] for move in parent.legal_moves()}
        levels.append(sorted(child for child in children if not child.is_over))
    return [position for level in levels for position in level]


class TicTacToe(BoardGame):
    rules = FreeBatch

    @classmethod
    def make(cls, options: GameOptions) -> Game:
        options.refuse_board()
        if (name := options.opponent) not in (SELF_PLAY, "random"):
            raise ConnectXError(f"--opponent for {options.name} is self or random, not {name!r}")
        return cls(SHAPE, options.payoff, FAST_OPPONENTS.get(name), options.reward)

    def for_scoring(self) -> Game:
        return replace(self, payoff=Payoff(), opponent=random_opponent, reward=None)

    def assessor(self) -> Assessor:
        """The exam is every unfinished position."""
        positions = unfinished_positions()
        boards = FreeBatch.of(positions)
        is_good = np.zeros_like(legal := boards.legal_moves())
        for row, move in np.argwhere(legal).tolist():
            before, after = positions[row], positions[row].play(move)
            is_good[row, move] = perfect_value(before) == -perfect_value(after)
        baselines = chance_rates(self, ["random"]) | {
            "chance_good_moves": float((is_good.sum(axis=1) / legal.sum(axis=1)).mean()),
        }

        def assess(learned: Learned) -> dict[str, float]:
            moves = best_moves(learned.scores(self.states_of(boards)), legal)
            on_exam = {"good_moves": float(is_good[np.arange(len(moves)), moves].mean())}
            return baselines | match_rates(self, learned.scores, ["random"]) | on_exam

        return assess


@dataclass(frozen=True)
class TicTacToePage:
    """A run as the opponent in `connectx play`."""

    name: str
    scores: Scorer

    def setup(self) -> dict[str, Any]:
        return {"agent": self.name, "board": SHAPE.sizes, "gravity": False}

    def position(self, moves: list[int], sizes: dict[str, Any]) -> Position:
        position = FreePosition(SHAPE)
        for move in moves:
            if position.is_over or move not in position.legal_moves():
                raise ConnectXError(f"cell {move + 1} cannot be played")
            position = position.play(move)
        return position

    def analysis(self, position: Position) -> dict[str, Any]:
        legal = [] if position.is_over else position.legal_moves()
        values = {move: -perfect_value(position.play(move)) for move in legal}
        return {"verdicts": list(map(values.get, range(position.shape.cells))), "opinion": None}

    def move(self, position: Position) -> int:
        boards = FreeBatch.of([position])
        scores = self.scores(TicTacToe(SHAPE).states_of(boards))
        return int(best_moves(scores, boards.legal_moves())[0])
