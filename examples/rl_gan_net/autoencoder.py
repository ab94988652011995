"""Stage 1: a PointNet autoencoder of complete clouds. Its code is the global feature vector."""

import numpy as np
import tensorflow as tf

from .chamfer import nearest
from .clouds import POINTS
from .networks import Tensor, descent, mlp, progress

CODE_SIZE = 64
CLOUDS_A_STEP = 16


class Autoencoder:
    def __init__(self) -> None:
        self.encoder = mlp(3, 32, 64, CODE_SIZE, per_point=True)
        self.decoder = mlp(CODE_SIZE, 128, 128, POINTS * 3)

    def encode(self, clouds: Tensor) -> Tensor:
        """A maximum over the points, so their order and any repeats make no difference."""
        return tf.reduce_max(self.encoder(clouds), axis=1)

    def decode(self, codes: Tensor) -> Tensor:
        return tf.reshape(self.decoder(codes), (-1, POINTS, 3))

    def codes_of(self, clouds: np.ndarray) -> np.ndarray:
        return np.concatenate([self.encode(clouds[n : n + 64]) for n in range(0, len(clouds), 64)])

    def standardise(self, codes: np.ndarray) -> None:
        """Give those codes mean 0 and deviation 1, for the later stages. Outputs do not change."""
        mean, deviation = codes.mean(axis=0), np.sqrt(codes.var(axis=0).mean())
        last, first = self.encoder.layers[-1], self.decoder.layers[0]
        kernel, bias = last.get_weights()
        last.set_weights([kernel / deviation, (bias - mean) / deviation])
        kernel, bias = first.get_weights()
        first.set_weights([kernel * deviation, bias + mean @ kernel])


def chamfer_loss(clouds: Tensor, others: Tensor) -> Tensor:
    """Finding the nearest points needs no gradient, so numba does it."""

    def one_way(points: Tensor, targets: Tensor) -> Tensor:
        indices = tf.numpy_function(nearest, [tf.stop_gradient(points), targets], tf.int32)
        matched = tf.gather(targets, tf.ensure_shape(indices, points.shape[:2]), batch_dims=1)
        return tf.reduce_mean(tf.reduce_sum(tf.square(points - matched), axis=2))

    return one_way(clouds, others) + one_way(others, clouds)


def train_autoencoder(clouds: np.ndarray, steps: int, rng: np.random.Generator) -> Autoencoder:
    model = Autoencoder()

    def loss(batch: Tensor) -> Tensor:
        return chamfer_loss(batch, model.decode(model.encode(batch)))

    improve = descent(loss, [model.encoder, model.decoder], 2e-3, steps, xla=False)
    for _ in progress(steps, "autoencoder"):
        improve(rng.choice(clouds, CLOUDS_A_STEP))
    model.standardise(model.codes_of(clouds))
    return model
