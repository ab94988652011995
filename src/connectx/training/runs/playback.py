"""Playing a run of a game other than ConnectX: its score, its film and its policy."""

import dataclasses
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.games.boards import BoardGame, Payoff
from connectx.games.game import Game, random_moves
from connectx.games.opponents import random_opponent
from connectx.games.registry import GRIDWORLD
from connectx.games.scoring import Episodes, greedy, play_episodes, save_film
from connectx.models.loading import load_model
from connectx.models.store import find_model, holds_table
from connectx.settings import CONNECTX
from connectx.system.files import failure_only_noted
from connectx.training.learners.base import Brain
from connectx.training.learners.q_table import Table
from connectx.training.learners.trainable import NetworkBrain
from connectx.training.runs.run import Run
from connectx.training.runs.stage import game_for

FILM_FILE = "play.gif"


def load_brain(run: Run) -> tuple[Game, Brain]:
    """A board game comes with a random opponent, and pays 1, 0 or -1."""
    if run.settings.game == CONNECTX:
        raise ConnectXError(f"{run.folder} is a ConnectX run; use `connectx arena` or `grade`")
    game, folder = game_for(run.settings), find_model(run.folder.absolute())
    if isinstance(game, BoardGame):
        game = dataclasses.replace(game, payoff=Payoff(), opponent=random_opponent)
    if holds_table(folder):
        return game, Table.from_run(game, str(folder))
    return game, NetworkBrain(load_model(folder), game)


def score_run(run: Run, episodes: int, seed: int) -> dict[str, Any]:
    """Always playing its best move, beside a player that moves at random."""
    game, brain = load_brain(run)
    rng, metrics = np.random.default_rng(seed), run.metrics()
    players = {"trained": greedy(brain.scores), "random": lambda _, legal: random_moves(legal, rng)}
    return {
        "game": run.settings.game,
        "learner": run.learner,
        "trained_seconds": metrics[-1]["seconds"] if metrics else 0,
        "trained_moves": sum(row.get("moves", 0) for row in metrics),
        "episodes": episodes,
    } | {name: summary(play_episodes(game, p, episodes, seed)) for name, p in players.items()}


def summary(played: Episodes) -> dict[str, Any]:
    def spread(values: np.ndarray) -> dict[str, float] | None:
        if np.isnan(values).any():
            return None
        error = values.std(ddof=1) / len(values) ** 0.5 if len(values) > 1 else 0.0
        return {"mean": values.mean(), "error": error, "low": values.min(), "high": values.max()}

    rewards, points = spread(played.rewards), spread(played.points)
    return {"reward": rewards, "score": points, "cut_short": played.cut_short}


def film_run(run: Run, seed: int = 0) -> bool:
    game, brain = load_brain(run)
    with failure_only_noted():
        return save_film(game, greedy(brain.scores), seed, run.folder / FILM_FILE)
    return False


def policy_drawing(run: Run) -> str | None:
    """For a game small enough to show whole."""
    if run.settings.game != GRIDWORLD:
        return None
    from connectx.games.gridworld import SIDE, draw_policy

    every_state = np.eye(SIDE * SIDE, dtype=np.float32)[:, None]
    return draw_policy(load_brain(run)[1].scores(every_state))
