"""Deep Q-learning (Mnih et al., 2015), by default with Double DQN (van Hasselt et al., 2016).

In self-play the next state is the other side's, so its value counts against the mover: the discount
is signed. Nothing else here knows how many players there are.

Spells of play alternate with bursts of gradient steps, and each burst runs on another thread during
the next spell. So the moves come from the actor, a snapshot of the network from before that burst.
The two threads share nothing, so a seed reproduces a run.
"""

import contextlib
import math
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from connectx.games.game import Assessor, Game, epsilon_greedy, random_moves
from connectx.games.rollouts import Tally
from connectx.models.backend import keras
from connectx.models.snapshot import frozen_copy, snapshot_of, weight_copier
from connectx.models.train_step import TrainStep, masked
from connectx.settings import setting
from connectx.system.jobs import Workers
from connectx.training.data.replay_buffer import ReplayBuffer
from connectx.training.learners.base import (
    Learner,
    NetworkSettings,
    RewardSettings,
    round_metrics,
)
from connectx.training.learners.trainable import TrainableNetwork, new_trainable

OPTIMIZERS = {"adam": "Adam", "rmsprop": "RMSprop"}


@dataclass(frozen=True)
class DQNSettings(RewardSettings, NetworkSettings):
    width: int = NetworkSettings.with_default("width", 256)
    learning_rate: float = NetworkSettings.with_default("learning_rate", 0.002)
    dueling: bool = NetworkSettings.with_default("dueling", True)
    double: bool = setting(True, "Double DQN: choose by this network, and value by the target")
    optimizer: str = setting("adam", "the optimiser", choices=tuple(OPTIMIZERS))
    discount: float = setting(0.97, "what a reward one move later is worth", 0, 1)
    lookahead: int = setting(
        1, "the n of n-step returns: real rewards before the target's guess", 1, 20
    )
    clip_rewards: bool = setting(False, "train on rewards held between -1 and 1")
    clip_errors: float = setting(1.0, "errors beyond this count linearly (Huber)", 0.001, 1e6)
    final_epsilon: float = setting(0.2, "the share of random moves, which falls from 1", 0, 1)
    exploration: float = setting(0.2, "the share of the run over which it falls", 0.001, 1)
    warm_up: int = setting(20_000, "random moves before the first step", 0, 10**9)
    memory: int = setting(500_000, "moves to keep for replay", 100, 100_000_000)
    games: int = setting(250, "games played side by side", 1, 65_536)
    batch_size: int = setting(250, "moves a step", 1, 16_384)
    moves_a_step: int = setting(125, "moves played for each gradient step", 1, 65_536)
    burst: int = setting(8, "gradient steps taken together, between spells of play", 1, 1024)
    steps: int = setting(200, "gradient steps a round", 1, 100_000)
    target_every: int = setting(48, "gradient steps between copies to the target", 1, 10**6)


