"""A rival is an engine, perhaps with an opening book and an exact end game. Its name says which:

alphabeta-threats9-book12-exact20    searches 9 plies; exact before ply 12 and from ply 20
mcts10000-quickbook16                10,000 playouts; its book takes the quickest win
strong-network                       plays by that network alone
"""

import functools
import random
import re
from dataclasses import dataclass

from connectx import assets
from connectx.errors import ConnectXError
from connectx.models.store import read_network
from connectx.rivals.alphabeta import EVALUATIONS, alphabeta_moves
from connectx.rivals.books import any_good_move, quickest_good_move
from connectx.rivals.uct import uct_move
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position

NETWORKS = ("weak", "fair", "strong", "sparring-weak", "sparring-strong")
MOST_EFFORT = {"mcts": 1_000_000} | {f"alphabeta-{name}": 16 for name in EVALUATIONS}
NAME = re.compile(
    rf"((?P<engine>{'|'.join(MOST_EFFORT)})(?P<effort>\d{{1,9}})|(?P<network>{'|'.join(NETWORKS)})-network)"
    r"(-(?P<quick>quick)?book(?P<book>\d\d?))?(-exact(?P<exact>\d\d?))?"
)


@dataclass(frozen=True)
class Rival:
    engine: str  # a key of MOST_EFFORT, or one of NETWORKS
    effort: int = 0  # plies or playouts
    book_plies: int = 0
    takes_quickest: bool = False
    exact_from: int = LADDER.cells

    @classmethod
    def named(cls, name: str) -> "Rival | None":
        if not (parts := NAME.fullmatch(name)):
            return None
        engine, effort = parts["engine"] or parts["network"], int(parts["effort"] or 0)
        if parts["engine"] and not 1 <= effort <= MOST_EFFORT[engine]:
            raise ConnectXError(
                f"{name}: {engine} takes a number from 1 to {MOST_EFFORT[engine]:,}"
            )
        exact_from = int(parts["exact"] or LADDER.cells)
        return cls(engine, effort, int(parts["book"] or 0), bool(parts["quick"]), exact_from)

    def move(self, position: Position, rng: random.Random) -> int:
        if position.shape != LADDER:
            raise ConnectXError(f"the rivals play only on {LADDER}, not on {position.shape}")
        if position.ply < self.book_plies and self.takes_quickest:
            return quickest_good_move(position, rng)
        if not self.book_plies <= position.ply < self.exact_from:
            return any_good_move(position, rng)
        return self.own_move(position, rng)

    def own_move(self, position: Position, rng: random.Random) -> int:
        """By its engine. Every engine takes a win in one, and blocks one."""
        moves = position.sensible_moves()
        if len(moves) == 1 or position.winning_moves() or not position.safe_moves():
            return moves[0]
        if self.engine in NETWORKS:
            scores = rival_network(self.engine).move_scores(Batch.of([position]))[0]
            return max(moves, key=scores.__getitem__)
        if self.engine == "mcts":
            return uct_move(position, self.effort, rng.getrandbits(31))
        evaluation = self.engine.removeprefix("alphabeta-")
        return rng.choice(alphabeta_moves(position, evaluation, self.effort))


@functools.cache
def rival_network(name: str) -> Network:
    return read_network(assets.RIVALS / name)
