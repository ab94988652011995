"""The games that the page can play: where moves lead, what they are worth, and the reply."""

import functools
from typing import Any, Protocol

from connectx.analysis.episodes import board_of
from connectx.notation import positions_along
from connectx.runtime.defence.forecast import Defence
from connectx.runtime.network.network import Network
from connectx.runtime.rules.board import Shape
from connectx.runtime.rules.position import Position
from connectx.web.hints import hints_for
from connectx.web.introductions import introduce
from connectx.web.piecework import Piecework
from connectx.web.seated_agent import SeatedAgent


class PageGame(Protocol):
    def setup(self) -> dict[str, Any]:
        """The `agent`, any note `about` it, the `board` to open on, and if there is `gravity`."""

    def position(self, moves: list[int], sizes: dict[str, Any]) -> Position: ...

    def analysis(self, position: Position) -> dict[str, Any]:
        """The `verdicts` so far. While it says that it is `working`, the page asks again."""

    def move(self, position: Position) -> int: ...


class ConnectXPage:
    def __init__(
        self, opponent: SeatedAgent, network: Network, defence: Defence, shape: Shape
    ) -> None:
        self.opponent, self.shape = opponent, shape
        self.hint_work = functools.lru_cache(maxsize=256)(
            lambda position: Piecework(hints_for(position, network, defence), position.shape)
        )

    def setup(self) -> dict[str, Any]:
        agent, about = introduce(self.opponent.player)
        return {"agent": agent, "about": about, "board": self.shape.sizes, "gravity": True}

    def position(self, moves: list[int], sizes: dict[str, Any]) -> Position:
        return positions_along(moves, board_of(sizes))[-1]

    def analysis(self, position: Position) -> dict[str, Any]:
        return self.hint_work(position).advance()

    def move(self, position: Position) -> int:
        return self.opponent.move(position)
