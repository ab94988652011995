"""An AGENT as a Python call may give it: by name or path, or as a function or a model in memory."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from connectx.errors import ConnectXError
from connectx.matches.players import Player, load_player
from connectx.matches.runner import Conditions
from connectx.models.hints import ModelHints
from connectx.models.in_memory import is_model, save_model
from connectx.system.scratch import scratch_folder
from connectx.system.user_code import function_in_memory


def player_of(
    agent: Any, hints: ModelHints | None = None, conditions: Conditions | None = None
) -> Player:
    if is_model(agent):
        with name_of_model(agent, hints) as name:
            title = getattr(agent, "name", type(agent).__name__)
            return replace(load_player(name, hints), name=title)
    if isinstance(agent, str):
        return load_player(function_in_memory(agent) or agent, hints, conditions)
    if isinstance(agent, os.PathLike):
        return replace(load_player(os.fspath(agent), hints, conditions), name=str(agent))
    if callable(agent):
        return load_player(agent, hints, conditions)
    raise ConnectXError(f"agent must be text or a path, a function or a model, not {agent!r:.80}")


@contextlib.contextmanager
def name_of_model(model: Any, hints: ModelHints | None = None) -> Iterator[str]:
    """One in memory has a file for as long as this block lasts."""
    if isinstance(model, str | os.PathLike):
        yield os.fspath(model)
    else:
        with scratch_folder() as scratch:
            yield str(save_model(model, scratch, hints))
