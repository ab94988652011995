"""Asking an agent for its moves on Kaggle's clock, and judging what it answers."""

import abc
import math
import time
from dataclasses import dataclass, field
from typing import Any

from connectx.matches.forfeits import Forfeit, judge_reply
from connectx.runtime.agent.clock import ACT_TIMEOUT, BANK


@dataclass(frozen=True)
class Conditions:
    act_timeout: float = ACT_TIMEOUT
    bank: float = BANK
    numba: bool = True
    slowdown: float = 1
    python: str = ""  # another environment's, in place of this one
    also_installed: tuple[str, ...] | None = None  # besides the ladder's packages; None allows all
    started: float = field(default_factory=time.time)  # files from before this are side files

    def time_limits(self) -> dict[str, float]:
        """For the configuration, which has an obsolete twin of each limit. Agents read them all."""
        return {
            "actTimeout": int_if_whole(self.act_timeout),
            "timeout": math.ceil(self.act_timeout),
            "agentTimeout": int_if_whole(self.bank),
        }


def int_if_whole(seconds: float) -> float:
    """As Kaggle gives them, so that `signal.alarm(configuration.actTimeout)` works here too."""
    return int(seconds) if seconds % 1 == 0 else seconds


class Runner(abc.ABC):
    """One seat of one game. Requests and replies are those of `host.py`."""

    def __init__(self, conditions: Conditions) -> None:
        self.conditions, self.bank = conditions, conditions.bank

    @abc.abstractmethod
    def reply_to(self, request: dict[str, Any]) -> dict[str, Any]: ...

    def act(self, observation: dict[str, Any], configuration: dict[str, Any]) -> int:
        """A legal column, or raises Forfeit."""
        act_timeout, board = self.conditions.act_timeout, observation["board"]
        own = {"board": list(board), "remainingOverageTime": int_if_whole(self.bank)}
        request = {
            "observation": {**observation, **own},
            "configuration": {**configuration, **self.conditions.time_limits()},
            "seconds": act_timeout + self.bank,
        }
        reply = self.reply_to(request)
        if reply["seconds"] > act_timeout + self.bank:
            raise self.out_of_time(list(board))
        self.bank -= max(reply["seconds"] - act_timeout, 0)
        return judge_reply(reply, list(board), configuration["columns"])

    def out_of_time(self, board: list[int], traceback: str = "") -> Forfeit:
        if self.bank > self.conditions.bank / 2 or not self.conditions.bank:
            cause = f"one move took over {self.conditions.act_timeout + self.bank:.1f} s"
            return Forfeit("hang", cause, board, traceback)
        cause = f"slow moves used up the bank of {self.conditions.bank:g} s"
        return Forfeit("spent bank", cause, board, traceback)
