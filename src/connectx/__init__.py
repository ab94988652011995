"""Train, pack, validate and upload Kaggle ConnectX agents. docs/solver.md describes `solve`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from connectx.errors import ConnectXError
    from connectx.evaluation.solving import Solution, solve

__all__ = ["ConnectXError", "Solution", "solve"]

HOMES = {"ConnectXError": "errors", "Solution": "evaluation.solving", "solve": "evaluation.solving"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `connectx --help` loads nothing."""
    if name not in HOMES:
        raise AttributeError(f"module 'connectx' has no attribute {name!r}")
    return getattr(importlib.import_module(f"connectx.{HOMES[name]}"), name)
