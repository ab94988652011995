import json
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from PIL import Image, ImageSequence

from connectx.games.game import GameOptions
from connectx.games.registry import entry_for
from connectx.games.snake import PATIENCE, Snake
from connectx.training.data.replay_buffer import ReplayBuffer
from connectx.training.runs.playback import Playback
from connectx.training.runs.run import Run

LEFT, STRAIGHT, RIGHT = range(3)


class Treadmill(gymnasium.Env):
    """Pays 5 a move for ever, and only a time limit stops it. Its actions are 7 and 8."""

    observation_space = gymnasium.spaces.Discrete(1)
    action_space = gymnasium.spaces.Discrete(2, start=7)

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, {7: 0.0, 8: 5.0}[action], False, False, {}


gymnasium.register("Treadmill-v0", Treadmill, max_episode_steps=2)


@pytest.fixture(autouse=True)
def short_glimpses(monkeypatch):
    monkeypatch.setattr("connectx.games.adapter.GLIMPSE_MOVES", 30)
    monkeypatch.setattr("connectx.games.scoring.FILM_FRAMES", 30)


def one_player_game(name):
    return entry_for(name).make(GameOptions(name))


def scores_of(folder, states):
    return Playback(Run.open(folder)).learned.scores(np.eye(states, dtype=np.float32)[:, None])


def test_gridworld_values_equal_value_iterations_and_are_drawn(cli, project):
    status, out, _ = cli("train", "tabular", "--game", "gridworld", "--rounds", 30, "--run", "./g")
    rewards, free = {(0, 2): 10, (1, 2): -10}, [0, 1, 3, 4, 6, 7, 8]
    values = np.zeros((3, 3, 4))
    for _, row, column, move in np.ndindex(20, 3, 3, 4):
        down, right = [(-1, 0), (0, 1), (1, 0), (0, -1)][move]
        cell = tuple(np.clip([row + down, column + right], 0, 2))
        values[row, column, move] = rewards.get(cell, 0.9 * values[cell].max())
    assert status == 0
    assert scores_of(project / "g", 9)[free] == pytest.approx(values.reshape(9, 4)[free], abs=1e-3)
    assert out.splitlines()[0].split() == ["→", "9.00", "|", "→", "10.00", "|", "goal"]


@pytest.mark.parametrize(
    ("flags", "value"),
    [
        (["tabular", "--rounds", 10], 10),
        (["dqn", "--rounds", 4, "--steps", 256, "--target-every", 32, "--clip-rewards"], 2),
    ],
)
def test_a_time_limit_is_not_the_end_and_scores_are_unclipped(cli, project, flags, value):
    extra = ["--lookahead", 1, "--learning-rate", 0.01] * (flags[0] == "dqn")
    cli("train", *flags, *extra, "--game", "Treadmill-v0", "--discount", 0.5, "--run", "./t")
    assert scores_of(project / "t", 1)[0] == pytest.approx([value / 2, value], abs=0.05)
    report = json.loads(cli("score", "./t", "--episodes", 7, "--json")[1])
    assert (report["trained"]["reward"]["mean"], report["trained"]["cut_short"]) == (10, 7)


def test_cartpole_is_learned_filmed_and_never_packed(cli, refusal, project):
    assert cli("train", "dqn", "--game", "CartPole-v1", "--rounds", 8, "--run", "pole")[0] == 0
    report = json.loads(cli("score", "pole", "--episodes", 10, "--json")[1])
    assert report["trained"]["reward"]["mean"] > 4 * report["random"]["reward"]["mean"]
    with Image.open(report["film"]) as film:
        milliseconds = [frame.info["duration"] for frame in ImageSequence.Iterator(film)]
    assert len(milliseconds) > 1  # equal frames are merged
    assert sum(milliseconds) == (1 + 30) * 20  # the start and each move, at CartPole's 50 a second
    assert "is a run of CartPole-v1" in refusal("pack", "pole")
    assert "the shipped weights" in cli("pack", "--style", "network")[1]


def test_tictactoe_never_loses_against_any_line_from_either_seat(cli, project):
    cli("train", "tabular", "--game", "tictactoe", "--rounds", 10, "--run", "./t")
    table = Playback(Run.open(project / "t")).learned
    lines = [{0, 1, 2}, {3, 4, 5}, {6, 7, 8}, {0, 3, 6}, {1, 4, 7}, {2, 5, 8}, {0, 4, 8}, {2, 4, 6}]

    def can_lose(ours, theirs, our_turn):
        free = sorted(set(range(9)) - ours - theirs)
        if any(line <= ours or line <= theirs for line in lines) or not free:
            return any(line <= theirs for line in lines)
        if not our_turn:
            return any(can_lose(ours, theirs | {cell}, True) for cell in free)
        key = sum(3**cell for cell in ours) + sum(2 * 3**cell for cell in theirs)
        scores = table.returns[table.rows_of(np.array([key]))[0], :, 0]
        return can_lose(ours | {max(free, key=scores.__getitem__)}, theirs, False)

    assert not can_lose(set(), set(), True)
    assert not can_lose(set(), set(), False)


