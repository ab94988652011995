"""Whatever befalls a stored file, a command works or names a cause, and harms nothing."""

import contextlib
import json
import os
import random
import shutil
from pathlib import Path

import pytest

import connectx
from connectx import assets
from connectx.submission import kaggle_command, publishing, validation
from connectx.submission.records import Report, sha256_of
from connectx.submission.uploading import Upload
from connectx.system.formats import read_arrays

SEED = os.environ.get("STRESS_SEED", "0")
FLIPS = 8
BOARD = {"rows": 3, "columns": 3, "inarow": 3}
RESUME, COMPARE = ("train", "--run", "table", "--rounds", 2), ("compare", "table")
PACK, DRY_RUN = ("pack", "table", "--style", "search"), ("submit", "--dry-run", "--again")
READERS = {
    "build/runs/table/run.json": [RESUME, COMPARE, ("pack", "--last-trained"), ("score", "table")],
    "build/runs/table/metrics.json": [RESUME, COMPARE],
    "build/runs/table/checkpoint.npz": [RESUME],
    "build/runs/table/network.npz": [PACK],
    "build/runs/table/defence.npz": [("pack", "table")],
    "build/runs/grid/table.npz": [("score", "grid", "--episodes", 1)],
    "build/runs/grid/metrics.json": [("score", "grid", "--episodes", 1)],
    "build/runs/keras/model.keras": [("pack", "keras", "--style", "network")],
    "build/trained/*.json": [("pack", "--last-trained")],
    "submissions/submission.pack.json": [("validate",), DRY_RUN, PACK],
    "submissions/submission.report.json": [("validate",), DRY_RUN, PACK],
    "submissions/uploads/one/upload.json": [("submit", "--dry-run"), ("status",)],
}


def passing(source, settings):
    return Report(sha256_of(source), vars(settings), passed=True, lost_games=[{"steps": []}])


@contextlib.contextmanager
def without_slow_work():
    """Games, plots, bundling and Kaggle read none of these files, and would take minutes."""
    with pytest.MonkeyPatch.context() as patch:
        for module in (publishing, validation):
            patch.setattr(module, "validate_source", passing)
        patch.setattr("connectx.training.runs.comparison.plot_curves", lambda *_: None)
        patch.setattr("connectx.games.connectx.ConnectX.assessor", lambda _: lambda _: {})
        patch.setattr("connectx.submission.bundle.modules_in_order", lambda _: [])
        patch.setattr("connectx.submission.bundle.about_machine_code", str)
        patch.setattr(kaggle_command, "call", lambda *_: "[]")
        yield


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("stored")), without_slow_work():
        shutil.copytree(Path(__file__).parents[1] / "training/run-format-1", "build/runs/keras")
        connectx.train("tabular", game="gridworld", rounds=1, run="grid")
        shutil.rmtree("build/trained")
        connectx.train("tabular", **BOARD, games=20, steps=1, rounds=1, run="table")
        shutil.copy(assets.DEFENCE / "defence.npz", "build/runs/table")
        connectx.validate(connectx.pack("table", style="network").file)
        Upload("one", "a.py", "0" * 64, None, "message").save()
    return folder


def damaged_copies(path, rng):
    data = path.read_bytes()
    yield from (None, b"", data[: rng.randrange(len(data))], assets.GRADING_SET.read_bytes())
    for flip in range(FLIPS):  # an archive's directory is at its end
        at = rng.randrange(max(len(data) - 300, 0) * (flip % 2), len(data))
        yield data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]
    if path.suffix == ".json":
        yield from (json.dumps(each).encode() for each in edits_of(json.loads(data), rng))


def edits_of(content, rng):
    """With each part in turn left out, and of another type."""
    yield rng.choice([other for other in (None, "x", -1, [], {}, [{}]) if other != content])
    if isinstance(content, dict):
        for key in content:
            yield {name: value for name, value in content.items() if name != key}
            yield from (content | {key: edited} for edited in edits_of(content[key], rng))
    elif isinstance(content, list) and content:
        yield from ([edited, *content[1:]] for edited in edits_of(content[0], rng))


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize("pattern", READERS)
@pytest.mark.slow
def test_a_damaged_file_gets_one_line_and_costs_nothing(cli, project, stored, pattern):
    (original,), refusals = stored.glob(pattern), 0
    path, rng = project / original.relative_to(stored), random.Random(pattern + SEED)
    for data in damaged_copies(original, rng):
        for arguments in READERS[pattern]:
            for folder in project.iterdir():
                shutil.rmtree(folder)
            shutil.copytree(stored, project, dirs_exist_ok=True)
            path.unlink() if data is None else path.write_bytes(data)
            before = contents_of(project)
            with without_slow_work():
                status, _, err = cli(*arguments)
            if status:
                refusals += 1
                assert (err.count("\n"), err[:10]) == (1, "connectx: "), (data, err)
                assert contents_of(project) == before, (data, err)
    assert refusals > 2


def test_no_flipped_bit_changes_an_array_unnoticed(tmp_path):
    data, rng = assets.GRADING_SET.read_bytes(), random.Random(SEED)
    whole = read_arrays(assets.GRADING_SET, 1)
    for at in [*rng.sample(range(len(data)), 100), *range(len(data) - 300, len(data))]:
        (tmp_path / "a.npz").write_bytes(data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :])
        with contextlib.suppress(connectx.ConnectXError):
            arrays = read_arrays(tmp_path / "a.npz", 1)
            assert all((arrays[name] == array).all() for name, array in whole.items())
