"""Temporal-difference learning on a table (Q-learning), backwards from the end of each game.

A draw rewards both sides, so one side's return is not the other's negated. Each entry holds both.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from connectx.games.game import NO_FUTURE, Game, Payoff, epsilon_greedy, for_previous_mover
from connectx.games.rollouts import Turn, play_out, total_rewards
from connectx.settings import setting
from connectx.system.jobs import Workers
from connectx.training.learners.base import Learner, RewardSettings, RunSettings, round_metrics
from connectx.training.learners.q_table import QTable

UNTRIED_BONUS = 1e6  # puts a move that has never been made before any other


@dataclass(frozen=True)
class TabularSettings(RewardSettings, RunSettings):
    minutes: float = RunSettings.with_default("minutes", 1)
    discount: float = setting(0.9, "what a reward one move later is worth", 0, 1)
    draw_reward: float = setting(0.1, "for each side; a win is 1 and a loss -1", -1, 1)
    epsilon: float = setting(0.85, "the share of random moves", 0, 1)
    learning_rate: float = setting(0.01, "the nth update takes 1/sqrt(n), down to this", 1e-6, 1)
    games: int = setting(8192, "games played between updates", 1, 1_000_000)
    steps: int = setting(4, "batches of games a round", 1, 10_000)

    @property
    def payoff(self) -> Payoff:
        return Payoff(draw=self.draw_reward)


class Move(NamedTuple):
    turn: Turn
    keys: np.ndarray
    next_keys: np.ndarray


class Tabular(Learner):
    Settings = TabularSettings
    trainable: QTable

    def __init__(self, settings: TabularSettings, game: Game, workers: Workers) -> None:
        self.settings, self.game = settings, game
        self.trainable = QTable.from_run(game, settings.model) if settings.model else QTable(game)

    def learn(self, round_number: int, progress: float) -> dict[str, float]:
        rng, table = np.random.default_rng([self.settings.seed, round_number]), self.trainable
        losses, rewards, count = [], [], 0
        for _ in range(self.settings.steps):
            moves = self.play_games(rng)
            keys = np.concatenate([move.keys for move in moves])
            table.include(keys, np.concatenate([move.turn.legal for move in moves]))
            losses.append(sum(map(self.update, reversed(moves))) / len(keys))
            rewards += total_rewards([move.turn for move in moves])
            count += len(keys)
        return round_metrics(losses, rewards, count) | {"states": len(table.keys) - 1}

    def play_games(self, rng: np.random.Generator) -> list[Move]:
        table, moves = self.trainable, []

        def choose(_: np.ndarray, legal: np.ndarray) -> np.ndarray:
            rows = table.rows_of(keys)
            untried = (table.updates[rows] == 0) * (1 + rng.random(legal.shape))
            scores = table.returns[rows, :, 0] + UNTRIED_BONUS * untried
            return epsilon_greedy(scores, legal, self.settings.epsilon, rng)

        with self.game.start(self.settings.games, rng) as environment:
            keys = table.keys_of(environment.states())
            for turn in play_out(environment, choose):
                moves.append(Move(turn, keys, table.keys_of(environment.states())))
                keys = moves[-1].next_keys[~turn.step.ended]
        return moves

    def update(self, move: Move) -> float:
        """Games that made the same move from the same state share one update. Gives the errors."""
        table, step = self.trainable, move.turn.step
        options = table.returns[table.rows_of(move.next_keys) * (step.signs != NO_FUTURE)]
        best = options[np.arange(len(options)), options[:, :, 0].argmax(axis=1)]
        targets = step.rewards + self.settings.discount * for_previous_mover(best, step.signs)

        returns, updates = table.returns.reshape(-1, 2), table.updates.reshape(-1)
        entries = table.rows_of(move.keys) * self.game.actions + move.turn.moves
        errors = targets - returns[entries]
        entries, group, sizes = np.unique(entries, return_inverse=True, return_counts=True)
        updates[entries] += 1
        rates = np.maximum(updates[entries] ** -0.5, self.settings.learning_rate)
        for side in range(2):
            returns[entries, side] += rates * np.bincount(group, errors[:, side]) / sizes
        return float(np.square(errors[:, 0]).sum())

    def state(self) -> dict[str, np.ndarray]:
        return self.trainable.state()

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.trainable.restore(state)
