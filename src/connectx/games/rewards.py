"""A user's own reward function, and what it is told."""

import inspect
import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from connectx.analysis.board_arrays import boards_of
from connectx.errors import ConnectXError
from connectx.runtime.rules.batch import Batch

GOING, DRAWN, WON, LOST, ILLEGAL = range(5)  # what a move can lead to
OUTCOME_NAMES = (None, "draw", "win", "loss", "illegal")


class Transition(NamedTuple):
    """One turn. Its boards are [rows, columns], in Kaggle's 0, 1 and 2."""

    before: np.ndarray
    action: int
    after: np.ndarray  # with the opponent's reply, if there was one
    mark: int  # of the side that is paid
    outcome: str | None  # one of OUTCOME_NAMES, for that side


Reward = Callable[[Transition], float]


def checked_reward(reward: Any) -> Reward:
    if not callable(reward):
        raise ConnectXError(f"reward must be a function, not {reward!r:.80}")
    try:
        inspect.signature(reward).bind(None)
    except (TypeError, ValueError) as error:
        fields = ", ".join(Transition._fields)
        raise ConnectXError(f"a reward function must take one argument, with {fields}") from error
    return reward


def rewards_by(
    reward: Reward, before: Batch, actions: Iterable[int], after: Batch, outcomes: Iterable[int]
) -> list[float]:
    if not len(before):
        return []
    marks, names = (1 + before.plies % 2).tolist(), (OUTCOME_NAMES[each] for each in outcomes)
    turns = map(Transition, boards_of(before), map(int, actions), boards_of(after), marks, names)
    return [as_number(reward(turn)) for turn in turns]


def as_number(paid: object) -> float:
    if not isinstance(paid, Real | np.bool) or not math.isfinite(paid):
        raise ConnectXError(f"the reward function must return a finite number, not {paid!r:.80}")
    return float(paid)
