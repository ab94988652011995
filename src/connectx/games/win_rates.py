"""How often a policy beats one of the fast opponents at a board game."""

from dataclasses import replace

import numpy as np

from connectx.games.boards import BoardGame
from connectx.games.game import Payoff, Scorer
from connectx.games.opponents import FAST_OPPONENTS
from connectx.games.scoring import greedy, play_episodes

MATCH_GAMES, MATCH_GAMES_INTERPRETED = 200, 10


def win_rate(game: BoardGame, scores: Scorer, opponent: str) -> float:
    """From both seats, always playing the best-scored move."""
    match = replace(game, payoff=Payoff(win=1, loss=0), opponent=FAST_OPPONENTS[opponent])
    games = MATCH_GAMES if game.shape.fits_word else MATCH_GAMES_INTERPRETED
    return float(play_episodes(match, greedy(scores), games, seed=0).rewards.mean())


def chance_win_rate(game: BoardGame, opponent: str) -> float:
    rng = np.random.default_rng(1)
    return win_rate(game, lambda states: rng.random((len(states), game.actions)), opponent)
