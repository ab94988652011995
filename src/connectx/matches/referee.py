"""Plays games between two players, side by side, so that a network can take them as one batch."""

import contextlib
import time
from dataclasses import dataclass, field
from typing import NamedTuple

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
        going, seat = games, 0
        while going:
            if waiting := [game for game in going if game.position.ply % 2 == seat]:
                take_turn(choosers[seat], seat, waiting)
            over = Batch.of([game.position for game in going]).is_over.tolist()
            going = [g for g, ended in zip(going, over, strict=True) if not (ended or g.forfeit)]
            seat = 1 - seat
    return games


def take_turn(choose: Chooser, seat: int, games: list[PlayedGame]) -> None:
    started = time.perf_counter()
    try:
        moves = choose([game.position for game in games])
    except Forfeit as forfeit:
        (game,) = games
        game.forfeit = forfeit
        return
    seconds = (time.perf_counter() - started) / len(games)
    for game, move in zip(games, moves, strict=True):
        game.position = game.position.play(move)
        game.moves.append(move)
        game.seconds[seat].append(seconds)
