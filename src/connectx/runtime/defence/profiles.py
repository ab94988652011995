"""The kinds of rival that the defence plans against.

A profile is an engine, the plies at which that engine is on its own, and how the rival picks among
good moves at the other plies, where a book or a solver makes it exact.
"""

from typing import NamedTuple

import numpy as np

from connectx.runtime.network.layers import find_keys
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, position_key

# The network has a head for each of these, which predicts its moves.
BY_LINES, BY_THREATS, MCTS, WEAK_NETWORK, STRONG_NETWORK, QUICKEST_WIN = HABITS = range(6)
ENGINES = QUICKEST_WIN  # how many; the last habit is a book's
ANY_GOOD_MOVE = len(HABITS)

OPENING_PLIES = 12
LAST_DEFENDED_PLY = 26  # of the rival's; later on, few can err

# The chance that the engine is on its own, by ply.
SHORT_BOOK = {6: 0.0, 8: 0.3, 10: 0.4, 12: 1.0, 18: 1.0, 20: 0.4, 24: 0.15}
LONG_BOOK = {14: 0.0, 16: 1.0, 22: 1.0, 24: 0.15}


class Profile(NamedTuple):
    engine: int
    fallibility: dict[int, float]
    book: int
    weight: float


PROFILES = (
    Profile(BY_LINES, SHORT_BOOK, ANY_GOOD_MOVE, 1),
    Profile(BY_LINES, LONG_BOOK, ANY_GOOD_MOVE, 1),
    Profile(BY_THREATS, SHORT_BOOK, ANY_GOOD_MOVE, 1),
    Profile(BY_THREATS, LONG_BOOK, ANY_GOOD_MOVE, 1),
    Profile(BY_THREATS, LONG_BOOK, QUICKEST_WIN, 1),
    Profile(MCTS, SHORT_BOOK, ANY_GOOD_MOVE, 1),
    Profile(MCTS, LONG_BOOK, ANY_GOOD_MOVE, 1),
    Profile(WEAK_NETWORK, SHORT_BOOK, ANY_GOOD_MOVE, 1),
    Profile(WEAK_NETWORK, LONG_BOOK, ANY_GOOD_MOVE, 1),
    Profile(STRONG_NETWORK, SHORT_BOOK, ANY_GOOD_MOVE, 1),
    Profile(STRONG_NETWORK, LONG_BOOK, ANY_GOOD_MOVE, 1),
    Profile(STRONG_NETWORK, LONG_BOOK, QUICKEST_WIN, 0.5),
    Profile(STRONG_NETWORK, SHORT_BOOK, ANY_GOOD_MOVE, 0),  # to be fitted to a user's episodes
)
SEEN_PROFILE = len(PROFILES) - 1
PROFILE_BOOKS = [profile.book for profile in PROFILES]


class Population(NamedTuple):
    """The rivals that a defence was trained for. It carries this with it."""

    weights: np.ndarray  # [profiles], summing to 1
    blends: np.ndarray  # [profiles, habits]: each one's engine, as a mixture of habits
    fallibility: np.ndarray  # [plies, profiles]
    line_keys: np.ndarray  # sorted, of the positions where real rivals have been seen
    line_gains: np.ndarray  # the points that their known moves add there

    @classmethod
    def usual(cls) -> "Population":
        weights, plies = np.array([profile.weight for profile in PROFILES]), range(LADDER.cells + 1)
        blends = np.eye(len(HABITS))[[profile.engine for profile in PROFILES]]
        curves = [np.interp(plies, [*p.fallibility], [*p.fallibility.values()]) for p in PROFILES]
        no_lines = np.array([-1]), np.zeros(1, np.float32)
        return cls(weights / weights.sum(), blends, np.transpose(curves), *no_lines)

    def gains_at(self, positions: Batch) -> np.ndarray:
        """A mirror image is another line, since a rival need not be symmetric."""
        at, found = find_keys(self.line_keys, position_key(positions.mine, positions.theirs))
        return self.line_gains[at] * found
