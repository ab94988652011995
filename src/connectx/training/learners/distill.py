"""Distillation: the solver labels positions from the network's own games, and the network learns.

While one round trains, the workers play and label the next with the network as it was before.
"""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.evaluation.exam import Exam
from connectx.jobs import Workers, core_count
from connectx.models.architectures import ARCHITECTURES, policy_and_value
from connectx.models.backend import keras
from connectx.models.export import Reading, export
from connectx.runtime.batch import Batch
from connectx.runtime.board import WORD_BITS, canonical_key, mirror_image
from connectx.runtime.network import Network
from connectx.runtime.solver import DRAW, WIN
from connectx.settings import setting
from connectx.training.labels import LABEL_FIELDS, Labels, label_games
from connectx.training.learner import RunSettings
from connectx.training.memory import Memory

UNKNOWN = -1.0  # a target that no loss is taken on
BATCH_SHARES = {"played": 0.12, "children": 0.58, "proofs": 0.3}
POLICY_WEIGHT = 0.3
WARM_UP_STEPS = 100
DECAYING_SHARE = 0.7  # the learning rate falls to zero over this last part of the run


@dataclass(frozen=True)
class DistillSettings(RunSettings):
    architecture: str = setting("mlp", "the kind of network", choices=tuple(ARCHITECTURES))
    width: int = setting(0, "units or channels; 0 is 640 for mlp and 32 for conv", 0, 4096)
    depth: int = setting(2, "layers (mlp) or residual blocks (conv) after the first", 0, 32)
    learning_rate: float = setting(0.003, "AdamW's peak learning rate", 1e-6, 1)
    weight_decay: float = setting(0.05, "AdamW's weight decay", 0, 1)
    batch_size: int = setting(1024, "positions a step", 16, 16_384)
    steps: int = setting(100, "gradient steps a round", 1, 10_000)
    games: int = setting(56, "games that each core plays and labels a round", 1, 10_000)
    memory: int = setting(8_000_000, "labels to keep, at 22 bytes each", 1_000, 100_000_000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.shape.fits_word:
            raise ConnectXError(
                f"distill needs the compiled solver, so (rows + 1) x columns must be at most"
                f" {WORD_BITS}, not {self.shape.bits}"
            )


class Distill:
    Settings = DistillSettings

    def __init__(self, settings: DistillSettings, held_out: Exam, workers: Workers) -> None:
        self.settings, self.workers = settings, workers
        self.held_out_keys = keys_with_children(held_out.positions)
        self.memories = {
            name: Memory(int(settings.memory * share), LABEL_FIELDS)
            for name, share in BATCH_SHARES.items()
        }
        self.labelling: list[Future[Labels]] = []

        keras.utils.set_random_seed(settings.seed)
        architecture = ARCHITECTURES[settings.architecture]
        self.model = policy_and_value(architecture, settings.shape, settings.width, settings.depth)
        self.reading = Reading(
            settings.shape, architecture.layout, judges_children=True, symmetric=True
        )
        heads = [self.model.get_layer(name).output for name in ("policy", "outcome")]
        self.trainee = keras.Model(self.model.input, heads)
        self.optimizer = keras.optimizers.AdamW(weight_decay=settings.weight_decay)
        self.trainee.compile(self.optimizer, [policy_loss, outcome_loss], [POLICY_WEIGHT, 1.0])
        self.optimizer.build(self.trainee.trainable_variables)

    def learn(self, round_number: int, progress: float) -> dict[str, float]:
        settings, network = self.settings, export(self.model, self.reading)
        self.collect(self.labelling or self.start_labelling(network, round_number))
        self.labelling = self.start_labelling(network, round_number + 1)

        rng = np.random.default_rng([settings.seed, round_number])
        rate = settings.learning_rate * min((1 - progress) / DECAYING_SHARE, 1)
        losses = []
        for step in range(round_number * settings.steps, (round_number + 1) * settings.steps):
            self.optimizer.learning_rate = rate * min((step + 1) / WARM_UP_STEPS, 1)
            inputs, targets = training_pairs(network, self.sample(rng), rng)
            losses.append(self.trainee.train_on_batch(inputs, targets, return_dict=True)["loss"])
        return {"loss": float(np.mean(losses))}

    def start_labelling(self, network: Network, round_number: int) -> list[Future[Labels]]:
        seeds = ([self.settings.seed, round_number, 1 + job] for job in range(core_count()))
        return [self.workers.start(label_games, network, self.settings.games, s) for s in seeds]

    def collect(self, jobs: list[Future[Labels]]) -> None:
        for job in jobs:
            for name, labels in job.result()._asdict().items():
                keys = canonical_key(self.settings.shape, labels["mine"], labels["theirs"])
                self.memories[name].add(labels[~np.isin(keys, self.held_out_keys)])

    def sample(self, rng: np.random.Generator) -> np.ndarray:
        size = self.settings.batch_size
        parts = [
            self.memories[n].sample(int(size * share), rng) for n, share in BATCH_SHARES.items()
        ]
        return np.resize(np.concatenate(parts), size)

    def variables(self) -> dict[str, Any]:
        variables = [*self.model.weights, *self.optimizer.variables]
        return {f"variable_{index}": variable for index, variable in enumerate(variables)}

    def state(self) -> dict[str, np.ndarray]:
        labels = {name: memory.oldest_first() for name, memory in self.memories.items()}
        return labels | {name: variable.numpy() for name, variable in self.variables().items()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        for name, memory in self.memories.items():
            memory.add(state[name])
        for name, variable in self.variables().items():
            variable.assign(state[name])


def keys_with_children(positions: Batch) -> np.ndarray:
    """The network plays by judging children, so those are held out too. Keys cover mirrors."""
    both = Batch.joining([positions, positions.children()[positions.legal_moves()]])
    return np.unique(canonical_key(both.shape, both.mine, both.theirs))


def training_pairs(
    network: Network, labels: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Inputs, and targets for the policy and the outcome. Half are mirrored."""
    shape, flip = network.shape, rng.random(len(labels)) < 0.5
    sides = np.array([labels["mine"], labels["theirs"]])
    positions = Batch(shape, *np.where(flip, mirror_image(shape, sides), sides))

    good = labels["good_moves"][:, None] >> np.arange(shape.columns) & 1
    good = np.where(flip[:, None], good[:, ::-1], good)
    policy = good / good.sum(axis=1, keepdims=True).clip(min=1)

    questions = np.array([DRAW, WIN])
    proven, refuted = labels["floor"][:, None] >= questions, labels["ceiling"][:, None] < questions
    outcome = np.select([proven, refuted], [1.0, 0.0], UNKNOWN)
    return network.encode(positions), [policy.astype(np.float32), outcome.astype(np.float32)]


def policy_loss(good_moves: Any, logits: Any) -> Any:
    """Zero where no move is marked."""
    return -keras.ops.sum(good_moves * keras.ops.log_softmax(logits), axis=-1)


def outcome_loss(answers: Any, logits: Any) -> Any:
    losses = keras.ops.binary_crossentropy(answers, logits, from_logits=True)
    return keras.ops.sum(keras.ops.where(answers == UNKNOWN, 0.0, losses), axis=-1)
