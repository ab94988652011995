"""What `make train` and `make submission` do when nothing is named."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import connectx
from connectx import assets
from connectx.models.backend import import_keras
from connectx.models.recent import note_trained
from connectx.submission.validation import has_passed
from connectx.system.shell import command_line

SMALL_TABLE = ("tabular", "--rows", 4, "--columns", 4, "--inarow", 3)
ENTRY = Path("submissions/submission.py")


@pytest.fixture
def train(cli):
    def run(folder, *flags):
        learner = flags or ("reinforce", "--width", 8, "--steps", 1)
        status, out, _ = cli("train", *learner, "--rounds", 1, "--games", 8, "--run", folder)
        assert status == 0
        return out

    return run


@pytest.fixture
def model_packed(cli):
    return lambda *flags: json.loads(cli("pack", "--json", *flags)[1])["model"]


def test_only_a_run_for_the_ladder_is_packed_by_default(train, model_packed, refusal):
    assert "no run has been trained" in refusal("pack", "--last-trained")
    train("small", *SMALL_TABLE)
    assert model_packed("--style", "network") == "the shipped weights"
    train("ladder")
    three = shutil.copytree("build/runs/ladder", Path("build/runs/three"))
    record = (three / "run.json").read_text()
    (three / "run.json").write_text(record.replace('"inarow": 4', '"inarow": 3'))
    note_trained(three)
    assert model_packed() == "the run build/runs/ladder"

    before = ENTRY.read_bytes()
    assert "three is a run of 7x6 with 3 in a row" in refusal("pack", "--last-trained")
    train("grid", "tabular", "--game", "gridworld")
    assert "grid is a run of gridworld" in refusal("pack", "--last-trained")
    assert ENTRY.read_bytes() == before


def test_the_run_just_trained_is_packed_wherever_it_is(train, model_packed, tmp_path):
    elsewhere = tmp_path / "some/other/folder"
    train("first")
    train(elsewhere)
    assert model_packed() == model_packed("--last-trained") == f"the run {elsewhere}"
    train("first")  # it is finished, so its model is not saved again
    assert model_packed() == model_packed("--last-trained") == "the run build/runs/first"
    train(elsewhere)
    shutil.rmtree(elsewhere)
    assert model_packed() == "the run build/runs/first"


def test_make_packs_what_it_trains():
    make = ["make", "--dry-run", "-C", Path(__file__).parents[2], "ARGS=--run a/b"]
    bare = {"PATH": os.environ["PATH"]}  # without the flags of the make that runs the tests
    together = subprocess.check_output([*make, "train", "submission"], text=True, env=bare)
    assert "connectx train --run a/b\n" in together
    assert "connectx pack --validate --gauntlet 2 --last-trained\n" in together


def test_both_doors_validate_on_the_ladder_and_name_an_unused_network(
    train, cli, capsys, validated_on
):
    unused = "the network is for 4x4 with 3 in a row, so it is unused on 7x6"
    train("small", *SMALL_TABLE)
    assert unused in cli("pack", "small", "--validate")[1]
    assert unused in cli("pack", "small", "--style", "search", "--json")[2]
    assert connectx.pack("small", style="network").report.passed
    assert unused in capsys.readouterr().err
    assert validated_on == [[6, 7, 4]] * 3


def test_every_entry_that_passed_is_kept_with_its_records(train, cli, validated_on):
    def pack(style, *flags):
        assert cli("pack", "small", "--style", style, *flags)[0] == 0
        return ENTRY.read_bytes()

    train("small", *SMALL_TABLE)
    sources = {"network": pack("network", "--validate")}
    shutil.rmtree("submissions/passed")  # as if an earlier version had packed it
    pack("perfect", "--no-validate")
    for _ in range(2):
        sources["search"] = pack("search", "--validate")

    kept = []
    for file in Path("submissions/passed").glob("*.py"):
        style = json.loads(file.with_suffix(".pack.json").read_text())["style"]
        (lost,) = json.loads(file.with_suffix(".report.json").read_text())["lost_games"]
        assert has_passed(file, file.read_bytes())
        assert file.read_bytes() == sources[style]
        kept.append((style, json.loads(Path(lost).read_text())))
    assert sorted(kept) == [("network", 1), ("search", 2)]


def test_a_rate_is_shown_beside_chance_and_the_shipped_weights(train, cli):
    graded = json.loads(cli("grade", "shipped", "--json")[1])
    chance, shipped = graded["chance"]["good_moves"], graded["good_moves"]
    trained = train("toy")
    for out in (cli("pack")[1], cli("grade", "toy")[1]):
        assert f"{chance:.1%}" in out
        assert f"{shipped:.1%}" in out
    for out in (trained, cli("compare", "toy")[1]):  # these count the mistakes
        assert f"{1 - chance:.1%}" in out
        assert f"{1 - shipped:.1%}" in out
    last = connectx.train(run="toy").metrics[-1]
    assert last["chance_wins_negamax"] < 0.1
    assert 0.4 < last["chance_wins_random"] < 0.6
    assert last["shipped_wins_negamax"] > 0.9


@pytest.mark.parametrize("on_path", [False, True])
def test_a_printed_command_runs_as_printed(project, monkeypatch, on_path):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent if on_path else project))
    line = command_line("connectx", "solve", "4 4")
    assert line.startswith("connectx ") == on_path
    assert shlex.split(line)[-1] == "4 4"
    assert subprocess.run(line, shell=True, capture_output=True).returncode == 0


def test_a_broken_keras_is_not_blamed_on_the_weights(refusal, monkeypatch):
    import_keras.cache_clear()
    monkeypatch.setitem(sys.modules, "keras", None)
    message = refusal("pack", assets.WEIGHTS / "model.keras")
    assert "Keras cannot start" in message
    assert "damaged" not in message
