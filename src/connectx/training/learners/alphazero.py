"""AlphaZero: the network learns to predict what tree search, led by the network, concludes.

While one round trains, the workers play the next with the network as it was before.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from connectx.games.connectx import ConnectX
from connectx.models.backend import keras
from connectx.models.train_step import TrainStep
from connectx.runtime.rules.batch import Batch
from connectx.settings import setting
from connectx.system.jobs import Workers
from connectx.training.data.pipeline import Pipeline
from connectx.training.data.ring_buffer import RingBuffer
from connectx.training.data.selfplay import Examples, example_fields, play_by_search
from connectx.training.learners.base import (
    JobSettings,
    Learner,
    NetworkSettings,
    OpponentSettings,
    round_metrics,
)
from connectx.training.learners.trainable import AgentNetwork, new_agent_network

POLICY_WEIGHT = 0.25
LEAST_WINDOW, WINDOW_SHARE = 50_000, 0.3  # of all examples so far, only the latest are drawn


@dataclass(frozen=True)
class AlphaZeroSettings(JobSettings, OpponentSettings, NetworkSettings):
    width: int = NetworkSettings.with_default("width", 320)
    learning_rate: float = NetworkSettings.with_default("learning_rate", 0.003)
    weight_decay: float = setting(0.05, "AdamW's weight decay", 0, 1)
    simulations: int = setting(24, "positions that the search judges for each move", 1, 4096)
    games: int = setting(400, "games that each job plays a round", 1, 10_000)
    batch_size: int = setting(512, "positions a step", 16, 16_384)
    reuse: float = setting(4.0, "how often a position is trained on, on average", 0.1, 100)
    memory: int = setting(2_000_000, "positions to keep", 1_000, 100_000_000)


class AlphaZero(Learner):
    Settings = AlphaZeroSettings
    needs_connectx = True
    trainable: AgentNetwork

    def __init__(self, settings: AlphaZeroSettings, game: ConnectX, workers: Workers) -> None:
        self.settings, self.game = settings, game
        self.trainable = new_agent_network(settings, game, with_value=True)
        optimizer = keras.optimizers.AdamW(weight_decay=settings.weight_decay)
        self.train_step = TrainStep([self.trainable.model], search_loss, optimizer)
        self.memory = RingBuffer(settings.memory, example_fields(game))
        self.pipeline = Pipeline[Examples](workers, settings.jobs, settings.seed)

    def learn(self, round_number: int, progress: float) -> dict[str, float]:
        settings, network = self.settings, self.trainable.network()
        job = (self.game, network, settings.games, settings.simulations)
        played = self.pipeline.results(round_number, play_by_search, *job)
        examples = np.concatenate([each.examples for each in played])
        self.memory.add(examples)

        rng = np.random.default_rng([settings.seed, round_number])
        window = max(LEAST_WINDOW, len(examples), int(WINDOW_SHARE * self.memory.added))
        losses = []
        for _ in range(math.ceil(settings.reuse * len(examples) / settings.batch_size)):
            positions, *targets = self.mirror_half(
                self.memory.sample(settings.batch_size, rng, window)
            )
            batch = (network.encode(positions), *targets)
            losses.append(self.train_step.run(batch, settings.rate_at(progress)))
        return round_metrics(losses, [r for each in played for r in each.rewards], len(examples))

    def mirror_half(self, examples: np.ndarray) -> tuple[Batch, np.ndarray, np.ndarray]:
        half, positions = len(examples) // 2, self.game.positions(examples["state"])
        policies = np.concatenate([examples["policy"][:half], examples["policy"][half:, ::-1]])
        both = Batch.joining([positions[:half], positions[half:].mirrored()])
        return both, policies.astype(np.float32), examples["value"].astype(np.float32)

    def state(self) -> dict[str, np.ndarray]:
        return self.memory.state() | self.train_step.state()

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.memory.restore(state)
        self.train_step.restore(state)


def search_loss(outputs: Any, policies: Any, values: Any) -> Any:
    logits, guesses = outputs
    cross_entropy = -keras.ops.sum(policies * keras.ops.log_softmax(logits), axis=-1)
    return POLICY_WEIGHT * cross_entropy + keras.ops.square(guesses[:, 0] - values)
