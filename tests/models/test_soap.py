import numpy as np
import pytest

from connectx.models.backend import keras
from connectx.models.train_step import TrainStep

ROUNDS, STEPS, BATCH, FEATURES = 40, 24, 64, 12


def fitted(new_optimizer, refreshes):
    """The losses of a linear fit to features that are nearly copies of one another."""
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(FEATURES, 4))
    truth -= truth.mean(axis=0)  # so that only the differences matter
    model = keras.Sequential([keras.Input((FEATURES,)), keras.layers.Dense(4, None, True, "zeros")])
    optimizer = new_optimizer()
    step = TrainStep([model], lambda y, wanted: keras.ops.sum((y - wanted) ** 2, -1), optimizer)
    for _ in range(ROUNDS):
        differences = rng.normal(size=(STEPS, BATCH, FEATURES))
        inputs = differences[..., :1] + 0.02 * differences
        yield step.run_many([np.float32(inputs), np.float32(inputs @ truth)], 0.03, one_size=False)
        if refreshes:
            optimizer.refresh_bases()


def test_soap_is_adamw_until_it_has_bases_and_then_far_quicker():
    from connectx.models.soap import Soap

    adam = list(fitted(lambda: keras.optimizers.AdamW(weight_decay=0.0001, beta_2=0.99), False))
    soap = list(fitted(lambda: Soap(weight_decay=0.0001), True))
    assert soap[0] == pytest.approx(adam[0], rel=1e-3)
    assert soap[-1] < adam[-1] / 10
