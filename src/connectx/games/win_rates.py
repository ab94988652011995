"""How often a policy beats one of the fast opponents at a board game, and how often it draws."""

from dataclasses import replace

import numpy as np

from connectx.games.boards import BoardGame
from connectx.games.game import Payoff, Scorer
from connectx.games.opponents import FAST_OPPONENTS
from connectx.games.scoring import greedy, play_episodes

MATCH_GAMES, MATCH_GAMES_INTERPRETED = 200, 10


def match_rates(game: BoardGame, scores: Scorer, opponents: list[str]) -> dict[str, float]:
    """From both seats, always playing the best-scored move."""
    games, rates = MATCH_GAMES if game.shape.compiles else MATCH_GAMES_INTERPRETED, {}
    for name in opponents:
        match = replace(game, payoff=Payoff(), opponent=FAST_OPPONENTS[name], reward=None)
        results = play_episodes(match, greedy(scores), games, seed=0).rewards
        rates[f"wins_{name}"] = float((results > 0).mean())
        rates[f"draws_{name}"] = float((results == 0).mean())
    return rates


def chance_rates(game: BoardGame, opponents: list[str]) -> dict[str, float]:
    rng = np.random.default_rng(1)
    rates = match_rates(game, lambda states: rng.random((len(states), game.actions)), opponents)
    return {f"chance_{name}": rate for name, rate in rates.items()}
