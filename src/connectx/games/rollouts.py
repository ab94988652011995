"""Playing whole games, and keeping count of what they paid."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from connectx.games.game import OTHER_PLAYER, Environment, Step

Policy = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from states and legal moves to moves


class Turn(NamedTuple):
    """One move in each of the games that were still going."""

    states: np.ndarray
    legal: np.ndarray
    moves: np.ndarray
    step: Step


def play_out(environment: Environment, choose: Policy) -> Iterator[Turn]:
    """Each game once. While a turn is yielded, the environment still holds the games it ended."""
    while True:
        states, legal = environment.states(), environment.legal_moves()
        moves = choose(states, legal)
        step = environment.step(moves)
        yield Turn(states, legal, moves, step)
        if step.ended.all():
            return
        environment.keep(~step.ended)


def with_ended(later: np.ndarray, step: Step) -> np.ndarray:
    """Rows for the next turn's games, with zeros put in for the games that `step` ended."""
    rows = np.zeros((len(step.ended), *later.shape[1:]), later.dtype)
    rows[~step.ended] = later
    return rows


class Tally:
    """Each game's unclipped, undiscounted reward: the learner's, or in self-play the starter's."""

    def __init__(self, games: int) -> None:
        self.totals = np.zeros(games)
        self.seats = np.zeros(games, np.intp)
        self.finished: list[float] = []

    def count(self, step: Step) -> None:
        """For games that restart when they end."""
        self.totals += step.rewards[np.arange(len(self.seats)), self.seats]
        self.seats ^= step.signs == OTHER_PLAYER
        if np.count_nonzero(step.ended):
            self.finished += self.totals[step.ended].tolist()
            self.totals[step.ended] = self.seats[step.ended] = 0

    def count_and_drop(self, step: Step) -> None:
        """For games that are played out."""
        self.count(step)
        self.totals, self.seats = self.totals[~step.ended], self.seats[~step.ended]


def total_rewards(turns: list[Turn]) -> list[float]:
    tally = Tally(len(turns[0].moves))
    for turn in turns:
        tally.count_and_drop(turn.step)
    return tally.finished
