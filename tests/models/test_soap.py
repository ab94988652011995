import numpy as np
import pytest

from connectx.models.backend import keras
from connectx.models.train_step import TrainStep

ROUNDS, STEPS = 6, 24


def fitted(new_optimizer, refreshes):
    """The losses of a linear fit to features that are nearly copies of one another."""
    rng = np.random.default_rng(0)
    differences = rng.normal(size=(256, 12))
    inputs = (rng.normal(size=(256, 1)) + 0.05 * differences).astype(np.float32)
    targets = (0.05 * differences @ rng.normal(size=(12, 4))).astype(np.float32)
    model = keras.Sequential([keras.Input((12,)), keras.layers.Dense(4, None, True, "zeros")])
    optimizer = new_optimizer()
    step = TrainStep([model], lambda y, wanted: keras.ops.sum((y - wanted) ** 2, -1), optimizer)
    for _ in range(ROUNDS):
        yield step.run_many([np.array([part] * STEPS) for part in (inputs, targets)], 0.02, False)
        if refreshes:
            optimizer.refresh_bases()


def test_soap_is_adamw_until_it_has_bases_and_then_far_quicker():
    from connectx.models.soap import Soap

    adam = list(fitted(lambda: keras.optimizers.AdamW(weight_decay=0.01, beta_2=0.99), False))
    soap = list(fitted(lambda: Soap(weight_decay=0.01), True))
    assert soap[0] == pytest.approx(adam[0], rel=1e-3)
    assert soap[-1] < adam[-1] / 10
