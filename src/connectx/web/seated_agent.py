"""The agent that the page plays against."""

import contextlib
import random

from connectx.matches.forfeits import Forfeit
from connectx.matches.players import Chooser, Player
from connectx.runtime.rules.position import Position


class SeatedAgent:
    """Stays seated while one game goes on. Anything else, such as an undo, loads it afresh."""

    def __init__(self, player: Player) -> None:
        self.player = player
        self.seat = contextlib.ExitStack()
        self.choose: Chooser | None = None
        self.expected: list[Position] = []

    def move(self, position: Position) -> int:
        if self.choose is None or position not in self.expected:
            self.close()
            seed = random.SystemRandom().getrandbits(31)
            self.choose = self.seat.enter_context(self.player.seated(seed))
        try:
            (move,) = self.choose([position])
        except Forfeit:
            self.close()
            raise
        after = position.play(move)
        self.expected = [after.play(reply) for reply in after.legal_moves()]
        return move

    def close(self) -> None:
        self.choose = None
        self.seat.close()
