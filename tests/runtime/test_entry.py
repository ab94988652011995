"""The packed file itself, loaded as Kaggle loads it."""

import random
from types import SimpleNamespace

import pytest

from benchmarks.peer import peer_scores
from connectx.evaluation.harness import configuration_of, kaggle_environments, observation_of
from connectx.evaluation.sandbox import Conditions, Sandbox
from connectx.runtime.board import LADDER
from connectx.runtime.position import Position
from tests.helpers import after, load_agent

WIN_IN_ONE = observation_of(after("121212"))
BROKEN_NUMBA = "import numba\nnumba.njit = lambda *a, **k: 1 / 0\n"


def win_against_perfect_defence(sandbox):
    rng, position, moves = random.Random(0), Position(LADDER), []
    while not position.is_over:
        if position.mark == 1:
            moves.append(sandbox.act(observation_of(position), configuration_of(LADDER)))
        else:
            scores = peer_scores(moves)
            moves.append(rng.choice([m for m in scores if scores[m] == max(scores.values())]))
        position = position.play(moves[-1])
    return position.is_lost and position.mark == 2


def test_it_beats_perfect_defence_with_no_fallback(packed):
    with Sandbox(packed["perfect"].encode(), 0, Conditions()) as sandbox:
        assert win_against_perfect_defence(sandbox)
    assert sandbox.log_lines == []


@pytest.mark.parametrize(
    ("prelude", "conditions", "excuse"),
    [
        ("", Conditions(numba=False), "ModuleNotFoundError"),
        (BROKEN_NUMBA, Conditions(), "ZeroDivisionError"),
        ("", Conditions(act_timeout=1, bank=0), "no time to compile"),
    ],
    ids=["numba missing", "numba failing", "empty bank"],
)
def test_it_plays_on_without_numba_and_says_so(packed, prelude, conditions, excuse):
    with Sandbox((prelude + packed["perfect"]).encode(), 0, conditions) as sandbox:
        for moves in ("", "4453", "4444443333", "2552322211116677"):
            scores = peer_scores([int(column) - 1 for column in moves])
            move = sandbox.act(observation_of(after(moves)), configuration_of(LADDER))
            assert (scores[move] > 0) == (max(scores.values()) > 0)
    assert excuse in sandbox.log_lines[0]


@pytest.mark.parametrize("style", ["search", "network"])
def test_it_takes_what_scoring_scripts_pass(packed, style):
    agent, bare = load_agent(packed[style]), {k: WIN_IN_ONE[k] for k in ("board", "mark")}
    sizes = {"rows": 6, "columns": 7, "inarow": 4}
    for arguments in (
        (bare, sizes),
        (SimpleNamespace(**bare), SimpleNamespace(**sizes)),
        (bare, None),
    ):
        move = agent(*arguments)
        assert (move, type(move)) == (0, int)


def test_any_failure_still_gives_a_legal_move(packed, capsys):
    assert load_agent(packed["network"])({"board": [1, 2, 0, 0], "mark": 1}, None) == 2
    assert "fallback" in capsys.readouterr().err


def test_kaggles_own_loader_plays_it_from_a_path(packed, tmp_path):
    path = tmp_path / "submission.py"
    path.write_text(packed["network"])
    environment = kaggle_environments().make("connectx")
    random.seed(0)
    environment.run(["random", str(path)])
    assert [(seat.status, seat.reward) for seat in environment.state] == [("DONE", -1), ("DONE", 1)]


def test_loading_it_again_reuses_the_player(packed):
    styles = [load_agent(packed["network"]).__globals__["load_style"]() for _ in range(2)]
    assert styles[0] is styles[1]
