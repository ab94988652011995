"""A week of runs: listing, comparing and logging them."""

import contextlib
import json
import re
import shutil

import pytest
from matplotlib.figure import Figure

import connectx
from connectx.submission.records import beside
from connectx.submission.uploading import plan_upload
from connectx.system import progress
from connectx.system.files import sole_use_of
from tests.helpers import metrics_of

BOARD = {"rows": 4, "columns": 4, "inarow": 3}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("week")
    with contextlib.chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr("connectx.training.runs.run.plot_curves", lambda _, path: path.touch())
        connectx.train("tabular", **BOARD, games=1, steps=1, rounds=1, run="a-weak")
        connectx.train("tabular", **BOARD, games=2000, rounds=2, run="b-strong")
        connectx.train("tabular", game="tictactoe", rounds=8, run="noughts")
        connectx.train("tabular", game="gridworld", rounds=3, run="elsewhere/grid")
    return folder


@pytest.fixture
def runs(stored, project):
    shutil.copytree(stored, project, dirs_exist_ok=True)
    return project / "build/runs"


def listed(cli, *flags):
    return {run["name"]: run for run in json.loads(cli("runs", "--json", *flags)[1])["runs"]}


def test_runs_are_listed_best_first_at_each_game(cli, runs):
    found, last = listed(cli), metrics_of(runs / "b-strong")[-1]
    assert list(found) == ["b-strong", "a-weak", "elsewhere/grid", "noughts"]
    best = found["b-strong"]
    assert (best["strength"], best["seconds"]) == pytest.approx(
        (last["good_moves"], last["seconds"])
    )
    assert best["bytes"] == sum(file.stat().st_size for file in (runs / "b-strong").iterdir())
    row = (
        rf"b-strong +connectx +4x4, 3 in a row +tabular +\d+ s +{last['good_moves']:.1%} good moves"
    )
    assert re.search(row, cli("runs")[1])
    assert list(listed(cli, "noughts")) == ["noughts"]


def test_a_damaged_run_is_named_and_hides_no_other(cli, runs):
    (runs / "a-weak/run.json").write_text("{")
    status, out, err = cli("runs")
    assert (status, "b-strong" in out, "a-weak/run.json" in err) == (1, True, True)


def test_runs_in_an_entry_or_an_upload_are_marked(cli, runs):
    sent = connectx.pack("a-weak", style="network").file
    upload = plan_upload(sent, sent.read_bytes(), "", again=False)
    upload.learn_from({"ref": 1, "status": "COMPLETE", "score": "600"})
    file = connectx.pack("b-strong", style="network").file
    record = json.loads(beside(file, "pack").read_text())
    beside(file, "pack").write_text(json.dumps({k: v for k, v in record.items() if "run" not in k}))
    uses = [(run["entries"], run["uploads"]) for run in listed(cli).values()]
    assert uses == [([str(file)], []), ([], [upload.folder]), ([], []), ([], [])]
    assert re.search(r"b-strong .* in an entry\na-weak .* uploaded\n", cli("runs")[1])


def test_checkpoints_are_dropped_only_when_asked_and_only_of_finished_runs(cli, refusal, runs):
    def kept():
        return {path.parent.name for path in runs.parents[1].rglob("checkpoint.npz")}

    record = runs / "a-weak/run.json"
    record.write_text(record.read_text().replace('"rounds": 1', '"rounds": 2'))
    cli("runs")
    assert len(kept()) == 4
    with sole_use_of(runs / "noughts", "training"):
        assert "noughts" in cli("runs", "--drop-checkpoints")[1]
    assert kept() == {"a-weak", "noughts"}
    assert connectx.train(run="b-strong").metrics == metrics_of(runs / "b-strong")
    assert "give it as --model" in refusal("train", "--run", "b-strong", "--rounds", 3)


def test_compare_names_its_runs_and_keeps_games_apart(cli, runs, monkeypatch):
    for number in range(9):
        copy = shutil.copytree(runs / "a-weak", runs / f"{'a long name ' * 9}{number}")
        record = json.loads((copy / "run.json").read_text())
        record["settings"] |= dict.fromkeys(["discount", "epsilon", "draw_reward"], number / 11)
        (copy / "run.json").write_text(json.dumps(record))
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda f, *a, **k: [figures.append(f), save(f, *a, **k)])
    _, board, noughts = cli("compare", runs)[1].split("Runs of ")
    assert ("b-strong" in board, "noughts" in board, "b-strong" in noughts) == (True, False, False)
    assert re.search(r"At the end +Draws", noughts)
    for part in figures[0].subfigs:
        box, page = part.legends[0].get_window_extent(), part.bbox
        assert (page.contains(*box.min), page.contains(*box.max)) == (True, True)
        assert not any(box.overlaps(axes.bbox) for axes in part.axes)


def test_progress_lines_show_draws_and_the_time_left(cli, runs):
    _, out, err = cli("train", "--run", "noughts", "--rounds", 20)
    wins, draws = map(float, re.search(r"random ([\d.]+)% \(draws ([\d.]+)%\)", out).groups())
    assert (wins + draws, draws > 0) == (100, True)
    assert re.search(r"\d s, +\d+ s left  wins against", err)


def test_other_work_says_its_time_left_off_a_terminal(monkeypatch, capsys):
    times = iter([0, 10, 40, 40, 50])
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": times.__next__}))
    list(progress.tracked([100, 100, 400], 1000, "labelling", size_of=int))
    assert capsys.readouterr().err == "labelling: 200 of 1,000, 3 min left\n"


def test_tensorboard_reads_each_round_once_across_sittings(runs):
    reader = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    metrics = connectx.train(run="elsewhere/grid", rounds=5).metrics
    scalars = reader.EventAccumulator("elsewhere/grid").Reload().Scalars("reward")
    assert [scalar.step for scalar in scalars] == [0, 1, 2, 3, 4]
    assert [scalar.value for scalar in scalars] == pytest.approx([m["reward"] for m in metrics])
