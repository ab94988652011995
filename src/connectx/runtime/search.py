"""Tree search led by an opinion of positions (PUCT). It proves what it can see to the end."""

import math
import time
from collections.abc import Callable

import numpy as np

from connectx.runtime.batch import Batch
from connectx.runtime.layers import log_softmax
from connectx.runtime.network import Opinion
from connectx.runtime.position import Position

Judge = Callable[[Batch], Opinion]

EXPLORATION = 1.0
UNIFORM_PRIOR = 0.3  # the share of the prior that is spread evenly, so that no move is ruled out


class Branch:
    """A position in the tree. Its `worth` is for the side that moved into it."""

    __slots__ = ("children", "logits", "move", "position", "prior", "proven", "visits", "worth")

    def __init__(self, position: Position, logits: np.ndarray, worth: float) -> None:
        self.position, self.logits, self.worth = position, logits, worth
        self.children: list[Branch] = []
        self.move, self.prior, self.visits = 0, 1.0, 1
        self.proven = True
        if position.is_over:
            self.worth = float(position.is_lost)
        elif position.winning_moves():
            self.worth = -1.0
        elif not position.safe_moves():
            self.worth = 1.0
        else:
            self.proven = False

    @property
    def proven_result(self) -> float:
        """1 for a proven win, -1 for a proven loss, and 0 for the rest."""
        return self.worth if self.proven else 0.0

    def expand(self, moves: list[int], judge: Judge) -> None:
        priors = (1 - UNIFORM_PRIOR) * np.exp(log_softmax(self.logits[moves]))
        self.children = judged_branches([self.position.play(move) for move in moves], judge)
        for child, move, prior in zip(self.children, moves, priors.tolist(), strict=True):
            child.move, child.prior = move, prior + UNIFORM_PRIOR / len(moves)

    def most_promising(self) -> "Branch":
        curiosity = EXPLORATION * math.sqrt(self.visits)
        return max(
            self.children,
            key=lambda child: (
                child.proven_result,
                child.worth + curiosity * child.prior / child.visits,
            ),
        )

    def visit(self, worth: float) -> None:
        self.visits += 1
        if self.proven:
            return
        children = self.children
        if all(c.proven for c in children) or any(c.proven_result > 0 for c in children):
            self.proven, self.worth = True, -max(child.worth for child in children)
        else:
            self.worth += (worth - self.worth) / self.visits


def judged_branches(positions: list[Position], judge: Judge) -> list[Branch]:
    """One batch for all: in numpy that costs little more than judging one position."""
    logits, values = judge(Batch.of(positions))
    worths = np.nan_to_num(-values).clip(-1, 1).tolist()
    return list(map(Branch, positions, np.nan_to_num(logits), worths))


def simulate(root: Branch, judge: Judge) -> None:
    path = [root]
    while path[-1].children and not path[-1].proven:
        path.append(path[-1].most_promising())
    leaf = path[-1]
    if not leaf.proven:
        leaf.expand(leaf.position.safe_moves(), judge)
    worth = leaf.worth if leaf.proven else -max(child.worth for child in leaf.children)
    for branch in reversed(path):
        branch.visit(worth)
        worth = -worth


def search_move(
    position: Position, moves: list[int], judge: Judge, simulations: int, deadline: float
) -> int:
    """The best of `moves`, after `simulations` or at the deadline, whichever comes first."""
    (root,) = judged_branches([position], judge)
    root.expand(moves, judge)
    root.visit(root.worth)
    while not root.proven and root.visits < simulations and time.monotonic() < deadline:
        simulate(root, judge)

    def merit(child: Branch) -> tuple[float, ...]:
        # Of proven losses, the one that took longest to prove is the hardest to see.
        return child.proven_result, child.visits, child.worth, child.prior

    return max(root.children, key=merit).move
