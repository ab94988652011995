"""The exact solver: values and scores, as a few yes-or-no questions to the book and the search."""

import itertools
import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from connectx.runtime.rules.board import LADDER, Shape, playable_cells
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import Book
from connectx.runtime.solver.guide import guide_records
from connectx.runtime.solver.native import NativeProve
from connectx.runtime.solver.node import NODE_FIELDS, ROOT, Node, tree_size
from connectx.runtime.solver.proof import OPEN, PROGRESS_FIELDS, YES, Progress, prove
from connectx.runtime.solver.table import TABLE_ENTRIES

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
        self.table: Any = defaultdict(int)
        self.tree: Any = defaultdict(Node)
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
        my_threats = position.my_threats
        if my_threats & playable_cells(self.shape, position.stones):
            return target <= best_score(position)
        known = self.book.value(position) if self.book else None
        if known == DRAW or (known == WIN and target <= WIN) or (known == LOSS and target > LOSS):
            return known >= target

        _, mine, theirs = position
        self.set_root(mine, theirs, my_threats, position.their_threats, position.ply, target)
        while time.monotonic() < limit.deadline and self.nodes < limit.nodes:
            answer = self.advance()
            if answer != OPEN:
                return answer == YES
        raise TimeoutError

    def set_root(self, *fields: int) -> None:
        vars(self.tree[ROOT]).update(zip(ROOT_FIELDS, fields, strict=True))
        self.progress.at = ROOT

    def advance(self, nodes: int = INTERPRETED_SLICE) -> int:
        self.progress.pause_at = self.nodes + nodes
        return prove(self.shape, self.table, self.tree, [], [], self.progress)

    def forget(self) -> None:
        """Start afresh, so that node counts do not depend on earlier searches."""
        self.table.clear()
        self.tree.clear()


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
        self.table = zeros(TABLE_ENTRIES, np.int64)
        self.tree = np.zeros(tree_size(shape), NODE_FIELDS)
        self.root = self.tree[ROOT_FIELDS]
        self.guides = guide_records(guide if guide and shape == LADDER else {})
        self.progresses = np.zeros(1, PROGRESS_FIELDS)
        self.progress = self.progresses[0]
        self.use_journal(np.zeros(0, NODE_FIELDS))

    def use_journal(self, journal: np.ndarray) -> None:
        """The native code is given bare addresses, so no array may be replaced in any other way."""
        self.journal = journal
        arrays = (self.table, self.tree, self.guides, journal, self.progresses)
        self.arguments = [*(array.ctypes.data for array in arrays), len(self.guides), len(journal)]

    @property
    def nodes(self) -> int:
        return int(self.progress["nodes"])

    def set_root(self, *fields: int) -> None:
        self.root[ROOT] = fields
        self.progress["at"] = ROOT

    def advance(self, nodes: int = COMPILED_SLICE) -> int:
        self.progress["pause_at"] = self.nodes + nodes
        return self.native_prove(*self.arguments)

    def forget(self) -> None:
        self.table.fill(0)
        self.tree.fill(0)

    def keep_journal(self, before_ply: int, exploring: bool = False) -> None:
        """From now on, note the nodes that searches answer: they are training labels."""
        self.use_journal(np.zeros(JOURNAL_NODES, NODE_FIELDS))
        self.progress["log_before"], self.progress["exploring"] = before_ply, exploring

    def take_journal(self) -> np.ndarray:
        """The nodes noted since the last call, as many as fitted. Valid until the next search."""
        logged, self.progress["logged"] = int(self.progress["logged"]), 0
        return self.journal[:logged]


def best_score(position: Position) -> int:
    """The score for winning with this very move."""
    return (position.empty_cells + 1) // 2
