"""The example, shrunken. Its README's figures need the whole run."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

from examples.rl_gan_net import shapes
from examples.rl_gan_net.__main__ import main
from examples.rl_gan_net.clouds import POINTS, damage
from examples.rl_gan_net.completion import Model

CLOUDS = shapes.generate(44, np.random.default_rng(0)).astype(np.float32)


def run(*arguments):
    main(list(map(str, arguments)))


def true_chamfer(a, b):
    return sum(np.square(KDTree(y).query(x)[0]).mean() for x, y in ((a, b), (b, a)))


def test_chamfer_distance_agrees_with_a_tree_search():
    from examples.rl_gan_net.autoencoder import chamfer_loss
    from examples.rl_gan_net.chamfer import chamfer

    some, others = CLOUDS[:3, :100], CLOUDS[3:6]
    expected = list(map(true_chamfer, some, others))
    assert chamfer(some, others) == pytest.approx(expected, rel=1e-4)
    assert float(chamfer_loss(some, others)) == pytest.approx(np.mean(expected), rel=1e-4)


def test_damage_cuts_one_hole():
    line = np.arange(100.0)[:, None] * [1, 0, 0]
    gone = np.setdiff1d(line[:, 0], damage(line, 0.7, np.random.default_rng(1))[:, 0])
    assert (len(gone), np.ptp(gone)) == (70, 69)


def test_standardising_keeps_the_output_and_numpy_computes_the_same():
    from examples.rl_gan_net.autoencoder import Autoencoder

    keras_form, model = Autoencoder(), Model({"centre": 0, "scale": 1})
    before = np.array(keras_form.decode(keras_form.encode(CLOUDS[:1])))[0]
    keras_form.standardise(keras_form.codes_of(CLOUDS))
    codes = keras_form.codes_of(CLOUDS)
    assert (codes.mean(), codes.std()) == pytest.approx((0, 1), abs=1e-3)
    for name, network in vars(keras_form).items():
        model.keep(name, network.get_weights())
    assert model.decode(model.encode(CLOUDS[0])) == pytest.approx(before, abs=1e-5)


@pytest.mark.slow
def test_it_trains_on_the_users_clouds_and_completes_one_in_their_units(project, capsys):
    np.save("mine.npy", clouds := 1000 + 50 * CLOUDS[:, :300])
    run("train", "--clouds", "mine.npy", "--length", 0.01)
    run("evaluate")
    assert "with 70% missing" in capsys.readouterr().out
    for name in ("distances", "shapes"):
        Image.open(f"build/rl_gan_net/{name}.png").verify()

    np.save("part.npy", partial := damage(clouds[1], 0.5, np.random.default_rng(0)))
    run("complete", "part.npy", "--method", "agent")
    completed = np.load("part.completed.npy")
    assert completed.shape == (POINTS, 3)
    one_point = partial.mean(axis=0, keepdims=True)
    assert true_chamfer(completed, clouds[1]) < true_chamfer(one_point, clouds[1]) / 2


@pytest.mark.parametrize(
    ("command", "content", "cause"),
    [
        ("train --clouds", CLOUDS.swapaxes(1, 2), r"\[44, 3, 512\], not \[clouds, points, 3\]"),
        ("train --clouds", CLOUDS[:1], "at least two clouds"),
        ("train --clouds", np.array([None]), "not a whole .npy"),
        ("complete", CLOUDS, r"not \[points, 3\]"),
        ("complete", np.array([[0, 0, 0], [0, 0, np.nan]]), r"NaN or infinity at index \[1, 2\]"),
        ("complete", CLOUDS[0], "model.npz"),
        ("evaluate", CLOUDS, "is not a model"),
    ],
)
def test_bad_input_is_refused_by_its_cause(project, command, content, cause):
    np.save("given.npy", content)
    with pytest.raises(SystemExit, match=cause):
        run(*command.split(), "given.npy")
    assert [path.name for path in project.iterdir()] == ["given.npy"]
