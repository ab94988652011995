"""Build and check the opening book. Its last ply is solved, and the rest follows by minimax."""

import collections
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from connectx import assets
from connectx.errors import ConnectXError
from connectx.oracle import shared_solver
from connectx.runtime.rules.board import LADDER, Shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import BOOK_PLIES, Book
from connectx.runtime.solver.solver import DRAW, LOSS, WIN
from connectx.system.formats import read_arrays, write_arrays
from connectx.system.jobs import Workers
from connectx.system.progress import tracked

CHUNK_VERSION = 1
CHUNK_POSITIONS = 500  # neighbours by key share much of their search, so they are solved together
SAMPLE_CHUNK_POSITIONS = 20
# John Tromp's count of the 8-ply positions where neither side can win with one more stone.
TROMP_TABLE = {WIN: 44_473, LOSS: 16_635, DRAW: 6_449}

Level = dict[int, Position]  # unfinished positions of one ply, by canonical key


def next_level(level: Level) -> Level:
    children = (parent.play(move) for parent in level.values() for move in parent.legal_moves())
    return {child.key: child for child in children if not child.is_over}


def opening_levels(shape: Shape, plies: int) -> list[Level]:
    levels = [{0: Position(shape)}]
    while len(levels) <= plies:
        levels.append(next_level(levels[-1]))
    return levels


def backed_up_value(position: Position, values: dict[int, int]) -> int:
    if position.winning_moves():
        return WIN
    children = [position.play(move) for move in position.safe_moves()]
    return max((-values[child.key] for child in children), default=LOSS)


def solve_values(positions: list[Position]) -> list[int]:
    solver = shared_solver(positions[0].shape, book=False)
    return [solver.value(position) for position in positions]


def solve_level(level: Level, folder: Path) -> dict[int, int]:
    """Each finished chunk is kept in `folder`, and is not solved again."""
    values: dict[int, int] = {}
    for path in folder.glob("chunk-*.npz"):
        saved = read_arrays(path, CHUNK_VERSION)
        values.update(zip(saved["keys"].tolist(), saved["values"].tolist(), strict=True))
    for keys, solved in solve_chunks(level, sorted(level.keys() - values.keys()), CHUNK_POSITIONS):
        path = folder / f"chunk-{keys[0]:x}.npz"
        write_arrays(path, CHUNK_VERSION, {"keys": keys, "values": solved})
        values.update(zip(keys, solved, strict=True))
    return values


def solve_chunks(level: Level, keys: list[int], size: int) -> Iterator[tuple[list[int], list[int]]]:
    chunks = [keys[at : at + size] for at in range(0, len(keys), size)]
    with Workers() as workers:
        results = workers.map(solve_values, ([level[key] for key in chunk] for chunk in chunks))
        yield from zip(chunks, tracked(results, len(chunks), "solving"), strict=True)


def build_book(folder: Path, shape: Shape = LADDER, plies: int = BOOK_PLIES) -> Book:
    *earlier, last = opening_levels(shape, plies)
    values = solve_level(last, folder)
    for level in reversed(earlier):
        values |= {key: backed_up_value(position, values) for key, position in level.items()}
    keys = sorted(values)
    return Book(np.array(keys, np.int64), np.array([values[key] for key in keys], np.int8))


def write_book(book: Book, path: Path) -> None:
    write_arrays(path, assets.BOOK_VERSION, book.to_arrays(), compress=True)


def check_book(book: Book, samples: int) -> dict[str, Any]:
    """Check that it is complete and consistent, and agrees with Tromp and with fresh solves."""
    values = dict(zip(book.keys.tolist(), book.values.tolist(), strict=True))
    *earlier, last = levels = opening_levels(LADDER, BOOK_PLIES)
    if missing := sum(len(level.keys() - values.keys()) for level in levels):
        raise ConnectXError(f"the book lacks {missing:,} positions")
    for level in earlier:
        if any(values[key] != backed_up_value(p, values) for key, p in level.items()):
            raise ConnectXError("a value in the book disagrees with those of its moves")
    counts = collections.Counter(values[key] for key, p in last.items() if is_unforced(p))
    if counts != TROMP_TABLE:
        raise ConnectXError(f"the book counts {dict(counts)}, but Tromp's table has {TROMP_TABLE}")
    sample = sorted(random.Random(0).sample(sorted(last), min(samples, len(last))))
    for keys, solved in solve_chunks(last, sample, SAMPLE_CHUNK_POSITIONS):
        if wrong := [key for key, value in zip(keys, solved, strict=True) if value != values[key]]:
            raise ConnectXError(f"the book disagrees with the solver at key {wrong[0]:#x}")
    outcomes = {"wins": counts[WIN], "losses": counts[LOSS], "draws": counts[DRAW]}
    return {"positions": len(values), "unforced_8_ply": outcomes, "solved_again": samples}


def is_unforced(position: Position) -> bool:
    return not position.moves_into(position.my_threats | position.their_threats)
