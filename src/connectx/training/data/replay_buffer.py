"""Experience replay that stores each frame once.

Each of the games being played has a lane: a ring of its states in order, with the move made from
each. A game's last state has no move, and the next game starts on the row after it.
"""

import math
from typing import NamedTuple

import numpy as np

from connectx.errors import ConnectXError
from connectx.games.game import Environment, Step
from connectx.system.files import MEGABYTE

NO_MOVE = -1
EVERY_LANE = slice(None)
MAX_MEGABYTES = 16_000
LEAST_ROWS = 32  # in a lane: more than a stack of frames and an n-step return


class Transitions(NamedTuple):
    states: np.ndarray
    moves: np.ndarray
    rewards: np.ndarray  # discounted, and summed over the n steps
    discounts: np.ndarray  # of the next state's value: negative if it is the other side's
    next_states: np.ndarray
    next_legal: np.ndarray


class ReplayBuffer:
    def __init__(self, capacity: int, environment: Environment) -> None:
        states, legal = environment.states(), environment.legal_moves()
        lanes, self.history, *frame = states.shape
        self.rows = max(capacity // lanes, LEAST_ROWS + self.history)
        if self.rows * lanes * math.prod(frame) * states.itemsize > MAX_MEGABYTES * MEGABYTE:
            raise ConnectXError(f"--memory {capacity} would take over {MAX_MEGABYTES:,} MB")
        size = self.rows * lanes
        self.frames = np.zeros((size, *frame), states.dtype)
        self.legal = np.zeros((size, legal.shape[1]), bool)
        self.earlier = np.zeros(size, np.uint8)  # frames of the same game that a stack may use
        self.moves = np.zeros(size, np.int32)
        self.rewards = np.zeros(size, np.float32)
        self.signs = np.zeros(size, np.int8)
        self.lanes = np.arange(lanes)
        self.newest = np.full(lanes, -1)  # each lane's last row, counted without wrapping
        self.heads = np.zeros(lanes, int)  # the places of those rows
        self.begin(environment, self.lanes)

    def place(self, lanes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return rows % self.rows * len(self.lanes) + lanes

    def begin(self, environment: Environment, lanes: np.ndarray) -> None:
        """Note that these lanes have started new games."""
        self.append(environment, lanes, earlier=0)

    def record(self, moves: np.ndarray, step: Step, environment: Environment) -> None:
        """Note a step in every lane, before any that ended is restarted."""
        at = self.heads
        self.rewards[at], self.signs[at], self.moves[at] = step.rewards[:, 0], step.signs, moves
        earlier = np.minimum(self.earlier[at] + 1, self.history - 1) if self.history > 1 else 0
        self.append(environment, EVERY_LANE, earlier)

    def append(
        self, environment: Environment, lanes: np.ndarray | slice, earlier: np.ndarray | int
    ) -> None:
        self.newest[lanes] += 1
        self.heads = self.place(self.lanes, self.newest)
        at = self.heads[lanes]
        self.moves[at], self.earlier[at] = NO_MOVE, earlier
        self.frames[at] = environment.states()[lanes, -1]
        self.legal[at] = environment.legal_moves()[lanes]

    def sample(
        self, count: int, discount: float, n_step: int, rng: np.random.Generator
    ) -> Transitions:
        lanes, first = self.rows_with_moves(count, rng)
        at, last, gamma = self.place(lanes, first), first + 1, np.float32(discount)
        moves, rewards, discounts = self.moves[at], self.rewards[at], gamma * self.signs[at]
        for _ in range(n_step - 1):
            at = self.place(lanes, last)
            moved = self.moves[at] != NO_MOVE
            rewards += moved * discounts * self.rewards[at]
            discounts *= np.where(moved, gamma * self.signs[at], 1)
            last += moved
        legal = self.legal.take(self.place(lanes, last), axis=0)
        return Transitions(
            self.states(lanes, first), moves, rewards, discounts, self.states(lanes, last), legal
        )

    def rows_with_moves(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """[2, count]: lanes and rows, evenly among those whose whole stack is still here."""
        kept = np.minimum(self.newest, self.rows - self.history) + 1
        found = np.zeros((2, 0), int)
        while found.shape[1] < count:
            across, back = rng.random((2, count + count // 4))  # quicker to ask for than integers
            lanes = (across * len(self.lanes)).astype(int)
            rows = self.newest[lanes] - (back * kept[lanes]).astype(int)
            usable = self.moves[self.place(lanes, rows)] != NO_MOVE
            found = np.concatenate([found, [lanes[usable], rows[usable]]], axis=1)
        return found[:, :count]

    def states(self, lanes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A game's first frame fills out its early stacks, as in Gymnasium."""
        at = self.place(lanes, rows)[:, None]
        if self.history > 1:
            back = np.minimum(np.arange(self.history)[::-1], self.earlier[at])
            at = self.place(lanes[:, None], rows[:, None] - back)
        return self.frames.take(at, axis=0)

    def columns(self) -> dict[str, np.ndarray]:
        names = ("frames", "legal", "earlier", "moves", "rewards", "signs")
        return {name: getattr(self, name) for name in names}

    def state(self) -> dict[str, np.ndarray]:
        used = (self.newest.max() + 1) * len(self.lanes)
        return {"newest": self.newest} | {name: c[:used] for name, c in self.columns().items()}

    def restore(self, state: dict[str, np.ndarray], environment: Environment) -> None:
        """The games that were under way are lost, so each lane goes on with a new one."""
        for name, column in self.columns().items():
            column[: len(state[name])] = state[name]
        self.newest = state["newest"]
        self.begin(environment, self.lanes)
