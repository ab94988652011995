"""A plain function plays as it does in kaggle-environments, and forfeits as a file does."""

import functools
import random
import sys
import threading
import time

import numpy as np
import pytest

from connectx.errors import ConnectXError
from connectx.matches.forfeits import Forfeit
from connectx.matches.kaggle_env import kaggle_environments
from connectx.matches.players import load_player
from connectx.matches.referee import EMPTY_BOARD, play_games
from connectx.matches.runner import Conditions
from connectx.system.jobs import Workers
from tests.helpers import after

FIRST_COLUMN_FULL = after("111111")


def leftmost(observation):
    return observation["board"].index(0)


def scribbler(observation, configuration, shift=0):
    print("thinking")
    free = [column for column in range(configuration.columns) if not observation.board[column]]
    observation.board.clear()
    return free[(observation.step + observation.mark + shift) % len(free)]


def play(*agents, seed=0):
    with Workers() as workers:
        players = tuple(map(load_player, agents))
        return workers.start(play_games, players, [EMPTY_BOARD], seed).result()[0]


def test_a_game_goes_as_in_kaggles_environment(capsys):
    agents = [functools.partial(scribbler, shift=2), leftmost]
    steps = kaggle_environments().make("connectx").run(agents)
    assert play(*agents).moves == [step[ply % 2].action for ply, step in enumerate(steps[1:])]
    assert "thinking" not in capsys.readouterr().out


@pytest.mark.usefixtures("real_workers")
def test_a_notebooks_function_and_a_lambda_reach_the_workers():
    notebook = {"__name__": "__main__"}
    exec("COLUMN = 3\ndef agent(obs, config): return COLUMN", notebook)
    assert play(notebook["agent"], lambda obs: 0).moves == [3, 0, 3, 0, 3, 0, 3]


def test_a_seed_reproduces_its_choices():
    def dice(observation):
        free = [column for column in range(7) if not observation.board[column]]
        return free[(random.randrange(7) + np.random.randint(7)) % len(free)]

    assert play(dice, dice).moves == play(dice, dice).moves != play(dice, dice, seed=5).moves


@pytest.mark.parametrize(
    ("kind", "agent"),
    [
        ("illegal column", lambda obs: 0),
        ("wrong type", lambda obs: np.int64(3)),
        ("None", lambda obs: None),
        ("exception", lambda obs: 1 // 0),
        ("exit", lambda obs: sys.exit()),
        ("hang", lambda obs: time.sleep(1.01) or 3),
    ],
)
def test_its_faults_are_forfeits(kind, agent):
    player = load_player(agent, conditions=Conditions(act_timeout=1, bank=0))
    with player.seated(0) as choose, pytest.raises(Forfeit) as caught:
        choose([FIRST_COLUMN_FULL])
    assert (caught.value.kind, caught.value.board) == (kind, FIRST_COLUMN_FULL.to_board())
    assert "functions.py" not in caught.value.traceback.replace("test_functions.py", "")


def test_one_that_cannot_be_pickled_plays_only_here():
    lock = threading.Lock()

    def locked(observation):
        with lock:
            return 3

    with load_player(locked).seated(0) as choose:
        assert choose([FIRST_COLUMN_FULL]) == [3]
    with pytest.raises(ConnectXError, match="locked uses something that cannot be sent"):
        play(locked, "random")
