"""Scoring a policy over whole episodes, with the game's own unclipped rewards, and filming it."""

import itertools
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from connectx.games.game import Game, Scorer, best_moves
from connectx.games.rollouts import Policy, Tally, play_out
from connectx.system.files import replacing

GAMES_AT_ONCE = 200
CONSOLES_AT_ONCE = 16
FILM_FRAMES, FILM_PIXELS = 600, 320


class Episodes(NamedTuple):
    rewards: np.ndarray
    points: np.ndarray  # NaN if the game keeps no score of its own
    cut_short: int  # by a time limit


def greedy(scores: Scorer) -> Policy:
    return lambda states, legal: best_moves(scores(states), legal)


def play_episodes(
    game: Game, choose: Policy, count: int, seed: int, most_moves: int | None = None
) -> Episodes:
    rng, size = np.random.default_rng(seed), CONSOLES_AT_ONCE if game.has_pixels else GAMES_AT_ONCE
    rewards, points, cut_short = [], [], 0
    for start in range(0, count, size):
        tally = Tally(games := min(size, count - start))
        with game.start(games, rng) as environment:
            for number, (*_, step) in enumerate(play_out(environment, choose), 1):
                ended = step.ended | (number == most_moves)
                tally.count_and_drop(step._replace(ended=ended))
                points += environment.points()[ended].tolist()
                cut_short += int(np.count_nonzero(step.signs[ended]))
                if number == most_moves:
                    break
        rewards += tally.finished
    return Episodes(np.array(rewards), np.array(points), cut_short)


def save_film(game: Game, choose: Policy, seed: int, path: Path) -> bool:
    """The start of one episode as a GIF. False if the game cannot be drawn."""
    from PIL import Image

    for driver in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):  # pygame would look for a screen
        os.environ.setdefault(driver, "dummy")
    with game.start(1, np.random.default_rng(seed), filmed=True) as environment:
        if (first := environment.picture()) is None:
            return False
        frames = [Image.fromarray(first)]
        for _ in itertools.islice(play_out(environment, choose), FILM_FRAMES):
            frames.append(Image.fromarray(np.asarray(environment.picture())))
    for frame in frames:
        frame.thumbnail((FILM_PIXELS, FILM_PIXELS), Image.Resampling.NEAREST)
    films = [frame.quantize(method=Image.Quantize.FASTOCTREE) for frame in frames]
    milliseconds = max(1000 // game.frames_a_second, 20)  # browsers slow down anything quicker
    with replacing(path) as draft:
        films[0].save(draft, save_all=True, append_images=films[1:], duration=milliseconds, loop=0)
    return True
