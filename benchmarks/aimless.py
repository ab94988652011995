"""Networks alone, on positions that aimless play leads to, which is where they err most."""

import argparse
import random
from collections.abc import Iterator
from itertools import islice

import numpy as np

from connectx.analysis.exam import Exam
from connectx.matches.openings import quiet_moves, random_opening
from connectx.models.store import find_model, read_network
from connectx.notation import FULL_COLUMN
from connectx.oracle import move_values, shared_solver
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.system.jobs import Workers

FEWEST_PLIES, MOST_PLIES = 8, 27
SEEDS, POSITIONS_A_SEED = (1, 2), 9000


def aimless_positions(rng: random.Random) -> Iterator[Position]:
    """Each has no win in one, and a choice of moves that allow none."""
    while True:
        position = random_opening(LADDER, rng.randint(FEWEST_PLIES, MOST_PLIES), rng)[0]
        if position.ply >= FEWEST_PLIES and len(quiet_moves(position)) > 1:
            yield position


def valued_positions(seed: int) -> list[tuple[Position, list[int]]]:
    positions = islice(aimless_positions(random.Random(seed)), POSITIONS_A_SEED)
    return [(position, column_values(position)) for position in positions]


def column_values(position: Position) -> list[int]:
    values = move_values(shared_solver(LADDER), position)
    return [values.get(column, FULL_COLUMN) for column in range(LADDER.columns)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=["shipped"])
    networks = {run: read_network(find_model(run)) for run in parser.parse_args().runs}
    with Workers() as workers:
        rows = [row for part in workers.map(valued_positions, SEEDS) for row in part]
    positions, values = zip(*rows, strict=True)
    exam = Exam(Batch.of(positions), np.array(values), only_valued=np.True_)
    print(f"A random player: {exam.chance_of(exam.good_moves).mean():.2%} of {len(rows):,}")
    for run, network in networks.items():
        print(f"{run}: {exam.good_move_rate(network):.2%}")


if __name__ == "__main__":
    main()
