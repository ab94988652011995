"""Choosing the defender's move: the network's forecasts, sharpened by a narrow expectimax.

A strong rival errs where no network can see that it will, since the mistake looks right to every
network. So the likeliest lines are followed, and the solver checks the rival's likeliest moves.
"""

import contextlib
import random
from dataclasses import dataclass

import numpy as np

from connectx.runtime.defence.forecast import (
    DRAWN,
    LOST,
    RIVAL_TO_MOVE,
    Defence,
    RivalTurn,
)
from connectx.runtime.defence.profiles import LAST_DEFENDED_PLY
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.solver import Limit, Solver

BEAMS = (7, 16, 24, 24)  # positions that are checked at each of the rival's next turns
FIRST_CHECKED_PLY = 10  # earlier, a check costs too much, and most rivals are in their books
PLAUSIBLE_CHANCE = 0.2  # a rarer move is not worth a solve
NODES_A_CHECK = 100_000
KNOWN_LINE_TEMPERATURE = 0.025  # loose, to spread games over the lines where rivals have erred
CONTENTION = 0.08  # a reply that is forecast this much worse gets 1/e of the attention


@dataclass(frozen=True)
class Lookahead:
    defence: Defence
    solver: Solver
    limit: Limit

    def choose(self, position: Position, moves: list[int], standing: int) -> int:
        """Draws on `random`, like Kaggle's own agents, so that `random.seed` repeats a game."""
        here, points = Batch.of([position]), np.full((1, LADDER.columns), -np.inf)
        gains = self.defence.population.gains_at(here.children()[0, moves])
        points[0, moves] = self.points_by_move(position, moves, standing)
        logits = self.defence.move_logits(here, points)[0, moves] + gains / KNOWN_LINE_TEMPERATURE
        return random.choices(moves, np.exp(logits - logits.max()).tolist())[0]

    def points_by_move(self, position: Position, moves: list[int], standing: int) -> np.ndarray:
        """The moves must keep the `standing`, which is LOST or DRAWN."""
        weights = self.defence.population.weights
        replies = Batch.of([position.play(move) for move in moves])
        # Further on in a drawn game, the defender's own moves would need checking too.
        turns = 1 if standing == DRAWN else len(BEAMS)
        is_prepared = self.defence.repertoire.chances(Batch.of([position])).any()
        beams = () if is_prepared or position.ply + 1 < FIRST_CHECKED_PLY else BEAMS[:turns]
        owners = np.zeros(len(moves), int)
        return self.search(replies, owners, weights[None], standing, beams) @ weights

    def search(
        self,
        replies: Batch,
        owners: np.ndarray,
        reach: np.ndarray,
        standing: int,
        beams: tuple[int, ...],
    ) -> np.ndarray:
        """[replies, profiles] of points, with the rival to move in each.

        `owners` says which of the defender's positions each reply was made from, and `reach` is the
        chance that a rival of each profile gets to that position.
        """
        forecast = self.defence.forecast(replies)
        points = forecast.points[:, RIVAL_TO_MOVE, standing]
        if not beams or replies.plies[0] > LAST_DEFENDED_PLY:
            return points
        chosen = np.argsort(-attention(points, owners, reach), kind="stable")[: beams[0]]
        if len(chosen := chosen[~replies.is_over[chosen]]):
            standings = np.full(len(chosen), standing)
            turn = RivalTurn(self.defence, replies[chosen], standings, forecast.habits[chosen])
            self.check_plausible_moves(turn)
            if beams[1:]:
                self.deepen(turn, reach[owners[chosen]], beams[1:])
            points[chosen] = turn.expected_points()
        return points

    def check_plausible_moves(self, turn: RivalTurn) -> None:
        for row, move in np.argwhere(turn.likeliest_chances() > PLAUSIBLE_CHANCE).tolist():
            nodes = min(self.solver.nodes + NODES_A_CHECK, self.limit.nodes)
            with contextlib.suppress(TimeoutError):
                turn.settle(row, move, self.solver, self.limit._replace(nodes=nodes))

    def deepen(self, turn: RivalTurn, reach: np.ndarray, beams: tuple[int, ...]) -> None:
        """Replace the forecasts of the likeliest positions that are still lost."""
        onward = (reach[..., None] * turn.chances()[..., LOST]).swapaxes(1, 2)
        likelihood = onward.sum(axis=2) * ~turn.children.is_over
        likeliest = np.argsort(-likelihood, axis=None, kind="stable")[: beams[0]]
        at = np.divmod(likeliest[likelihood.flat[likeliest] > 0], LADDER.columns)
        if not len(positions := turn.children[at]):
            return
        moves = positions.sensible_moves()
        owners, _ = np.nonzero(moves)
        points = np.full((*moves.shape, reach.shape[1]), -1.0)
        points[moves] = self.search(positions.children()[moves], owners, onward[at], LOST, beams)
        best = np.einsum("ncp,np->nc", points, onward[at]).argmax(axis=1)
        turn.points[*at, LOST] = points[np.arange(len(best)), best]


def attention(points: np.ndarray, owners: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """How much each reply matters: the chance of its position, shared among the best replies."""
    likelihood = reach.sum(axis=1)[owners]
    odds = np.exp((points * reach[owners]).sum(axis=1) / likelihood / CONTENTION)
    return likelihood * odds / np.bincount(owners, odds)[owners]
