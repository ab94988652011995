import json
import sys

import numpy as np
import pytest

import connectx
from connectx.games.connectx import ConnectX
from connectx.games.game import random_moves
from connectx.games.opponents import random_opponent
from connectx.games.rollouts import play_out
from connectx.matches.agents import player_of
from connectx.runtime.rules.board import board_shape
from connectx.runtime.rules.position import Position
from tests.helpers import metrics_of

BOARD = {"rows": 4, "columns": 4, "inarow": 3}
MODULE = """
import gymnasium
gymnasium.register("Mine-v0", "gymnasium.envs.toy_text:FrozenLakeEnv")
def edge(turn):
    return 100.0 * (turn.action == 0)
"""


@pytest.fixture
def users_module(project, monkeypatch):
    monkeypatch.setattr(sys, "path", [path for path in sys.path if path])
    (project / "my_ideas.py").write_text(MODULE)
    yield
    sys.modules.pop("my_ideas", None)
    sys.modules["gymnasium"].registry.pop("Mine-v0", None)


@pytest.mark.parametrize("opponent", [None, random_opponent])
def test_a_function_that_pays_by_outcome_pays_as_the_game_itself_does(opponent):
    def by_outcome(turn):
        new_stones = (turn.after != turn.before)[:, turn.action]
        assert turn.after[new_stones, turn.action][-1] == turn.mark
        return {"win": 1, "loss": -1}.get(turn.outcome, 0)

    def paid(reward):
        game = ConnectX(board_shape(3, 4, 3), opponent=opponent, reward=reward)
        rng = np.random.default_rng(0)
        with game.start(60, rng) as environment:
            turns = play_out(environment, lambda _, legal: random_moves(legal, rng))
            return np.concatenate([turn.step.rewards[:, : 1 if opponent else 2] for turn in turns])

    assert np.array_equal(paid(by_outcome), paid(None))
    assert set(paid(None).flat) == {-1, 0, 1}


def test_a_learner_seeks_the_users_reward_and_resumes_with_it(project):
    def train(rounds):
        given = {"reward": lambda turn: 100 * (turn.action == 3), "run": "r", "rounds": rounds}
        return connectx.train("tabular", opponent=lambda o: o.board.index(0), **BOARD, **given)

    first, run = train(1), train(20)
    assert first.metrics == run.metrics[:1]
    with player_of(run).seated(0) as choose:
        assert choose([Position(board_shape(**BOARD))]) == [3]
    with pytest.raises(connectx.ConnectXError, match="must be given again"):
        connectx.train(run="r", rounds=21)


@pytest.mark.usefixtures("users_module")
def test_commands_find_a_reward_and_a_game_in_the_current_folder(cli, refusal, project):
    tabular = ("train", "tabular", "--rounds", 1, "--games", 20)
    assert cli(*tabular, "--game", "tictactoe", "--reward", "my_ideas:edge", "--run", "./a")[0] == 0
    assert metrics_of(project / "a")[-1]["reward"] > 10
    name = json.loads(cli(*tabular, "--game", "my_ideas:Mine-v0", "--json")[1])["run"]
    assert name.startswith("build/runs/tabular-my_ideas-Mine-v0-")
    for flags, cause in [
        (["--game", "nowhere:Mine-v0"], "there is no module nowhere"),
        (["--game", "tictactoe", "--reward", "my_ideas:centre"], "has no function centre"),
        (["--game", "tictactoe", "--reward", "edge"], "as module:function"),
        (["--game", "snake", "--reward", "my_ideas:edge"], "is for board games"),
    ]:
        assert cause in refusal(*tabular, *flags)
