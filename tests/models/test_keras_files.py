"""The files were written by real releases of Keras 2, each with what that release returned."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from connectx.errors import ConnectXError
from connectx.models.backend import import_h5py, keras
from connectx.models.graph import Graph
from connectx.models.hints import ModelHints
from connectx.models.loading import load_model, load_network

FILES = Path(__file__).with_name("files")


def outputs_of(path, inputs):
    """In numpy, which is what would be packed."""
    layout = "planes" if inputs[0].size == 84 else "raw"
    return load_network(Path(path), ModelHints(layout, "mover", insist=True)).forward(inputs)


def assert_returns(path, inputs, *expected):
    for ours, theirs in zip(outputs_of(path, inputs), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5, rtol=1e-5)


def recorded(name):
    return list(np.load(FILES / f"{name}.npz").values())


def edit_description(path, old, new):
    with h5py.File(path, "r+") as file:
        text = json.dumps(json.loads(file.attrs["model_config"]))
        assert old in text
        file.attrs["model_config"] = text.replace(old, new)


@pytest.mark.parametrize(
    "name",
    [
        "keras20_sequential.h5",
        "keras20_nested.h5",
        "keras23_nested.json",
        "keras23_nested_weights.h5",
        "tf21_functions.h5",
        "tf213k_nested.keras",
        "tf215_functions.h5",
        "tf215k_sequential.keras",
    ],
)
def test_a_file_gives_what_its_own_keras_gave(name):
    assert_returns(FILES / name, *recorded(Path(name).stem.removesuffix("_weights")))


@pytest.mark.parametrize("name", ["dueling", "hard_sigmoid", "softmax_two_axes"])
def test_what_keras_3_misreads_is_read_as_keras_2_did(name):
    outputs = np.load(FILES / "keras2_outputs.npz")
    assert_returns(FILES / f"keras2_{name}.h5", outputs["inputs"], outputs[f"keras2_{name}"])


@pytest.mark.parametrize("name", ["best.keras", "best.model", "best"])
def test_hdf5_is_known_under_any_name(project, name):
    assert_returns(shutil.copy(FILES / "keras20_nested.h5", name), *recorded("keras20_nested"))


def test_weights_find_their_json_or_say_why_not(project):
    shutil.copy(FILES / "keras23_nested_weights.h5", "epoch9.h5")
    with pytest.raises(ConnectXError, match=r"only weights; .* as epoch9\.json"):
        load_model(Path("epoch9.h5"))
    text = (FILES / "keras23_nested.json").read_text()
    Path("history.json").write_text('{"loss": [1]}')
    Path("net.json").write_text(json.dumps(text), "utf-8-sig")
    assert_returns("epoch9.h5", *recorded("keras23_nested"))
    Path("other.json").write_text(text.replace('"units": 7', '"units": 8'))
    with pytest.raises(ConnectXError, match=r"which of net\.json, other\.json"):
        load_model(Path("epoch9.h5"))
    Path("other.json").rename("model_epoch9.json")
    with pytest.raises(ConnectXError, match=r"\(8, 7\) stands where \(8, 8\) is needed"):
        load_model(Path("epoch9.h5"))


@pytest.mark.parametrize("name", ["m.keras", "m.h5", "m.weights.h5"])
def test_keras_3s_functions_and_tensorflows_activations_load(project, name):
    import tensorflow as tf

    layers, ops, board = keras.layers, keras.ops, keras.Input((42,))
    functions = (tf.nn.relu, tf.nn.leaky_relu, tf.nn.silu, tf.nn.log_softmax, tf.nn.softmax)
    block = keras.Sequential([layers.Dense(6, one) for one in (*functions, "hard_sigmoid")])
    x = layers.Softmax(axis=[1, 2])(layers.Reshape((2, 3))(block(board / 2 - 1) * 9))
    x = ops.concatenate([ops.max(x, axis=1), keras.activations.relu(1 - x[:, 0, ::-1])], axis=-1)
    x = ops.gelu(x * np.arange(6, dtype=np.float32)) ** 2
    model = keras.Model(board, ops.log_softmax(layers.Dense(7)(x)))
    if name == "m.weights.h5":
        model.save_weights(name)
        Path("m.json").write_text(model.to_json())
    else:
        model.save(name)
    inputs = recorded("keras20_nested")[0]
    assert_returns(name, inputs, model(inputs))


def test_idle_options_of_a_newer_keras_are_dropped_and_others_refused(project):
    model = keras.Sequential([keras.Input((42,)), keras.layers.Dense(7, name="scores")])
    model.save("m.h5")
    edit_description("m.h5", '"seed":', '"novelty": null, "seed":')
    edit_description("m.h5", '"units":', '"twist": false, "units":')
    inputs = recorded("keras20_nested")[0]
    assert_returns("m.h5", inputs, model(inputs))
    edit_description("m.h5", '"twist": false', '"twist": true')
    with pytest.raises(ConnectXError, match="'scores': the option twist is not supported"):
        load_model(Path("m.h5"))


def test_a_model_for_any_size_of_board_gets_the_size_that_is_asked_for(project):
    keras.Sequential([keras.Input((None, None, 2)), keras.layers.Conv2D(1, 1)]).save("m.keras")
    for hints, sizes in [({}, [6, 7, 4]), ({"rows": 4, "columns": 5}, [4, 5, 4])]:
        network = load_network(Path("m.keras"), ModelHints("planes", insist=True, **hints))
        assert network.shape.sizes == sizes


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("math.exp", "io.write_file", "TensorFlow's io.write_file is not supported"),
        ('"swish"', '"system"', "the activation system is not supported"),
        ('"Conv2D"', '"Lambda"', "Lambda layers are not supported"),
        ('"kernel_size": [3, 3]', '"kernel_size": [9, 9]', "was read, but Keras .* could not"),
    ],
)
def test_a_whole_file_is_never_called_damaged(project, old, new, cause):
    edit_description(shutil.copy(FILES / "tf215_functions.h5", "m.h5"), old, new)
    with pytest.raises(ConnectXError, match=cause) as refusal:
        Graph(load_model(Path("m.h5")))
    assert "damaged" not in str(refusal.value)


def test_our_own_failed_import_is_not_blamed_on_the_file(monkeypatch):
    import_h5py.cache_clear()
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(ConnectXError, match=r"^h5py cannot start"):
        load_model(FILES / "keras20_nested.h5")


def test_weights_are_not_read_from_another_file(project):
    with h5py.File(shutil.copy(FILES / "keras20_nested.h5", "m.h5"), "r+") as file:
        del file["model_weights"]
        file["model_weights"] = h5py.ExternalLink(FILES / "keras20_nested.h5", "model_weights")
    with pytest.raises(ConnectXError, match="links to another file"):
        load_model(Path("m.h5"))


@pytest.mark.parametrize(
    ("name", "members", "advice"),
    [
        ("net.bin", {"net/data.pkl": ""}, "PyTorch file.*torch.onnx.export.*'net.onnx'"),
        ("net.pt", {"net/data.pkl": "", "net/code/a.py": ""}, r"torch.jit.load\('net.pt'"),
        ("a.zip", {"data": "stable_baselines3.dqn.policies", "policy.pth": ""}, r"DQN.load\('a"),
        ("a.zip", {"data": "{}", "policy.pth": ""}, r"pack\(stable_baselines3.PPO.load\('a.zip'"),
        ("a.zip", {"m.h5": ""}, "unpack it"),
    ],
)
def test_other_formats_get_the_line_that_converts_them(project, name, members, advice):
    with zipfile.ZipFile(name, "w") as archive:
        for member, text in members.items():
            archive.writestr(member, text)
    with pytest.raises(ConnectXError, match=advice):
        load_model(Path(name))


@pytest.mark.parametrize("name", ["it's", "it's/saved_model.pb"])
def test_a_saved_model_gets_the_line_that_converts_it(refusal, project, name):
    (project / "it's").mkdir()
    (project / "it's/saved_model.pb").touch()
    assert """load_model("it's", compile=False).save("it's.h5")""" in refusal("pack", name)
