"""What the shared loop asks of a learning algorithm, and the settings that they have in common."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol

import numpy as np

from connectx.games.game import SELF_PLAY, Assessor, Game, GameOptions, Learned, Payoff
from connectx.games.registry import GAME_NAMES, entry_for
from connectx.games.rewards import checked_reward
from connectx.models.architectures import Design
from connectx.models.layouts import LAYOUT_HELP, checked_layout
from connectx.models.store import find_model
from connectx.settings import CONNECTX, BoardSettings, Settings, setting
from connectx.system.jobs import Workers
from connectx.system.user_code import function_named

MINUTES_A_MONTH = 43_200
ROUNDS_A_MINUTE = 30  # roughly
DECAYING_SHARE = 0.7  # the learning rate falls to zero over this last part of a run


@dataclass(frozen=True)
class RunSettings(BoardSettings):
    game: str = setting(CONNECTX, GAME_NAMES)
    minutes: float = setting(10, "how long to train, over all sittings", 0.01, MINUTES_A_MONTH)
    rounds: int = setting(0, "stop after this many rounds instead, reproducibly", 0, 10**9)
    seed: int = setting(0, "seeds the weights and the data", 0, 2**32 - 1)
    model: str = setting("", "start from this run or Keras file, with its network and weights")

    @property
    def payoff(self) -> Payoff:
        """What a board game pays this learner."""
        return Payoff()

    def make_game(self, with_own_reward: bool = True) -> Game:
        opponent, layout = getattr(self, "opponent", SELF_PLAY), getattr(self, "input", "")
        name = getattr(self, "reward", "") if with_own_reward else ""
        reward = checked_reward(function_named(name)) if name else None
        options = GameOptions(self.game, self.shape, self.payoff, opponent, layout, reward)
        return entry_for(self.game).make(options)


@dataclass(frozen=True)
class OpponentSettings(Settings):
    opponent: str = setting(SELF_PLAY, "self, random, negamax, or any agent as `arena` takes it")


@dataclass(frozen=True)
class RewardSettings(OpponentSettings):
    reward: str = setting("", "your own reward function for a board game, as module:function")


@dataclass(frozen=True)
class FittingSettings(RunSettings):
    """For a learner that takes gradient steps."""

    learning_rate: float = setting(0.001, "it falls to zero as the run ends", 1e-6, 1)
    pretrained_minutes: float = setting(
        0.0,
        "how long --model was trained; a shorter run lowers its learning rate in proportion."
        " It is read from the model unless you give this or --learning-rate",
        0,
        MINUTES_A_MONTH,
    )

    def source_of_weights(self) -> Path | None:
        return find_model(self.model) if self.model else None

    def rate_at(self, progress: float) -> float:
        """A short run at the full rate would undo a long one, and have no time to relearn it."""
        minutes = self.rounds / ROUNDS_A_MINUTE or self.minutes
        peak = self.learning_rate * (minutes / max(minutes, self.pretrained_minutes))
        return peak * min((1 - progress) / DECAYING_SHARE, 1)


@dataclass(frozen=True)
class NetworkSettings(Design, FittingSettings):
    input: str = setting("", f"how the network sees the board: {LAYOUT_HELP}")

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "input", self.input and checked_layout(self.input))


@dataclass(frozen=True)
class JobSettings(Settings):
    jobs: int = setting(0, "jobs that play each round; 0 is one for each local core", 0, 4096)


class Trainable(Learned, Protocol):
    """What a learner trains: a network or a table."""

    def save(self, folder: Path) -> None:
        """Writes nothing if it has diverged."""


class Learner(Protocol):
    Settings: ClassVar[type[RunSettings]]
    needs_connectx: ClassVar[bool] = False
    trainable: Trainable

    def __init__(self, settings: RunSettings, game: Game, workers: Workers) -> None: ...

    def learn(self, round_number: int, progress: float) -> dict[str, float]:
        """Train for about a second and return metrics. `progress` runs from 0 to 1."""

    def assess(self, by_game: Assessor) -> dict[str, float]:
        """The game's measures of it, and any of its own."""
        return by_game(self.trainable)

    def state(self) -> dict[str, np.ndarray]:
        """All that resuming needs."""

    def restore(self, state: dict[str, np.ndarray]) -> None: ...

    def upgraded(self, state: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """A state from a checkpoint of version 1, as it would be stored now."""
        return state

    def close(self) -> None:
        """End any games that are kept going between rounds."""
        return


def round_metrics(losses: list[float], rewards: list[float], moves: int) -> dict[str, float]:
    """A round in which nothing was trained, or no game ended, has no loss or no reward."""
    means = {
        name: float(np.mean(all_)) for name, all_ in (("loss", losses), ("reward", rewards)) if all_
    }
    return means | {"games": len(rewards), "moves": moves}
