"""Plays games between two players, side by side, so that a network can take them as one batch."""

import contextlib
import itertools
import time
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from connectx.matches.forfeits import Forfeit
from connectx.matches.players import Chooser, Player
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position


class Opening(NamedTuple):
    position: Position
    moves: list[int]


EMPTY_BOARD = Opening(Position(LADDER), [])


@dataclass
class PlayedGame:
    position: Position
    moves: list[int]
    opening_plies: int
    seconds: tuple[list[float], list[float]] = field(default_factory=lambda: ([], []))  # by seat
    forfeit: Forfeit | None = None  # by the side to move

    @property
    def first_seat_points(self) -> float:
        """1, a half or 0."""
        return float(self.position.ply % 2) if self.forfeit or self.position.is_lost else 0.5


def play_games(
    players: tuple[Player, Player], openings: list[Opening], seed: int
) -> list[PlayedGame]:
    """`players` are by seat. Give a player that can forfeit one opening at a time."""
    games = [PlayedGame(position, list(moves), len(moves)) for position, moves in openings]
    with contextlib.ExitStack() as stack:
        choosers = [stack.enter_context(p.seated(seed + s)) for s, p in enumerate(players)]
        going = games
        while going:  # ply by ply, so that games that transpose reach a position together
            ply = min(len(game.moves) for game in going)
            due = [game for game in going if len(game.moves) == ply]
            later = [game for game in going if len(game.moves) > ply]
            going = later + take_turn(choosers[ply % 2], ply % 2, due)
    return games


def take_turn(choose: Chooser, seat: int, games: list[PlayedGame]) -> list[PlayedGame]:
    """Gives the games that go on."""
    positions, started = [game.position for game in games], time.perf_counter()
    try:
        moves = choose(positions)
    except Forfeit as forfeit:
        (game,) = games
        game.forfeit = forfeit
        return []
    seconds = (time.perf_counter() - started) / len(games)
    after = Batch.of(positions).play(np.array(moves))
    for game, move, position in zip(games, moves, after.positions(), strict=True):
        game.position = position
        game.moves.append(move)
        game.seconds[seat].append(seconds)
    return list(itertools.compress(games, (~after.is_over).tolist()))
