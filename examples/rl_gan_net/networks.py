"""What the three stages share: one kind of network, one way to improve it, and a progress bar."""

from collections.abc import Callable, Iterable
from typing import Any

import keras
import tensorflow as tf
from rich.console import Console
from rich.progress import track

from .completion import LEAK

Tensor = Any
BATCH = 128


def mlp(*sizes: int, per_point: bool = False, output: str | None = None) -> keras.Model:
    """`sizes` run from the input to the output. `completion.run` computes the same in numpy."""
    inputs, *hidden, outputs = sizes
    layers = [keras.Input((None, inputs) if per_point else (inputs,))]
    for size in hidden:
        layers += [keras.layers.Dense(size), keras.layers.LeakyReLU(LEAK)]
    return keras.Sequential([*layers, keras.layers.Dense(outputs, output)])


def descent(
    loss: Callable[..., Tensor],
    networks: list[keras.Model],
    rate: float,
    steps: int,
    momentum: float = 0.9,
    xla: bool = True,
) -> Callable[..., Tensor]:
    """A compiled step of Adam on those networks. Its rate falls to nothing over `steps`."""
    weights = [weight for network in networks for weight in network.trainable_variables]
    optimizer = keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(rate, steps), momentum)
    optimizer.build(weights)

    def step(*batch: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            value = loss(*batch)
        optimizer.apply(tape.gradient(value, weights))
        return value

    return tf.function(step, jit_compile=xla, autograph=False)


def progress(steps: int, stage: str) -> Iterable[int]:
    return track(range(steps), f"{stage:12}", console=Console(stderr=True), refresh_per_second=2)
