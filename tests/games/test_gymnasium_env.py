import subprocess
import sys
import warnings
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

import connectx
from connectx.models.backend import keras
from connectx.runtime.network.encoding import LAYOUTS, PLANES
from tests.helpers import kaggle_rules, shapes

ENV_ID = "connectx:ConnectX-v0"
PAY = {None: 0, "draw": 0, "win": 1, "loss": -1, "illegal": -1}


def leftmost(observation, configuration):
    return observation.board.index(0)


def kaggle_turn(board, action, mark, config):
    """The board and outcome after that move and `leftmost`'s reply, by Kaggle's own rules."""
    rules, board = kaggle_rules(), list(board)
    if board[action]:
        return board, "illegal"
    for mover, outcome in ((mark, "win"), (3 - mark, "loss")):
        column = action if mover == mark else board.index(0) % config.columns
        rules.play(board, column, mover, config)
        if rules.is_win(board, column, mover, config):
            return board, outcome
        if all(board):
            return board, "draw"
    return board, None


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"opponent": leftmost, "seat": 2, "layout": "raw-mark", "reward": lambda turn: 0.5},
        {"opponent": "shipped", "layout": "signed,by-column", "render_mode": "rgb_array"},
        {"rows": 9, "columns": 12, "inarow": 5, "layout": "tactical-lines"},
    ],
)
def test_it_passes_gymnasiums_checker_without_a_warning(options):
    with warnings.catch_warnings(action="error"), gymnasium.make(ENV_ID, **options) as env:
        check_env(env.unwrapped)


@settings(max_examples=20)
@given(shapes(9), st.sampled_from([None, 1, 2]), st.sampled_from(["sync", "vector_entry_point"]))
def test_single_and_vectorised_games_follow_kaggles_rules(shape, seat, mode):
    config, told, rng = SimpleNamespace(**shape._asdict()), [], np.random.default_rng(0)

    def reward(turn):
        told.append((*(np.ravel(part).tolist() for part in turn[:3]), *turn[3:]))
        return PAY[turn.outcome] + 10

    sizes = {"rows": shape.rows, "columns": shape.columns, "inarow": shape.inarow}
    options = {"opponent": leftmost, "layout": "raw", "seat": seat, **sizes}
    plain, shaped = (
        gymnasium.make_vec(ENV_ID, 3, mode, reward=r, **options) for r in (None, reward)
    )
    (seen, info), ended = plain.reset(seed=0), [False] * 3
    shaped.reset(seed=0)
    for _ in range(25):
        boards, actions = seen.reshape(3, -1).astype(int), rng.integers(shape.columns, size=3)
        assert np.array_equal(info["action_mask"], boards[:, : shape.columns] == 0)
        was_over, (seen, paid, ended, cut, info) = ended, plain.step(actions)
        bonus, expected_turns = shaped.step(actions)[1] - paid, []
        for game, (board, action) in enumerate(zip(boards.tolist(), actions, strict=True)):
            now, mark = seen[game].ravel().tolist(), 1 + np.count_nonzero(board) % 2
            if was_over[game]:
                assert (sum(now) <= 1, paid[game], bonus[game], ended[game]) == (True, 0, 0, False)
                continue
            after, outcome = kaggle_turn(board, action, mark, config)
            assert (now, paid[game], ended[game]) == (after, PAY[outcome], outcome is not None)
            assert bonus[game] == 10
            assert mark == (seat or mark) or 1 in (shape.inarow, shape.cells)
            expected_turns.append((board, [action], after, mark, outcome))
        assert (told, cut.any()) == (expected_turns, False)
        told.clear()


def test_by_default_both_seats_are_played_and_the_opponent_is_random():
    env, envs = gymnasium.make(ENV_ID), gymnasium.make_vec(ENV_ID, 700)
    env.reset(seed=0)
    for starts in (np.array([env.reset()[0] for _ in range(700)]), envs.reset(seed=0)[0]):
        assert starts[:, -1, :, 1].sum(axis=0) == pytest.approx([50] * 7, abs=25)
        assert not starts[..., 0].any()


