"""Labels from the solver, for the positions that real games reach. This runs in the workers."""

import contextlib
import functools
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from connectx.analysis.exam import affordable
from connectx.analysis.verdicts import GLANCE, near_ending
from connectx.matches.openings import solvable_start
from connectx.oracle import compiled_solver
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch, bitboards, bitboards_to_words, sample_moves
from connectx.runtime.rules.board import LADDER, Shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import BOOK_PLIES
from connectx.runtime.solver.node import YES
from connectx.runtime.solver.solver import DRAW, LOSS, WIN, CompiledSolver

# Each game draws one of each, so that play ranges from strong to aimless.
TEMPERATURES = (0.02, 0.05, 0.15, 0.5)
RANDOM_MOVE_RATES = (0.0, 0.05, 0.15, 0.4)
CARELESS_SHARE = 0.1  # of random moves may overlook a win in one

CHEAP_EMPTY_CELLS = 29  # with more, each empty cell makes a solve about this much dearer:
COST_GROWTH = 1.5
MOST_EMPTY_CELLS = 35  # off the ladder's board; with more, only a quick ending is looked for
GLANCED_SHARE = 0.1  # of those positions
CONFIDENT_SHARE = 0.15  # of positions that the network is sure of are labelled all the same
DOUBT_GAIN = 5.0

PROOF_EMPTY_CELLS = 26  # proofs are sampled fully above this, and ever more thinly below
PROOF_DEPTH = 6
PROOF_SHARE = 0.3


class Label(NamedTuple):
    position: Position
    floor: int  # bounds on the mover's value, equal where it is known
    ceiling: int
    good_moves: int = 0  # a bit for each column that keeps the value; 0 if unknown


def label_fields(shape: Shape) -> np.dtype:
    sides = [("mine", shape.word), ("theirs", shape.word)]
    return np.dtype([*sides, ("floor", np.int8), ("ceiling", np.int8), ("good_moves", np.uint32)])


def label_records(shape: Shape, labels: list[Label]) -> np.ndarray:
    records = np.zeros(len(labels), label_fields(shape))
    for side in ("mine", "theirs"):
        boards = bitboards(shape, [getattr(label.position, side) for label in labels])
        records[side] = bitboards_to_words(shape, boards)
    for field in Label._fields[1:]:
        records[field] = [getattr(label, field) for label in labels]
    return records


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
    shape, choices = network.shape, random.Random(int(rng.integers(2**63)))
    starts = [solvable_start(shape, choices) if n % 2 else Position(shape) for n in range(games)]
    positions, doubts = play_games(Batch.of(starts), network.move_scores, rng)
    played, children = [], []
    for position in positions_to_label(positions, doubts, rng):
        values = {m: value_if_cheap(solver, position.play(m)) for m in position.legal_moves()}
        played.append(parent_label(position, values))
        children += child_labels(position, values)
    proofs = proof_labels(shape, solver.take_journal(), rng)
    return Labels(label_records(shape, played), label_records(shape, children), proofs)


def play_games(
    batch: Batch, judge: Callable[[Batch], np.ndarray], rng: np.random.Generator
) -> tuple[Batch, np.ndarray]:
    """Every unfinished position of the games, and how unsure `judge` was of its moves' values."""
    games = len(batch)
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
    else:
        cheapness = cheapness.clip(min=GLANCED_SHARE)
    chances = cheapness * np.minimum(CONFIDENT_SHARE + DOUBT_GAIN * doubts, 1)
    _, distinct = np.unique(positions.keys, return_index=True)
    chosen = distinct[rng.random(len(distinct)) < chances[distinct]]
    return positions[np.sort(chosen)[::-1]].positions()


def value_if_cheap(solver: CompiledSolver, position: Position) -> int | None:
    if position.shape != LADDER and position.empty_cells > MOST_EMPTY_CELLS:
        return near_ending(solver, position, GLANCE)
    with contextlib.suppress(TimeoutError):
        return solver.value(position, affordable(solver))
    return None


def parent_label(position: Position, child_values: dict[int, int | None]) -> Label:
    """A move of unknown value is taken to be as good as a draw, but proves nothing."""
    guesses = {move: -(value or DRAW) for move, value in child_values.items()}
    good_moves = sum(1 << move for move in guesses if guesses[move] == max(guesses.values()))
    known = [-value for value in child_values.values() if value is not None]
    floor = max(known, default=LOSS)
    return Label(position, floor, floor if len(known) == len(guesses) else WIN, good_moves)


def child_labels(position: Position, child_values: dict[int, int | None]) -> list[Label]:
    return [
        Label(child, value, value)
        for move, value in child_values.items()
        if value is not None and not (child := position.play(move)).is_over
    ]


def proof_labels(shape: Shape, journal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    chances = PROOF_SHARE * COST_GROWTH ** (shape.cells - journal["ply"] - PROOF_EMPTY_CELLS)
    nodes = journal[rng.random(len(journal)) < chances]
    labels = np.zeros(len(nodes), label_fields(shape))
    labels["mine"], labels["theirs"] = nodes["mine"], nodes["theirs"]
    labels["floor"] = np.where(nodes["answer"] == YES, np.sign(nodes["target"]), LOSS)
    labels["ceiling"] = np.where(nodes["answer"] == YES, WIN, np.sign(nodes["target"] - 1))
    return labels[labels["ceiling"] - labels["floor"] < WIN - LOSS]
