"""Games of the defence against fallible rivals, as examples for its network. This runs in workers.

A rival's mistake would end a game's lesson, so at each turn every engine is asked for its move, the
solver judges those, and the game goes on with a move that keeps the rival's win. Openings cost the
solver most, so each game forks into several after them.
"""

import functools
import random
from typing import NamedTuple

import numpy as np

from connectx.oracle import shared_solver
from connectx.rivals.books import quickest_good_move, stored_quickest_wins
from connectx.runtime.defence.forecast import (
    DEFENDER_TO_MOVE,
    DRAWN,
    LEAST_SHARE,
    LOST,
    RIVAL_TO_MOVE,
    WON,
    Defence,
    RivalTurn,
)
from connectx.runtime.defence.profiles import (
    ENGINES,
    HABITS,
    LAST_DEFENDED_PLY,
    PROFILES,
    QUICKEST_WIN,
)
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.solver import NO_LIMIT, WIN
from connectx.training.data.partners import NO_MOVE, partners_moves

LESSON_FIELDS = np.dtype(
    [
        ("mine", np.int64),
        ("theirs", np.int64),
        ("turn", np.int8),
        ("standing", np.int8),
        ("points", np.float16, len(PROFILES)),  # the defender's, from here on
        ("moves", np.int8, len(HABITS)),  # that were seen here, or NO_MOVE
        ("appeal", np.float16, LADDER.columns),
    ]
)

ASKED_PLIES = range(8, LAST_DEFENDED_PLY + 1)
DEAREST_PLIES = range(8, 12)  # here the solver checks only the move that the game goes on with
CHECKED_CHANCE = 0.2

FORKS = {4: 2, 5: 2, 6: 2}  # by the rival's turn, from 0
EXPLORATION, EXPLORING_TEMPERATURE = 0.1, 0.04  # this share of the defender's moves are loose
QUICKEST_SHARE, QUICKEST_PLIES = 0.12, 16
FIRST_SEAT_SHARE = 0.06  # where the defender has begun with a poor move
DRAW_FOLLOWED = 0.25  # the chance of going on with a rival's move that only draws
TRACE = 0.95  # the lambda of Retrace (Munos et al., 2016)


class Games(NamedTuple):
    """With the rival to move."""

    positions: Batch
    standing: np.ndarray
    is_quickest: np.ndarray  # the rival's book takes the quickest win


class Exchange(NamedTuple):
    """A turn of the rival's in each game, and each fork's move and the defender's reply."""

    turn: RivalTurn
    seen: np.ndarray  # [games, habits]
    parents: np.ndarray  # [forks]
    moves: np.ndarray
    standing: np.ndarray  # after the move
    forecasts: np.ndarray  # [forks, profiles], of the points after the reply
    goes_on: np.ndarray


def spar(defence: Defence, openings: int, seed: list[int]) -> np.ndarray:
    sparring = Sparring(defence, seed)
    games, exchanges = sparring.new_games(openings), list[Exchange]()
    while len(games.positions):
        exchange, games = sparring.exchange(games, FORKS.get(len(exchanges), 1))
        exchanges.append(exchange)
    return lessons_from(exchanges, defence.population.weights)


