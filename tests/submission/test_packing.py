import ast
import json
import os
import shutil
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest

from connectx import assets
from connectx.matches.kaggle_env import configuration_of, observation_of
from connectx.models.backend import keras
from connectx.models.export import check_parity, game_positions
from connectx.models.hints import ModelHints
from connectx.models.loading import load_and_export
from connectx.runtime.rules.board import LADDER, board_shape
from connectx.submission.bundle import bundle
from connectx.submission.modules import ENTRY, GUARDED_ENTRY, modules_in_order
from tests.helpers import load_agent, random_position

QUICK = ("--style", "network", "--games", 2)
PACKING_WITHOUT_KERAS = """
import runpy, sys
sys.modules.update(keras=None, tensorflow=None)
sys.argv[1:] = ["pack"]
runpy.run_module("connectx", run_name="__main__")
"""


def save_model(path, input_shape=(42,), outputs=(7,), middle=()):
    keras.utils.set_random_seed(0)
    x = inputs = keras.Input(input_shape)
    for layer in (*middle, keras.layers.Flatten(), keras.layers.Dense(16, "relu")):
        x = layer(x)
    heads = [keras.layers.Dense(size, "softmax" if size > 1 else "tanh")(x) for size in outputs]
    model = keras.Model(inputs, heads if len(heads) > 1 else heads[0])
    model.save(path)
    return model


def moves_of(path, positions):
    agent = load_agent(path.read_text())
    quick = {"actTimeout": 0.05}
    empty_bank = {"remainingOverageTime": 0}
    return [
        agent(observation_of(p) | empty_bank, configuration_of(p.shape) | quick) for p in positions
    ]


def some_positions(shape=LADDER):
    return [random_position(shape, plies, plies)[0] for plies in range(0, shape.cells, 3)]


@pytest.mark.parametrize("entry", [ENTRY, GUARDED_ENTRY])
def test_the_runtimes_modules_can_share_one_namespace(entry):
    names = [
        getattr(statement, "name", None) or target.id
        for module in modules_in_order(entry)
        for statement in module.tree.body
        for target in bound_by(statement)
    ]
    assert [name for name in names if names.count(name) > 1] == []


