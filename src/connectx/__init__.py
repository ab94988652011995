"""Train, pack, validate and upload Kaggle ConnectX agents. docs/python.md describes the calls."""

import importlib
from typing import TYPE_CHECKING, Any

from connectx.games.registration import register_with_gymnasium

if TYPE_CHECKING:
    from connectx.analysis.solving import Solution as Solution
    from connectx.api.entries import pack as pack
    from connectx.api.entries import validate as validate
    from connectx.api.matches import arena as arena
    from connectx.api.matches import gauntlet as gauntlet
    from connectx.api.matches import grade as grade
    from connectx.api.matches import review as review
    from connectx.api.positions import solve as solve
    from connectx.api.training import compare as compare
    from connectx.api.training import encode as encode
    from connectx.api.training import labels as labels
    from connectx.api.training import train as train
    from connectx.errors import ConnectXError as ConnectXError

HOMES = {
    "ConnectXError": "errors",
    "Solution": "analysis.solving",
    "solve": "api.positions",
    **dict.fromkeys(["pack", "validate"], "api.entries"),
    **dict.fromkeys(["arena", "gauntlet", "grade", "review"], "api.matches"),
    **dict.fromkeys(["compare", "encode", "labels", "train"], "api.training"),
}
__all__ = sorted(HOMES)

register_with_gymnasium()


def __getattr__(name: str) -> Any:
    """Import on first use, so that `connectx --help` loads nothing."""
    if name not in HOMES:
        raise AttributeError(f"module 'connectx' has no attribute {name!r}")
    return getattr(importlib.import_module(f"connectx.{HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
