"""Stage 2: a GAN of the codes, with the Wasserstein loss and a gradient penalty (WGAN-GP)."""

import numpy as np
import tensorflow as tf

from .autoencoder import CODE_SIZE
from .networks import BATCH, Tensor, descent, mlp, progress

NOISE_SIZE = 4
PENALTY_WEIGHT = 10
DISCRIMINATOR_STEPS = 3  # for each of the generator's


class GAN:
    def __init__(self) -> None:
        self.generator = mlp(NOISE_SIZE, 128, 128, CODE_SIZE)
        self.discriminator = mlp(CODE_SIZE, 128, 128, 1)

    def generator_loss(self, noise: Tensor) -> Tensor:
        return -tf.reduce_mean(self.discriminator(self.generator(noise)))

    def discriminator_loss(self, real: Tensor, noise: Tensor, blend: Tensor) -> Tensor:
        fake = self.generator(noise)
        between = real + blend * (fake - real)
        with tf.GradientTape() as tape:
            tape.watch(between)
            scores = self.discriminator(between)
        penalty = tf.square(tf.norm(tape.gradient(scores, between), axis=1, keepdims=True) - 1)
        gap = self.discriminator(real) - self.discriminator(fake)
        return tf.reduce_mean(PENALTY_WEIGHT * penalty - gap)


def random_noise(count: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform, so that the generator has learned every action that the agent can take."""
    return 2 * rng.random((count, NOISE_SIZE), np.float32) - 1


def train_gan(codes: np.ndarray, steps: int, rng: np.random.Generator) -> GAN:
    gan = GAN()
    improve_generator = descent(gan.generator_loss, [gan.generator], 1e-3, steps, momentum=0.5)
    improve_discriminator = descent(
        gan.discriminator_loss, [gan.discriminator], 1e-3, DISCRIMINATOR_STEPS * steps, momentum=0.5
    )
    for _ in progress(steps, "GAN"):
        for _ in range(DISCRIMINATOR_STEPS):
            blend = rng.random((BATCH, 1), np.float32)
            improve_discriminator(rng.choice(codes, BATCH), random_noise(BATCH, rng), blend)
        improve_generator(random_noise(BATCH, rng))
    return gan
