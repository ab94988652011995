"""The packed file itself, loaded as Kaggle loads it."""

import base64
import ctypes
import io
import itertools
import os
import random
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from connectx.matches.kaggle_env import configuration_of, kaggle_environments, observation_of
from connectx.matches.runner import Conditions
from connectx.matches.sandbox import Sandbox
from connectx.runtime.process_tuning import blas_thread_controls
from connectx.runtime.rules.board import LADDER, board_shape
from connectx.runtime.rules.position import Position
from support.bitbully_peer import peer_scores
from tests.helpers import (
    after,
    load_agent,
    minimax_scores,
    needs_x86_linux,
    random_position,
    sign,
)

WIN_IN_ONE = observation_of(after("121212"))
ALL_IS_WELL = ["connectx solver: machine code"]
FULL_BANK = {"remainingOverageTime": 60}
LATE_WIN = "21561221176276341345343322"  # past the book, and within the interpreter's reach
NO_NUMBA = Conditions(numba=False)

# Code to put in the solver's place, and lines to run before the file.
ILLEGAL_INSTRUCTION = b"\x0f\x0b"  # so a check that comes too late ends the process
ALWAYS_YES = b"\xb8\x01\x00\x00\x00\xc3"
ON_ARM = "import platform\nplatform.machine = lambda: 'aarch64'\n"
WITHOUT_AVX2 = "import numpy\nnumpy._core._multiarray_umath.__cpu_features__['AVX2'] = False\n"
BROKEN_NUMBA = "import numba\nnumba.cfunc = lambda *a, **k: 1 / 0\n"
PR_SET_MDWE, PR_GET_MDWE = 65, 66  # Linux itself then refuses executable memory
NO_EXECUTABLE_MEMORY = f"import ctypes\nctypes.CDLL(None).prctl({PR_SET_MDWE}, 1, 0, 0, 0)\n"


def with_code(source, code):
    """`None` leaves a damaged array there."""
    np.savez(archive := io.BytesIO(), code=np.frombuffer(code or b"", np.uint8))
    data = base64.b64encode(archive.getvalue()[: None if code else 50]).decode()
    edited, count = re.subn(r"'machine_code': '.*'", f"'machine_code': '{data}'", source)
    assert count == 1
    return edited


def hard_choices():
    """Just past the book, where only a compiled solver is exact, and some move is wrong."""
    for seed in itertools.count():
        position, moves = random_position(LADDER, 10 + seed % 6, seed)
        values = {move: sign(score) for move, score in peer_scores(moves).items()}
        if len({values[move] for move in position.sensible_moves()}) > 1:
            yield position, [move for move in values if values[move] == max(values.values())]


def check_exact(sandbox, count):
    for position, good_moves in itertools.islice(hard_choices(), count):
        assert sandbox.act(observation_of(position), configuration_of(LADDER)) in good_moves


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


@needs_x86_linux
def test_it_beats_perfect_defence_without_numba_and_with_no_fallback(packed):
    with Sandbox(packed["perfect"].encode(), 0, NO_NUMBA) as sandbox:
        assert win_against_perfect_defence(sandbox)
    assert sandbox.log_lines == ALL_IS_WELL


@pytest.mark.skipif("LADDER_PYTHON" not in os.environ, reason="`make test-ladder` provides it")
def test_it_is_exact_on_the_ladders_own_packages(packed):
    python = os.environ["LADDER_PYTHON"]
    versions = "from importlib.metadata import version as v; print(v('numpy'), v('numba'))"
    probe = subprocess.run([python, "-c", f"{versions}; import numba"], capture_output=True)
    assert probe.stdout == b"2.4.6 0.60.0\n"
    assert b"ImportError: Numba needs NumPy 2.0 or less" in probe.stderr
    with Sandbox(packed["perfect"].encode(), 0, Conditions(python=python)) as sandbox:
        assert win_against_perfect_defence(sandbox)
        check_exact(sandbox, 40)
    assert sandbox.log_lines == ALL_IS_WELL


