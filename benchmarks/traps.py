"""What the second player gets out of fallible first players, beside BitBully's longest defence."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.fallible import POOLS, defender_points
from connectx import assets
from connectx.cli.printing import print_table
from connectx.matches.ratings import Sample, score_interval
from connectx.system.jobs import Workers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", type=Path, help="the run that the network opponents play")
    parser.add_argument("--weights", type=Path, default=assets.WEIGHTS, help="the defender's run")
    parser.add_argument("--pool", choices=POOLS, default="held-out")
    parser.add_argument("--games", type=int, default=100)
    flags = parser.parse_args()

    rows, dropped = [], np.zeros(2)
    with Workers() as workers:
        for player in POOLS[flags.pool]:
            row = [str(player)]
            for index, weights in enumerate((flags.weights, None)):
                jobs = [(player, flags.network, weights, seed) for seed in range(flags.games)]
                points, games = zip(*workers.map(defender_points, jobs), strict=True)
                interval = score_interval(Sample(np.array(points), len(set(games)) / len(games)))
                row += ["{:.2f} ({:.2f} to {:.2f})".format(*interval), len(set(games))]
                dropped[index] += len(points) - sum(points)
            rows.append(row)
    print_table(
        ["First player", "connectx", "Distinct", "BitBully's longest defence", "Distinct"], rows
    )
    ours, theirs = dropped
    print(f"Points dropped: {ours:g} against {theirs:g}, a ratio of {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
