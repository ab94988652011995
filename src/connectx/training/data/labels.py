"""Labels from the solver, for the positions that real games reach. This runs in the workers."""

import contextlib
import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from connectx.analysis.exam import affordable
from connectx.oracle import compiled_solver, move_values
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch, sample_moves
from connectx.runtime.rules.board import LADDER, Shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import BOOK_PLIES
from connectx.runtime.solver.solver import LOSS, WIN, CompiledSolver

LABEL_FIELDS = np.dtype(
    [
        ("mine", np.int64),
        ("theirs", np.int64),
        ("floor", np.int8),  # bounds on the mover's value, equal where it is known
        ("ceiling", np.int8),
        ("good_moves", np.uint32),  # a bit for each column that keeps the value; 0 if unknown
    ]
)

# Each game draws one of each, so that play ranges from strong to aimless.
TEMPERATURES = (0.02, 0.05, 0.15, 0.5)
RANDOM_MOVE_RATES = (0.0, 0.05, 0.15, 0.4)
CARELESS_SHARE = 0.1  # of random moves may overlook a win in one

CHEAP_EMPTY_CELLS = 29  # with more, each empty cell makes a solve about this much dearer:
COST_GROWTH = 1.5
CONFIDENT_SHARE = 0.15  # of positions that the network is sure of are labelled all the same
DOUBT_GAIN = 5.0

PROOF_EMPTY_CELLS = 26  # proofs are sampled fully above this, and ever more thinly below
PROOF_DEPTH = 6
PROOF_SHARE = 0.3


class Labels(NamedTuple):
    played: np.ndarray  # positions from games, with their good moves
    children: np.ndarray  # every move's result from those
    proofs: np.ndarray  # bounds that the solver proved on the way, which come free


@functools.cache
def journalling_solver(shape: Shape) -> CompiledSolver:
    solver = compiled_solver(shape)
    solver.keep_journal(before_ply=shape.cells - PROOF_EMPTY_CELLS + PROOF_DEPTH)
    return solver


def label_games(network: Network, games: int, seed: list[int]) -> Labels:
    rng, solver = np.random.default_rng(seed), journalling_solver(network.shape)
    solver.forget()
    positions, doubts = play_games(network.shape, network.move_scores, games, rng)
    played, children = [], []
    for position in positions_to_label(positions, doubts, rng):
        with contextlib.suppress(TimeoutError):
            parent, results = label_moves(solver, position)
            played.append(parent)
            children += results
    proofs = proof_labels(network.shape, solver.take_journal(), rng)
    return Labels(np.array(played, LABEL_FIELDS), np.array(children, LABEL_FIELDS), proofs)


def play_games(
    shape: Shape, judge: Callable[[Batch], np.ndarray], games: int, rng: np.random.Generator
) -> tuple[Batch, np.ndarray]:
    """Every unfinished position of the games, and how unsure `judge` was of its moves' values."""
    batch = Batch.of([Position(shape)] * games)
    temperatures = rng.choice(TEMPERATURES, games)
    random_rates = rng.choice(RANDOM_MOVE_RATES, games)
    seen, doubts = [], []
    while len(batch):
        values = judge(batch).clip(LOSS, WIN)
        seen.append(batch)
        doubts.append(np.abs(values - values.round()).mean(axis=1))
        luck = rng.random(len(batch))[:, None] / random_rates[:, None].clip(min=1e-9)
        allowed = np.where(luck < CARELESS_SHARE, batch.legal_moves(), batch.sensible_moves())
        log_weights = np.where(luck < 1, 0, values / temperatures[:, None])
        batch = batch.play(sample_moves(np.where(allowed, log_weights, -np.inf), rng))
        going = ~batch.is_over
        batch, temperatures, random_rates = batch[going], temperatures[going], random_rates[going]
    return Batch.joining(seen), np.concatenate(doubts)


def positions_to_label(
    positions: Batch, doubts: np.ndarray, rng: np.random.Generator
) -> list[Position]:
    """A sample that favours doubtful and cheap positions. Latest first: they warm the table."""
    shape, plies = positions.shape, positions.plies
    cheapness = np.minimum(COST_GROWTH ** (CHEAP_EMPTY_CELLS - shape.cells + plies), 1)
    if shape == LADDER:
        cheapness[plies < BOOK_PLIES] = 1
    chances = cheapness * np.minimum(CONFIDENT_SHARE + DOUBT_GAIN * doubts, 1)
    _, distinct = np.unique(positions.keys, return_index=True)
    chosen = distinct[rng.random(len(distinct)) < chances[distinct]]
    return positions[np.sort(chosen)[::-1]].positions()


Label = tuple[int, int, int, int, int]


def label_moves(solver: CompiledSolver, position: Position) -> tuple[Label, list[Label]]:
    values = move_values(solver, position, affordable(solver))
    best = max(values.values())
    good_moves = sum(1 << move for move, value in values.items() if value == best)
    results = [
        (child.mine, child.theirs, -value, -value, 0)
        for move, value in values.items()
        if not (child := position.play(move)).is_over
    ]
    return (position.mine, position.theirs, best, best, good_moves), results


def proof_labels(shape: Shape, journal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    chances = PROOF_SHARE * COST_GROWTH ** (shape.cells - journal["ply"] - PROOF_EMPTY_CELLS)
    nodes = journal[rng.random(len(journal)) < chances]
    labels = np.zeros(len(nodes), LABEL_FIELDS)
    labels["mine"], labels["theirs"] = nodes["mine"], nodes["theirs"]
    for bound in ("floor", "ceiling"):
        labels[bound] = np.sign(nodes[bound])
    return labels
