import numpy as np
import pytest

from connectx.models.backend import keras
from connectx.models.train_step import TrainStep

WIDE = 320  # so that the update of a square kernel is compiled by itself


def twins():
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((WIDE,)), keras.layers.Dense(WIDE)])
    twin = keras.models.clone_model(model)
    twin.set_weights(model.get_weights())
    return model, twin


def squared_error(outputs, targets):
    return keras.losses.mean_squared_error(targets, outputs)


@pytest.mark.parametrize(("optimizer", "one_size"), [("Adam", False), ("RMSprop", True)])
def test_steps_are_those_of_keras_itself(optimizer, one_size):
    (model, twin), make = twins(), getattr(keras.optimizers, optimizer)
    batches = np.random.default_rng(0).normal(size=(2, 3, 8, WIDE)).astype(np.float32)
    step = TrainStep([model], squared_error, make(epsilon=1e-4))
    loss = step.run_many(list(batches), 0.01, one_size)

    twin.compile(make(0.01, epsilon=1e-4), "mse", run_eagerly=True)
    history = twin.fit(*batches.reshape(2, -1, WIDE), batch_size=8, shuffle=False, verbose=0)
    assert loss == pytest.approx(history.history["loss"][0], rel=1e-4)
    for ours, theirs in zip(model.get_weights(), twin.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
