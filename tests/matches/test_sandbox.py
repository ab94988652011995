"""Each way to forfeit on Kaggle is caught, and named."""

import textwrap

import pytest

from connectx.matches.agent_files import main_text, read_agent
from connectx.matches.forfeits import Forfeit
from connectx.matches.kaggle_env import configuration_of, kaggle_environments, observation_of
from connectx.matches.players import load_player
from connectx.matches.runner import Conditions
from connectx.matches.sandbox import Sandbox
from connectx.runtime.rules.board import LADDER
from tests.helpers import after, moves_that_seem_to_take, write_agent

FIRST_COLUMN_FULL = after("111111")


def agent_that(body, before="", after=""):
    header = "def agent(observation, configuration):"
    return "\n".join([before, header, textwrap.indent(body, "    "), after])


def play(source, moves=1, **conditions):
    with Sandbox(source.encode(), 0, Conditions(**conditions)) as sandbox:
        arguments = observation_of(FIRST_COLUMN_FULL), configuration_of(LADDER)
        return [sandbox.act(*arguments) for _ in range(moves)]


FAULTS = [
    ("last callable", agent_that("return 3", after="def helper(board): return board"), "`helper`"),
    ("last callable", agent_that("return 3", after="from random import choice"), "`choice`"),
    (
        "last callable",
        agent_that("return 3", "agent = None", "class Net: pass\nagent = agent"),
        "`Net`",
    ),
    ("__file__", agent_that("return 3", "HERE = __file__"), "line 1"),
    ("wrong type", agent_that("return np.int64(3)", "import numpy as np"), "numpy.int64"),
    ("wrong type", agent_that("return 3.0"), "float"),
    ("wrong type", agent_that("return True"), "bool"),
    ("wrong type", agent_that("return '3'"), "str"),
    ("None", agent_that("pass"), "None"),
    ("illegal column", agent_that("return 0"), "is full"),
    ("illegal column", agent_that("return -1"), "does not exist"),
    ("illegal column", agent_that("return 7"), "does not exist"),
    ("exit", agent_that("sys.exit(0)", "import sys"), "line 3, in agent"),
    ("dead process", agent_that("os._exit(0)", "import os"), "exit status 0"),
    (
        "dead process",
        agent_that("os.fork() or time.sleep(600)\nos._exit(5)", "import os, time"),
        "exit status 5",
    ),
    ("dead process", agent_that("ctypes.string_at(0)", "import ctypes"), "line 3 in agent"),
    ("exception", agent_that("return 1 // 0"), "return 1 // 0"),
    ("exception", "def agent(:", "SyntaxError"),
    ("exception", "x = 1", "no function"),
    ("side file", agent_that("return 3", "open('weights.npy')"), "weights.npy"),
    ("side file", agent_that("return 3", f"open({__file__!r})"), "will not be uploaded"),
    ("missing module", agent_that("return 3", "import my_helpers"), "my_helpers"),
    ("project import", agent_that("return 3", "from connectx.runtime import board"), "connectx"),
    (
        "numba cache",
        agent_that(
            "return three()", "import numba\n@numba.njit(cache=True)\ndef three(): return 3"
        ),
        "cache=True",
    ),
]


@pytest.mark.parametrize(
    ("kind", "source", "detail"), FAULTS, ids=[f"{f[0]} {f[2]}" for f in FAULTS]
)
def test_faults_are_explained(kind, source, detail):
    with pytest.raises(Forfeit) as caught:
        play(source)
    forfeit = caught.value
    assert (forfeit.kind, forfeit.board) == (kind, FIRST_COLUMN_FULL.to_board())
    assert detail in forfeit.cause + forfeit.traceback
    assert "host.py" not in forfeit.traceback


def test_a_hang_is_stopped_and_located():
    with pytest.raises(Forfeit) as caught:
        play(agent_that("while True: pass"), act_timeout=0.1, bank=0.3)
    assert caught.value.kind == "hang"
    assert "line 3 in agent" in caught.value.traceback


def test_slow_moves_spend_the_bank():
    source = agent_that("return 3", moves_that_seem_to_take(25))
    assert play(source, moves=2) == [3, 3]
    with pytest.raises(Forfeit) as caught:
        play(source, moves=3)
    assert caught.value.kind == "spent bank"


@pytest.mark.parametrize(
    "guard",
    [
        "import numba",
        "try: import numba\nexcept ModuleNotFoundError: pass",
        "import importlib.util\nif importlib.util.find_spec('numba'): import numba",
    ],
)
def test_numba_can_be_made_to_fail_as_on_the_ladder(guard):
    with pytest.raises(Forfeit) as caught:
        play(agent_that("return 3", guard), numba=False)
    assert caught.value.kind == "needs numba"


def test_the_agent_sees_what_it_would_on_kaggle(monkeypatch):
    monkeypatch.setenv("KAGGLE_KEY", "made-up")
    checks = """
assert __name__ == "builtins" and os.listdir() == ["main.py"] and "KAGGLE_KEY" not in os.environ
assert observation.board == observation["board"] and observation.remainingOverageTime == 60
assert (observation.mark, observation.step, configuration.actTimeout) == (1, 6, 2)
return 3"""
    assert play(agent_that(checks, "import os")) == [3]
    assert play("def one_argument(observation): return 2") == [2]


def test_a_player_gets_the_real_configuration_down_to_its_types(tmp_path):
    real = sorted(kaggle_environments().make("connectx").configuration.items())
    check = f"""
given = sorted(item for item in configuration.items() if item[0] != "__raw_path__")
assert repr(given) == {repr(real)!r} and repr(observation.remainingOverageTime) == "60", given
return 3"""
    with load_player(str(write_agent(tmp_path, agent_that(check)))).seated(0) as choose:
        assert choose([FIRST_COLUMN_FULL]) == [3]


def test_a_forked_child_does_not_answer_for_the_agent():
    body = "os.fork() or sys.exit()\nos.wait()\nreturn 3"
    assert play(agent_that(body, "import os, sys"), moves=2) == [3, 3]


def test_printing_disturbs_nothing():
    noise = (
        "print('{}' * 10**6)\nprint('x' * 10**6, file=sys.stderr)\nos.write(1, b'{}\\n' * 10**5)"
    )
    assert play(agent_that(f"{noise}\nreturn 3", "import os, sys"), moves=3) == [3, 3, 3]


@pytest.mark.parametrize(
    ("source", "cause"), [(b"\xef\xbb\xbfx = 1", "byte-order mark"), (b"\n# caf\xe9", "line 2")]
)
def test_only_plain_utf8_loads(source, cause):
    with pytest.raises(Forfeit, match=cause):
        main_text(source)


def test_too_large_a_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.py").open("wb") as file:
        file.truncate(101_000_000)
    with pytest.raises(Forfeit, match="Kaggle takes 100"):
        read_agent(tmp_path / "big.py")
