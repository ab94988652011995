"""Build the rivals' book of quickest wins: every line of them, against every defence."""

from pathlib import Path

import numpy as np

from connectx import assets
from connectx.oracle import shared_solver
from connectx.rivals.books import QUICKEST_BOOK_PLIES
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.solver import NO_LIMIT
from connectx.system.formats import write_arrays
from connectx.system.jobs import Workers
from connectx.system.progress import tracked


def quickest_children(position: Position) -> list[Position]:
    solver = shared_solver(position.shape)
    score = solver.score(position)
    moves = position.sensible_moves()
    return [position.play(m) for m in moves if solver.move_reaches(position, m, score, NO_LIMIT)]


def build_quickest_book(path: Path, root: Position, plies: int = QUICKEST_BOOK_PLIES) -> int:
    """The side to move at `root` must be winning. Gives the number of moves stored."""
    level, moves = [root], set()
    with Workers() as workers:
        while level and level[0].ply < root.ply + plies:
            found = tracked(
                workers.map(quickest_children, level), len(level), f"ply {level[0].ply}"
            )
            pairs = [(p, c) for p, children in zip(level, found, strict=True) for c in children]
            moves |= {(parent.key, child.key) for parent, child in pairs}
            replies = (c.play(m) for _, c in pairs if not c.is_over for m in c.safe_moves())
            level = list({reply.key: reply for reply in replies}.values())
    write_arrays(path, assets.BOOK_VERSION, {"moves": np.array(sorted(moves))}, compress=True)
    return len(moves)
