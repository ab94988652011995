"""The default: `distill` for the first part of the run, then more training of the defence."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from connectx.errors import ConnectXError
from connectx.games.connectx import ConnectX
from connectx.runtime.network.network import Network
from connectx.runtime.rules.board import LADDER
from connectx.settings import setting
from connectx.system.jobs import Workers
from connectx.training.learners.base import Learner
from connectx.training.learners.defence import DefenceLearner, DefenceSettings
from connectx.training.learners.distill import Distill, DistillSettings

PREFIX = "defence_"  # of its arrays in the checkpoint
DEFENCE_RATE = 0.0005  # low enough not to undo the shipped defence's longer training
FIT_TO_PACK = 0.8  # of the defence's part of the run; until its rate has fallen, it is no better


@dataclass(frozen=True)
class EntrySettings(DistillSettings):
    defence_share: float = setting(0.5, "of the run, which trains the defence", 0.1, 0.9)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shape != LADDER:
            raise ConnectXError(f"entry is only for {LADDER}; try distill")


class EntryLearner(Learner):
    Settings = EntrySettings
    needs_connectx = True

    def __init__(self, settings: EntrySettings, game: ConnectX, workers: Workers) -> None:
        self.share, self.trainable = settings.defence_share, self
        self.distill = Distill(settings, game, workers)
        own = DefenceSettings(
            seed=settings.seed, jobs=settings.jobs, model="shipped", learning_rate=DEFENCE_RATE
        )
        self.defence = DefenceLearner(own, game, workers)
        self.defence_progress = 0.0  # the furthest that it has got

    def learn(self, round_number: int, progress: float) -> dict[str, float]:
        if (past_distilling := progress - (1 - self.share)) < 0 and not self.defence_progress:
            return self.distill.learn(round_number, progress / (1 - self.share))
        stage = max(past_distilling / self.share, 1e-3)
        self.defence_progress = max(self.defence_progress, stage)
        results = self.defence.learn(round_number, stage)
        return {name: value for name, value in results.items() if name != "loss"}

    def scores(self, states: np.ndarray) -> np.ndarray:
        return self.distill.trainable.scores(states)

    def network(self) -> Network:
        return self.distill.trainable.network()

    def save(self, folder: Path) -> None:
        self.distill.trainable.save(folder)
        if self.defence_progress >= FIT_TO_PACK:
            self.defence.trainable.save_defence(folder)

    def state(self) -> dict[str, np.ndarray]:
        own = {PREFIX + name: array for name, array in self.defence.state().items()}
        return self.distill.state() | own | {"progress": np.array(self.defence_progress)}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.distill.restore(state)
        self.defence.restore({k.removeprefix(PREFIX): v for k, v in state.items() if PREFIX in k})
        self.defence_progress = float(state["progress"])

    def upgraded(self, state: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return self.distill.upgraded(state)
