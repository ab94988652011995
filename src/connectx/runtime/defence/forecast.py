"""What the defence's network says of a position, and one turn of a rival's worked out from that."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from connectx.runtime.defence.profiles import (
    HABITS,
    LAST_DEFENDED_PLY,
    PROFILE_BOOKS,
    PROFILES,
    Population,
)
from connectx.runtime.defence.repertoire import Repertoire
from connectx.runtime.network.layers import log_softmax, sigmoid
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.runtime.solver.solver import DRAW, WIN, Limit, Solver

LOST, DRAWN, WON = OUTCOMES = range(3)  # for the defender, under perfect play
RIVAL_TO_MOVE, DEFENDER_TO_MOVE = TURNS = range(2)
POINTS_SHAPE = (len(TURNS), len((LOST, DRAWN)), len(PROFILES))
HABITS_SHAPE = (len(HABITS), LADDER.columns + 1)  # a logit a column, then the trust in `outcomes`
SURE_POINTS = np.array([0, 0.5, 1], np.float32)  # by outcome
LEAST_SHARE = 1e-9
TEMPERATURE = 0.01  # in points
OFF_REPERTOIRE = 1e-3  # the odds of leaving it, where nothing is known of the rival


class Forecast(NamedTuple):
    outcomes: np.ndarray  # [positions, outcomes]: the chance of each, if the defender is to move
    points: np.ndarray  # [positions, turns, outcomes, profiles]: what the defender can expect
    habits: np.ndarray  # [positions, *HABITS_SHAPE]


class Defence:
    def __init__(self, plan: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        self.network = Network(plan, arrays)
        self.repertoire = Repertoire(*(arrays[name] for name in Repertoire._fields))
        self.population = Population(*(arrays[name] for name in Population._fields))

    def forecast(self, positions: Batch) -> Forecast:
        inputs = self.network.encode(positions)
        not_lost_and_won, gains, habits = self.network.forward(inputs)
        not_lost, won = np.minimum.accumulate(sigmoid(not_lost_and_won), axis=1).T
        outcomes = np.column_stack([1 - not_lost, not_lost - won, won])

        # The network gives the share that is gained of the points that are not yet sure.
        shares = np.zeros((len(positions), len(TURNS), len(OUTCOMES), len(PROFILES)), np.float32)
        shares[:, :, :WON] = sigmoid(gains).reshape(-1, *POINTS_SHAPE)
        shares[positions.is_over | (positions.plies > LAST_DEFENDED_PLY)] = 0
        points = SURE_POINTS[:, None] + (1 - SURE_POINTS[:, None]) * shares
        return Forecast(outcomes, points, habits.reshape(-1, *HABITS_SHAPE))

    def move_logits(self, positions: Batch, points: np.ndarray) -> np.ndarray:
        """[positions, columns]. A move's points are -inf where it may not be played."""
        by_points = log_softmax(points / TEMPERATURE) + np.log(OFF_REPERTOIRE)
        with np.errstate(divide="ignore"):
            usual = np.log(self.repertoire.chances(positions) * np.isfinite(points))
        return np.logaddexp(usual, by_points)


class RivalTurn:
    """Unfinished positions with the rival to move, each of them LOST or DRAWN in `standing`.

    Until `settle` asks the solver, a move's outcome is the network's guess.
    """

    def __init__(
        self, defence: Defence, positions: Batch, standing: np.ndarray, habits: np.ndarray
    ) -> None:
        self.positions, self.standing, self.rows = positions, standing, np.arange(len(positions))
        self.blends = defence.population.blends
        self.fallibility = defence.population.fallibility[positions.plies]
        self.moves, self.children = positions.sensible_moves(), positions.children()
        after = defence.forecast(self.children[self.moves])

        self.outcomes = np.zeros((*self.moves.shape, len(OUTCOMES)), np.float32)
        self.outcomes[self.moves] = after.outcomes
        self.appeal = self.outcomes[..., LOST] - self.outcomes[..., WON]  # to the rival
        self.outcomes[standing == DRAWN, :, DRAWN] += self.outcomes[standing == DRAWN, :, LOST]
        self.outcomes[standing == DRAWN, :, LOST] = 0
        self.is_settled = ~self.moves
        # A move that ends the game, or the only one worth making, keeps the value.
        is_plain = self.children.is_over | (self.moves.sum(axis=1, keepdims=True) == 1)
        for row, move in np.argwhere(self.moves & is_plain).tolist():
            self.record(row, move, standing[row])

        self.points = np.zeros((*self.outcomes.shape, len(PROFILES)), np.float32)
        self.points[self.moves] = after.points[:, DEFENDER_TO_MOVE]
        logits = habits[..., :-1] + habits[..., -1:] * self.appeal[:, None]
        self.policies = np.exp(log_softmax(np.where(self.moves[:, None], logits, -np.inf)))

    def settle(self, row: int, move: int, solver: Solver, limit: Limit) -> int:
        """The move's true outcome. Raises TimeoutError."""
        if not self.is_settled[row, move]:
            (child,) = self.children[row, move : move + 1].positions()
            if self.standing[row] == LOST and not solver.reaches(child, DRAW, limit):
                self.record(row, move, LOST)
            else:
                self.record(row, move, WON if solver.reaches(child, WIN, limit) else DRAWN)
        return int(self.outcomes[row, move].argmax())

    def record(self, row: int, move: int, outcome: int) -> None:
        self.outcomes[row, move], self.is_settled[row, move] = 0, True
        self.outcomes[row, move, outcome] = 1

    def unaided_chances(self) -> np.ndarray:
        """[positions, profiles, columns]: that the rival is on its own, and makes that move."""
        return self.fallibility[..., None] * (self.blends @ self.policies)

    def likeliest_chances(self) -> np.ndarray:
        """[positions, columns]: the most of those, which says what is worth a solve."""
        return self.unaided_chances().max(axis=1)

    def chances(self) -> np.ndarray:
        """[positions, profiles, columns, outcomes]: of each move, and of what it leaves."""
        chances = self.unaided_chances()[..., None] * self.outcomes[:, None]
        is_good = self.outcomes[self.rows, :, self.standing] + LEAST_SHARE * self.moves
        preferences = np.concatenate([self.policies + LEAST_SHARE, self.moves[:, None]], axis=1)
        book = preferences[:, PROFILE_BOOKS] * is_good[:, None]
        book *= (1 - self.fallibility[..., None]) / book.sum(axis=2, keepdims=True)
        chances[self.rows, :, :, self.standing] += book
        return chances

    def expected_points(self) -> np.ndarray:
        """[positions, profiles]"""
        return np.einsum("npco,ncop->np", self.chances(), self.points)
