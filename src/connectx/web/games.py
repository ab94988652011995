"""The games that the page can play: where moves lead, what they are worth, and the reply."""

from dataclasses import dataclass
from typing import Any, Protocol

from connectx.analysis.episodes import board_of
from connectx.notation import positions_along
from connectx.runtime.network.network import Network
from connectx.runtime.rules.board import Shape
from connectx.runtime.rules.position import Position
from connectx.web.seated_agent import SeatedAgent
from connectx.web.views import analysis_view


class PageGame(Protocol):
    def setup(self) -> dict[str, Any]:
        """The `agent`, the `board` to open on, and whether there is `gravity`."""

    def position(self, moves: list[int], sizes: dict[str, Any]) -> Position: ...

    def analysis(self, position: Position) -> dict[str, Any]: ...

    def move(self, position: Position) -> int: ...


@dataclass(frozen=True)
class ConnectXPage:
    opponent: SeatedAgent
    network: Network  # gives its opinion
    shape: Shape

    def setup(self) -> dict[str, Any]:
        return {"agent": self.opponent.player.name, "board": self.shape.sizes, "gravity": True}

    def position(self, moves: list[int], sizes: dict[str, Any]) -> Position:
        return positions_along(moves, board_of(sizes))[-1]

    def analysis(self, position: Position) -> dict[str, Any]:
        return analysis_view(position, self.network)

    def move(self, position: Position) -> int:
        return self.opponent.move(position)
