"""No signal loses work, prints a traceback, or leaves a process or a temporary file behind."""

import json
import os
import random
import signal
import time

import pytest

from connectx.cli import COMMANDS
from connectx.matches.kaggle_env import replay_of
from connectx.runtime.rules.board import LADDER
from connectx.submission.records import Report, sha256_of, write_beside
from connectx.submission.validation import ValidationSettings
from connectx.system.shell import command_line
from support.fake_kaggle import FakeKaggle
from tests.helpers import RANDOM_AGENT, metrics_of, random_position, write_agent
from tests.processes import last_words, processes_of, started, wait_until

STOPS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
SEED = os.environ.get("STRESS_SEED", "0")
LATEST_SECONDS = float(os.environ.get("STRESS_SECONDS", 0.6))

ENDLESS = ("train", "tabular", "--game", "gridworld", "--minutes", 60, "--run", "./r")
SMALL_BOARD = ("--rows", 4, "--columns", 4, "--inarow", 3, "--games", 8)
GRID = 'learner = "tabular"\ngame = "gridworld"\nminutes = 60\nseed = [0]'
LONG_JOBS = {
    "train": ENDLESS[1:],
    "sweep": ["grid.toml"],
    "runs": ["done", "--drop-checkpoints"],
    "compare": ["done"],
    "score": ["done", "--episodes", 1_000_000],
    "pack": ["table", "--validate"],
    "validate": ["agent.py", "--games", 1000],
    "submit": ["agent.py"],
    "status": [],
    "solve": ["--no-book", "--exact"],
    "labels": ["--out", "labels.npz"],
    "grade": ["negamax"],
    "arena": ["agent.py", "random", "--games", 2000, "--save", "games"],
    "gauntlet": ["agent.py", "--games", 1000],
    "review": ["replays"],
    "play": ["agent.py", "--no-browser"],
    "book": ["--samples", 50_000],
    "guide": ["--out", "guide.npz"],
    "quickest-book": ["--out", "quickest.npz"],
    "exam": ["--out", "exam.npz"],
    "machine-code": ["--out", "code.npz"],
}
# Notes each round as it ends, so that a test knows what there was to save.
COUNT_ROUNDS = """
import os
from connectx.training.learners.tabular import Tabular
learn = Tabular.learn
def counted(self, number, progress):
    if number == int(os.environ.get("CTRL_C_TWICE_AT", -1)):
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)
    results = learn(self, number, progress)
    print(number, file=open("rounds", "a"), flush=True)
    return results
Tabular.learn = counted
"""


def rounds_done(folder):
    return (folder / "rounds").exists() and len((folder / "rounds").read_text().split())


def prepare(command, cli, project):
    file = write_agent(project, RANDOM_AGENT)
    write_beside(file, Report(sha256_of(file.read_bytes()), vars(ValidationSettings()), True))
    (project / "grid.toml").write_text(GRID)
    if "done" in LONG_JOBS[command]:
        cli("train", "tabular", "--game", "gridworld", "--rounds", 1, "--run", "done")
    if "table" in LONG_JOBS[command]:
        cli("train", "tabular", *SMALL_BOARD, "--rounds", 1, "--run", "table")
    (project / "replays").mkdir()
    for seed in range(30 * (command == "review")):
        replay = replay_of(LADDER, ["a", "b"], random_position(LADDER, 10, seed)[1], None)
        (project / f"replays/{seed}.json").write_text(json.dumps(replay))


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.slow
def test_every_command_ends_cleanly_whenever_a_signal_comes(cli, project, command):
    prepare(command, cli, project)
    rng = random.Random(command + SEED)
    with FakeKaggle().serving() as kaggle:
        environment = kaggle.environment(project)
        for number in (*STOPS, signal.SIGKILL):
            with started(project, command, *LONG_JOBS[command], environment=environment) as process:
                time.sleep(rng.uniform(0, LATEST_SECONDS))
                rng.choice([os.kill, os.killpg])(process.pid, number)
                lines = last_words(process)
            assert not [line for line in lines if "Traceback" in line or "Warning" in line], lines
            if process.returncode == 128 + number:
                assert lines[-1] == "connectx: interrupted"
            else:  # it was killed outright, or its work was over already
                assert process.returncode in (-number, 0) or "uploaded" in lines[-1], lines
    for path in project.glob("**/[!.]*.json"):
        json.loads(path.read_text())


