"""What the shared loop asks of a learning algorithm, and the settings that all of them have."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from connectx.evaluation.exam import Exam
from connectx.jobs import Workers
from connectx.models.backend import Model
from connectx.models.export import Reading
from connectx.settings import BoardSettings, setting

MINUTES_A_MONTH = 43_200


@dataclass(frozen=True)
class RunSettings(BoardSettings):
    game: str = setting("connectx", "the game to learn", choices=("connectx",))
    minutes: float = setting(10, "how long to train, over all sittings", 0.01, MINUTES_A_MONTH)
    rounds: int = setting(0, "stop after this many rounds instead, reproducibly", 0, 10**9)
    seed: int = setting(0, "seeds the weights and the data", 0, 2**32 - 1)


class Learner(Protocol):
    Settings: ClassVar[type[RunSettings]]
    model: Model
    reading: Reading

    def __init__(self, settings: RunSettings, held_out: Exam, workers: Workers) -> None: ...

    def learn(self, round_number: int, progress: float) -> dict[str, float]:
        """Train for a few seconds and return metrics. `progress` runs from 0 to 1."""

    def state(self) -> dict[str, np.ndarray]:
        """All that resuming needs."""

    def restore(self, state: dict[str, np.ndarray]) -> None: ...