@pytest.mark.parametrize("layout", [*LAYOUTS, "+".join(PLANES)])
def test_observations_are_what_encode_gives_and_stay_in_their_space(layout):
    envs, raws = (gymnasium.make_vec(ENV_ID, 50, layout=each) for each in (layout, "raw"))
    mask = envs.reset(seed=1)[1]["action_mask"]
    raws.reset(seed=1)
    envs.action_space.seed(0)
    for _ in range(15):
        actions = envs.action_space.sample(mask=tuple(mask | ~mask.any(axis=1, keepdims=True)))
        (seen, *_, info), boards = envs.step(actions), raws.step(actions)[0][..., 0]
        assert seen in envs.observation_space
        assert np.array_equal(seen, connectx.encode(boards, layout))
        mask = info["action_mask"]


def test_an_untrained_model_is_an_opponent_if_its_layout_is_given():
    model = keras.Sequential([keras.Input((42,)), keras.layers.Dense(7)])
    model.set_weights([np.zeros((42, 7)), np.eye(7)[5]])
    env = gymnasium.make(ENV_ID, opponent=model, input="signed", layout="raw", seat=2)
    assert np.argwhere(env.reset()[0]).tolist() == [[5, 5, 0]]


def test_gymnasiums_vector_wrappers_count_its_episodes():
    envs = gymnasium.make_vec(ENV_ID, 2, opponent=leftmost, seat=1, render_mode="ansi")
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(envs)
    envs.reset()
    *_, info = [envs.step(np.array([3, 3])) for _ in range(9)][-1]
    assert (info["episode"]["r"].tolist(), info["episode"]["l"].tolist()) == ([1, 1], [4, 4])
    assert envs.render()[1].splitlines()[-2] == "O . . X . . ."


@pytest.mark.parametrize("imports", ["gymnasium", "connectx, gymnasium", "gymnasium, connectx"])
def test_it_is_registered_whichever_is_imported_first(imports):
    name = "ConnectX-v0" if "connectx" in imports else ENV_ID
    code = f"import {imports}; print(gymnasium.envs.registration._find_spec({name!r}).id)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "ConnectX-v0\n"


def started(make, *arguments, **options):
    env = make(ENV_ID, *arguments, **options)
    env.reset()
    return env


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gymnasium.make(ENV_ID, oponent="negamax"), "no setting 'oponent'"),
        (lambda: gymnasium.make(ENV_ID, opponent=3), "agent must be"),
        (lambda: gymnasium.make(ENV_ID, layout="plane"), "layout must be one of"),
        (lambda: gymnasium.make(ENV_ID, seat=0), "from 1 to 2"),
        (lambda: gymnasium.make(ENV_ID, reward=1), "reward must be a function"),
        (lambda: started(gymnasium.make).step(-1), "a column from 0 to 6, not -1"),
        (lambda: started(gymnasium.make).step(1.0), "a column from 0 to 6, not 1.0"),
        (lambda: started(gymnasium.make, reward=lambda _: None).step(0), "number, not None"),
        (lambda: started(gymnasium.make, reward=lambda a, b: 0).step(0), "take one argument"),
        (lambda: started(gymnasium.make, opponent=lambda o, c: 9).step(0), "forfeited"),
        (lambda: started(gymnasium.make_vec, 2).step([0, 7]), "a column from 0 to 6"),
        (lambda: started(gymnasium.make_vec, 2).step([0]), "give 2 actions"),
        (lambda: gymnasium.make_vec(ENV_ID, 2).step([0, 0]), "call reset"),
    ],
)
def test_bad_input_raises_our_error(project, call, cause):
    with pytest.raises(connectx.ConnectXError, match=cause):
        call()
