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
        self.begin(environment, self.lanes)

    def place(self, lanes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return rows % self.rows * len(self.lanes) + lanes

    def begin(self, environment: Environment, lanes: np.ndarray) -> None:
        """Note that these lanes have started new games."""
        self.append(environment, lanes, earlier=0)

    def record(self, moves: np.ndarray, step: Step, environment: Environment) -> None:
        """Note a step in every lane, before any that ended is restarted."""
        at = self.place(self.lanes, self.newest)
        self.append(environment, self.lanes, np.minimum(self.earlier[at] + 1, self.history - 1))
        self.rewards[at], self.signs[at], self.moves[at] = step.rewards[:, 0], step.signs, moves

    def append(
        self, environment: Environment, lanes: np.ndarray, earlier: np.ndarray | int
    ) -> None:
        at = self.place(lanes, self.newest[lanes] + 1)
        self.moves[at], self.earlier[at] = NO_MOVE, earlier
        self.frames[at] = environment.states()[lanes, -1]
        self.legal[at] = environment.legal_moves()[lanes]
        self.newest[lanes] += 1

    def sample(
        self, count: int, discount: float, n_step: int, rng: np.random.Generator
    ) -> Transitions:
        lanes, first = self.rows_with_moves(count, rng)
        rows, rewards, discounts = first, np.zeros(count, np.float32), np.ones(count, np.float32)
        for _ in range(n_step):
            at = self.place(lanes, rows)
            moved = self.moves[at] != NO_MOVE
            rewards += moved * discounts * self.rewards[at]
            discounts *= np.where(moved, np.float32(discount) * self.signs[at], 1)
            rows = rows + moved
        moves, legal = self.moves[self.place(lanes, first)], self.legal[self.place(lanes, rows)]
        return Transitions(
            self.states(lanes, first), moves, rewards, discounts, self.states(lanes, rows), legal
        )

    def rows_with_moves(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """[2, count]: lanes and rows, evenly among those whose whole stack is still here."""
        oldest = (self.newest - self.rows + self.history).clip(min=0)
        found = np.zeros((2, 0), int)
        while found.shape[1] < count:
            lanes = rng.integers(len(self.lanes), size=count + count // 4)
            rows = rng.integers(oldest[lanes], self.newest[lanes], endpoint=True)
            usable = self.moves[self.place(lanes, rows)] != NO_MOVE
            found = np.concatenate([found, [lanes[usable], rows[usable]]], axis=1)
        return found[:, :count]

    def states(self, lanes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A game's first frame fills out its early stacks, as in Gymnasium."""
        earlier = self.earlier[self.place(lanes, rows)]
        back = np.minimum(np.arange(self.history)[::-1], earlier[:, None])
        return self.frames[self.place(lanes[:, None], rows[:, None] - back)]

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
