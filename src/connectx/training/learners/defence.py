"""The defence learns what points each lost or drawn position yields against fallible rivals.

While one round trains, the workers spar for the next with the network as it was before.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from connectx import assets
from connectx.errors import ConnectXError
from connectx.games.connectx import ConnectX
from connectx.games.game import SELF_PLAY, Assessor
from connectx.matches.players import load_player
from connectx.models.backend import Model, keras
from connectx.models.defence import (
    DEFENCE_MODEL_FILE,
    defence_folder,
    export_defence,
    new_defence_model,
    read_defence,
    write_defence,
)
from connectx.models.loading import load_model
from connectx.models.store import MODEL_FILE, NETWORK_FILE, find_model, shipped_network
from connectx.models.train_step import TrainStep, masked
from connectx.runtime.defence.forecast import (
    HABITS_SHAPE,
    POINTS_SHAPE,
    SURE_POINTS,
    Defence,
)
from connectx.runtime.defence.profiles import Population
from connectx.runtime.defence.repertoire import Repertoire
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.settings import setting
from connectx.system.files import write_bytes
from connectx.system.jobs import Workers
from connectx.training.data.duels import duel
from connectx.training.data.opening_tree import OpeningTree
from connectx.training.data.pipeline import Pipeline
from connectx.training.data.repertoire import plan_repertoire
from connectx.training.data.ring_buffer import RingBuffer
from connectx.training.data.rival_models import with_sightings
from connectx.training.data.scouting import SIGHTING_FIELDS, scout
from connectx.training.data.sparring import LESSON_FIELDS, spar
from connectx.training.learners.base import FittingSettings, JobSettings, Learner

HABIT_WEIGHT = 0.1
ROUNDS_BETWEEN_PLANS = 30
CAUTION = (0.03, 0.1)  # with untried openings, at the start of a run and at its end
OPPONENT = 0  # its number among the rivals; those of episodes count from 1
DUELS_A_JOB = 1
ROUNDS_BETWEEN_STUDIES = 20
LEAST_WINDOW, WINDOW_SHARE = 20_000, 0.5  # of all lessons so far, only the latest are drawn


@dataclass(frozen=True)
class DefenceSettings(JobSettings, FittingSettings):
    episodes: str = setting("", "a folder of your games' replays, to learn their rivals from")
    opponent: str = setting(SELF_PLAY, "an agent to play and learn, as `arena` takes it")
    width: int = setting(192, "units in the first layer that is trained", 2, 4096)
    learning_rate: float = FittingSettings.with_default("learning_rate", 0.002)
    weight_decay: float = setting(0.1, "AdamW's weight decay", 0, 1)
    lines: int = setting(450, "12-ply lines to spread its games over", 1, 10_000)
    openings: int = setting(8, "that each job plays a round; each forks into 8 games", 1, 10_000)
    batch_size: int = setting(512, "positions a step", 16, 16_384)
    reuse: float = setting(8.0, "how often a position is trained on, on average", 0.1, 100)
    memory: int = setting(2_000_000, "positions to keep, at 60 bytes each", 1_000, 100_000_000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shape != LADDER:
            raise ConnectXError(f"the defence is only for {LADDER}")

    def source_of_weights(self) -> Path | None:
        """What is learned of real rivals refines a defence, so that starts from the shipped one."""
        if self.model:
            return defence_folder(find_model(self.model))
        return assets.DEFENCE if self.episodes or self.opponent != SELF_PLAY else None


class TrainableDefence:
    """As a plain network, a run of the defence plays as its expert does: the shipped network."""

    def __init__(self, model: Model, repertoire: Repertoire, game: ConnectX) -> None:
        self.model, self.repertoire, self.game = model, repertoire, game
        self.sightings, self.population = np.zeros(0, SIGHTING_FIELDS), Population.usual()

    @classmethod
    def starting(cls, settings: DefenceSettings, game: ConnectX) -> "TrainableDefence":
        if not (source := settings.source_of_weights()):
            return cls(new_defence_model(settings.width), Repertoire.empty(), game)
        return cls(load_model(source / DEFENCE_MODEL_FILE), read_defence(source).repertoire, game)

    def defence(self) -> Defence:
        return export_defence(self.model, self.population, self.repertoire)

    def study_sightings(self) -> None:
        self.population = with_sightings(self.defence(), self.sightings)

    def network(self) -> Network:
        return shipped_network()

    def scores(self, states: np.ndarray) -> np.ndarray:
        return self.network().move_scores(self.game.positions(states))

    def save_defence(self, folder: Path) -> None:
        population = with_sightings(self.defence(), self.sightings)
        write_defence(folder, self.model, population, self.repertoire)

    def save(self, folder: Path) -> None:
        self.save_defence(folder)
        for name in (MODEL_FILE, NETWORK_FILE):
            write_bytes(folder / name, (assets.WEIGHTS / name).read_bytes())


class DefenceLearner(Learner):
    Settings = DefenceSettings
    needs_connectx = True
    trainable: TrainableDefence

    def __init__(self, settings: DefenceSettings, game: ConnectX, workers: Workers) -> None:
        keras.utils.set_random_seed(settings.seed)
        self.settings, self.workers = settings, workers
        self.trainable = TrainableDefence.starting(settings, game)
        optimizer = keras.optimizers.AdamW(weight_decay=settings.weight_decay)
        self.train_step = TrainStep([self.trainable.model], lesson_loss, optimizer)
        self.memory = RingBuffer(settings.memory, LESSON_FIELDS)
        self.sparring, self.duels = (
            Pipeline[np.ndarray](workers, settings.jobs, settings.seed) for _ in range(2)
        )
        self.tree = OpeningTree(workers)
        self.opponent = None if settings.opponent == SELF_PLAY else load_player(settings.opponent)

    def learn(self, round_number: int, progress: float) -> dict[str, float]:
        settings = self.settings
        self.watch_rivals(round_number)
        if round_number % ROUNDS_BETWEEN_PLANS == ROUNDS_BETWEEN_PLANS - 1:
            self.plan_openings(float(np.interp(progress, (0, 1), CAUTION)))
        defence = self.trainable.defence()
        played = self.sparring.results(round_number, spar, defence, settings.openings)
        lessons = np.concatenate(played)
        self.memory.add(lessons)

        rng = np.random.default_rng([settings.seed, round_number])
        window = max(LEAST_WINDOW, int(WINDOW_SHARE * self.memory.added))
        losses = []
        for _ in range(math.ceil(settings.reuse * len(lessons) / settings.batch_size)):
            drawn = self.memory.sample(settings.batch_size, rng, window)
            batch = lesson_batch(defence.network, drawn)
            losses.append(self.train_step.run(batch, settings.rate_at(progress)))
        return {"loss": float(np.mean(losses)), "moves": len(lessons)} | self.take_stock(lessons)

    def plan_openings(self, caution: float) -> None:
        stages = list(self.tree.grow(self.trainable.defence(), self.settings.lines))
        self.trainable.repertoire = plan_repertoire(stages, self.settings.lines, caution)

    def take_stock(self, lessons: np.ndarray) -> dict[str, float]:
        """What the empty board promises."""
        starts = lessons["points"][(lessons["mine"] | lessons["theirs"]) == 0]
        weights = self.trainable.population.weights
        return {"defence_points": float((starts @ weights).mean())} if len(starts) else {}

    def watch_rivals(self, round_number: int) -> None:
        trainable = self.trainable
        if self.settings.episodes and not round_number:
            trainable.sightings = scout(Path(self.settings.episodes).expanduser(), self.workers)
        if self.opponent:
            job = (trainable.defence(), self.opponent, OPPONENT, DUELS_A_JOB)
            played = self.duels.results(round_number, duel, *job)
            trainable.sightings = np.concatenate([trainable.sightings, *played])
        if self.opponent or round_number % ROUNDS_BETWEEN_STUDIES == 0:
            trainable.study_sightings()

    def assess(self, by_game: Assessor) -> dict[str, float]:
        """The game would only measure the expert, which does not change."""
        return {}

    def state(self) -> dict[str, np.ndarray]:
        trainable = self.trainable
        own = {"sightings": trainable.sightings, **trainable.repertoire._asdict()}
        return own | self.memory.state() | self.train_step.state()

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.memory.restore(state)
        self.train_step.restore(state)
        self.trainable.sightings = state["sightings"]
        self.trainable.repertoire = Repertoire(*(state[name] for name in Repertoire._fields))
        self.trainable.study_sightings()


def lesson_batch(network: Network, lessons: np.ndarray) -> list[np.ndarray]:
    """The inputs, then the targets of `lesson_loss`. The second half is mirrored."""
    half, plain = len(lessons) // 2, Batch(LADDER, lessons["mine"], lessons["theirs"])
    positions = Batch.joining([plain[:half], plain[half:].mirrored()])
    moves = (lessons["moves"][..., None] == np.arange(LADDER.columns)).astype(np.float32)
    appeal = lessons["appeal"].astype(np.float32)
    moves[half:], appeal[half:] = moves[half:, :, ::-1], appeal[half:, ::-1]

    sure = SURE_POINTS[lessons["standing"]][:, None]
    gains = ((lessons["points"] - sure) / (1 - sure)).clip(0, 1)
    heads = np.eye(math.prod(POINTS_SHAPE[:2]), dtype=np.float32)
    head = heads[np.ravel_multi_index((lessons["turn"], lessons["standing"]), POINTS_SHAPE[:2])]
    return [network.encode(positions), head, gains, moves, appeal, positions.sensible_moves()]


def lesson_loss(outputs: Any, head: Any, gains: Any, moves: Any, appeal: Any, sensible: Any) -> Any:
    ops, (_, all_gains, habits) = keras.ops, outputs
    all_gains = ops.reshape(all_gains, (-1, head.shape[1], gains.shape[1]))
    guesses = ops.sum(all_gains * head[..., None], axis=1)
    points_loss = ops.mean(ops.binary_crossentropy(gains, guesses, from_logits=True), axis=1)

    habits = ops.reshape(habits, (-1, *HABITS_SHAPE))
    logits = masked(habits[..., :-1] + habits[..., -1:] * appeal[:, None], sensible[:, None])
    habit_loss = -ops.sum(moves * ops.log_softmax(logits), axis=(1, 2))
    return points_loss + HABIT_WEIGHT * habit_loss
