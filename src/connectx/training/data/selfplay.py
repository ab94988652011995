"""Games played by tree search, as examples for a policy and a value. This runs in the workers."""

from typing import NamedTuple

import numpy as np

from connectx.games.boards import BoardGame
from connectx.games.game import random_moves
from connectx.games.rollouts import Turn, play_out, total_rewards, with_ended
from connectx.runtime.network.network import Network
from connectx.training.data.gumbel import CachedEvaluator, GumbelSearch, SearchResult

# Random moves take play off its favourite lines: most at the start, and a few at any time.
RANDOM_MOVE_RATE, RANDOM_OPENING_RATE, OPENING_PLIES = 0.04, 0.35, 8
TRACE = 0.7  # how much of a value target comes from later in the game (the lambda of TD)


class Examples(NamedTuple):
    examples: np.ndarray
    rewards: list[float]


def example_fields(game: BoardGame) -> np.dtype:
    state = game.states_of(game.empty_boards(1))[0]
    fields = [("state", np.uint8, state.shape), ("policy", np.float16, game.actions)]
    return np.dtype([*fields, ("value", np.float16)])


def play_by_search(
    game: BoardGame, network: Network, games: int, simulations: int, seed: list[int]
) -> Examples:
    rng = np.random.default_rng(seed)
    evaluator = CachedEvaluator(network.evaluate, like=game.empty_boards(1))
    results: list[SearchResult] = []

    def choose(states: np.ndarray, legal: np.ndarray) -> np.ndarray:
        positions = game.positions(states)
        results.append(GumbelSearch(positions, evaluator, simulations).run(rng))
        rates = np.where(positions.plies < OPENING_PLIES, RANDOM_OPENING_RATE, RANDOM_MOVE_RATE)
        return np.where(rng.random(len(legal)) < rates, random_moves(legal, rng), results[-1].moves)

    with game.start(games, rng) as environment:
        turns = list(play_out(environment, choose))
    examples = np.zeros(sum(len(turn.moves) for turn in turns), example_fields(game))
    examples["state"] = np.concatenate([turn.states for turn in turns])
    examples["policy"] = np.concatenate([result.policies for result in results])
    examples["value"] = value_targets(turns, results)
    return Examples(examples, total_rewards(turns))


def value_targets(turns: list[Turn], results: list[SearchResult]) -> np.ndarray:
    """The search's value, mixed with what followed if the move played was the search's own."""
    targets = [np.zeros(0)]
    for turn, result in zip(reversed(turns), reversed(results), strict=True):
        step = turn.step
        outcome = step.rewards[:, 0] + step.signs * with_ended(targets[-1], step)
        trace = TRACE * (turn.moves == result.moves)
        targets.append(trace * outcome + (1 - trace) * result.values)
    return np.concatenate(targets[::-1])