class Sparring:
    def __init__(self, defence: Defence, seed: list[int]) -> None:
        self.defence, self.solver = defence, shared_solver(LADDER)
        self.rng, self.coin = np.random.default_rng(seed), random.Random(str(seed))

    def new_games(self, count: int) -> Games:
        rng, empty = self.rng, Position(LADDER)
        poor_starts = [empty.play(move) for move in empty.legal_moves() if move != 3]
        starts = [
            self.coin.choice(poor_starts) if rng.random() < FIRST_SEAT_SHARE else empty
            for _ in range(count)
        ]
        standing = np.array([LOST if self.solver.value(p) == WIN else DRAWN for p in starts])
        is_quickest = (rng.random(count) < QUICKEST_SHARE) & [start == empty for start in starts]
        return Games(Batch.of(starts), standing, is_quickest)

    def exchange(self, games: Games, forks: int) -> tuple[Exchange, Games]:
        habits = self.defence.forecast(games.positions).habits
        turn = RivalTurn(self.defence, games.positions, games.standing, habits)
        seen = self.ask_rivals(games)
        rows, habit = np.nonzero(seen != NO_MOVE)
        turn.policies[rows, habit] = np.eye(LADDER.columns)[seen[rows, habit]]
        self.check_likely_moves(turn)

        parents = np.arange(len(seen)).repeat(forks)
        flows = mean_flow(turn, self.defence.population.weights)
        led = np.where(games.is_quickest, seen[:, QUICKEST_WIN], NO_MOVE)
        chosen = [self.move_to_follow(turn, row, flows[row], led[row]) for row in parents.tolist()]
        moves, standing = np.array(chosen).T
        after = turn.children[parents, moves]
        replies, forecasts = self.reply(after, standing)
        goes_on = ~after.is_over & ~replies.is_over & (replies.plies <= LAST_DEFENDED_PLY)
        later = Games(replies, standing, games.is_quickest[parents])
        exchange = Exchange(turn, seen, parents, moves, standing, forecasts, goes_on)
        return exchange, Games(*(part[goes_on] for part in later))  # type: ignore[arg-type]

    def ask_rivals(self, games: Games) -> np.ndarray:
        batch, coin = games.positions, self.coin
        seen = np.full((len(batch), len(HABITS)), NO_MOVE)
        if (is_asked := np.isin(batch.plies, ASKED_PLIES)).any():
            seen[is_asked, :ENGINES] = partners_moves(batch[is_asked], coin)
        for row, position in enumerate(batch.positions()):
            if position.ply < QUICKEST_PLIES and (stored := stored_quickest_wins(position)):
                seen[row, QUICKEST_WIN] = coin.choice(stored)
            elif position.ply < QUICKEST_PLIES and games.is_quickest[row]:
                seen[row, QUICKEST_WIN] = remembered_quickest_win(position)
        return seen

    def check_likely_moves(self, turn: RivalTurn) -> None:
        plies = turn.positions.plies[:, None]
        is_likely = turn.likeliest_chances() > CHECKED_CHANCE
        is_wanted = (plies < DEAREST_PLIES.start) | is_likely & (plies >= DEAREST_PLIES.stop)
        for row, move in np.argwhere(is_wanted & ~turn.is_settled).tolist():
            turn.settle(row, move, self.solver, NO_LIMIT)

    def move_to_follow(
        self, turn: RivalTurn, row: int, flows: np.ndarray, led: int
    ) -> tuple[int, int]:
        """One that leaves the defender short of a win, and what it leaves."""
        odds = flows / self.rng.exponential(size=len(flows))
        ranked = [move for move in np.argsort(-odds).tolist() if turn.moves[row, move]]
        for move in ranked if led == NO_MOVE else [led]:
            outcome = turn.settle(row, move, self.solver, NO_LIMIT)
            if outcome == turn.standing[row]:
                return move, outcome
            if outcome == DRAWN and self.rng.random() < DRAW_FOLLOWED:
                return move, outcome
        raise AssertionError("some move keeps the value")

    def reply(self, positions: Batch, standing: np.ndarray) -> tuple[Batch, np.ndarray]:
        """The positions after the defender's moves, and their forecast points."""
        allowed = positions.sensible_moves() | positions.is_over[:, None]
        rows, _ = np.nonzero(allowed)
        forecast = self.defence.forecast(positions.children()[allowed])
        points = np.zeros((*allowed.shape, len(PROFILES)))
        points[allowed] = forecast.points[np.arange(len(rows)), RIVAL_TO_MOVE, standing[rows]]
        overall = np.where(allowed, points @ self.defence.population.weights, -np.inf)
        is_exploring = self.rng.random((len(allowed), 1)) < EXPLORATION
        usual = self.defence.move_logits(positions, overall)
        scores = np.where(is_exploring, overall / EXPLORING_TEMPERATURE, usual)
        scores += self.rng.gumbel(size=scores.shape)
        moves = scores.argmax(axis=1)
        for row in np.flatnonzero((standing == DRAWN) & ~positions.is_over).tolist():
            (position,), ranked = positions[row : row + 1].positions(), np.argsort(-scores[row])
            moves[row] = next(
                m for m in ranked.tolist() if self.solver.move_reaches(position, m, 0, NO_LIMIT)
            )
        return positions.play(moves), points[np.arange(len(moves)), moves]


@functools.lru_cache(maxsize=100_000)
def remembered_quickest_win(position: Position) -> int:
    """These lines are few and dear. The position seeds the choice, so the cache changes nothing."""
    return quickest_good_move(position, random.Random(position.key))


def mean_flow(turn: RivalTurn, weights: np.ndarray) -> np.ndarray:
    """[games, columns]: how often rivals make each move and leave the defender short of a win."""
    return np.einsum("npco,p->nc", turn.chances()[..., :WON], weights) + LEAST_SHARE


def lessons_from(exchanges: list[Exchange], weights: np.ndarray) -> np.ndarray:
    """Backwards from the ends, each forecast is corrected by what followed it."""
    lessons, later = [], np.zeros((0, len(PROFILES)))
    for turn, seen, parents, moves, standing, forecasts, goes_on in reversed(exchanges):
        after, after_move = turn.children[parents, moves], forecasts.copy()
        after_move[goes_on] += TRACE * (later - forecasts[goes_on])
        is_live = ~after.is_over
        lessons.append(lesson(after, DEFENDER_TO_MOVE, standing, after_move)[is_live])

        flows = mean_flow(turn, weights)
        share_followed = flows[parents, moves] / flows.sum(axis=1)[parents]
        share_by_profile = turn.chances()[parents, :, moves, standing]
        trace = TRACE * np.minimum(share_by_profile / share_followed[:, None], 1)
        surprise = trace * (after_move - turn.points[parents, moves, standing]) * is_live[:, None]
        later = turn.expected_points() + surprise.reshape(len(seen), -1, len(PROFILES)).mean(axis=1)
        lessons.append(lesson(turn.positions, RIVAL_TO_MOVE, turn.standing, later))
        lessons[-1]["moves"], lessons[-1]["appeal"] = seen, turn.appeal
    return np.concatenate(lessons)


def lesson(positions: Batch, turn: int, standing: np.ndarray, points: np.ndarray) -> np.ndarray:
    lessons = np.zeros(len(positions), LESSON_FIELDS)
    lessons["mine"], lessons["theirs"] = positions.mine, positions.theirs
    lessons["turn"], lessons["standing"], lessons["points"] = turn, standing, points
    lessons["moves"] = NO_MOVE
    return lessons
