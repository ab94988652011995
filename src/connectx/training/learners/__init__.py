"""One file for each learning algorithm. `base.py` says what the shared loop asks of one."""

from typing import Any

from connectx.errors import ConnectXError
from connectx.training.learners.alphazero import AlphaZero
from connectx.training.learners.distill import Distill
from connectx.training.learners.dqn import DQN
from connectx.training.learners.reinforce import Reinforce
from connectx.training.learners.tabular import Tabular

LEARNERS: dict[str, Any] = {
    "distill": Distill,
    "alphazero": AlphaZero,
    "dqn": DQN,
    "reinforce": Reinforce,
    "tabular": Tabular,
}
DEFAULT_LEARNER = "distill"


def learner_named(name: str) -> Any:
    if name not in list(LEARNERS):  # a settings file may give anything
        raise ConnectXError(f"unknown learner {name!r}; choose from {', '.join(LEARNERS)}")
    return LEARNERS[name]