@pytest.mark.parametrize("number", STOPS)
def test_a_stopped_run_keeps_every_round(project, number):
    with started(project, *ENDLESS, prelude=COUNT_ROUNDS) as training:
        wait_until(lambda: rounds_done(project) > 3)
        os.killpg(training.pid, number)
        lines = last_words(training)
    assert training.returncode == 128 + number
    assert lines[-2:] == [
        f"The model is saved. To go on: {command_line('connectx')} train --run r",
        "connectx: interrupted",
    ]
    assert len(metrics_of(project / "r")) == rounds_done(project)


def test_the_python_call_saves_and_then_lets_sigterm_have_its_way(project):
    call = "import connectx; print('ready', flush=True)\n"
    call += "connectx.train('tabular', game='gridworld', minutes=60, run='./r')"
    with started(project, prelude=COUNT_ROUNDS + call) as training:
        wait_until(lambda: rounds_done(project) > 3)
        training.terminate()
    assert training.returncode == -signal.SIGTERM
    assert len(metrics_of(project / "r")) == rounds_done(project)


def test_a_second_ctrl_c_does_not_wait_and_says_what_was_lost(cli, project):
    cli(*ENDLESS, "--rounds", 2)
    environment = os.environ | {"CTRL_C_TWICE_AT": "5"}
    with started(project, *ENDLESS, prelude=COUNT_ROUNDS, environment=environment) as training:
        lines = last_words(training)
    assert lines[-2].startswith("The last 3 round(s) are lost, and the first 2 kept.")
    assert len(metrics_of(project / "r")) == 2


def test_a_closed_pipe_ends_training_with_its_rounds_saved(project):
    with started(project, *ENDLESS, "--rounds", 2000, prelude=COUNT_ROUNDS) as training:
        training.stderr.readline()
        training.stderr.close()
    assert training.returncode == 1
    assert 0 < len(metrics_of(project / "r")) == rounds_done(project) < 2000


def test_a_closed_pipe_costs_an_arena_no_game(project):
    with started(project, "arena", "shipped", "shipped", "--games", 6, "--save", "d") as arena:
        arena.stdout.close()
        assert arena.stderr.read() == ""
    assert len(list((project / "d").iterdir())) == 6


def test_a_stopped_sweep_saves_the_runs_under_way(project):
    (project / "grid.toml").write_text(GRID)
    with started(project, "sweep", "grid.toml") as sweep:
        run = project / "build/runs/grid/seed=0"
        wait_until((run / "run.json").exists)
        time.sleep(0.5)
        os.killpg(sweep.pid, signal.SIGINT)
        assert last_words(sweep)[1:] == ["connectx: interrupted"]
    assert metrics_of(run)
    assert (run / "table.npz").exists()


@pytest.mark.parametrize(
    ("arguments", "number"),
    [
        (("arena", "agent.py", "random"), signal.SIGTERM),
        (("validate", "agent.py"), signal.SIGKILL),
        (("train", "tabular", *SMALL_BOARD, "--opponent", "agent.py"), signal.SIGKILL),
    ],
    ids=["stopped", "killed", "killed with no worker between"],
)
def test_an_agent_and_all_that_it_started_end_with_the_command(project, arguments, number):
    source = """
        import os, signal, subprocess
        def agent(observation, configuration):
            subprocess.run("sleep 600 &", shell=True, start_new_session=True)
            os.kill(os.getpid(), signal.SIGSTOP)
    """
    write_agent(project, source)
    with started(project, *arguments) as process:
        wait_until(lambda: any(p.name() == "sleep" for p in processes_of(project)))
        process.send_signal(number)
        assert [line for line in last_words(process) if "Warning" in line] == []
