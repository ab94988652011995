"""From a run's settings to the game that it plays, with its opponent and rewards."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from connectx.errors import ConnectXError
from connectx.games import tictactoe
from connectx.games.boards import BoardGame, Reply
from connectx.games.game import Game
from connectx.games.opponents import FAST_OPPONENTS
from connectx.games.registry import one_player_game
from connectx.matches.forfeits import Forfeit
from connectx.matches.players import Player, load_player
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.settings import CONNECTX
from connectx.training.learners.base import SELF_PLAY, RunSettings


@dataclass(frozen=True)
class AgentOpponent:
    """One copy of the agent moves in all the games, so it must not count on remembering any."""

    player: Player

    @contextlib.contextmanager
    def __call__(self, rng: np.random.Generator) -> Iterator[Reply]:
        def reply(boards: Batch) -> np.ndarray:
            try:
                return np.array(choose(boards.positions()))
            except Forfeit as forfeit:
                raise ConnectXError(f"{self.player.name} forfeited: {forfeit.cause}") from forfeit

        with self.player.seated(int(rng.integers(2**31)), one_game=False) as choose:
            yield reply


def game_for(settings: RunSettings) -> Game:
    name = getattr(settings, "opponent", SELF_PLAY)
    if settings.game == CONNECTX:
        opponent = FAST_OPPONENTS.get(name)
        if not opponent and name != SELF_PLAY:
            opponent = AgentOpponent(load_player(name))
        return BoardGame(settings.shape, settings.payoff, opponent)
    if settings.shape != LADDER or vars(settings).get("input"):
        raise ConnectXError("--rows, --columns, --inarow and --input are only for connectx")
    if settings.game == tictactoe.NAME:
        if name not in (SELF_PLAY, "random"):
            raise ConnectXError(f"--opponent for tictactoe is self or random, not {name!r}")
        opponent = FAST_OPPONENTS.get(name)
        return BoardGame(tictactoe.SHAPE, settings.payoff, opponent, tictactoe.FreeBatch)
    game = one_player_game(settings.game)
    if name != SELF_PLAY:
        raise ConnectXError(f"{settings.game} has one player, so it takes no --opponent")
    return game
