"""The exact solver: values and scores, as a few yes-or-no questions to the book and the search."""

import itertools
import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from connectx.runtime.double_words import to_double_words
from connectx.runtime.jit import record_dtype
from connectx.runtime.rules.board import LADDER, Shape, playable_cells
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import Book
from connectx.runtime.solver.guide import guide_records
from connectx.runtime.solver.native import NativeProve
from connectx.runtime.solver.node import OPEN, YES, Node, Option
from connectx.runtime.solver.proof import PROGRESS_FIELDS, Progress, prove
from connectx.runtime.solver.table import (
    ENDGAME_ENTRIES,
    MAIN_BITS,
    MAIN_ENTRIES,
    Regions,
    main_bits_after,
)

LOSS, DRAW, WIN = -1, 0, 1
COMPILED_SLICE = 20_000  # nodes between looks at the clock: a few milliseconds either way
INTERPRETED_SLICE = 4
QUICK_MOVES = 4  # asking for a win this soon costs next to nothing, and can save a deep search
JOURNAL_NODES = 1_000_000
ROOT_FIELDS = ["mine", "theirs", "my_threats", "their_threats", "ply", "target"]


class Limit(NamedTuple):
    """When to give up: at a `time.monotonic()`, or at a total of `Solver.nodes`."""

    deadline: float = math.inf
    nodes: float = math.inf


NO_LIMIT = Limit()