class DQN(Learner):
    Settings = DQNSettings
    trainable: TrainableNetwork

    def __init__(self, settings: DQNSettings, game: Game, workers: Workers) -> None:
        self.settings, self.trainable = settings, new_trainable(settings, game)
        self.model = self.trainable.model
        self.target, self.actor = frozen_copy(self.model), snapshot_of(self.model)
        self.update_target = weight_copier(self.model, self.target)
        optimizer = getattr(keras.optimizers, OPTIMIZERS[settings.optimizer])(epsilon=1e-5)
        self.train_step = TrainStep([self.model, self.target], self.loss, optimizer)

        self.game, self.open_games = game, contextlib.ExitStack()
        games = game.start(settings.games, np.random.default_rng([settings.seed]))
        self.environment, self.tally = self.open_games.enter_context(games), Tally(settings.games)
        self.replay = ReplayBuffer(settings.memory, self.environment)
        self.moves = self.steps = 0

    def close(self) -> None:
        self.open_games.close()

    def learn(self, round_number: int, progress: float) -> dict[str, float]:
        settings, moves_before = self.settings, self.moves
        rng = np.random.default_rng([settings.seed, round_number, 1])
        epsilon = np.interp(progress, [0, settings.exploration], [1, settings.final_epsilon])
        rate = settings.rate_at(progress)
        bursts: list[Future[float]] = []
        with ThreadPoolExecutor(1) as background:
            for _ in range(math.ceil(settings.steps / settings.burst)):
                if self.is_warming_up():
                    self.play_spell(epsilon, rng)
                if self.is_warming_up():
                    continue
                batches = self.sample_burst(rng)
                actor_updated = background.submit(self.actor.update)  # after the last burst
                bursts.append(background.submit(self.train_burst, batches, rate))
                actor_updated.result()
                self.play_spell(epsilon, rng)
        rewards, self.tally.finished = self.tally.finished, []
        return round_metrics([b.result() for b in bursts], rewards, self.moves - moves_before)

    def is_warming_up(self) -> bool:
        return self.moves < max(self.settings.warm_up, 1)

    def play_spell(self, epsilon: float, rng: np.random.Generator) -> None:
        settings = self.settings
        for _ in range(math.ceil(settings.burst * settings.moves_a_step / settings.games)):
            self.play_turn(epsilon, rng)

    def play_turn(self, epsilon: float, rng: np.random.Generator) -> None:
        environment, legal = self.environment, self.environment.legal_moves()
        if self.is_warming_up():
            moves = random_moves(legal, rng)
        else:
            values = self.actor.predict(self.trainable.features(environment.states()))
            moves = epsilon_greedy(values, legal, epsilon, rng)
        step = environment.step(moves)
        self.tally.count(step)
        if self.settings.clip_rewards:
            step = step._replace(rewards=step.rewards.clip(-1, 1))
        self.replay.record(moves, step, environment)
        if np.count_nonzero(step.ended):
            environment.restart(step.ended)
            self.replay.begin(environment, np.flatnonzero(step.ended))
        self.moves += len(moves)

    def sample_burst(self, rng: np.random.Generator) -> list[np.ndarray]:
        settings, features = self.settings, self.trainable.features
        count = settings.burst * settings.batch_size
        drawn = self.replay.sample(count, settings.discount, settings.lookahead, rng)
        drawn = drawn._replace(
            states=features(drawn.states), next_states=features(drawn.next_states)
        )
        return [part.reshape(settings.burst, -1, *part.shape[1:]) for part in drawn]

    def train_burst(self, batches: list[np.ndarray], learning_rate: float) -> float:
        settings = self.settings
        loss = self.train_step.run_many(batches, learning_rate)
        self.steps += settings.burst
        if self.steps % settings.target_every < settings.burst:
            self.update_target()
        return loss

    def loss(
        self, values: Any, moves: Any, rewards: Any, discounts: Any, nexts: Any, next_legal: Any
    ) -> Any:
        ops = keras.ops
        next_values = self.target(nexts, training=False)
        ranking = self.model(nexts, training=False) if self.settings.double else next_values
        next_moves = ops.argmax(masked(ranking, next_legal), axis=1)
        targets = ops.stop_gradient(rewards + discounts * chosen(next_values, next_moves))
        guesses = chosen(values, moves)
        return keras.losses.huber(targets[:, None], guesses[:, None], self.settings.clip_errors)

    def assess(self, by_game: Assessor) -> dict[str, float]:
        """The best Q-value against the true one, where the game knows it."""
        if not (known := self.game.known_values(self.settings.discount)):
            return by_game(self.trainable)
        best = np.where(known.legal, self.trainable.scores(known.states), -np.inf).max(axis=1)
        errors = best - known.values
        own = {"value_bias": float(errors.mean()), "value_error": float(np.abs(errors).mean())}
        return by_game(self.trainable) | own

    def state(self) -> dict[str, np.ndarray]:
        counts = {"counts": np.array([self.moves, self.steps])}
        return counts | self.replay.state() | self.train_step.state()

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.moves, self.steps = state["counts"].tolist()
        self.replay.restore(state, self.environment)
        self.train_step.restore(state)


def chosen(values: Any, moves: Any) -> Any:
    return keras.ops.sum(values * keras.ops.one_hot(moves, values.shape[-1]), axis=1)
