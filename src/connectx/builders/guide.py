"""Train the solver's guide on the solver's own searches.

Each round searches random openings with the guide so far, and learns from the nodes answered. The
guide then sees the trees that it will really meet, which is why later rounds still gain.
"""

import contextlib
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from connectx import assets
from connectx.builders.guide_network import (
    EXAMPLE_FIELDS,
    LARGEST_ROW_WEIGHT,
    Weights,
    loss_and_gradients,
    new_weights,
    quantised,
)
from connectx.compiling import cached_prove
from connectx.matches.openings import random_opening
from connectx.runtime.rules.board import LADDER, mirror_image
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.guide import GUIDED_DEPTH
from connectx.runtime.solver.node import YES, depth_to_search
from connectx.runtime.solver.solver import CompiledSolver, Limit
from connectx.settings import Settings, setting
from connectx.system.formats import write_arrays
from connectx.system.jobs import Workers
from connectx.system.progress import tracked
from connectx.training.data.ring_buffer import RingBuffer

NODES_A_JOB = 20_000_000
NODES_AN_OPENING = 500_000
OPENING_PLIES = range(4, 16)
SCORED_SHARE = 0.15  # of openings are asked for a score, and the rest for a value
FULLY_KEPT_DEPTH = 26  # shallower nodes are far more numerous, and are thinned by this much a ply:
THINNING = 0.7
MEMORY = 60_000_000
BATCH_SIZE = 4096
LEARNING_RATE = 0.004
WEIGHT_DECAY = 0.03


@dataclass(frozen=True)
class GuideSettings(Settings):
    rounds: int = setting(20, "rounds of labelling and training", 1, 100)
    jobs: int = setting(20, "labelling jobs a round, about two seconds each", 1, 10_000)
    steps: int = setting(2_000, "gradient steps a round", 1, 10**7)
    seed: int = setting(0, "seeds the openings and the weights", 0, 2**32 - 1)


def label_nodes(job: tuple[Weights, int]) -> np.ndarray:
    guide, seed = job
    solver = CompiledSolver(LADDER, cached_prove(LADDER), guide=guide)
    solver.keep_journal(before_ply=LADDER.cells - GUIDED_DEPTH + 2, exploring=True)
    rng, thinner, examples = random.Random(seed), np.random.default_rng(seed), []
    while solver.nodes < NODES_A_JOB:
        position: Position = random_opening(LADDER, rng.choice(OPENING_PLIES), rng)[0]
        judge = solver.score if rng.random() < SCORED_SHARE else solver.value
        with contextlib.suppress(TimeoutError):
            judge(position, Limit(nodes=solver.nodes + NODES_AN_OPENING))
        examples.append(thinned_examples(solver.take_journal(), thinner))
    return np.concatenate(examples)


def thinned_examples(journal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    depths = depth_to_search(LADDER, journal["ply"], journal["target"])
    chances = (depths >= GUIDED_DEPTH - 1) * THINNING ** (FULLY_KEPT_DEPTH - depths)
    nodes = journal[rng.random(len(journal)) < chances]
    examples = np.zeros(len(nodes), EXAMPLE_FIELDS)
    for name in ("mine", "theirs", "ply", "target", "work"):
        examples[name] = nodes[name]
    examples["yes"] = nodes["answer"] == YES
    return examples


def half_mirrored(examples: np.ndarray) -> np.ndarray:
    for side in ("mine", "theirs"):
        examples[side][::2] = mirror_image(LADDER, examples[side][::2])
    return examples


class AdamW:
    """Loshchilov and Hutter (2019). The caller's warm-up stands in for their bias correction."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.moments = {name: np.zeros((2, *w.shape), np.float32) for name, w in weights.items()}

    def step(self, gradients: Weights, rate: float) -> None:
        for name, gradient in gradients.items():
            weights, (mean, square) = self.weights[name], self.moments[name]
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            weights -= rate * (mean / (np.sqrt(square) + 1e-6) + WEIGHT_DECAY * weights)


def train_guide(settings: GuideSettings, path: Path) -> list[float]:
    """Write the guide to `path` after each round, and return each round's mean loss."""
    rng = np.random.default_rng(settings.seed)
    weights, guide, losses = new_weights(rng), Weights(), []
    optimizer = AdamW(weights)
    memory = RingBuffer(min(MEMORY, settings.rounds * settings.jobs * 10**6), EXAMPLE_FIELDS)
    with Workers() as workers:
        for rates in tracked(learning_rates(settings), settings.rounds, "training the guide"):
            jobs = [(guide, seed) for seed in rng.integers(2**32, size=settings.jobs).tolist()]
            for examples in workers.map(label_nodes, jobs):
                memory.add(examples)
            losses.append(fit(optimizer, memory, rates, rng))
            guide = quantised(weights)
            write_arrays(path, assets.GUIDE_VERSION, guide, compress=True)
    return losses


def learning_rates(settings: GuideSettings) -> list[list[float]]:
    """By round: up over the first hundredth of the steps, and then down to nothing."""
    steps = settings.rounds * settings.steps
    rates = np.interp(np.arange(steps) + 0.5, [0, steps / 100, steps], [0, LEARNING_RATE, 0])
    return rates.reshape(settings.rounds, -1).tolist()


def fit(
    optimizer: AdamW, memory: RingBuffer, rates: list[float], rng: np.random.Generator
) -> float:
    losses, rows = [], optimizer.weights["rows"]
    for rate in rates:
        batch = half_mirrored(memory.sample(BATCH_SIZE, rng))
        loss, gradients = loss_and_gradients(optimizer.weights, batch)
        optimizer.step(gradients, rate)
        rows.clip(-LARGEST_ROW_WEIGHT, LARGEST_ROW_WEIGHT, out=rows)
        losses.append(loss)
    return float(np.mean(losses))
