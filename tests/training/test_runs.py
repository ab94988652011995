"""Settings files, reproducing, resuming, sweeping and comparing."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from connectx.errors import ConnectXError
from connectx.runtime import process_tuning
from connectx.system.formats import read_arrays
from connectx.training.learners.dqn import DQN
from connectx.training.learners.tabular import Tabular
from connectx.training.runs import loop
from connectx.training.runs.planning import plan_run
from connectx.training.runs.run import CHECKPOINT_VERSION, Run
from tests.helpers import metrics_of
from tests.processes import started

BOARD = ("--rows", 4, "--columns", 4, "--inarow", 3)
SMALL = {
    "dqn": ("--width", 16, "--steps", 16, "--warm-up", 500),
    "reinforce": ("--width", 16, "--steps", 2, "--dropout", 0.1, "--opponent", "negamax"),
    "alphazero": ("--width", 16, "--games", 20, "--simulations", 6),
    "tabular": ("--games", 50),
}


def checkpoint_of(folder):
    arrays = read_arrays(folder / "checkpoint.npz", CHECKPOINT_VERSION)  # which refuses pickles
    return {name: array.tobytes() for name, array in arrays.items() if name != "metrics"}


@pytest.mark.parametrize("learner", SMALL)
def test_a_seed_reproduces_a_run(cli, project, learner):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        cli("train", learner, *BOARD, *SMALL[learner], "--rounds", 2, "--seed", seed, "--run", name)
    a, b, c = (checkpoint_of(project / "build/runs" / name) for name in "abc")
    assert a == b != c


def test_a_learner_has_one_blas_thread(cli, monkeypatch):
    threads, learn, seen = [4], Tabular.learn, []
    controls = (lambda: threads[-1], threads.append)
    monkeypatch.setattr(process_tuning, "blas_thread_controls", lambda: controls)
    monkeypatch.setattr(Tabular, "learn", lambda *call: seen.append(threads[-1]) or learn(*call))
    assert cli("train", "tabular", "--game", "gridworld", "--rounds", 2)[0] == 0
    assert (seen, threads[-1]) == ([1, 1], 4)


DIE_IN_THE_THIRD_SAVE = """
import os
from connectx.training.runs import loop, run
loop.CHECKPOINT_SECONDS = 0
run.plot_curves = lambda runs, path: os.kill(os.getpid(), 9) if runs[""][0][2:] else path.touch()
"""


@pytest.mark.slow
def test_after_kill_9_the_same_command_resumes_with_everything(cli, project):
    arguments = ["train", "dqn", *map(str, BOARD + SMALL["dqn"]), "--rounds", "5"]
    with started(project, *arguments, prelude=DIE_IN_THE_THIRD_SAVE) as training:
        assert training.wait() == -9
    saved = list(project.glob("build/runs/*/curves.png"))
    run = Run.open(saved[0].parent)
    before, learner = checkpoint_of(run.folder), DQN(run.settings, run.settings.make_game(), None)
    done = run.restore(learner)
    restored = {name: array.tobytes() for name, array in learner.state().items()}
    assert all(restored[name] == before[name] for name in before if name.startswith("variable"))
    assert learner.train_step.optimizer.iterations.numpy() == 16 * len(done) == 32
    assert np.count_nonzero(learner.replay.moves > 0) > learner.moves / 2

    status, _, err = cli(*arguments)
    metrics = metrics_of(run.folder)
    assert (status, err.startswith("Resuming dqn")) == (0, True)
    assert (metrics[: len(done)], len(metrics)) == (done, 5)
    assert list(run.folder.glob(".draft*")) == []
    assert plan_run(None, "dqn", vars(run.settings)).folder.absolute() != run.folder  # finished


def test_resuming_uses_only_the_time_that_is_left(cli, project, monkeypatch):
    time = SimpleNamespace(now=0, monotonic=lambda: time.now)

    def one_second_round(*_):
        time.now += 1
        return {}

    monkeypatch.setattr(loop, "time", time)
    monkeypatch.setattr(Tabular, "learn", one_second_round)
    flags = ("--game", "gridworld", "--run", "./g")
    for budget, seconds in ((["--minutes", 0.05], 3), ([], 3), (["--minutes", 0.1], 6)):
        assert cli("train", "tabular", *flags, *budget)[0] == 0
        assert [row["seconds"] for row in metrics_of(project / "g")] == [*range(1, seconds + 1)]
        time.now += 1000


def test_nan_weights_never_replace_a_good_model(project, monkeypatch):
    given = {"game": "CartPole-v1", "steps": 1, "rounds": 1}
    loop.train_run(plan_run(project / "r", "dqn", given))
    files = {path: path.read_bytes() for path in (project / "r").glob("[cm]*")}

    def diverge(self, *_):
        self.model.set_weights([weights * np.nan for weights in self.model.get_weights()])
        return {"loss": 1.0}

    monkeypatch.setattr(DQN, "learn", diverge)
    with pytest.raises(ConnectXError, match="diverged"):
        loop.train_run(plan_run(project / "r", None, {"rounds": 2}))
    assert files == {path: path.read_bytes() for path in files}


def test_a_run_in_format_1_from_before_the_other_learners_resumes(cli, project):
    shutil.copytree(Path(__file__).with_name("run-format-1"), project / "old")
    before = metrics_of(project / "old")
    assert cli("train", "--run", "./old", "--rounds", len(before) + 1)[0] == 0
    assert metrics_of(project / "old")[:-1] == before
    assert cli("compare", "./old")[0] == 0


def test_flags_overrule_a_settings_file_however_it_was_saved(cli, refusal, project):
    text = '# note\nlearner = "tabular"\ngame = "gridworld"\nrounds = 1\ndraw-reward = 0\nseed = 3'
    (project / "s.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert cli("train", "--settings", "s.toml", "--seed", 4, "--run", "dqn")[0] == 0
    run = Run.open(project / "build/runs/dqn")
    assert (run.learner, run.settings.draw_reward, run.settings.seed) == ("tabular", 0, 4)
    assert "with --seed 4, not 3" in refusal("train", "--settings", "s.toml", "--run", "dqn")
    assert "with --epsilon 0.2, not 0.9" in refusal("train", "--run", "dqn", "--epsilon", 0.9)
    assert "with learner tabular, not dqn" in refusal("train", "dqn", "--run", "dqn")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("minutes = ", "is not TOML"),
        ("learning_rat = 0.1", "did you mean 'learning_rate'"),
        ('minutes = "5"', "--minutes must be a number"),
        ("seed = true", "--seed must be a whole number"),
        ("seed = [1, 2]", "--seed must be a whole number"),
        ("rows = [1]", "--rows must be a whole number"),
        ("double = 1", "--double must be true or false"),
        ("game = [3]", "--game must be text"),
        ("opponent = [3]", "--opponent must be text"),
        ("max_pool = true", "--max-pool needs"),
        ("warm-up = 1\nwarm_up = 2", "twice"),
        ("[dqn]\nseed = 1", "no setting 'dqn'"),
    ],
)
def test_a_bad_settings_file_gets_one_line(refusal, project, text, cause):
    (project / "s.toml").write_text(text)
    assert cause in refusal("train", "dqn", "--settings", "s.toml")


def test_a_board_too_large_for_a_table_is_refused(refusal, project):
    assert "too large for a table" in refusal("train", "tabular")
    assert list(project.rglob("*.*")) == []


@pytest.mark.usefixtures("real_workers")
def test_a_sweep_trains_each_combination_and_compare_groups_the_seeds(cli, refusal, project):
    grid = (
        'learner = "tabular"\ngame = "gridworld"\nrounds = 3\nepsilon = [0.1, 1]\nseed = [0, 1, 2]'
    )
    (project / "grid.toml").write_text(grid)
    swept = json.loads(cli("sweep", "grid.toml", "--json")[1])
    careful, aimless = groups = json.loads(cli("compare", "grid", "--json")[1])["groups"]
    assert groups == swept["groups"]
    assert [(group["label"], group["runs"]) for group in groups] == [
        ("tabular, epsilon 0.1", 3),
        ("tabular, epsilon 1", 3),
    ]
    finals = [metrics_of(run)[-1]["reward"] for run in project.glob("build/runs/grid/epsilon=1,*")]
    expected = {"mean": np.mean(finals), "low": min(finals), "high": max(finals)}
    assert aimless["measures"]["reward"]["final"] == pytest.approx(expected)
    assert careful["measures"]["reward"]["final"]["low"] > max(finals)
    assert (project / "build/compare.png").read_bytes().startswith(b"\x89PNG")
    assert "there is no run" in refusal("compare", "nowhere")


@pytest.mark.slow
def test_training_runs_on_jax_too(project):
    pytest.importorskip("jax")
    command = [sys.executable, "-m", "connectx", "train", "dqn", "--game", "gridworld", "--json"]
    flags = ["--rounds", "2", "--steps", "256", "--target-every", "32", "--learning-rate", "0.01"]
    out = subprocess.check_output(command + flags, env=os.environ | {"KERAS_BACKEND": "jax"})
    assert json.loads(out)["greedy_reward"] == 10


def test_minutes_as_a_flag_overrule_rounds_in_a_file(cli, project):
    (project / "s.toml").write_text('learner = "tabular"\ngame = "gridworld"\nrounds = 1')
    cli("train", "--settings", "s.toml", "--minutes", 0.01, "--run", "./r")
    assert metrics_of(project / "r")[-1]["seconds"] >= 0.6


@pytest.mark.parametrize(
    ("edited", "cause"),
    [
        ("rounds = 2", "started with --epsilon 0.5, not 0.2"),
        ("rounds = 1\nepsilon = 0.5", "longer"),
    ],
)
def test_a_sweep_never_reports_runs_that_its_file_no_longer_describes(
    refusal, project, edited, cause
):
    common = 'learner = "tabular"\ngame = "gridworld"\nseed = [0]\n'
    given = {"game": "gridworld", "rounds": 2, "epsilon": 0.5}
    loop.train_run(plan_run(project / "build/runs/grid/seed=0", "tabular", given))
    (project / "grid.toml").write_text(common + edited)
    assert cause in refusal("sweep", "grid.toml")


def edit_settings(folder, **changes):
    record = json.loads((folder / "run.json").read_text())
    record["settings"] |= changes
    (folder / "run.json").write_text(json.dumps(record))


def swap_checkpoint(folder, keep_metrics):
    loop.train_run(plan_run(folder.with_name("other"), "tabular", {"game": "snake", "rounds": 1}))
    shutil.copy(folder.with_name("other") / "checkpoint.npz", folder)
    keep_metrics or (folder / "metrics.json").unlink()


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda run: [(run / n).unlink() for n in ("checkpoint.npz", "metrics.json")], "--model"),
        (lambda run: edit_settings(run, width=5), "does not fit the settings"),
        (lambda run: edit_settings(run, depth=1), "does not fit the settings"),
        (lambda run: swap_checkpoint(run, keep_metrics=True), "not from the same run"),
        (lambda run: swap_checkpoint(run, keep_metrics=False), "does not fit the settings"),
    ],
)
def test_a_refused_resume_changes_nothing(refusal, project, harm, cause):
    harm(run := shutil.copytree(Path(__file__).with_name("run-format-1"), project / "old"))
    files = {path: path.read_bytes() for path in run.iterdir()}
    assert cause in refusal("train", "--run", "./old", "--rounds", 2)
    assert files == {path: path.read_bytes() for path in run.glob("[!.]*")}


def test_a_finished_runs_lost_files_come_back_from_its_checkpoint(cli, project):
    cli("train", "tabular", "--game", "gridworld", "--rounds", 2, "--run", "./g")
    for name in ("table.npz", "metrics.json"):
        before = (project / "g" / name).read_bytes()
        (project / "g" / name).unlink()
        assert cli("train", "--run", "./g")[0] == 0
        assert (project / "g" / name).read_bytes() == before
