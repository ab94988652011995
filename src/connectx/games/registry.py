"""The names of the games. Gymnasium is imported only for those that need it."""

import contextlib
import functools
import os
import re
import warnings
from typing import TYPE_CHECKING

from connectx.errors import ConnectXError, first_line, missing_extra
from connectx.games import tictactoe
from connectx.settings import CONNECTX

if TYPE_CHECKING:
    from connectx.games.adapter import Env, GymnasiumGame

GRIDWORLD, SNAKE, FLAPPY_BIRD = "gridworld", "snake", "FlappyBird-v0"
BOARD_GAMES = (CONNECTX, tictactoe.NAME)
NICKNAMES = {
    "flappy-bird": FLAPPY_BIRD,
    "breakout": "ALE/Breakout-v5",
    "space-invaders": "ALE/SpaceInvaders-v5",
}
GAME_NAMES = ", ".join([*BOARD_GAMES, GRIDWORLD, SNAKE, *NICKNAMES]) + ", or a Gymnasium id"
ATARI_ID = re.compile(r"ALE/.+|\w+NoFrameskip-v\d")
OLD_ATARI_ID = re.compile(r"\w+-v[04]")
GRIDWORLD_MOVES = 50
MOST_MOVES = 10_000  # for a game with no time limit of its own


def is_atari(name: str) -> bool:
    """An old id such as Breakout-v4 looks like any other, so the emulator's list is asked."""
    if OLD_ATARI_ID.fullmatch(name):
        with contextlib.suppress(ImportError):
            import ale_py  # noqa: F401 (registers its games)
            import gymnasium

            return "AtariEnv" in str(getattr(gymnasium.registry.get(name), "entry_point", ""))
    return bool(ATARI_ID.fullmatch(name))


@functools.cache
def one_player_game(name: str) -> "GymnasiumGame":
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    import gymnasium

    from connectx.games.adapter import GymnasiumGame

    try:
        return GymnasiumGame(name, functools.partial(make_env, name))
    except (ImportError, gymnasium.error.DependencyNotInstalled) as error:
        if is_atari(name) or name == FLAPPY_BIRD:
            raise missing_extra(name, "games") from error
        raise ConnectXError(f"{name} needs another package: {first_line(error)}") from error
    except gymnasium.error.DeprecatedEnv as error:
        raise ConnectXError(first_line(error)) from error
    except gymnasium.error.Error as error:
        atari = " (Atari ids need the `games` extra)" * bool(OLD_ATARI_ID.fullmatch(name))
        raise ConnectXError(f"unknown game {name!r}; choose from {GAME_NAMES}{atari}") from error
    except ConnectXError:
        raise
    except Exception as error:  # another package's game can fail in any way
        raise ConnectXError(f"{name} cannot be started: {error!r:.300}") from error


def make_env(name: str, render_mode: str | None) -> "Env":
    import gymnasium
    from gymnasium.wrappers import TimeLimit

    from connectx.games import gridworld, snake

    if name == GRIDWORLD:
        return TimeLimit(gridworld.Gridworld(render_mode), GRIDWORLD_MOVES)
    if name == SNAKE:
        return snake.Snake(render_mode)
    if is_atari(name):
        from connectx.games.atari import make_atari

        return make_atari(name, render_mode)
    options = {"render_mode": render_mode} if render_mode else {}
    if name == FLAPPY_BIRD:
        import flappy_bird_gymnasium  # noqa: F401 (registers the game)

        options |= {"use_lidar": False}  # type: ignore[dict-item]
    with warnings.catch_warnings(action="ignore"):  # of newer versions, in colour, for every copy
        env = gymnasium.make(name, disable_env_checker=True, **options)  # type: ignore[arg-type]
    return env if env.spec and env.spec.max_episode_steps else TimeLimit(env, MOST_MOVES)
