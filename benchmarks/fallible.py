"""Strong but fallible first players, and a game against one.

A first player may have a book (exact before some ply) and an exact end game. While exact, it picks
at random among the moves that keep its value. A game is scored as soon as the second player is
winning, since both defences then win by force.
"""

import functools
import random
from pathlib import Path
from typing import NamedTuple

from benchmarks.searchers import WON, alpha_beta, monte_carlo
from connectx.matches.players import shared_loader
from connectx.models.store import read_network
from connectx.oracle import moves_keeping, shared_solver
from connectx.runtime.agent.clock import Clock
from connectx.runtime.agent.styles import PerfectStyle
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.solver import WIN
from support.bitbully_peer import peer_scores

NEVER = LADDER.cells
NETWORK_NOISE = 0.02  # so that its games differ
network_in = functools.cache(read_network)


class Fallible(NamedTuple):
    kind: str
    effort: int  # plies or simulations
    book: int
    exact_from: int

    def __str__(self) -> str:
        name = {"depth": f"depth {self.effort}", "mcts": f"MCTS {self.effort}"}.get(self.kind)
        book = f", book {self.book}" if self.book else ""
        return (
            (name or self.kind)
            + book
            + f", exact from {self.exact_from}" * (self.exact_from < NEVER)
        )


POOLS = {
    "tuning": [
        Fallible("depth", 6, 8, 24),
        Fallible("mcts", 3_000, 12, 24),
        Fallible("network", 0, 8, 24),
    ],
    "held-out": [
        Fallible(kind, effort, book, exact_from)
        for kind, effort in (("depth", 9), ("mcts", 10_000), ("network", 0))
        for book, exact_from in ((0, NEVER), (8, 22), (12, 20))
    ],
}


def attack(
    player: Fallible, network: Path, moves: list[int], position: Position, rng: random.Random
) -> int:
    options = position.sensible_moves()
    if position.winning_moves() or not position.safe_moves():
        return options[0]
    if position.ply >= player.exact_from:
        return rng.choice(moves_keeping(position, shared_solver(LADDER).value(position)))
    if position.ply < player.book:
        return rng.choice([move for move, score in peer_scores(moves).items() if score > 0])
    if player.kind == "mcts":
        return int(monte_carlo(*position[1:], player.effort, rng.getrandbits(31)).argmax())
    if player.kind == "network":
        scores = network_in(network).move_scores(Batch.of([position]))[0]
        return max(options, key=lambda move: rng.gauss(scores[move], NETWORK_NOISE))
    depth = player.effort - 1
    return max(
        options, key=lambda m: rng.random() - alpha_beta(*position.play(m)[1:], depth, -WON, WON)
    )


def longest_defence(moves: list[int], rng: random.Random) -> int:
    scores = peer_scores(moves)
    return rng.choice([move for move, score in scores.items() if score == max(scores.values())])


def defender_points(job: tuple[Fallible, Path, Path | None, int]) -> tuple[float, tuple[int, ...]]:
    """The defender is the perfect style with the given weights, or without any, BitBully."""
    player, network, weights, seed = job
    rng, position, moves = random.Random(seed), Position(LADDER), []
    random.seed(seed)
    while not position.is_over:
        if position.mark == 1:
            moves.append(attack(player, network, moves, position, rng))
        elif shared_solver(LADDER).reaches(position, WIN):
            return 1.0, tuple(moves)
        elif weights:
            moves.append(
                PerfectStyle(network_in(weights), shared_loader()).choose(position, Clock())
            )
        else:
            moves.append(longest_defence(moves, rng))
        position = position.play(moves[-1])
    return 0.0 if position.is_lost else 0.5, tuple(moves)
