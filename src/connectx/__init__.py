"""Train, pack, validate and upload Kaggle ConnectX agents. docs/python.md describes the calls."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from connectx.analysis.solving import Solution, solve
    from connectx.api import grade, pack, train, validate
    from connectx.errors import ConnectXError

__all__ = ["ConnectXError", "Solution", "grade", "pack", "solve", "train", "validate"]

HOMES = {"ConnectXError": "errors", "Solution": "analysis.solving", "solve": "analysis.solving"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `connectx --help` loads nothing."""
    if name not in __all__:
        raise AttributeError(f"module 'connectx' has no attribute {name!r}")
    return getattr(importlib.import_module(f"connectx.{HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
