"""The likeliest openings, as far as OPENING_PLIES, with the network's forecasts at their ends."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from connectx.oracle import shared_solver
from connectx.runtime.defence.forecast import DRAWN, LOST, RIVAL_TO_MOVE, Defence, RivalTurn
from connectx.runtime.defence.profiles import OPENING_PLIES
from connectx.runtime.network.layers import log_softmax
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, position_key
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import BOOK_PLIES
from connectx.runtime.solver.solver import DRAW, NO_LIMIT
from connectx.system.jobs import Workers

BEAM_A_LINE = 3  # positions that are followed at each turn, for each line that is wanted
BEAM_TEMPERATURE = 0.04  # loose, so that the beam holds more than today's favourites
DOUBTFUL = (0.05, 0.95)  # between these chances of a loss, the solver is asked
SOLVES_A_JOB = 50


class Branches(NamedTuple):
    """From some positions to others, by moves. Several moves may lead to the same position."""

    moves: np.ndarray  # [parents, columns] of bool
    leads_to: np.ndarray  # [parents, columns]: an index of `children`
    children: Batch  # in order of key

    @classmethod
    def of(cls, parents: Batch, moves: np.ndarray) -> "Branches":
        children, leads_to = parents.children()[moves], np.zeros(moves.shape, int)
        keys = position_key(children.mine, children.theirs)
        _, first, leads_to[moves] = np.unique(keys, return_index=True, return_inverse=True)
        return cls(moves, leads_to, children[first])

    def carry(self, reach: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """The chance of reaching each child, from that of each parent and of each move."""
        flows = (reach[:, None] * chances)[self.moves]
        return np.bincount(self.leads_to[self.moves], flows, len(self.children))


class RivalMoves(NamedTuple):
    """Those that keep its win."""

    wins: Branches
    flows: np.ndarray  # [parents, columns]: how often rivals make each
    picks: np.ndarray  # [parents, columns]: how often a book that picks any win does
    given_away: np.ndarray  # [parents]: the points that come of its other moves


class Stage(NamedTuple):
    """A move of the rival's, and the defender's reply."""

    rival: RivalMoves
    replies: Branches
    points: np.ndarray  # [replies], as forecast
    is_familiar: np.ndarray  # [replies]: the present repertoire leads there
    followed: np.ndarray  # indices of the replies that the next stage starts from


class OpeningTree:
    """It is grown afresh as the network changes, but keeps what the solver has said."""

    def __init__(self, workers: Workers) -> None:
        self.workers, self.is_lost = workers, dict[int, bool]()

    def grow(self, defence: Defence, lines: int) -> Iterator[Stage]:
        starts, reach = Batch.of([Position(LADDER)]), np.ones((2, 1))
        for turns_left in reversed(range(OPENING_PLIES // 2)):
            rival = self.rival_moves(starts, defence)
            positions = rival.wins.children
            replies = Branches.of(positions, positions.sensible_moves())
            forecasts = defence.forecast(replies.children).points[:, RIVAL_TO_MOVE, LOST]
            points = forecasts @ defence.population.weights

            # Both the present repertoire and a looser policy say where to look.
            usual = defence.repertoire.chances(positions)
            logits = np.where(replies.moves, points[replies.leads_to] / BEAM_TEMPERATURE, -np.inf)
            policies = usual, (usual + np.exp(log_softmax(logits))) / 2
            arrivals = (rival.wins.carry(each, rival.flows) for each in reach)
            reach = np.array(list(map(replies.carry, arrivals, policies)))
            width = BEAM_A_LINE * lines if turns_left else 0
            followed = np.argsort(-reach.sum(axis=0), kind="stable")[:width]
            followed = followed[~replies.children.is_over[followed]]
            yield Stage(rival, replies, points, reach[0] > 0, followed)
            starts, reach = replies.children[followed], reach[:, followed]

    def rival_moves(self, positions: Batch, defence: Defence) -> RivalMoves:
        habits = defence.forecast(positions).habits
        turn = RivalTurn(defence, positions, np.full(len(positions), LOST), habits)
        wins = self.winning_moves(turn)
        chances = turn.chances()[..., LOST] * defence.population.weights[:, None] * wins[:, None]
        overall = turn.expected_points() @ defence.population.weights
        given_away = overall - np.einsum("npc,ncp->n", chances, turn.points[:, :, LOST])
        picks = wins / wins.sum(axis=1, keepdims=True).clip(min=1)
        goes_on = wins & ~turn.children.is_over
        flows = chances.sum(axis=1) * goes_on
        return RivalMoves(Branches.of(positions, goes_on), flows, picks * goes_on, given_away)

    def winning_moves(self, turn: RivalTurn) -> np.ndarray:
        """A wrong guess only leaves a position out of the repertoire, or a needless one in."""
        chance = turn.outcomes[..., LOST]
        is_doubtful = (DOUBTFUL[0] < chance) & (chance < DOUBTFUL[1])
        is_asked = ~turn.is_settled & (is_doubtful | (turn.children.plies <= BOOK_PLIES))
        guessed = turn.moves & (chance > 0.5)
        wins = guessed.copy()
        wins[is_asked] = self.are_lost(turn.children[is_asked])
        for row, move in np.argwhere(wins | guessed).tolist():
            turn.record(row, move, LOST if wins[row, move] else DRAWN)
        return wins

    def are_lost(self, positions: Batch) -> list[bool]:
        by_key = dict(zip(keys := positions.keys.tolist(), positions.positions(), strict=True))
        new = [position for key, position in by_key.items() if key not in self.is_lost]
        jobs = [new[at : at + SOLVES_A_JOB] for at in range(0, len(new), SOLVES_A_JOB)]
        for solved in self.workers.map(losses_among, jobs):
            self.is_lost |= solved
        return [self.is_lost[key] for key in keys]


def losses_among(positions: list[Position]) -> dict[int, bool]:
    solver = shared_solver(LADDER)
    return {position.key: not solver.reaches(position, DRAW, NO_LIMIT) for position in positions}
