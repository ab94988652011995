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
AIMLESS_SHARES = (0.0, 0.2, 0.3, 0.4, 0.5)  # of the cells are filled at random, to begin with
EARNEST_SHARE = 0.35
CARELESS_SHARE = 0.1  # of random moves may overlook a win in one

CHEAP_EMPTY_CELLS = 28  # with more, each empty cell makes a solve about this much dearer:
COST_GROWTH = 1.5
MOST_EMPTY_CELLS = 35  # off the ladder's board; with more, only a quick ending is looked for
GLANCED_SHARE = 0.1  # of those positions
CONFIDENT_SHARE = 0.15  # of positions that the network is sure of are labelled all the same
DOUBT_GAIN = 5.0

PROOF_EMPTY_CELLS = 26  # proofs are sampled fully above this, and ever more thinly below
PROOF_DEPTH = 13
PROOF_SHARE = 0.35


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
    mistakes: np.ndarray  # the same again, where the network would have chosen wrongly
    proofs: np.ndarray  # bounds that the solver proved on the way, which come free


@functools.cache
def journalling_solver(shape: Shape) -> CompiledSolver:
    solver = compiled_solver(shape)
    solver.keep_journal(before_ply=shape.cells - PROOF_EMPTY_CELLS + PROOF_DEPTH)
    return solver


def label_games(network: Network, games: int, seed: list[int]) -> Labels:
    shape, rng = network.shape, np.random.default_rng(seed)
    solver, choices = journalling_solver(shape), random.Random(int(rng.integers(2**63)))
    solver.forget()
    starts = [solvable_start(shape, choices) if n % 2 else Position(shape) for n in range(games)]
    seen, scores = play_games(Batch.of(starts), network.move_scores, rng, EARNEST_SHARE)
    chosen = worth_labelling(seen, scores, rng)
    played, children, mistakes, proofs = [], [], [], [np.zeros(0, label_fields(shape))]
    for position, choice in zip(seen[chosen].positions(), scores[chosen].argmax(1), strict=True):
        values = {m: value_if_cheap(solver, position.play(m)) for m in position.legal_moves()}
        played.append(parent_label(position, values))
        children += (results := child_labels(position, values))
        mistakes += [] if played[-1].good_moves >> choice & 1 else results
        proofs.append(proof_labels(shape, solver.take_journal(), rng))
    records = (label_records(shape, labels) for labels in (played, children, mistakes))
    return Labels._make([*records, np.concatenate(proofs)])


def play_games(
    batch: Batch,
    judge: Callable[[Batch], np.ndarray],
    rng: np.random.Generator,
    earnest_share: float = 0.0,
) -> tuple[Batch, np.ndarray]:
    """Every unfinished position of the games, and what `judge` made of its moves."""
    styles = draw_styles(batch, earnest_share, rng)
    seen, judged = [], []
    while len(batch):
        seen.append(batch)
        judged.append(scores := judge(batch))
        batch = batch.play(styled_moves(batch, scores, styles, rng))
        batch, styles = batch[~batch.is_over], styles[~batch.is_over]
    return Batch.joining(seen), np.concatenate(judged)


def draw_styles(games: Batch, earnest_share: float, rng: np.random.Generator) -> np.ndarray:
    """In an earnest game the first player always makes its best move, as it will in a real one."""
    is_earnest = rng.random(len(games)) < earnest_share
    styles = {
        "temperature": rng.choice(TEMPERATURES, len(games)),
        "random_rate": rng.choice(RANDOM_MOVE_RATES, len(games)),
        "aimless_plies": rng.choice(AIMLESS_SHARES, len(games)) * games.shape.cells * ~is_earnest,
        "is_earnest": is_earnest,
    }
    return np.rec.fromarrays(list(styles.values()), names=list(styles))


def styled_moves(
    batch: Batch, scores: np.ndarray, styles: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    random_rates = np.where(batch.plies < styles["aimless_plies"], 1, styles["random_rate"])
    luck = (rng.random(len(batch)) / random_rates.clip(min=1e-9))[:, None]
    allowed = np.where(luck < CARELESS_SHARE, batch.legal_moves(), batch.sensible_moves())
    log_weights = np.where(luck < 1, 0, scores.clip(LOSS, WIN) / styles["temperature"][:, None])
    sampled = sample_moves(np.where(allowed, log_weights, -np.inf), rng)
    return np.where(styles["is_earnest"] & (batch.plies % 2 == 0), scores.argmax(1), sampled)


def worth_labelling(positions: Batch, scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Indices that favour doubtful and cheap positions. Latest first: they warm the table."""
    shape, plies, values = positions.shape, positions.plies, scores.clip(LOSS, WIN)
    doubts = np.abs(values - values.round()).mean(axis=1)
    cheapness = np.minimum(COST_GROWTH ** (CHEAP_EMPTY_CELLS - shape.cells + plies), 1)
    if shape == LADDER:
        cheapness[plies < BOOK_PLIES] = 1
    else:
        cheapness = cheapness.clip(min=GLANCED_SHARE)
    chances = cheapness * np.minimum(CONFIDENT_SHARE + DOUBT_GAIN * doubts, 1)
    _, distinct = np.unique(positions.keys, return_index=True)
    return np.sort(distinct[rng.random(len(distinct)) < chances[distinct]])[::-1]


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
