"""One file for each learning algorithm."""

from typing import Any

from connectx.errors import ConnectXError
from connectx.training.learners.distill import Distill

LEARNERS: dict[str, Any] = {"distill": Distill}
DEFAULT_LEARNER = "distill"


def learner_named(name: str) -> Any:
    if name not in LEARNERS:
        raise ConnectXError(f"unknown learner {name!r}; choose from {', '.join(LEARNERS)}")
    return LEARNERS[name]
