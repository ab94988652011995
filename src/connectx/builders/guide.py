"""Train the solver's guide on the solver's own searches.

Each round searches random openings with the guide so far, and learns from the nodes answered. The
guide then sees the trees that it will really meet, which is why later rounds still gain.
"""

import contextlib
import random
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from connectx import assets
from connectx.compiling import cached_prove
from connectx.matches.openings import random_opening
from connectx.models.backend import Model, keras
from connectx.runtime.rules.board import LADDER, mirror_image
from connectx.runtime.solver.guide import (
    GUIDE_HEAD,
    GUIDE_OUTPUTS,
    GUIDE_PLANES,
    GUIDE_WIDTH,
    GUIDED_PLIES,
    LOG2_COST,
    YES_LOGIT,
    question_bit,
)
from connectx.runtime.solver.solver import DRAW, WIN, CompiledSolver, Limit
from connectx.settings import Settings, setting
from connectx.system.formats import write_arrays
from connectx.system.jobs import Workers
from connectx.system.progress import tracked

NODES_A_JOB = 30_000_000
NODES_A_QUESTION = 3_000_000
OPENING_PLIES = range(5, 17)
SCORE_QUESTIONS = 0.2  # the share that ask about a distance, as `--exact` does
SCORE_TARGETS = range(-6, 8)
FULLY_KEPT_PLY = 16  # deeper nodes are far more numerous, and are thinned by this much a ply:
THINNING = 0.65
BATCH_SIZE = 1024
LEARNING_RATE = 0.004
# The search pays the mean cost, but costs are too heavy-tailed to learn their mean. A power of
# the cost is a middle way between that and the mean of the logarithm.
COST_POWER = 0.5
LARGEST_SURPRISE = 4.0

Weights = dict[str, np.ndarray]


@dataclass(frozen=True)
class GuideSettings(Settings):
    rounds: int = setting(3, "rounds of labelling and training", 1, 100)
    jobs: int = setting(36, "labelling jobs a round, about three seconds each", 1, 10_000)
    steps: int = setting(8_000, "gradient steps a round", 1, 10**7)
    seed: int = setting(0, "seeds the openings and the weights", 0, 2**32 - 1)


def label_nodes(job: tuple[Mapping[str, np.ndarray], int]) -> np.ndarray:
    """Rows of: the guide's five planes, the ply, the answer, and the nodes it took."""
    weights, seed = job
    solver = CompiledSolver(LADDER, cached_prove(LADDER), guide=weights)
    solver.keep_journal(before_ply=GUIDED_PLIES + 1, exploring=True)
    rng, thinner, rows = random.Random(seed), np.random.default_rng(seed), []
    while solver.nodes < NODES_A_JOB:
        position, _ = random_opening(LADDER, rng.choice(OPENING_PLIES), rng)
        target = rng.choice(SCORE_TARGETS if rng.random() < SCORE_QUESTIONS else (DRAW, WIN))
        with contextlib.suppress(TimeoutError):
            solver.reaches(position, target, Limit(nodes=solver.nodes + NODES_A_QUESTION))
        nodes = solver.take_journal()
        nodes = nodes[thinner.random(len(nodes)) < THINNING ** (nodes["ply"] - FULLY_KEPT_PLY)]
        planes = [nodes[name] for name in ("mine", "theirs", "my_threats", "their_threats")]
        facts = [nodes["ply"], nodes["floor"] >= nodes["target"], nodes["work"]]
        rows.append(np.column_stack([*planes, question_bit(nodes["target"]), *facts]))
    return np.concatenate(rows)


def guide_pairs(rows: np.ndarray, mirror: bool) -> tuple[np.ndarray, np.ndarray]:
    """Inputs in the order of the guide's first layer, and the answers with their log2 costs."""
    planes, (plies, answers, work) = rows[:, :-3].copy(), rows[:, -3:].T
    if mirror:
        planes[:, :-1] = mirror_image(LADDER, planes[:, :-1])
    by_parity = np.zeros((len(rows), 2, len(GUIDE_PLANES)), "<i8")
    by_parity[np.arange(len(rows)), plies % 2] = planes
    octets = by_parity[..., None].view(np.uint8)
    bits = np.unpackbits(octets, axis=-1, count=LADDER.bits, bitorder="little")
    targets = np.column_stack([answers, np.log2(work)])
    return bits.reshape(len(rows), -1).astype(np.float32), targets.astype(np.float32)


def guide_model() -> Model:
    return keras.Sequential(
        [
            keras.Input((2 * len(GUIDE_PLANES) * LADDER.bits,)),
            keras.layers.Dense(GUIDE_WIDTH, "relu", use_bias=False),  # the question's row is one
            keras.layers.Dense(GUIDE_HEAD, "relu"),
            keras.layers.Dense(len(GUIDE_OUTPUTS)),
        ]
    )


def guide_loss(targets: Any, forecasts: Any) -> Any:
    """Cross-entropy on the answer and, where it was no, a gamma deviance on the cost."""
    ops, answers = keras.ops, targets[:, YES_LOGIT]
    surprise = COST_POWER * float(np.log(2)) * (targets[:, LOG2_COST] - forecasts[:, LOG2_COST])
    capped = ops.minimum(surprise, LARGEST_SURPRISE)  # past the cap, follow the tangent
    deviance = ops.exp(capped) * (1 + surprise - capped) - surprise - 1
    mistake = ops.binary_crossentropy(answers, forecasts[:, YES_LOGIT], from_logits=True)
    return mistake + (1 - answers) * deviance


def guide_weights(model: Model) -> Weights:
    first, second, second_bias, third, third_bias = model.get_weights()
    weights = {
        "first": first.reshape(2, len(GUIDE_PLANES), LADDER.bits, GUIDE_WIDTH),
        "second": second.T,
        "second_bias": second_bias,
        "third": third.T,
        "third_bias": third_bias,
    }
    return {name: array.astype(np.float16, order="C") for name, array in weights.items()}


def train_guide(settings: GuideSettings, path: Path) -> list[float]:
    """Write the guide to `path`, and return each round's final loss."""
    keras.utils.set_random_seed(settings.seed)
    model, rng = guide_model(), np.random.default_rng(settings.seed)
    weights: Weights = {}
    labelled: list[np.ndarray] = []
    losses = []
    with Workers() as workers:
        for _ in range(settings.rounds):
            jobs = [(weights, seed) for seed in rng.integers(2**32, size=settings.jobs).tolist()]
            labelled += tracked(workers.map(label_nodes, jobs), len(jobs), "labelling")
            losses.append(fit_guide(model, np.concatenate(labelled), settings.steps, rng))
            weights = guide_weights(model)
    write_arrays(path, assets.GUIDE_VERSION, weights, compress=True)
    return losses


def fit_guide(model: Model, rows: np.ndarray, steps: int, rng: np.random.Generator) -> float:
    schedule = keras.optimizers.schedules.CosineDecay(LEARNING_RATE, steps)
    model.compile(keras.optimizers.Adam(schedule), guide_loss)
    losses = []
    for step in tracked(range(steps), steps, "training"):
        batch = rows[rng.integers(len(rows), size=BATCH_SIZE)]
        losses.append(model.train_on_batch(*guide_pairs(batch, mirror=step % 2 == 1)))
    return float(np.mean(losses[-100:]))
