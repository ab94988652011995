"""Solver-labelled positions from realistic games, as plain arrays for a user's own training."""

import contextlib
import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from connectx.analysis.board_arrays import boards_of
from connectx.analysis.exam import affordable, fallible_game, held_out_keys
from connectx.display import Block, Diagram, as_html
from connectx.errors import ConnectXError
from connectx.models.store import shipped_network
from connectx.oracle import move_values, shared_solver
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, Shape, board_shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import BOOK_PLIES
from connectx.settings import BoardSettings, setting
from connectx.system.formats import write_arrays
from connectx.system.jobs import Workers
from connectx.system.progress import tracked
from connectx.training.data.labels import COST_GROWTH, play_games

LABELS_VERSION = 1
GAMES_A_JOB, GAMES_A_JOB_OFF_LADDER = 64, 16
LABELS_A_JOB = 500  # a low guess, so that one wave of jobs is nearly always enough
FIRST_CHEAP_PLY = 15  # on the ladder's board; those between it and the book are thinned out
POLICY_SCALE = 0.1  # turns the policy's logits into something like values, for `play_games`
BARREN_JOBS = 20  # in a row, after which a small board has no more to give
SHOWN_BOARDS = 3


@dataclass(frozen=True)
class LabelSettings(BoardSettings):
    count: int = setting(100_000, "positions to label", 1, 20_000_000)
    seed: int = setting(0, "the same seed gives the same labels", 0, 2**32 - 1)


class LabelledBoards(NamedTuple):
    """Values are for the side to move: 1 wins, 0 draws and -1 loses."""

    boards: np.ndarray  # [count, rows, columns], in Kaggle's 0, 1 and 2
    marks: np.ndarray  # [count]: who is to move
    values: np.ndarray  # [count]
    move_values: np.ndarray  # [count, columns]; NaN for a full column

    def save(self, path: Path) -> None:
        write_arrays(path, LABELS_VERSION, self._asdict(), compress=True)

    def _repr_html_(self) -> str:
        shape = board_shape(*self.boards.shape[1:])
        blocks: list[Block] = [f"{len(self.boards):,} labelled positions. The first are these."]
        for board, mark, value, by_move in itertools.islice(zip(*self, strict=True), SHOWN_BOARDS):
            caption = f"mark {mark}, value {value:g}, move_values {by_move}"
            blocks += [Diagram(board.ravel().tolist(), shape), caption]
        return as_html(blocks)


class Solved(NamedTuple):
    positions: Batch
    move_values: np.ndarray


def label_boards(settings: LabelSettings) -> LabelledBoards:
    """No two are alike, even in a mirror, and none gives away an answer of the exam."""
    held_out = held_out_keys(settings.shape)
    with Workers() as workers:
        news = without_repeats(solved_games(workers, settings), held_out)
        parts = list(tracked(enough_of(news, settings), settings.count, "labelling", size_of))
    positions = Batch.joining([part.positions for part in parts])
    values = np.concatenate([part.move_values for part in parts])
    marks = (1 + positions.plies % 2).astype(np.int8)
    return LabelledBoards(boards_of(positions), marks, np.nanmax(values, axis=1), values)


def size_of(solved: Solved) -> int:
    return len(solved.positions)


def solved_games(workers: Workers, settings: LabelSettings) -> Iterator[Solved]:
    """Without end, and the same on any number of cores."""
    jobs = ((settings.shape, settings.seed, number) for number in itertools.count())
    while True:
        wave = itertools.islice(jobs, math.ceil(settings.count / LABELS_A_JOB))
        yield from workers.map(solve_games, wave)


def without_repeats(parts: Iterator[Solved], held_out: np.ndarray) -> Iterator[Solved]:
    seen = set(held_out.tolist())
    for positions, values in parts:
        keys = positions.keys.tolist()
        is_new = np.array([key not in seen for key in keys], bool)
        is_new &= ~np.isin(positions.children().keys, held_out).any(axis=1)
        seen.update(keys)
        yield Solved(positions[is_new], values[is_new])


def enough_of(parts: Iterator[Solved], settings: LabelSettings) -> Iterator[Solved]:
    missing, barren = settings.count, 0
    while missing:
        positions, values = next(parts)
        yield Solved(positions[:missing], values[:missing])
        missing, barren = max(missing - len(values), 0), 0 if len(values) > 1 else barren + 1
        if missing and barren == BARREN_JOBS:
            found = settings.count - missing
            raise ConnectXError(f"games on {settings.shape} gave only {found:,} positions to label")


def solve_games(job: tuple[Shape, int, int]) -> Solved:
    """In no order, so that any part of them is a fair sample."""
    shape, *seed = job
    rng, solver = np.random.default_rng(seed), shared_solver(shape)
    played = ladder_games(rng) if shape == LADDER else games_off_ladder(shape, rng)
    _, distinct = np.unique(played.keys, return_index=True)
    positions = played[np.sort(distinct)[::-1]]  # the latest first: they warm the table
    values = np.full((len(positions), shape.columns), np.nan, np.float32)
    for row, position in enumerate(positions.positions()):
        with contextlib.suppress(TimeoutError):
            found = move_values(solver, position, affordable(solver))
            values[row, list(found)] = list(found.values())
    order = rng.permutation(np.flatnonzero(~np.isnan(values).all(axis=1)))
    return Solved(positions[order], values[order])


def ladder_games(rng: np.random.Generator) -> Batch:
    """By the shipped policy, with slips. Just past the book, a solve costs a hundred later ones."""

    def judge(positions: Batch) -> np.ndarray:
        logits = shipped_network().evaluate(positions).logits
        return POLICY_SCALE * (logits - logits.max(axis=1, keepdims=True))

    positions, _ = play_games(Batch.of([Position(LADDER)] * GAMES_A_JOB), judge, rng)
    plies = positions.plies
    chances = np.where(plies < BOOK_PLIES, 1, COST_GROWTH ** (plies - FIRST_CHEAP_PLY))
    return positions[rng.random(len(positions)) < chances]


def games_off_ladder(shape: Shape, rng: np.random.Generator) -> Batch:
    """By the solver, with slips. Its limit counts nodes, so it must start alike each time."""
    solver, choices = shared_solver(shape), random.Random(int(rng.integers(2**63)))
    solver.forget()
    games = (fallible_game(solver, choices) for _ in range(GAMES_A_JOB_OFF_LADDER))
    return Batch.of([position for game in games for position in game])
