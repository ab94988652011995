"""The files were written by both of torch's exporters, each with what torch itself returned."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from connectx.errors import ConnectXError
from connectx.models.hints import ModelHints
from connectx.models.loading import load_network
from connectx.models.onnx_files.opening import import_onnx
from connectx.models.onnx_files.translation import OnnxProgram
from connectx.runtime.network.network import Network
from connectx.runtime.rules.board import LADDER
from tests.helpers import load_agent, random_position

FILES = Path(__file__).with_name("files")
onnx, _ = import_onnx()


def program_of(tmp_path, size, text, opset=17):
    """From ONNX's own text syntax, with the input x, the output y, and w as some weights."""
    header = f'<ir_version: 8, opset_import: ["": {opset}, "mine": 1]>'
    model = onnx.parser.parse_model(f"{header} g (float{size} x) => (float y) {{ {text} }}")
    weights = np.random.default_rng(0).normal(size=(4, 2, 3, 2)).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, tmp_path / "m.onnx")
    return OnnxProgram(tmp_path / "m.onnx", (6, 7))


@pytest.mark.parametrize("exporter", ["script", "dynamo"])
@pytest.mark.parametrize("name", ["dueling", "residual", "dqn", "ppo", "course"])
def test_a_file_gives_what_torch_gave(name, exporter):
    inputs, *expected = np.load(FILES / f"{name}.npz").values()
    hints = ModelHints("planes" if name == "residual" else "raw", "mover", insist=True)
    network = load_network(FILES / f"{name}.{exporter}.onnx", hints)
    for ours, theirs in zip(network.forward(inputs[:, None]), expected, strict=True):
        np.testing.assert_allclose(ours.ravel(), theirs.ravel(), atol=1e-5)
    assert network.plan["policy"]["probabilities"] == (name in ("ppo", "course"))


def integers(*values):
    return f"Constant<value_ints = {list(values)}>()"


@pytest.mark.parametrize(
    ("text", "opset"),
    [
        ("y = Conv<strides = [2, 3], dilations = [2, 1], pads = [2, 0, 1, 3]>(x, w)", 17),
        ('y = Conv<auto_pad = "SAME_LOWER", strides = [2, 2]>(x, w)', 17),
        ("y = AveragePool<kernel_shape = [3, 2], pads = [1, 0, 2, 1]>(x)", 17),
        (
            "y = AveragePool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1],"
            " ceil_mode = 1, count_include_pad = 1>(x)",
            19,
        ),
        ("y = MaxPool<kernel_shape = [2, 3], pads = [1, 1, 1, 1], dilations = [2, 1]>(x)", 17),
        ("y = Softmax<axis = 2>(x)", 11),
        ("y = LogSoftmax<axis = 2>(x)", 13),
        ("a = ReduceL2<axes = [-1]>(x) b = ReduceMin(x) y = Sum(a, b, x)", 13),
        ("y = ReduceLogSumExp<axes = [1, 3], keepdims = 0>(x)", 13),
        (f'p = {integers(0, 0, 1, 2, 0, 0, 2, 1)} y = Pad<mode = "reflect">(x, p)', 17),
        (f"p = {integers(0, 0, 1, 2, 0, 1, 2, 1)} y = Pad(x, p)", 17),
        (f"i = {integers(6, 0, -2)} y = Gather<axis = 3>(x, i)", 17),
        ("a = Transpose<perm = [0, 1, 3, 2]>(x) y = MatMul(a, x)", 17),
        ("a = Erf(x) b = HardSigmoid(x) c = HardSwish(x) d = Selu(x) y = Sum(a, b, c, d)", 17),
        ("a = Clip<min = -0.5>(x) b = Elu<alpha = 0.5>(x) c = Neg(a) y = Max(b, c)", 10),
        ('a = Gelu<approximate = "tanh">(x) b = Mish(x) y = Concat<axis = -1>(a, b)', 20),
        ("a = Celu<alpha = 0.5>(x) b = Greater(a, x) i = Cast<to = 7>(b) y = Gather(w, i)", 17),
        ("a = Abs(x) b = Sqrt(a) c = GreaterOrEqual(x, b) d = Exp(x) y = Where(c, b, d)", 17),
    ],
)
def test_operators_match_onnxruntime(tmp_path, text, opset):
    program = program_of(tmp_path, "[N, 2, 6, 7]", text, opset)
    plan = {"board": [6, 7, 4], "steps": program.steps, "outputs": program.outputs}
    inputs = np.random.default_rng(1).normal(size=(3, 1, 2, 6, 7)).astype(np.float32)
    ((ours,), (theirs,)) = Network(plan, program.arrays).forward(inputs), program.reference(inputs)
    assert ours.dtype == np.float32
    np.testing.assert_allclose(ours.reshape(3, -1), theirs, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize(
    ("size", "text", "cause"),
    [
        ("[1, 42]", "a = Sin(x) y = Cos(a)", "operators Cos, Sin are not supported"),
        ("[1, 42]", "y = mine.Relu(x)", "operator mine.Relu is not supported"),
        ("[1, 42]", "y = RandomNormalLike(x)", "RandomNormalLike is not supported"),
        ("[1, 42]", "i = Cast<to = 7>(x) y = Gather(x, i)", "Gather whose input 1 depends"),
        ("[1, N]", "y = Relu(x)", "must have a fixed size"),
        ("[4, 42]", "a = ReduceMean(x) y = Sub(x, a)", "mixes the 4 positions"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name(tmp_path, size, text, cause):
    with pytest.raises(ConnectXError, match=cause):
        program_of(tmp_path, size, text)


def test_it_packs_and_plays_what_torch_would(cli, project):
    model = FILES / "dqn.script.onnx"
    status, out, _ = cli("pack", model, "--input", "raw", "--style", "network", "--out", "a.py")
    assert (status, "match onnxruntime" in out) == (0, True)
    session = import_onnx()[1].InferenceSession(model)
    agent, moves = load_agent((project / "a.py").read_text()), set()
    for seed in range(20):
        board = (position := random_position(LADDER, 5, seed)[0]).to_board()
        (move,) = session.run(None, {"board": np.float32(board).reshape(1, 6, 7)})[0]
        assert agent({"board": board, "mark": position.mark}, {}) == move
        moves.add(move)
    assert len(moves) > 1


def test_it_is_an_agent_but_cannot_be_trained(cli, refusal):
    model = FILES / "ppo.dynamo.onnx"
    assert cli("grade", model, "--input", "signed,bottom-first")[0] == 0
    assert "only a Keras one can be trained" in refusal("train", "dqn", "--model", model)


def test_missing_parts_are_named(refusal, project, monkeypatch):
    shutil.copy(FILES / "residual.dynamo.onnx", "m.onnx")
    assert "'residual.dynamo.onnx.data', which is not beside it" in refusal("pack", "m.onnx")
    (project / "m.onnx").write_bytes((FILES / "dqn.script.onnx").read_bytes()[:900])
    assert "damaged, cut off" in refusal("pack", "m.onnx")
    import_onnx.cache_clear()
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "needs the `onnx` extra" in refusal("pack", "m.onnx")
