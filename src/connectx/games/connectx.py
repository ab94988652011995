"""ConnectX as a game to train on: against itself or any agent, and measured by the solver."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from connectx.analysis.exam import Exam, hard_exam, standard_exam
from connectx.analysis.solving import plies_to_end
from connectx.errors import ConnectXError
from connectx.games.boards import BoardGame, Opponent, Reply
from connectx.games.game import SELF_PLAY, Assessor, Game, GameOptions, KnownValues, Learned
from connectx.games.opponents import FAST_OPPONENTS
from connectx.games.win_rates import chance_rates, match_rates
from connectx.matches.agents import player_of
from connectx.matches.forfeits import Forfeit
from connectx.matches.players import Player
from connectx.models.hints import ModelHints
from connectx.models.store import shipped_network_for
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import Shape


class ConnectX(BoardGame):
    @classmethod
    def make(cls, options: GameOptions) -> Game:
        opponent = None if options.opponent == SELF_PLAY else opponent_for(options.opponent)
        return cls(options.shape, options.payoff, opponent, options.reward)

    def exam(self) -> Exam | None:
        with contextlib.suppress(ConnectXError):  # the board is too large, or has nothing to ask
            return standard_exam(self.shape)
        return None

    def assessor(self) -> Assessor:
        return assessor_for(self.shape)

    def known_values(self, discount: float) -> KnownValues | None:
        """They hold only where both sides play well, and so not against a fixed opponent."""
        if self.opponent or self.reward or not (exam := self.exam()):
            return None
        positions, best = exam.positions, exam.scores.max(axis=1)
        plies = np.array(list(map(plies_to_end, positions.positions(), best.tolist())))
        values = np.sign(best) * discount ** (plies - 1)
        return KnownValues(self.states_of(positions), positions.legal_moves(), values)


@dataclass(frozen=True)
class AgentOpponent:
    """One copy of the agent moves in all the games, so it must not count on remembering any."""

    player: Player

    @contextlib.contextmanager
    def __call__(self, rng: np.random.Generator) -> Iterator[Reply]:
        def reply(boards: Batch) -> np.ndarray:
            try:
                return np.array(choose(boards.positions()))
            except Forfeit as forfeit:
                raise ConnectXError(f"{self.player.name} forfeited: {forfeit.cause}") from forfeit

        with self.player.seated(int(rng.integers(2**31)), one_game=False) as choose:
            yield reply


def opponent_for(agent: Any, hints: ModelHints | None = None) -> Opponent:
    if isinstance(agent, str) and agent in FAST_OPPONENTS:
        return FAST_OPPONENTS[agent]
    return AgentOpponent(player_of(agent, hints))


@functools.cache
def assessor_for(shape: Shape) -> Assessor:
    return ConnectXAssessor(ConnectX(shape))


class ConnectXAssessor:
    """A board too large for the compiled solver is played only against `random`."""

    def __init__(self, game: ConnectX) -> None:
        exams = {"good_moves": game.exam(), "hard_good_moves": hard_exam(game.shape)}
        self.game, self.exams = game, {name: exam for name, exam in exams.items() if exam}
        self.opponents = ["random", "negamax"] if game.shape.compiles else ["random"]
        self.baselines = self.measure_baselines()  # which also compiles, so assessing looks cheap

    def __call__(self, learned: Learned) -> dict[str, float]:
        return self.measure(learned.network()) | self.baselines

    def measure(self, network: Network) -> dict[str, float]:
        on_exams = {name: exam.good_move_rate(network) for name, exam in self.exams.items()}
        return self.win_rates(network) | on_exams

    def measure_baselines(self) -> dict[str, float]:
        rates = chance_rates(self.game, self.opponents)
        for name, exam in self.exams.items():
            rates[f"chance_{name}"] = float(exam.chance_of(exam.good_moves).mean())
        if shipped := shipped_network_for(self.game.shape):
            rates |= {f"shipped_{name}": rate for name, rate in self.measure(shipped).items()}
        return rates

    def win_rates(self, network: Network) -> dict[str, float]:
        def scores(states: np.ndarray) -> np.ndarray:
            return network.move_scores(self.game.positions(states))

        return match_rates(self.game, scores, self.opponents)
