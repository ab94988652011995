import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import connectx
from connectx import assets
from connectx.models.backend import keras
from connectx.models.recorded import PARITY_FILE, record_parity, recorded_model
from connectx.models.store import read_network, write_network
from connectx.runtime.network import encoding, layers, mirroring
from connectx.submission import packing
from connectx.system.formats import read_arrays, write_arrays
from tests.helpers import load_agent

PACK = ("pack", "run", "--style", "network", "--out", "a.py")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr("connectx.training.runs.run.plot_curves", lambda *_: None)
        patch.setattr("connectx.games.connectx.ConnectX.assessor", lambda _: lambda _: {})
        board = {"rows": 4, "columns": 5, "inarow": 3}
        connectx.train("reinforce", **board, width=8, games=4, rounds=1, run=folder / "run")
    return folder / "run"


@pytest.fixture
def run(project, trained):
    return Path(shutil.copytree(trained, "run"))


@pytest.fixture
def loaded(monkeypatch):
    """The paths that packing has had Keras load."""
    paths, load_file = [], packing.load_file
    monkeypatch.setattr(packing, "load_file", lambda *a: paths.append(a[0]) or load_file(*a))
    return paths


def packed_bias():
    return load_agent(Path("a.py").read_text()).__globals__["unpack_arrays"]("network")[
        "dense_1_bias"
    ]


def test_the_record_and_keras_pack_a_run_alike(cli, refusal, run, loaded):
    by_record = json.loads(cli(*PACK, "--json")[1])
    assert "records its input as tactical-lines" in refusal(*PACK, "--input", "raw")
    assert loaded == []
    (run / PARITY_FILE).unlink()  # as in a run of an earlier version
    assert json.loads(cli(*PACK, "--json")[1]) == by_record
    assert len(loaded) == 1


def test_an_edited_model_is_what_is_packed(cli, run):
    model = keras.saving.load_model(run / "model.keras")
    model.layers[1].bias.assign(np.arange(8))
    model.save(run / "model.keras")
    assert cli(*PACK)[0] == 0
    assert packed_bias().tolist() == list(range(8))


def test_an_edit_of_the_network_too_slight_for_parity_is_not_packed(cli, run):
    network = read_network(run)
    bias = network.arrays["dense_1_bias"].copy()
    network.arrays["dense_1_bias"][:] += 1e-6
    write_network(run, network)
    assert cli(*PACK)[0] == 0
    assert packed_bias().tolist() == bias.tolist()


def test_a_record_lapses_with_the_slightest_change_of_encoding(run, monkeypatch):
    assert recorded_model(run)
    changed = {"tactical-lines": lambda batch: encoding.tactical_lines(batch) * (1 + 1e-6)}
    monkeypatch.setattr(encoding, "LAYOUTS", encoding.LAYOUTS | changed)
    assert not recorded_model(run)


def test_a_record_of_other_outputs_vouches_for_nothing(run):
    record = read_arrays(run / PARITY_FILE, 1)
    record["output_0"][-1, -1] += 0.01
    write_arrays(run / PARITY_FILE, 1, record)
    assert not recorded_model(run)


@pytest.mark.parametrize("name", [PARITY_FILE, "network.npz"])
def test_damage_to_what_keras_does_not_need_only_costs_time(cli, run, loaded, name):
    (run / name).write_bytes((run / name).read_bytes()[:500])
    assert (cli(*PACK)[0], len(loaded)) == (0, 1)


def test_a_wrong_forward_pass_is_refused_in_spite_of_the_record(refusal, run, monkeypatch):
    monkeypatch.setitem(layers.OPERATIONS, "relu", np.abs)
    assert "differs from Keras" in refusal(*PACK)
    assert not Path("a.py").exists()


def test_the_check_covers_the_folded_layer(project, monkeypatch):
    run = shutil.copytree(Path(__file__).parents[1] / "training/run-format-1", project / "mlp")
    record_parity(run)
    assert recorded_model(run)
    monkeypatch.setattr(mirroring, "mirror_twins", lambda _, features: np.arange(features))
    assert not recorded_model(run)


def test_the_shipped_weights_have_a_record():
    assert recorded_model(assets.WEIGHTS)
