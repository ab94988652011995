"""Every game, as one entry. Gymnasium is imported only for those that need it."""

import contextlib
import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from connectx.errors import ConnectXError
from connectx.games.connectx import ConnectX
from connectx.games.game import SELF_PLAY, Game, GameOptions, Scorer
from connectx.games.presets import ATARI, ONE_PLAYER, SMALL_NETWORK, Presets
from connectx.games.tictactoe import TicTacToe, TicTacToePage
from connectx.settings import CONNECTX

ATARI_ID = re.compile(r"ALE/.+|\w+NoFrameskip-v\d")
OLD_ATARI_ID = re.compile(r"\w+-v[04]")


class GameEntry(NamedTuple):
    name: str
    make: Callable[[GameOptions], Game]
    presets: tuple[Presets, ...] = ()  # a later one overrules an earlier
    nickname: str = ""
    makes_agents: bool = False  # so its runs are packed and rated, and not scored and filmed
    page: Callable[[str, Scorer], Any] | None = None  # to play a run that is no agent


def one_player(
    name: str,
    presets: Presets,
    maker: str = "adapter:make_registered",
    extra: str = "",
    nickname: str = "",
) -> GameEntry:
    """`maker` is the function in this package that gives it as a Gymnasium environment."""

    def make(options: GameOptions) -> Game:
        from connectx.games.adapter import open_game

        options.refuse_board()
        try:
            game = open_game(name, f"{__package__}.{maker}", extra)
        except LookupError as error:
            atari = " (Atari ids need the `games` extra)" * bool(OLD_ATARI_ID.fullmatch(name))
            raise ConnectXError(
                f"unknown game {name!r}; choose from {GAME_NAMES}{atari}"
            ) from error
        if options.opponent != SELF_PLAY:
            raise ConnectXError(f"{name} has one player, so it takes no --opponent")
        if options.reward:
            raise ConnectXError(f"--reward is for board games; {name} pays its own rewards")
        return game

    return GameEntry(name, make, (ONE_PLAYER, presets), nickname)


atari = functools.partial(one_player, presets=ATARI, maker="atari:make", extra="games")

GAMES = (
    GameEntry(CONNECTX, ConnectX.make, makes_agents=True),
    GameEntry(
        "tictactoe",
        TicTacToe.make,
        presets=(
            {"dqn": SMALL_NETWORK | {"width": 128, "final_epsilon": 0.3}},
            {"reinforce": SMALL_NETWORK},
            {"tabular": {"minutes": 0.2, "epsilon": 0.5, "games": 2048}},
        ),
        page=TicTacToePage,
    ),
    one_player("gridworld", {"tabular": {"minutes": 0.05}}, "gridworld:make"),
    one_player(
        "snake",
        {"dqn": {"discount": 0.95, "clip_errors": 100, "final_epsilon": 0.0, "lookahead": 5}},
        "snake:make",
    ),
    # Once the pole stays up, a memory without the early falls forgets what a fall looks like.
    one_player("CartPole-v1", {"dqn": {"memory": 3_000_000, "final_epsilon": 0.1, "lookahead": 5}}),
    one_player(
        "FlappyBird-v0",
        {"dqn": {"width": 128, "depth": 2, "final_epsilon": 0.002, "lookahead": 5}},
        "flappy_bird:make",
        extra="games",
        nickname="flappy-bird",
    ),
    atari("ALE/Breakout-v5", nickname="breakout"),
    atari("ALE/SpaceInvaders-v5", nickname="space-invaders"),
)
GAME_NAMES = ", ".join(game.nickname or game.name for game in GAMES) + ", or any Gymnasium id"


def entry_for(name: str) -> GameEntry:
    """A name that is not listed is taken for a Gymnasium id."""
    listed = (game for game in GAMES if name in (game.name, game.nickname or game.name))
    return next(listed, None) or (atari(name) if is_atari(name) else one_player(name, {}))


def is_atari(name: str) -> bool:
    """An old id such as Breakout-v4 looks like any other, so the emulator's list is asked."""
    if OLD_ATARI_ID.fullmatch(name):
        with contextlib.suppress(ImportError):
            import ale_py  # noqa: F401 (registers its games)
            import gymnasium

            return "AtariEnv" in str(getattr(gymnasium.registry.get(name), "entry_point", ""))
    return bool(ATARI_ID.fullmatch(name))