class Solver:
    """Solves positions of one shape. Its table holds only proven facts, so it serves any position.

    This one is interpreted, and takes boards of any size. `CompiledSolver` is the fast one.
    """

    def __init__(self, shape: Shape, book: Book | None = None) -> None:
        self.shape, self.book = shape, book
        self.table: Any = Regions(defaultdict(int), defaultdict(int), MAIN_BITS)
        self.line: Any = defaultdict(Node)
        self.options: Any = defaultdict(Option)
        self.progress: Any = Progress()

    @property
    def nodes(self) -> int:
        return int(self.progress.nodes)

    def value(self, position: Position, limit: Limit = NO_LIMIT) -> int:
        """WIN, DRAW or LOSS for the side to move."""
        return self.narrow(position, LOSS, WIN, [], limit)

    def score(self, position: Position, limit: Limit = NO_LIMIT) -> int:
        """The value, made larger by one for each stone that the winner has left at the end."""
        best = best_score(position)
        quick_win = max(best - QUICK_MOVES, WIN)
        return self.narrow(position, -best - 1, best, [quick_win, 1 - quick_win], limit)

    def narrow(
        self, position: Position, floor: int, ceiling: int, first_targets: list[int], limit: Limit
    ) -> int:
        """Close the bounds, stepping outward from the likeliest result: a first player's win."""
        targets = itertools.chain(
            first_targets, itertools.repeat(WIN if position.mark == 1 else DRAW)
        )
        while floor < ceiling:
            target = min(max(next(targets), floor + 1), ceiling)
            if self.reaches(position, target, limit):
                floor = target
            else:
                ceiling = target - 1
        return floor

    def move_reaches(self, position: Position, move: int, target: int, limit: Limit) -> bool:
        return not self.reaches(position.play(move), 1 - target, limit)

    def reaches(self, position: Position, target: int, limit: Limit = NO_LIMIT) -> bool:
        """Is the mover's score at least `target`? Raises TimeoutError rather than guess."""
        if position.is_lost:
            return target <= -(position.empty_cells // 2 + 1)
        if position.my_threats & playable_cells(self.shape, position.stones):
            return target <= best_score(position)
        known = self.book.value(position) if self.book else None
        if known == DRAW or (known == WIN and target <= WIN) or (known == LOSS and target > LOSS):
            return known >= target
        return self.search(position, target, limit)

    def search(self, position: Position, target: int, limit: Limit) -> bool:
        """The same, for a position that has no win in one."""
        self.ask(position, target)
        return self.answer(limit)

    def ask(self, position: Position, target: int) -> None:
        boards = (position.mine, position.theirs, position.my_threats, position.their_threats)
        self.set_root(boards, position.ply, target)

    def answer(self, limit: Limit) -> bool:
        """After a TimeoutError, it can be called again to carry on."""
        while time.monotonic() < limit.deadline and self.nodes < limit.nodes:
            answer = self.advance()
            if answer != OPEN:
                return answer == YES
        raise TimeoutError

    def set_root(self, boards: tuple[int, ...], ply: int, target: int) -> None:
        vars(self.line[ply]).update(zip(ROOT_FIELDS, (*boards, ply, target), strict=True))
        self.progress.root = self.progress.at = ply

    def advance(self, nodes: int = INTERPRETED_SLICE) -> int:
        self.progress.pause_at = self.nodes + nodes
        return prove(self.shape, self.table, [], self.line, self.options, [], [], self.progress)

    def forget(self) -> None:
        """Start afresh, so that node counts do not depend on earlier searches."""
        for memory in (self.table.main, self.table.endgames, self.line):
            memory.clear()


class CompiledSolver(Solver):
    """The same search as native code, which `native_prove` must hold for this very shape."""

    def __init__(
        self,
        shape: Shape,
        native_prove: NativeProve,
        book: Book | None = None,
        guide: Mapping[str, np.ndarray] | None = None,
        zeros: Callable[..., np.ndarray] = np.zeros,
    ) -> None:
        self.shape, self.native_prove, self.book = shape, native_prove, book
        self.main, self.endgames = (zeros(n, shape.word) for n in (MAIN_ENTRIES, ENDGAME_ENTRIES))
        self.forgot_at = 0  # in `nodes`
        self.claims = np.zeros(0, np.int64)
        self.line = np.zeros(shape.cells + 1, record_dtype(Node, shape.word))
        self.options = np.zeros(shape.cells * shape.columns, record_dtype(Option, shape.word))
        self.roots = self.line[ROOT_FIELDS]
        self.guides = guide_records(guide if guide and shape == LADDER else {})
        self.progresses = np.zeros(1, PROGRESS_FIELDS)
        self.progress = self.progresses[0]
        self.journal = self.line[:0]
        self.use_arrays()

    def use_arrays(self, **replacements: np.ndarray) -> None:
        """The native code is given bare addresses, so no array may be replaced in any other way."""
        vars(self).update(replacements)
        search = (self.line, self.options, self.guides, self.journal, self.progresses)
        arrays = (self.main, self.endgames, self.claims, *search)
        lengths = map(len, (self.claims, self.guides, self.journal))
        self.arguments = [*(array.ctypes.data for array in arrays), *lengths]

    @property
    def nodes(self) -> int:
        return int(self.progress["nodes"])

    def set_root(self, boards: tuple[int, ...], ply: int, target: int) -> None:
        words = boards if self.shape.fits_word else to_double_words(boards)
        self.roots[ply] = (*words, ply, target)
        self.progress["root"] = self.progress["at"] = ply

    def advance(self, nodes: int = COMPILED_SLICE) -> int:
        self.progress["pause_at"] = self.nodes + nodes
        self.progress["main_bits"] = self.main_bits()
        return self.native_prove(*self.arguments)

    def main_bits(self) -> int:
        return main_bits_after(self.shape, self.nodes - self.forgot_at)

    def forget(self) -> None:
        for memory in (self.main[: 2 << self.main_bits()], self.endgames, self.line):
            memory.view(np.uint8).fill(0)
        self.forgot_at = self.nodes

    def keep_journal(self, before_ply: int, exploring: bool = False) -> None:
        """From now on, note the nodes that searches answer: they are training labels."""
        self.use_arrays(journal=np.zeros(JOURNAL_NODES, self.line.dtype))
        self.progress["log_before"], self.progress["exploring"] = before_ply, exploring

    def take_journal(self) -> np.ndarray:
        """The nodes noted since the last call, as many as fitted. Valid until the next search."""
        logged, self.progress["logged"] = int(self.progress["logged"]), 0
        return self.journal[:logged]


def best_score(position: Position) -> int:
    """The score for winning with this very move."""
    return (position.empty_cells + 1) // 2
