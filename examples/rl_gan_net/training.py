"""The three stages in turn. Each is frozen before the next begins."""

import math

import keras
import numpy as np

from .agent import train_agent
from .autoencoder import train_autoencoder
from .completion import Model
from .gan import train_gan

AUTOENCODER_STEPS, GAN_STEPS, AGENT_STEPS = 6000, 4000, 8000


def train(clouds: np.ndarray, held_out: np.ndarray, length: float, seed: int) -> Model:
    """`length` multiplies every stage's number of steps."""
    keras.utils.set_random_seed(seed)
    rng = np.random.default_rng(seed)
    # One frame for all the clouds, since a partial cloud cannot tell where its own middle is.
    centre = clouds.mean(axis=(0, 1))
    scale = np.linalg.norm(clouds - centre, axis=2).max(axis=1).mean()
    model = Model({"centre": centre, "scale": scale, "held_out": held_out})
    clouds = model.normalised(clouds)

    autoencoder = train_autoencoder(clouds, math.ceil(length * AUTOENCODER_STEPS), rng)
    gan = train_gan(autoencoder.codes_of(clouds), math.ceil(length * GAN_STEPS), rng)
    actor = train_agent(clouds, autoencoder, gan, math.ceil(length * AGENT_STEPS), rng)

    for name, network in (vars(autoencoder) | vars(gan) | {"actor": actor}).items():
        model.keep(name, network.get_weights())
    return model
