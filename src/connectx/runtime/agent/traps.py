"""Choosing among moves of equal value where there is no learned defence, as on other boards.

The opponent is modelled as playing moves that look good, more often the better they look. The
solver says which of those throw the value away. If the opponent finds a right one, we reply with
our most dangerous move and it has to find another.
"""

import contextlib
import random
import time
from dataclasses import dataclass

import numpy as np

from connectx.runtime.mcts.search import Evaluator
from connectx.runtime.network.layers import log_softmax
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import BOOK_PLIES
from connectx.runtime.solver.solver import LOSS, Limit, Solver

# How likely an opponent is to be on its own, by ply: books cover the start, and solvers the end.
FALLIBLE_PLIES = (6, 8, 12, 18, 24, 30)
FALLIBILITY = (0.1, 0.3, 1.0, 1.0, 0.3, 0.1)
TRAP_TURNS = 2  # of the opponent's; looking further did no better
INSIGHT = 2.0  # how sharply it prefers better-looking moves
PLAUSIBLE_SHARE = 0.06  # a rarer move is not worth a solve
DEAREST_PLIES = range(BOOK_PLIES, BOOK_PLIES + 2)  # nor is one just past the book
RIGHT_MOVES_FOLLOWED = 2
FOLLOWED_SHARE = 0.25  # of the likeliest right move's
REPLIES_TRIED = 3
DRAWING_MARGIN = 0.3  # in a drawn game, a reply that looks this much worse probably loses
VARIETY = 0.03  # noise on each chance, so that no memorised line always works


@dataclass(frozen=True)
class Trapper:
    evaluator: Evaluator
    solver: Solver
    value: int  # ours: LOSS or DRAW
    limit: Limit

    def choose(self, position: Position, moves: list[int]) -> int:
        """Draws on `random`, like Kaggle's own agents, so that `random.seed` repeats a game."""
        chances = self.error_chances([position.play(move) for move in moves], TRAP_TURNS)
        return moves[np.argmax([random.gauss(chance, VARIETY) for chance in chances])]

    def error_chances(self, positions: list[Position], turns: int) -> list[float]:
        """For each position, with the opponent to move."""
        return [
            self.error_chance(position, looks, turns) if not position.is_over else 0.0
            for position, looks in zip(positions, self.looks(positions), strict=True)
        ]

    def error_chance(self, position: Position, looks: np.ndarray, turns: int) -> float:
        habit = np.exp(log_softmax(INSIGHT * looks))
        seems_right = np.clip(looks + 1 + self.value, 0, 1)
        right = habit * self.checked(position, seems_right, habit)
        now = (1 - right.sum()) * np.interp(position.ply, FALLIBLE_PLIES, FALLIBILITY)
        later = 1 - habit @ seems_right  # past the horizon, how unclear the position looks
        if turns > 1 and time.monotonic() < self.limit.deadline:
            later = self.chance_after(position, right, turns - 1)
        return now + (1 - now) * later

    def checked(self, position: Position, seems_right: np.ndarray, habit: np.ndarray) -> np.ndarray:
        """The network's guesses, replaced by the solver's answers where those are worth having."""
        is_right = seems_right.copy()
        if position.ply not in DEAREST_PLIES:
            with contextlib.suppress(TimeoutError):
                for move in np.flatnonzero(habit > PLAUSIBLE_SHARE).tolist():
                    is_right[move] = self.solver.move_reaches(
                        position, move, -self.value, self.limit
                    )
        return is_right

    def chance_after(self, position: Position, right: np.ndarray, turns: int) -> float:
        likeliest = np.argsort(-right)[:RIGHT_MOVES_FOLLOWED].tolist()
        moves = [move for move in likeliest if right[move] > FOLLOWED_SHARE * right.max()]
        if not moves:
            return 1.0  # every move that it is likely to consider is wrong
        chances = [self.best_reply_chance(position.play(move), turns) for move in moves]
        return float(np.average(chances, weights=right[moves]))

    def best_reply_chance(self, position: Position, turns: int) -> float:
        if position.is_over:
            return 0.0
        (looks,) = self.looks([position])
        worst = -np.inf if self.value == LOSS else looks.max() - DRAWING_MARGIN
        replies = [
            move for move in np.argsort(-looks)[:REPLIES_TRIED].tolist() if looks[move] > worst
        ]
        return max(self.error_chances([position.play(move) for move in replies], turns))

    def looks(self, positions: list[Position]) -> np.ndarray:
        """[positions, columns] from -1 to 1 for the mover, or -inf for a move nobody would play."""
        batch = Batch.of(positions)
        sensible = batch.sensible_moves()
        looks = np.full(sensible.shape, -np.inf)
        if len(children := batch.children()[sensible]):
            values = np.nan_to_num(self.evaluator(children).values).clip(-1, 1)
            looks[sensible] = np.where(children.is_over, children.is_lost, -values)
        return looks
