"""How well a run plays so far. Nothing here feeds back into training."""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from connectx.analysis.exam import Exam, standard_exam
from connectx.analysis.solving import plies_to_end
from connectx.errors import ConnectXError
from connectx.games import tictactoe
from connectx.games.boards import BoardGame, Payoff
from connectx.games.game import Game, best_moves
from connectx.games.opponents import FAST_OPPONENTS
from connectx.games.scoring import greedy, play_episodes
from connectx.models.store import shipped_network_for
from connectx.runtime.network.network import Network
from connectx.settings import CONNECTX
from connectx.training.learners.base import SELF_PLAY, Brain, RunSettings
from connectx.training.learners.dqn import DQNSettings

Assessor = Callable[[Brain], dict[str, float]]
Scorer = Callable[[np.ndarray], np.ndarray]

MATCH_GAMES, MATCH_GAMES_INTERPRETED = 200, 10
EPISODES, EPISODE_MOVES = 5, 1000  # a glimpse; `connectx score` is the measure


def assessor_for(settings: RunSettings, game: Game) -> Assessor:
    if not isinstance(game, BoardGame):
        return lambda brain: assess_episodes(game, brain)
    if settings.game == CONNECTX:
        return ConnectXAssessor(settings, game)
    return lambda brain: assess_tictactoe(game, brain)


def win_rate(game: BoardGame, scores: Scorer, opponent: str) -> float:
    """From both seats, always playing the best-scored move."""
    match = replace(game, payoff=Payoff(win=1, loss=0), opponent=FAST_OPPONENTS[opponent])
    games = MATCH_GAMES if game.shape.fits_word else MATCH_GAMES_INTERPRETED
    return float(play_episodes(match, greedy(scores), games, seed=0).rewards.mean())


def chance_win_rate(game: BoardGame, opponent: str) -> float:
    rng = np.random.default_rng(1)
    return win_rate(game, lambda states: rng.random((len(states), game.actions)), opponent)


class ConnectXAssessor:
    """A board too large for the compiled solver is played only against `random`."""

    def __init__(self, settings: RunSettings, game: BoardGame) -> None:
        self.settings, self.game, self.opponents = settings, game, ["random"]
        self.exam: Exam | None = None
        if game.shape.fits_word:
            self.opponents.append("negamax")
            with contextlib.suppress(ConnectXError):  # the tiniest boards have nothing to ask
                self.exam = standard_exam(game.shape)
        self.baselines = self.measure_baselines()  # which also compiles, so assessing looks cheap

    def measure_baselines(self) -> dict[str, float]:
        rates = {f"chance_wins_{name}": chance_win_rate(self.game, name) for name in self.opponents}
        if shipped := shipped_network_for(self.game.shape):
            rates |= {f"shipped_{name}": rate for name, rate in self.win_rates(shipped).items()}
        on_exam = self.exam.baselines if self.exam else {}
        return rates | {name: rate for name, rate in on_exam.items() if rate is not None}

    def win_rates(self, network: Network) -> dict[str, float]:
        def scores(states: np.ndarray) -> np.ndarray:
            return network.move_scores(self.game.positions(states))

        return {f"wins_{name}": win_rate(self.game, scores, name) for name in self.opponents}

    def __call__(self, brain: Brain) -> dict[str, float]:
        network, settings = brain.network(), self.settings
        results = self.win_rates(network)
        if self.exam:
            results["good_moves"] = self.exam.good_move_rate(network)
        if self.exam and isinstance(settings, DQNSettings) and settings.opponent == SELF_PLAY:
            results |= value_errors(self.exam, network, settings.discount)
        return results | self.baselines


def value_errors(exam: Exam, network: Network, discount: float) -> dict[str, float]:
    """The best move's Q-value, against what perfect play returns at the same discount."""
    best = exam.scores.max(axis=1)
    plies = np.array(list(map(plies_to_end, exam.positions.positions(), best.tolist())))
    truth = np.sign(best) * discount ** (plies - 1)
    errors = network.move_scores(exam.positions).max(axis=1) - truth
    return {"value_bias": float(errors.mean()), "value_error": float(np.abs(errors).mean())}


def assess_tictactoe(game: BoardGame, brain: Brain) -> dict[str, float]:
    boards, is_good = tictactoe_exam()
    legal = boards.legal_moves()
    moves = best_moves(brain.scores(game.states_of(boards)), legal)
    return {
        "wins_random": win_rate(game, brain.scores, "random"),
        "good_moves": float(is_good[np.arange(len(moves)), moves].mean()),
        "chance_wins_random": chance_win_rate(game, "random"),
        "chance_good_moves": float((is_good.sum(axis=1) / legal.sum(axis=1)).mean()),
    }


@functools.cache
def tictactoe_exam() -> tuple[tictactoe.FreeBatch, np.ndarray]:
    """Every unfinished position, and which of its moves keep its value."""
    positions, value = tictactoe.unfinished_positions(), tictactoe.perfect_value
    boards = tictactoe.FreeBatch.of(positions)
    is_good = np.zeros_like(legal := boards.legal_moves())
    for row, move in np.argwhere(legal).tolist():
        is_good[row, move] = value(positions[row]) == -value(positions[row].play(move))
    return boards, is_good


def assess_episodes(game: Game, brain: Brain) -> dict[str, float]:
    played = play_episodes(game, greedy(brain.scores), EPISODES, 0, most_moves=EPISODE_MOVES)
    return {"greedy_reward": float(played.rewards.mean())}