@needs_x86_linux
@pytest.mark.parametrize(
    ("prelude", "code", "conditions", "reason", "excuse"),
    [
        (ON_ARM, ILLEGAL_INSTRUCTION, NO_NUMBA, "for x86-64 Linux", "ImportError"),
        (WITHOUT_AVX2, ILLEGAL_INSTRUCTION, NO_NUMBA, "lacks AVX2", "ImportError"),
        (NO_EXECUTABLE_MEMORY, ILLEGAL_INSTRUCTION, Conditions(), "refused", "PermissionError"),
        (BROKEN_NUMBA, ALWAYS_YES, Conditions(), "known answer wrong", "ZeroDivisionError"),
        ("", None, Conditions(act_timeout=10, bank=0), "not a zip file", "no time to compile"),
    ],
    ids=["another platform", "an old CPU", "no executable memory", "wrong code", "damaged code"],
)
def test_the_interpreter_is_the_last_resort(packed, prelude, code, conditions, reason, excuse):
    if prelude == NO_EXECUTABLE_MEMORY and ctypes.CDLL(None).prctl(PR_GET_MDWE, 0, 0, 0, 0) < 0:
        pytest.skip("needs Linux 6.3")
    with Sandbox((prelude + with_code(packed["perfect"], code)).encode(), 0, conditions) as sandbox:
        for moves in ("", "44", "4444", LATE_WIN):
            scores = peer_scores([int(column) - 1 for column in moves])
            winning = [move for move, score in scores.items() if score > 0]
            assert len(winning) == 1 < len(after(moves).sensible_moves())
            assert [sandbox.act(observation_of(after(moves)), configuration_of(LADDER))] == winning
    assert excuse in sandbox.log_lines[0]
    (said,) = [line for line in sandbox.log_lines if line.startswith("connectx solver: ")]
    assert said.startswith("connectx solver: interpreter")
    assert reason in said


@needs_x86_linux
def test_numba_takes_over_on_another_cpu_or_board(packed):
    source = WITHOUT_AVX2 + with_code(packed["perfect"], ILLEGAL_INSTRUCTION)
    small, _ = random_position(board_shape(4, 4, 4), 6, 0)
    with Sandbox(source.encode(), 0, Conditions()) as sandbox:
        check_exact(sandbox, 5)
        move = sandbox.act(observation_of(small), configuration_of(small.shape))
    assert sign(minimax_scores(small)[move]) == sign(max(minimax_scores(small).values()))
    assert sandbox.log_lines == [
        "connectx solver: numba (the machine code cannot run: this CPU lacks AVX2)",
        "connectx fallback: the network is for 7x6 with 4 in a row, so it is unused on 4x4 with 4"
        " in a row; a heuristic stands in",
        "connectx solver: numba (the machine code cannot run: it is for 7x6 with 4 in a row)",
    ]


@needs_x86_linux
def test_threads_can_share_one_load(packed, capsys):
    agent, together = load_agent(packed["perfect"]), threading.Barrier(4)
    positions, good_moves = zip(*itertools.islice(hard_choices(), 32), strict=True)
    blas_threads, _ = blas_thread_controls()
    threads_before = blas_threads()

    def move(position):
        together.wait()
        return agent(observation_of(position) | FULL_BANK, configuration_of(LADDER))

    agent(WIN_IN_ONE, None)
    with ThreadPoolExecutor(together.parties) as threads:
        moves = list(threads.map(move, positions))
    assert [m for m, good in zip(moves, good_moves, strict=True) if m not in good] == []
    assert capsys.readouterr().err.splitlines() == ALL_IS_WELL
    assert blas_threads() == threads_before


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


def test_loading_it_again_reuses_an_idle_player_and_names_the_solver_again(packed, capsys):
    first, second = (load_agent(packed["network"]) for _ in range(2))
    with first.__globals__["borrowed_style"]() as style:
        pass
    with second.__globals__["borrowed_style"]() as again:
        assert again is style
        with first.__globals__["borrowed_style"]() as meanwhile:
            assert meanwhile is not style
    for agent in (first, second, first):
        agent(WIN_IN_ONE, None)
    assert capsys.readouterr().err.count("connectx solver: none") == 2
