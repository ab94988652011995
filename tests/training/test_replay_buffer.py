from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectx.games.game import Step
from connectx.training.data.replay_buffer import ReplayBuffer

HISTORY, DISCOUNT = 3, 0.5


class Counting:
    """Every frame is a new number. Games end, time out and change hands at random."""

    def __init__(self, lanes, rng):
        self.rng, self.frames = rng, iter(range(10**9))
        self.stacks = np.zeros((lanes, HISTORY), int)
        self.following = {}
        self.restart(range(lanes))

    def states(self):
        return self.stacks

    def legal_moves(self):
        return self.stacks[:, -1:] % 2 == [0, 1]

    def restart(self, lanes):
        for lane in lanes:
            self.stacks[lane] = next(self.frames)

    def step(self, moves):
        count = len(moves)
        signs = self.rng.choice([1, 1, -1, -1, 0], count).astype(np.int8)
        rewards = self.rng.integers(9, size=(count, 2)).astype(np.float32)
        for lane, stack in enumerate(map(tuple, self.stacks)):
            self.stacks[lane] = (*stack[1:], next(self.frames))
            result = (moves[lane], rewards[lane, 0], signs[lane], tuple(self.stacks[lane]))
            self.following[stack] = result
        return Step(rewards, signs, (signs == 0) | (self.rng.random(count) < 0.1))


def play(games, replay, turns):
    for _ in range(turns):
        moves = games.rng.integers(2, size=len(games.stacks))
        step = games.step(moves)
        replay.record(moves, step, games)
        games.restart(np.flatnonzero(step.ended))
        replay.begin(games, np.flatnonzero(step.ended))


@given(st.integers(1, 3), st.integers(1, 100), st.integers(0, 40), st.integers(1, 4))
def test_samples_are_what_happened_through_wrapping_and_resuming(lanes, turns, later, n_step):
    rng = np.random.default_rng(turns)
    games = Counting(lanes, rng)
    first = ReplayBuffer(100, games)
    play(games, first, turns)
    games.restart(range(lanes))
    replay = ReplayBuffer(100, games)
    replay.restore(first.state(), games)
    play(games, replay, later)

    for state, move, *results in zip(*replay.sample(60, DISCOUNT, n_step, rng), strict=True):
        stack, total, discount = tuple(state), 0, 1
        assert move == games.following[stack][0]
        for _ in range(n_step):
            if stack in games.following:
                _, reward, sign, stack = games.following[stack]
                total, discount = total + discount * reward, discount * DISCOUNT * sign
        assert results[:2] == pytest.approx([total, discount])
        assert tuple(results[2]) == stack
        assert results[3].argmax() == stack[-1] % 2


def test_every_move_that_is_kept_is_as_likely_as_another():
    rng = np.random.default_rng(0)
    games = Counting(2, rng)
    replay = ReplayBuffer(100, games)
    play(games, replay, 120)
    kept = {
        (lane, row)
        for lane, newest in enumerate(replay.newest)
        for row in range(newest - replay.rows + HISTORY, newest)
        if replay.moves[replay.place(lane, row)] >= 0
    }
    drawn = Counter(zip(*replay.rows_with_moves(1000 * len(kept), rng), strict=True))
    assert set(drawn) == kept
    assert list(drawn.values()) == pytest.approx([1000] * len(kept), rel=0.15)
