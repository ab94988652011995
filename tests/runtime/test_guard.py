import json
import sys
import textwrap

import numpy as np
import psutil
import pytest

from connectx import assets
from connectx.analysis.exam import built_in_exam
from connectx.matches.kaggle_env import configuration_of, observation_of
from connectx.runtime.rules.board import board_shape
from connectx.submission.bundle import bundle
from tests.helpers import (
    after,
    load_agent,
    minimax_scores,
    needs_x86_linux,
    random_position,
    sign,
    write_agent,
)

pytestmark = needs_x86_linux

OBEDIENT = "def agent(observation):\n    return observation.wish"
# Its misbehaviour is for a wish of -1. Otherwise it counts its calls, in its answer.
MOODY = """
    import ctypes, os, sys
    calls = []
    def agent(observation, configuration):
        calls.append(configuration["columns"])
        if observation.wish < 0:
            {}
        return len(calls)
"""
LOST = after("4")  # so that every move keeps the value


@pytest.fixture
def guarded(network):
    return lambda source: load_agent(
        bundle("perfect", network, assets.DEFENCE, guest=textwrap.dedent(source))
    )


@pytest.fixture(autouse=True)
def no_guests_left():
    """Each holds this process's pipes open, which other tests' children wait on."""
    yield
    for name in [name for name in sys.modules if name.startswith("_connectx_")]:
        if guests := getattr(sys.modules[name], "guests", []):
            del sys.modules[name]
        for _, guest in guests:
            guest.end()


def ask(agent, position, wish=0, bank=60, **configuration):
    observation = observation_of(position) | {"wish": wish, "remainingOverageTime": bank}
    return agent(observation, configuration_of(position.shape) | configuration)


def test_a_move_stands_exactly_when_it_keeps_the_value(guarded, capsys):
    agent, exam = guarded(OBEDIENT), built_in_exam()
    late = np.flatnonzero(exam.positions.plies >= 16)[:40]
    assert set(np.sign(exam.scores[late].max(axis=1))) == {-1, 0, 1}
    for position, good in zip(exam.positions[late].positions(), exam.good_moves[late], strict=True):
        for wish in position.legal_moves():
            move = ask(agent, position, wish)
            assert type(move) is int
            assert move == wish if good[wish] else good[move]
    assert "fallback" not in capsys.readouterr().err


def test_it_guards_on_another_board_too(guarded):
    agent, shape = guarded(OBEDIENT), board_shape(3, 4, 3)
    for seed in range(5):
        position, _ = random_position(shape, 5, seed)
        values = {move: sign(score) for move, score in minimax_scores(position).items()}
        good = [move for move in values if values[move] == max(values.values())]
        for wish in values:  # on too short a clock to start compiling
            move = ask(agent, position, wish, bank=0, actTimeout=8)
            assert move == wish if wish in good else move in good


@pytest.mark.parametrize(
    ("misbehaviour", "cause", "is_restarted"),
    [
        ("1 / 0", "failed at line 7 with ZeroDivisionError", False),
        ("sys.exit()", "with SystemExit", False),
        ("return None", "with TypeError", False),
        ("return -1", "chose column -1, which is not open", False),
        ("os._exit(0)", "ended its process", True),
        ("ctypes.PyDLL(None).sleep(99)", "took too long", True),  # it never lets go of the GIL
    ],
)
def test_the_solver_covers_for_it(guarded, capsys, misbehaviour, cause, is_restarted):
    agent = guarded(MOODY.format(misbehaviour))
    assert [ask(agent, LOST), ask(agent, LOST)] == [1, 2]
    short = {"bank": 30, "actTimeout": 0.2} if "long" in cause else {}
    assert ask(agent, after(""), -1, **short) == 3  # the only winning move
    assert cause in capsys.readouterr().err
    assert ask(agent, LOST) == (1 if is_restarted else 4)


def test_a_slow_load_goes_on_between_moves(guarded, tmp_path, capsys):
    signal = tmp_path / "go"
    waiting = f"import os, time\nwhile not os.path.exists({str(signal)!r}): time.sleep(0.01)\n"
    agent = guarded(f"{waiting}os.remove({str(signal)!r})\n{OBEDIENT}")
    assert ask(agent, after(""), bank=30, actTimeout=0.2) == 3
    assert "is still loading" in capsys.readouterr().err
    signal.touch()
    assert ask(agent, LOST, 6) == 6


def test_its_names_and_its_text_stay_its_own(guarded, capsys):
    source = r'''
        """Quotes ' and \\ and é."""
        import numpy as np
        Position = guarded_move = None
        def helper(): return 0
        def act(observation, configuration):
            print("é\n", configuration.rows, __name__)
            return np.int64(5)
    '''
    agent = guarded(source)
    assert agent({"board": LOST.to_board(), "mark": 2, "remainingOverageTime": 60}, None) == 5
    assert capsys.readouterr().out == "é\n 6 builtins\n"


def test_each_load_starts_afresh_and_old_processes_do_not_pile_up(network):
    text = bundle("perfect", network, assets.DEFENCE, guest=textwrap.dedent(MOODY.format("pass")))
    code, before = compile(text, "packed", "exec"), set(psutil.Process().children())
    for _ in range(10):
        exec(code, namespace := {})
        assert [ask(namespace["agent"], LOST) for _ in range(2)] == [1, 2]
    assert len(set(psutil.Process().children()) - before) == 8


def test_an_agent_file_packs_however_it_was_saved(cli, project):
    (project / "mine.py").write_bytes(OBEDIENT.replace("\n", "  # é\r\n").encode("utf-8-sig"))
    status, out, _ = cli("pack", "mine.py", "--out", "exact.py", "--json")
    assert (status, json.loads(out)["model"]) == (0, "the agent mine.py")
    agent = load_agent((project / "exact.py").read_text())
    assert [ask(agent, LOST, 0), ask(agent, after(""), 0)] == [0, 3]


@pytest.mark.parametrize(
    ("source", "flags", "cause"),
    [
        ("def agent(:", [], "is not Python"),
        ("import os", [], "defines no function"),
        (OBEDIENT, ["--style", "search"], "do not apply"),
        (OBEDIENT, ["--out", "agent.py"], "holds the agent that is being packed"),
    ],
)
def test_a_bad_request_loses_nothing(refusal, project, source, flags, cause):
    file = write_agent(project, source)
    assert cause in refusal("pack", "agent.py", *flags)
    assert (list(project.rglob("*.py")), file.read_text()) == ([file], source)
