import errno
import json
import os
import signal

import numpy as np
import pytest

from connectx import assets
from connectx.analysis.exam import built_in_exam, hard_exam
from connectx.errors import ConnectXError
from connectx.models.backend import keras
from connectx.models.recent import newest_run
from connectx.models.store import read_network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, canonical_key
from connectx.system.files import sole_use_of
from connectx.system.formats import read_arrays
from connectx.system.shell import command_line
from connectx.training.learners.distill import BATCH_SHARES, Distill
from connectx.training.runs.loop import train_run
from connectx.training.runs.planning import plan_run
from connectx.training.runs.run import CHECKPOINT_VERSION
from tests.helpers import metrics_of
from tests.processes import started

TINY = ("--width", 32, "--games", 6, "--batch-size", 128, "--steps", 40, "--memory", 50_000)


@pytest.mark.real_pictures
@pytest.mark.usefixtures("real_workers")
@pytest.mark.slow
def test_a_run_learns_resumes_and_is_what_gets_packed(cli, refusal, project):
    folder = project / "build/runs/first"
    assert cli("train", "--run", "first", "--rounds", 2, *TINY)[0] == 0
    early = metrics_of(folder)
    assert cli("train", "--run", "first", "--rounds", 6)[0] == 0
    metrics = metrics_of(folder)
    assert metrics[:2] == early
    assert [row["round"] for row in metrics] == list(range(6))
    assert metrics[-1]["loss"] < 0.8 * metrics[0]["loss"]
    assert metrics[-1]["good_moves"] > 0.85  # random play makes about 0.7
    assert metrics[-1]["chance_hard_good_moves"] < metrics[-1]["hard_good_moves"] < 0.85
    assert (folder / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert "started with --width 32, not 64" in refusal("train", "--run", "first", "--width", 64)

    packing = json.loads(cli("pack", "--style", "network", "--json")[1])
    assert packing["model"] == "the run build/runs/first"
    assert packing["network_good_moves"] == pytest.approx(metrics[-1]["good_moves"], abs=0.005)

    state = read_arrays(folder / "checkpoint.npz", CHECKPOINT_VERSION)
    labels = np.concatenate([state[name] for name in BATCH_SHARES])
    exam = Batch.joining([built_in_exam().positions, hard_exam(LADDER).positions])
    held_out = Batch.joining([exam, exam.mirrored(), exam.children()[exam.legal_moves()]])
    keys = canonical_key(LADDER, held_out.mine, held_out.theirs)
    assert not np.isin(canonical_key(LADDER, labels["mine"], labels["theirs"]), keys).any()

    (folder / "model.keras").write_bytes((folder / "model.keras").read_bytes()[:999])
    assert "cut off" in refusal("pack")


@pytest.mark.slow
def test_a_seed_reproduces_a_convolutional_run_on_another_board(cli, project):
    board = ("--rows", 4, "--columns", 4, "--inarow", 3)
    flags = ("--architecture", "conv", *board, "--rounds", 2, *TINY, "--width", 4, "--steps", 5)
    for name in "ab":
        assert cli("train", "--run", name, *flags)[0] == 0
    one, other = (read_network(project / "build/runs" / name) for name in "ab")
    assert all(np.array_equal(one.arrays[name], other.arrays[name]) for name in one.arrays)
    assert newest_run().name == "b"


def test_the_mirror_network_takes_only_its_own_layout(refusal):
    assert plan_run(None, "distill", {}).settings.architecture == "mirror"
    assert plan_run(None, "distill", {"input": "planes"}).settings.architecture == "mlp"
    mirror = ("--architecture", "mirror")
    assert "needs mirror-lines, not raw" in refusal("train", *mirror, "--input", "raw", *TINY)
    assert "only for connectx" in refusal("train", "dqn", "--game", "gridworld", *mirror)


@pytest.mark.slow
def test_ctrl_c_leaves_a_usable_model_and_no_noise(project):
    with started(project, "train", "--run", "cut", *TINY) as training:
        lines = [training.stderr.readline() for _ in range(4)]
        os.killpg(training.pid, signal.SIGINT)  # as a terminal does, to the workers too
        lines += training.stderr.readlines()
    assert training.returncode == 130
    assert all("wins against negamax" in line for line in lines[1:-2])
    assert lines[-2:] == [
        f"The model is saved. To go on: {command_line('connectx')} train --run build/runs/cut\n",
        "connectx: interrupted\n",
    ]
    assert read_network(project / "build/runs/cut").shape == LADDER


@pytest.mark.slow
def test_a_short_run_keeps_what_a_long_one_learned(cli, project):
    assert cli("train", "--model", "shipped", "--rounds", 1, *TINY, "--run", "./r")[0] == 0
    last = metrics_of(project / "r")[-1]
    assert last["good_moves"] > last["shipped_good_moves"] - 0.005


def test_only_a_trained_model_lowers_the_learning_rate(project):
    def peak_rate(model, **given):
        return plan_run(None, "dqn", {"model": str(model), **given}).settings.rate_at(0)

    keras.Sequential([keras.Input((42,)), keras.layers.Dense(7)]).save("new.keras")
    assert peak_rate("shipped", minutes=12) == pytest.approx(0.0002, rel=0.01)
    assert peak_rate(assets.WEIGHTS / "model.keras", minutes=6) == pytest.approx(0.0002)
    assert peak_rate("new.keras") == peak_rate("shipped", minutes=150) == 0.002
    assert peak_rate("shipped", learning_rate=0.01) == 0.01


def test_neither_divergence_nor_a_full_disk_damages_a_run(project, monkeypatch):
    folder, settings = project / "run", {"width": 8, "games": 2, "steps": 1, "memory": 1000}
    train_run(plan_run(folder, None, settings | {"rounds": 1}))
    model = (folder / "model.keras").read_bytes()

    def disk_full(_):
        raise OSError(errno.ENOSPC, "")

    for owner, name, fault, cause in [
        (Distill, "learn", lambda *_: {"loss": float("nan")}, "diverged"),
        (os, "fsync", disk_full, "No space left on device"),
    ]:
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, fault)
            with pytest.raises(ConnectXError, match=cause):
                train_run(plan_run(folder, None, {"rounds": 2}))
        assert (folder / "model.keras").read_bytes() == model
        assert list(folder.glob(".draft*")) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sarsa"], "unknown learner 'sarsa'"),
        (["--epochs", 3], "unrecognized arguments: --epochs"),
        (["--minutes", -1], "--minutes must be a number from"),
        (["--minutes", "nan"], "--minutes must be a number from"),
        (["--minutes", "ten"], "invalid float value"),
        (["--game", "chess"], "distill learns only connectx"),
        (["--rows", 18], "at most 127"),
        (["--run", "notes/file.txt/run"], "Not a directory"),
        (["--run", "./notes"], "is not a run, and is not empty"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(refusal, project, arguments, cause):
    (project / "notes").mkdir()
    (project / "notes/file.txt").touch()
    assert cause in refusal("train", *arguments)
    assert sorted(path.name for path in project.rglob("*")) == ["file.txt", "notes"]


def test_minutes_replace_a_saved_budget_of_rounds(project):
    plan_run(project / "run", None, {"rounds": 3}).save_settings()
    budgets = ({}, {"minutes": 5}, {"minutes": 5, "rounds": 4})
    assert [plan_run(project / "run", None, given).settings.rounds for given in budgets] == [
        3,
        0,
        4,
    ]


def test_two_processes_cannot_write_one_run(refusal, project):
    with sole_use_of(project / "build/runs/busy", "training"):
        assert "another process is training" in refusal("train", "--run", "busy")


@pytest.mark.parametrize("library", ["numpy", "tensorflow"])
def test_running_out_of_memory_gets_one_line(refusal, monkeypatch, library):
    def run_out(*_):
        if library == "numpy":
            np.ones((2**24, 2**24))
        import tensorflow as tf  # whose allocator would try again for ten seconds

        raise tf.errors.ResourceExhaustedError(None, None, "OOM when allocating tensor")

    monkeypatch.setattr(Distill, "__init__", run_out)
    assert "out of memory" in refusal("train")
