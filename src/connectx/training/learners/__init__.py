"""One file for each learning algorithm. `base.py` says what the shared loop asks of one."""

from typing import Any

from connectx.errors import ConnectXError
from connectx.settings import CONNECTX, BoardSettings
from connectx.training.learners.alphazero import AlphaZero
from connectx.training.learners.defence import DefenceLearner
from connectx.training.learners.distill import Distill
from connectx.training.learners.dqn import DQN
from connectx.training.learners.entry import EntryLearner
from connectx.training.learners.reinforce import Reinforce
from connectx.training.learners.tabular import Tabular

LEARNERS: dict[str, Any] = {
    "entry": EntryLearner,
    "distill": Distill,
    "defence": DefenceLearner,
    "alphazero": AlphaZero,
    "dqn": DQN,
    "reinforce": Reinforce,
    "tabular": Tabular,
}
DEFAULT_LEARNER, PLAIN_DEFAULT = "entry", "distill"


def default_learner(given: dict[str, Any]) -> str:
    """A short run has too little time for two networks, and keeps the shipped defence."""
    usual = vars(BoardSettings()) | {"game": CONNECTX, "rounds": 0}
    is_usual = all(given.get(name, value) == value for name, value in usual.items())
    minutes = given.get("minutes", EntryLearner.Settings.minutes)
    is_long = isinstance(minutes, int | float) and minutes >= EntryLearner.Settings.minutes
    return DEFAULT_LEARNER if is_usual and is_long else PLAIN_DEFAULT


def learner_named(name: str) -> Any:
    if name not in list(LEARNERS):  # a settings file may give anything
        raise ConnectXError(f"unknown learner {name!r}; choose from {', '.join(LEARNERS)}")
    return LEARNERS[name]
