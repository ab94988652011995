"""The games that the page can play: where moves lead, what they are worth, and the reply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from connectx.analysis.episodes import board_of
from connectx.errors import ConnectXError
from connectx.games import tictactoe
from connectx.games.boards import BoardGame
from connectx.games.game import best_moves
from connectx.notation import positions_along
from connectx.runtime.network.network import Network
from connectx.runtime.rules.board import Shape
from connectx.runtime.rules.position import Position
from connectx.web.seated_agent import Opponent
from connectx.web.views import analysis_view


class PageGame(Protocol):
    def setup(self) -> dict[str, Any]:
        """The `agent`, the `board` to open on, and whether there is `gravity`."""

    def position(self, moves: list[int], sizes: dict[str, Any]) -> Position: ...

    def analysis(self, position: Position) -> dict[str, Any]: ...

    def move(self, position: Position) -> int: ...


@dataclass(frozen=True)
class ConnectXPage:
    opponent: Opponent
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


@dataclass(frozen=True)
class TicTacToePage:
    name: str
    scores: Callable[[np.ndarray], np.ndarray]

    def setup(self) -> dict[str, Any]:
        return {"agent": self.name, "board": tictactoe.SHAPE.sizes, "gravity": False}

    def position(self, moves: list[int], sizes: dict[str, Any]) -> Position:
        position = tictactoe.FreePosition(tictactoe.SHAPE)
        for move in moves:
            if position.is_over or move not in position.legal_moves():
                raise ConnectXError(f"cell {move + 1} cannot be played")
            position = position.play(move)
        return position

    def analysis(self, position: Position) -> dict[str, Any]:
        legal = [] if position.is_over else position.legal_moves()
        values = {move: -tictactoe.perfect_value(position.play(move)) for move in legal}
        return {"verdicts": list(map(values.get, range(position.shape.cells))), "opinion": None}

    def move(self, position: Position) -> int:
        boards = tictactoe.FreeBatch.of([position])
        scores = self.scores(BoardGame(position.shape).states_of(boards))
        return int(best_moves(scores, boards.legal_moves())[0])
