"""A run's network alone, as first player, against BitBully's varied perfect defence.

The first player wins by force, so each game that it does not win holds a mistake.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from benchmarks.agent import peer_move
from connectx.models.store import find_model, read_network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.system.jobs import Workers, core_count
from support.bitbully_peer import peer_scores

Game = tuple[tuple[int, ...], bool]  # its moves, up to the win or the mistake, and whether it won


def play_series(job: tuple[Path, range]) -> list[Game]:
    folder, seeds = job
    network = read_network(folder)

    def play(rng: random.Random) -> Game:
        position, moves = Position(LADDER), []
        while True:
            move = int(network.move_scores(Batch.of([position])).argmax())
            moves.append(move)
            if (position := position.play(move)).is_over:
                return tuple(moves), position.is_lost
            if max((scores := peer_scores(moves)).values()) >= 0:
                return tuple(moves), False
            moves.append(peer_move(scores, rng))
            position = position.play(moves[-1])

    return [play(random.Random(seed)) for seed in seeds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", default="shipped")
    parser.add_argument("--games", type=int, default=1000)
    flags = parser.parse_args()
    cores = core_count()
    jobs = [(find_model(flags.run), range(n, flags.games, cores)) for n in range(cores)]
    with Workers() as workers:
        games = [game for series in workers.map(play_series, jobs) for game in series]
    mistakes = Counter(len(moves) - 1 for moves, won in games if not won)
    print(f"Won {len(games) - mistakes.total()} of {len(games)}, {len(set(games))} different.")
    print("Mistakes, by the plies played before them:", dict(sorted(mistakes.items())))


if __name__ == "__main__":
    main()
