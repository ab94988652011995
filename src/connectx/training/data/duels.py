"""Whole games against one real agent, for what they show of it. This runs in the workers."""

import random

import numpy as np

from connectx.errors import ConnectXError
from connectx.matches.players import ModelPlayer, Player
from connectx.matches.referee import EMPTY_BOARD, play_games
from connectx.models.store import shipped_network
from connectx.notation import positions_along
from connectx.runtime.defence.forecast import Defence
from connectx.runtime.rules.board import LADDER
from connectx.training.data.scouting import sightings_in


def duel(defence: Defence, opponent: Player, rival: int, games: int, seed: list[int]) -> np.ndarray:
    """The opponent moves first, and is loaded afresh for each game."""
    defender = ModelPlayer("the defence", shipped_network(), "perfect", defence)
    rng, sightings = random.Random(str(seed)), []
    for _ in range(games):
        (game,) = play_games((opponent, defender), [EMPTY_BOARD], rng.getrandbits(31))
        if game.forfeit:
            raise ConnectXError(f"{opponent.name} forfeited: {game.forfeit.cause}")
        sightings.append(sightings_in((positions_along(game.moves, LADDER), game.moves, 0, rival)))
    return np.concatenate(sightings)
