"""Distillation: the solver labels positions from the network's own games, and the network learns.

While one round trains, the workers play and label the next with the network as it was before.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from connectx.analysis.exam import held_out_keys
from connectx.errors import ConnectXError
from connectx.games.connectx import ConnectX
from connectx.models.architectures import outcome_logits
from connectx.models.backend import Model, keras
from connectx.models.train_step import TrainStep
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import DOUBLE_WORD_BITS, mirror_image
from connectx.runtime.solver.solver import DRAW, LOSS, WIN
from connectx.settings import setting
from connectx.system.jobs import Workers
from connectx.training.data.labels import Labels, label_fields, label_games
from connectx.training.data.pipeline import Pipeline
from connectx.training.data.ring_buffer import RingBuffer
from connectx.training.learners.base import JobSettings, Learner, NetworkSettings
from connectx.training.learners.trainable import AgentNetwork, new_agent_network

UNKNOWN = -1.0  # a target that no loss is taken on
BATCH_SHARES = {"played": 0.05, "children": 0.21, "mistakes": 0.02, "proofs": 0.72}
POLICY_WEIGHT = 0.3
WARM_UP_STEPS = 100


@dataclass(frozen=True)
class DistillSettings(JobSettings, NetworkSettings):
    architecture: str = NetworkSettings.with_default("architecture", "mirror")
    learning_rate: float = NetworkSettings.with_default("learning_rate", 0.004)
    weight_decay: float = setting(0.1, "how strongly weights are pulled towards zero", 0, 1)
    batch_size: int = setting(2048, "positions a step", 16, 16_384)
    steps: int = setting(32, "gradient steps a round", 1, 10_000)
    games: int = setting(100, "games that each job plays and labels a round", 1, 10_000)
    memory: int = setting(8_000_000, "labels to keep, at 22 bytes each", 1_000, 100_000_000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.shape.compiles:
            raise ConnectXError(
                f"distill needs the compiled solver, so (rows + 1) x columns must be at most"
                f" {DOUBLE_WORD_BITS}, not {self.shape.bits}"
            )


class Distill(Learner):
    Settings = DistillSettings
    needs_connectx = True
    trainable: AgentNetwork

    def __init__(self, settings: DistillSettings, game: ConnectX, workers: Workers) -> None:
        from connectx.models.soap import Soap

        self.settings = settings
        self.held_out_keys = held_out_keys(settings.shape)
        self.memories = {
            name: RingBuffer(int(settings.memory * share), label_fields(settings.shape))
            for name, share in BATCH_SHARES.items()
        }
        self.pipeline = Pipeline[Labels](workers, settings.jobs, settings.seed)
        self.trainable = new_agent_network(settings, game, with_value=True)
        self.optimizer = Soap(settings.weight_decay)
        self.train_step = train_step_for(self.trainable.model, self.optimizer)

    def learn(self, round_number: int, progress: float) -> dict[str, float]:
        settings, network = self.settings, self.trainable.network()
        for labels in self.pipeline.results(round_number, label_games, network, settings.games):
            self.add_labels(labels)

        rng = np.random.default_rng([settings.seed, round_number])
        losses = []
        for step in range(round_number * settings.steps, (round_number + 1) * settings.steps):
            rate = settings.rate_at(progress) * min((step + 1) / WARM_UP_STEPS, 1)
            batch = training_batch(network, self.sample(rng), rng)
            losses.append(self.train_step.run_many([part[None] for part in batch], rate))
        self.optimizer.refresh_bases()
        return {"loss": float(np.mean(losses))}

    def add_labels(self, found: Labels) -> None:
        for name, labels in found._asdict().items():
            keys = Batch.of_records(self.settings.shape, labels).keys
            self.memories[name].add(labels[~np.isin(keys, self.held_out_keys)])

    def sample(self, rng: np.random.Generator) -> np.ndarray:
        size = self.settings.batch_size
        parts = [
            self.memories[n].sample(int(size * share), rng) for n, share in BATCH_SHARES.items()
        ]
        return np.resize(np.concatenate(parts), size)

    def state(self) -> dict[str, np.ndarray]:
        labels = {name: memory.oldest_first() for name, memory in self.memories.items()}
        return labels | self.train_step.state()

    def restore(self, state: dict[str, np.ndarray]) -> None:
        for name, memory in self.memories.items():
            memory.add(state[name])
        self.train_step.restore(state)

    def upgraded(self, state: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The memory of mistakes starts empty, and SOAP starts from where Adam had got to."""
        return self.state() | state


def train_step_for(model: Model, optimizer: Any) -> TrainStep:
    """Our own value head answers two questions, and a user's gives one number."""
    if (logits := outcome_logits(model)) is None:
        return TrainStep([model], plain_value_loss, optimizer)
    forward = keras.Model(model.inputs[0], [model.outputs[0], logits])
    return TrainStep([model], label_loss, optimizer, forward)


def training_batch(
    network: Network, labels: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """Inputs, and targets for the policy and the outcome. Half are mirrored."""
    shape, flip = network.shape, rng.random(len(labels)) < 0.5
    given = Batch.of_records(shape, labels)
    sides = np.array([given.mine, given.theirs])
    positions = Batch(shape, *np.where(flip, mirror_image(shape, sides), sides))

    good = labels["good_moves"][:, None] >> np.arange(shape.columns) & 1
    good = np.where(flip[:, None], good[:, ::-1], good)
    policy = good / good.sum(axis=1, keepdims=True).clip(min=1)

    questions = np.array([DRAW, WIN])
    proven, refuted = labels["floor"][:, None] >= questions, labels["ceiling"][:, None] < questions
    outcome = np.select([proven, refuted], [1.0, 0.0], UNKNOWN)
    return [network.encode(positions), policy.astype(np.float32), outcome.astype(np.float32)]


def label_loss(outputs: Any, good_moves: Any, answers: Any) -> Any:
    """Zero for an answer that is unknown."""
    ops, (move_logits, logits) = keras.ops, outputs
    outcome = ops.binary_crossentropy(answers, logits, from_logits=True)
    known = ops.sum(ops.where(answers == UNKNOWN, 0.0, outcome), axis=-1)
    return policy_loss(move_logits, good_moves) + known


def plain_value_loss(outputs: Any, good_moves: Any, answers: Any) -> Any:
    """The square of how far the value lies outside the bounds that the answers set."""
    ops, (move_logits, values) = keras.ops, outputs
    floor = LOSS + ops.sum(ops.cast(answers == 1, "float32"), axis=-1)
    ceiling = WIN - ops.sum(ops.cast(answers == 0, "float32"), axis=-1)
    error = ops.relu(floor - values[:, 0]) + ops.relu(values[:, 0] - ceiling)
    return policy_loss(move_logits, good_moves) + ops.square(error)


def policy_loss(move_logits: Any, good_moves: Any) -> Any:
    """Zero where no move is marked."""
    return -POLICY_WEIGHT * keras.ops.sum(good_moves * keras.ops.log_softmax(move_logits), axis=-1)
