import numpy as np
import pytest

from connectx.models.backend import keras
from connectx.models.snapshot import snapshot_of
from connectx.models.train_step import TrainStep
from connectx.runtime.network.network import Network


@pytest.mark.parametrize(
    ("middle", "in_numpy"),
    [
        (lambda: keras.layers.Dense(3, "tanh"), True),
        (lambda: keras.layers.BatchNormalization(momentum=0.5), False),  # its arrays are derived
        (lambda: keras.layers.Activation("tanh_shrink"), False),  # it cannot be exported
    ],
)
def test_a_snapshot_answers_as_the_model_did_at_its_last_update(middle, in_numpy):
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(3), middle()])
    inputs = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32)
    snapshot = snapshot_of(model)
    assert isinstance(snapshot.copy, Network) == in_numpy
    step = TrainStep([model], keras.losses.mean_squared_error, keras.optimizers.SGD())
    for _ in range(2):
        snapshot.update()
        before = np.asarray(model(inputs))
        step.run_many([inputs[None], inputs[None]], 0.1)
        assert not np.allclose(model(inputs), before, atol=1e-3)
        np.testing.assert_allclose(snapshot.predict(inputs), before, atol=1e-5)
        np.testing.assert_allclose(snapshot.predict(inputs[:1]), before[:1], atol=1e-5)