def bound_by(statement):
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement]
    is_binding = isinstance(statement, ast.Assign | ast.AnnAssign)
    nodes = ast.walk(statement) if is_binding else ()
    return [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


def test_the_file_is_small_and_imports_nothing_of_ours(packed):
    tree = ast.parse(packed["perfect"])
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    packages = {
        (getattr(node, "module", None) or node.names[0].name).split(".")[0] for node in imports
    }
    assert packages - sys.stdlib_module_names == {"numpy", "numba", "llvmlite"}
    assert load_agent(packed["perfect"]).__name__ == "agent"
    assert len(packed["perfect"]) < 3_000_000


def test_a_fresh_clone_packs_the_shipped_weights_quietly_and_always_alike(project, packed):
    done = subprocess.run(
        [sys.executable, "-c", PACKING_WITHOUT_KERAS],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONHASHSEED": "123"},
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "the shipped weights" in done.stdout
    assert (project / "submissions/submission.py").read_text() == packed["perfect"]


@pytest.mark.parametrize(
    ("name", "input_shape", "outputs"),
    [("a.keras", (42,), (7,)), ("b.h5", (6, 7, 1), (1, 7)), ("c.keras", (1, 6, 7), (7, 1))],
)
def test_a_users_policy_plays_as_it_does_in_keras(cli, project, name, input_shape, outputs):
    model = save_model(name, input_shape, outputs)
    assert cli("pack", name, "--input", "raw", "--style", "network", "--out", "a.py")[0] == 0
    boards = np.array([position.to_board() for position in some_positions()], np.float32)
    policy = keras.tree.flatten(model(boards.reshape(-1, *input_shape)))[outputs.index(7)]
    expected = np.where(boards[:, :7] == 0, policy, -1).argmax(axis=1)
    assert moves_of(project / "a.py", some_positions()) == expected.tolist()


@pytest.mark.parametrize(
    ("side", "sign"), [("mover", lambda p: -1), ("first", lambda p: 3 - 2 * p.mark)]
)
def test_a_users_value_network_picks_the_best_child(cli, project, side, sign):
    model = save_model("v.keras", (6, 7), (1,))
    cli(
        "pack",
        "v.keras",
        "--input",
        "raw",
        "--value-for",
        side,
        "--style",
        "network",
        "--out",
        "v.py",
    )
    positions = [p for p in some_positions() if not p.winning_moves() and p.empty_cells > 1]

    def worth(position, move):
        board = np.array(position.play(move).to_board(), np.float32).reshape(1, 6, 7)
        return sign(position) * float(model(board)[0, 0])

    expected = [max(p.legal_moves(), key=lambda move, p=p: worth(p, move)) for p in positions]
    assert moves_of(project / "v.py", positions) == expected


@pytest.mark.parametrize("style", ["perfect", "search", "network"])
@pytest.mark.parametrize("outputs", [(5,), (1,), (5, 1)])
def test_another_boards_model_packs_in_each_style_and_plays_anywhere(
    cli, project, capsys, style, outputs
):
    save_model("m.keras", (4, 5, 2), outputs)
    _, out, _ = cli(
        "pack",
        "m.keras",
        "--input",
        "planes",
        "--inarow",
        3,
        "--style",
        style,
        "--out",
        "m.py",
        "--json",
    )
    assert json.loads(out)["board"] == [4, 5, 3]
    positions = some_positions(board_shape(4, 5, 3)) + some_positions()[:4]
    for position, move in zip(positions, moves_of(project / "m.py", positions), strict=True):
        assert move in position.legal_moves()
    log = capsys.readouterr().err
    assert "first open column" not in log
    assert log.count("the network is for 5x4 with 3 in a row, so it is unused on 7x6") == 4


def test_a_copy_of_a_runs_model_packs_like_the_run(cli, refusal, project, packed):
    shutil.copy(assets.WEIGHTS / "model.keras", "copy.keras")
    cli("pack", "copy.keras", "--style", "network", "--out", "copy.py")
    assert (project / "copy.py").read_text() == packed["network"]
    assert "records its input as mirror-lines" in refusal("pack", "copy.keras", "--input", "raw")


def test_a_packed_file_names_its_run_as_text(cli, project):
    shutil.copytree(assets.WEIGHTS, name := 'my """run\n')
    packing = json.loads(cli("pack", name, "--style", "network", "--out", "a.py", "--json")[1])
    assert (packing["run"], packing["run_folder"]) == (name, str(project / name))
    source = (project / "a.py").read_text()
    assert f"# Packed from the run {name!r}." in source
    assert load_agent(source).__name__ == "agent"


def test_weights_are_halved_only_when_nothing_changes(cli, project, packed):
    model = keras.Sequential([keras.Input((42,)), keras.layers.Dense(7)])
    model.save("m.keras")
    cli("pack", "m.keras", "--input", "raw", "--style", "network", "--out", "m.py")
    assert np.float16 not in weight_types((project / "m.py").read_text())
    assert np.float16 in weight_types(packed["network"])


def test_weights_are_not_halved_if_that_changes_a_move_however_slightly(cli, project):
    model = keras.Sequential([keras.Input((42,)), keras.layers.Dense(7)])
    kernel = np.zeros((42, 7))
    kernel[:, 5] = 1e-9  # which is 0 at half precision
    model.set_weights([kernel, np.zeros(7)])
    model.save("m.keras")
    cli("pack", "m.keras", "--input", "raw", "--insist", "--style", "network", "--out", "m.py")
    assert np.float16 not in weight_types((project / "m.py").read_text())


def weight_types(source):
    arrays = load_agent(source).__globals__["unpack_arrays"]("network")
    return [array.dtype for array in arrays.values()]


def test_packing_does_not_depend_on_the_build_of_zlib(packed, network, monkeypatch):
    for compressor in ("compress", "compressobj"):
        monkeypatch.delattr(zlib, compressor)
    assert bundle("perfect", network, assets.DEFENCE) == packed["perfect"]


@pytest.mark.parametrize(
    ("model", "flags", "cause"),
    [
        ({}, [], "give --input"),
        ({}, ["--input", "planes"], "check --input"),
        ({}, ["--input", "planes", "--rows", 6, "--columns", 7], "does not fit"),
        ({"input_shape": (84,), "outputs": (3,)}, ["--input", "raw"], "check --input"),
        ({}, ["--input", "sideways"], "--input must be one of"),
        ({"input_shape": (7, 6), "outputs": (1,)}, ["--input", "raw"], "--rows and --columns"),
        ({"input_shape": (30,), "outputs": (1,)}, ["--input", "raw"], "--rows and --columns"),
        ({"input_shape": (6, 7), "outputs": (4,)}, ["--input", "raw"], "sizes [4]"),
        ({}, ["--input", "raw", "--out", "m.keras"], "must name a .py file"),
        ({}, ["--input", "raw", "--out", "m.keras/a.py"], "is not a folder"),
    ],
)
def test_what_cannot_be_known_is_asked_for(refusal, project, model, flags, cause):
    save_model("m.keras", **model)
    assert cause in refusal("pack", "m.keras", *flags)
    assert list(project.rglob("*.py")) == []


@pytest.mark.parametrize("name", ["m.keras", "m.h5"])
def test_bad_model_files_are_refused_by_name(refusal, project, name):
    assert "no run or model file" in refusal("pack", name, "--input", "raw")
    save_model(name, (6, 7), middle=[keras.layers.LSTM(4, name="memory")])
    assert "'memory': LSTM layers are not supported" in refusal("pack", name, "--input", "raw")
    (project / name).write_bytes((project / name).read_bytes()[:3000])
    assert "damaged, cut off" in refusal("pack", name, "--input", "raw")


@pytest.mark.parametrize("name", ["m.keras", "m.h5"])
def test_loading_runs_no_code_from_a_lambda(refusal, project, name):
    save_model(name, middle=[keras.layers.Lambda(lambda x: open("ran", "w").close() or x)])
    (project / "ran").unlink()
    assert "Lambda layers are not supported" in refusal("pack", name, "--input", "raw")
    assert not (project / "ran").exists()


def test_loading_imports_no_module_that_the_file_names(refusal):
    save_model("m.keras")
    with zipfile.ZipFile("m.keras") as good, zipfile.ZipFile("edited.keras", "w") as edited:
        foreign = b'{"module": "this", "class_name": "function", "config": "s"}'
        for name in good.namelist():
            edited.writestr(name, good.read(name).replace(b'"relu"', foreign))
    assert "not Keras's own" in refusal("pack", "edited.keras", "--input", "raw")
    assert "this" not in sys.modules


def test_a_newer_keras_may_have_given_initializers_more_options(project):
    model = save_model("m.keras")
    with zipfile.ZipFile("m.keras") as good, zipfile.ZipFile("newer.keras", "w") as newer:
        for name in good.namelist():
            newer.writestr(name, good.read(name).replace(b'"seed":', b'"novelty": null, "seed":'))
        assert b"novelty" in newer.read("config.json")
    _, network = load_and_export(project / "newer.keras", ModelHints("raw"))
    assert check_parity(model, network, game_positions(LADDER)) < 1e-5


@pytest.mark.slow
def test_a_failing_file_never_replaces_the_last_good_one(cli, project):
    status, out, _ = cli("pack", "--validate", *QUICK)
    assert status == 0
    assert "kaggle competitions submit connectx -f submissions/submission.py" in out
    for part in ("The network alone makes", "A random player makes", "/rules", "kaggle auth login"):
        assert part in out
    good = (project / "submissions/submission.py").read_bytes()

    save_model("weak.keras")
    status, out, _ = cli("pack", "weak.keras", "--input", "raw", *QUICK)
    assert status == 1
    assert "against negamax, under the 50% needed" in out
    assert (project / "submissions/submission.py").read_bytes() == good
    assert json.loads((project / "submissions/submission.report.json").read_text())["passed"]
    assert (project / "submissions/submission.rejected.py").exists()
