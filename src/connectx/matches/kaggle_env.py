"""Kaggle's own environment and agents. They are slow to import, so only on demand."""

import contextlib
import functools
import io
from typing import Any

from connectx.matches.forfeits import Forfeit
from connectx.runtime.rules.board import Shape
from connectx.runtime.rules.position import Position

BUILT_IN_AGENTS = ("random", "negamax")
GIVEN_PLIES_KEY = "OpeningPlies"  # in the `info` of a game that the arena saved


@functools.cache
def kaggle_environments() -> Any:
    with contextlib.redirect_stdout(io.StringIO()):  # other games report their missing packages
        import kaggle_environments

    return kaggle_environments


def observation_of(position: Position) -> dict[str, Any]:
    return {"board": position.to_board(), "mark": position.mark, "step": position.ply}


def make_environment(shape: Shape, names: list[str]) -> Any:
    configuration = {"rows": shape.rows, "columns": shape.columns, "inarow": shape.inarow}
    configuration["episodeSteps"] = max(1000, shape.cells + 2)  # the default cuts 32x32 short
    return kaggle_environments().make("connectx", configuration, info={"TeamNames": names})


@functools.cache
def configuration_of(shape: Shape) -> dict[str, Any]:
    """All that the real environment gives an agent."""
    return dict(make_environment(shape, []).configuration)


def built_in_move(name: str, position: Position) -> int:
    kaggle = kaggle_environments()
    arguments = kaggle.utils.structify([observation_of(position), configuration_of(position.shape)])
    return int(kaggle.environments["connectx"]["agents"][name](*arguments))


def failing_action(forfeit: Forfeit) -> Any:
    """What to hand the environment so that it ends the game with the right status."""
    if forfeit.kind in ("hang", "spent bank"):
        return kaggle_environments().errors.DeadlineExceeded()
    if forfeit.action is not None:
        return forfeit.action
    return "invalid" if forfeit.kind in ("wrong type", "None") else RuntimeError(forfeit.cause)


def replay_of(shape: Shape, names: list[str], moves: list[int], forfeit: Forfeit | None) -> Any:
    """A game as Kaggle would serve it."""
    environment = make_environment(shape, names)
    environment.reset()
    for ply, action in enumerate([*moves, failing_action(forfeit)] if forfeit else moves):
        environment.step([None, action] if ply % 2 else [action, None])
    return environment.toJSON()
