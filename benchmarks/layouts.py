"""The time that measuring a layout adds to packing, for models of every size.

They are untrained, since the work does not depend on the weights.
"""

import math
import time

from connectx.cli.printing import print_table
from connectx.models.backend import keras
from connectx.models.graph import Graph
from connectx.models.guessing import find_signature
from connectx.models.hints import ModelHints

MODELS = {  # the input, convolutions, their channels, and outputs
    "Flat, scores": ((42,), 0, 0, [7]),
    "Flat, three planes, three outcomes": ((126,), 0, 0, [3]),
    "4 convolutions of 64, both heads": ((6, 7, 2), 4, 64, [7, 1]),
    "11 convolutions of 128, both heads": ((6, 7, 3), 11, 128, [7, 1]),
    "11 convolutions of 128, a value": ((6, 7, 3), 11, 128, [1]),
    "40 convolutions of 256, both heads": ((6, 7, 3), 40, 256, [7, 1]),
}


def model_of(size: tuple[int, ...], depth: int, channels: int, outputs: list[int]) -> Graph:
    x = board = keras.Input(size)
    for _ in range(depth):
        x = keras.layers.Conv2D(channels, 3, padding="same", activation="relu")(x)
    x = keras.layers.Dense(128, "relu")(keras.layers.Flatten()(x))
    return Graph(keras.Model(board, [keras.layers.Dense(count)(x) for count in outputs]))


def seconds_to_measure(program: Graph) -> float:
    """With a layout given, so that an untrained model goes on to the race for its value."""
    planes = {42: "raw", 84: "planes", 126: "planes-turn"}[math.prod(program.input_shape)]
    started = time.perf_counter()
    find_signature(program, ModelHints(planes))
    return time.perf_counter() - started


if __name__ == "__main__":
    rows = ([name, f"{seconds_to_measure(model_of(*sizes)):.1f}"] for name, sizes in MODELS.items())
    print_table(["Model", "Seconds"], rows)