def test_snake_senses_eats_dies_and_is_timed_out():
    snake = Snake()
    snake.reset(seed=0)
    snake.food = (9, 11)
    assert snake.senses().tolist() == [0, 0, 0, 0, 1, 0, 0, 1, 1, 0, 0]
    assert [snake.step(move)[1] for move in (STRAIGHT, LEFT)] == [0, 10]
    snake.food = (19, 19)
    circling = [snake.step(RIGHT)[1:4] for _ in range(PATIENCE)]  # chasing its tail is safe
    assert circling == [(0, False, False)] * (PATIENCE - 1) + [(0, False, True)]
    for _ in range(9):
        senses, *_ = snake.step(STRAIGHT)
    assert senses[:3].tolist() == [0, 1, 0]
    _, reward, dead, _, info = snake.step(STRAIGHT)
    assert (reward, dead, info) == (-10, True, {"score": 1})


def test_every_countable_observation_gets_its_own_key():
    game = one_player_game("Blackjack-v1")
    hands = [(total, dealer, ace) for total in range(32) for dealer in range(11) for ace in (0, 1)]
    keys = game.features(np.array(list(map(game.state_of, hands)))) @ game.key_places()
    assert len(set(keys)) == len(hands)


def test_breakout_serves_itself_and_its_replay_is_small_and_exact():
    pytest.importorskip("ale_py")
    rng, seen, lives_lost = np.random.default_rng(0), [], 0
    with one_player_game("ALE/Breakout-v5").start(1, rng) as environment:
        replay, rows = ReplayBuffer(40_000, environment), []
        for _ in range(200):
            seen.append(environment.states()[0])
            rows.append(replay.newest[0])
            step = environment.step(np.zeros(1, int))  # never FIRE
            replay.record(np.zeros(1, int), step, environment)
            lives_lost += step.signs[0] == 0
            environment.restart(step.ended)
            replay.begin(environment, np.flatnonzero(step.ended))
    assert lives_lost > 5  # more than one game's
    assert np.shape(seen) == (200, 4, 84, 84)
    assert np.array_equal(replay.states(np.zeros(200, int), np.array(rows)), seen)
    features = environment.game.features(np.array(seen))
    assert np.array_equal(features, np.moveaxis(seen, 1, -1))
    assert sum(column.nbytes for column in replay.columns().values()) < 400e6


def test_a_console_that_is_never_freed_exits_quietly():
    pytest.importorskip("ale_py")
    code = (
        "import ctypes; from connectx.games.atari import make;"
        "ctypes.pythonapi.Py_IncRef(ctypes.py_object(make('ALE/Breakout-v5', None)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("game", "package"), [("space-invaders", "ale_py"), ("flappy-bird", "flappy_bird_gymnasium")]
)
def test_the_extra_games_train(cli, project, game, package):
    pytest.importorskip(package)
    small = ("--games", 2, "--warm-up", 16, "--steps", 4, "--burst", 2, "--memory", 200)
    status, out, _ = cli("train", "dqn", "--game", game, "--rounds", 1, *small, "--json")
    result = json.loads(out)
    assert (status, result["loss"] > 0) == (0, True)
    assert (project / result["run"] / "play.gif").exists()


@pytest.mark.parametrize(
    ("module", "flags", "extra"),
    [
        ("ale_py", ["--game", "breakout"], "games"),
        ("flappy_bird_gymnasium", ["--game", "flappy-bird"], "games"),
        ("ray", ["--cluster", "127.0.0.1:1"], "ray"),
    ],
)
def test_a_missing_extra_gives_the_install_command(project, module, flags, extra):
    code = f"import sys, connectx.cli as c; sys.modules[{module!r}] = None; sys.exit(c.main())"
    command = [sys.executable, "-c", code, "train", "dqn", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert f'pip install ".[{extra}]"' in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["dqn", "--game", "chess"], "unknown game 'chess'"),
        (["dqn", "--game", "no such/game!"], "unknown game"),
        (["dqn", "--game", "Pendulum-v1"], "continuous actions"),
        (["tabular", "--game", "CartPole-v1"], "states that can be counted"),
        (["alphazero", "--game", "snake"], "alphazero learns only connectx"),
        (["dqn", "--game", "snake", "--opponent", "random"], "takes no --opponent"),
        (["dqn", "--game", "snake", "--rows", 5], "only for connectx"),
        (["dqn", "--game", "snake", "--architecture", "conv"], "has no image"),
        (["dqn", "--game", "tictactoe", "--opponent", "negamax"], "self or random"),
    ],
)
def test_a_game_that_cannot_be_learned_gets_one_line(refusal, project, arguments, cause):
    assert cause in refusal("train", *arguments)
    assert list(project.rglob("*.*")) == []


@pytest.mark.parametrize("name", ["Breakout-v4", "ALE/Backgammon-v5"])
def test_old_atari_ids_and_games_without_a_noop_start(name):
    pytest.importorskip("ale_py")
    assert one_player_game(name).input_shape == (84, 84, 4)


def test_a_film_that_cannot_be_saved_does_not_withhold_the_score(cli, project):
    cli("train", "tabular", "--game", "gridworld", "--rounds", 9, "--run", "./g")
    (project / "g/play.gif").unlink()
    (project / "g/play.gif").mkdir()
    status, out, err = cli("score", "./g", "--json")
    assert (status, json.loads(out)["film"]) == (0, None)
    assert json.loads(out)["trained"]["reward"]["mean"] == 10
    assert "cannot write g/play.gif" in err
