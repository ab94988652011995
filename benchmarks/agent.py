"""A packed file against BitBully: its results, mistakes, move times and memory.

The file is loaded afresh for each game, as on Kaggle, unless --one-load is given. A forfeit stops
the run with its cause.
"""

import argparse
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from connectx.display import duration
from connectx.matches.kaggle_env import configuration_of, observation_of
from connectx.matches.runner import Conditions
from connectx.matches.sandbox import Sandbox
from connectx.runtime.agent.clock import ACT_TIMEOUT, BANK
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.system.files import MEGABYTE
from connectx.system.jobs import Workers, core_count
from support.bitbully_peer import peer_scores

SLACK = 2  # the peer picks among moves that keep its value and are this close to its best score


class Played(NamedTuple):
    moves: tuple[int, ...]
    won: bool
    mistakes: int
    slower_wins: int
    seconds: list[float]
    megabytes: float


def peer_move(scores: dict[int, int], rng: random.Random) -> int:
    best = max(scores.values())
    close = [m for m, s in scores.items() if np.sign(s) == np.sign(best) and s >= best - SLACK]
    return rng.choice(close)


def play(sandbox: Sandbox, mark: int, seed: int) -> Played:
    rng, position, moves, mistakes, slower = random.Random(seed), Position(LADDER), [], 0, 0
    sandbox.bank, earlier = sandbox.conditions.bank, len(sandbox.move_seconds)
    while not position.is_over:
        scores = peer_scores(moves)
        if position.mark == mark:
            moves.append(sandbox.act(observation_of(position), configuration_of(LADDER)))
            best, got = max(scores.values()), scores[moves[-1]]
            mistakes += np.sign(got) < np.sign(best)
            slower += 0 < got < best
        else:
            moves.append(peer_move(scores, rng))
        position = position.play(moves[-1])
    memory = psutil.Process(sandbox.process.pid).memory_info().rss / MEGABYTE
    won = position.is_lost and position.mark != mark
    return Played(tuple(moves), won, mistakes, slower, sandbox.move_seconds[earlier:], memory)


def play_series(job: tuple[argparse.Namespace, int, range]) -> list[Played]:
    flags, mark, seeds = job
    conditions = Conditions(
        flags.act_timeout, flags.bank, not flags.no_numba, flags.slowdown, flags.python
    )
    with Sandbox(flags.file.read_bytes(), seeds[0], conditions) as sandbox:
        return [play(sandbox, mark, seed) for seed in seeds]


def report(mark: int, series: list[list[Played]]) -> None:
    games = [game for load in series for game in load]
    later = [seconds for game in games for seconds in game.seconds[1:]]
    times = map(duration, np.percentile(later, [50, 99, 100]))
    print(
        f"As player {mark}: won {sum(g.won for g in games)} of {len(games)}"
        f" ({len({g.moves for g in games})} different games).",
        f"  Of {len(later) + len(games)} moves, {sum(g.mistakes for g in games)} changed the value"
        f" and {sum(g.slower_wins for g in games)} were not the quickest win.",
        f"  Slowest first move: {duration(max(load[0].seconds[0] for load in series))}.",
        "  Later moves: median {}, 99% within {}, slowest {}.".format(*times),
        f"  Most memory: {max(g.megabytes for g in games):.0f} MB.",
        sep="\n",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument(
        "--games", type=int, nargs=2, default=(200, 40), metavar=("FIRST", "SECOND")
    )
    parser.add_argument("--one-load", action="store_true", help="for each core, not for each game")
    parser.add_argument("--slowdown", type=float, default=1, help="by pausing the agent's process")
    parser.add_argument("--act-timeout", type=float, default=ACT_TIMEOUT)
    parser.add_argument("--bank", type=float, default=BANK)
    parser.add_argument("--no-numba", action="store_true")
    parser.add_argument("--python", default="", help="the absolute path of one to run the file in")
    flags = parser.parse_args()
    with Workers() as workers:
        for mark, games in enumerate(flags.games, start=1):
            loads = min(core_count(), games) if flags.one_load else games
            jobs = [(flags, mark, range(n, games, loads)) for n in range(loads)]
            if jobs:
                report(mark, list(workers.map(play_series, jobs)))


if __name__ == "__main__":
    main()
