"""Playing a run of a game other than ConnectX: its score, its film and its policy."""

from pathlib import Path
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.games.game import Learned, random_moves
from connectx.games.registry import entry_for
from connectx.games.scoring import Episodes, greedy, play_episodes, save_film
from connectx.models.loading import load_model
from connectx.models.store import find_model, holds_table
from connectx.system.files import failure_only_noted
from connectx.training.learners.q_table import QTable
from connectx.training.learners.trainable import TrainableNetwork
from connectx.training.runs.comparison import spread
from connectx.training.runs.run import Run

FILM_FILE = "play.gif"


class Playback:
    learned: Learned

    def __init__(self, run: Run) -> None:
        if entry_for(run.settings.game).makes_agents:
            raise ConnectXError(f"{run.folder} is a ConnectX run; use `connectx arena` or `grade`")
        self.run, self.game = run, run.settings.make_game(with_own_reward=False).for_scoring()
        if holds_table(folder := find_model(run.folder.absolute())):
            self.learned = QTable.from_run(self.game, str(folder))
        else:
            self.learned = TrainableNetwork(load_model(folder), self.game)

    def score(self, episodes: int, seed: int) -> dict[str, Any]:
        """Always playing its best move, beside a player that moves at random."""
        rng, metrics = np.random.default_rng(seed), self.run.metrics()
        policies = {
            "trained": greedy(self.learned.scores),
            "random": lambda _, legal: random_moves(legal, rng),
        }
        return {
            "game": self.run.settings.game,
            "learner": self.run.learner,
            "trained_seconds": metrics[-1]["seconds"] if metrics else 0,
            "trained_moves": int(sum(row.get("moves", 0) for row in metrics)),
            "episodes": episodes,
        } | {k: summary(play_episodes(self.game, p, episodes, seed)) for k, p in policies.items()}

    def film(self, seed: int = 0) -> Path | None:
        """None if the game cannot be drawn, or the film cannot be saved."""
        path = self.run.folder / FILM_FILE
        with failure_only_noted():
            return path if save_film(self.game, greedy(self.learned.scores), seed, path) else None
        return None

    def drawing(self) -> str | None:
        return self.game.draw_policy(self.learned.scores)


def summary(played: Episodes) -> dict[str, Any]:
    def with_error(values: np.ndarray) -> dict[str, float]:
        error = values.std(ddof=1) / len(values) ** 0.5 if len(values) > 1 else 0.0
        return spread(values.tolist()) | {"error": error}

    points = None if np.isnan(played.points).any() else with_error(played.points)
    return {"reward": with_error(played.rewards), "score": points, "cut_short": played.cut_short}
