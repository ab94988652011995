"""How the solver scales: to wide boards, and to more cores. Positions are fresh each time."""

import argparse
import contextlib
import random
import time

from connectx.analysis.team import with_threads
from connectx.cli.printing import print_table
from connectx.compiling import cached_prove
from connectx.display import duration
from connectx.matches.openings import random_opening
from connectx.oracle import compiled_solver
from connectx.runtime.rules.board import LADDER, Shape, board_shape
from connectx.runtime.solver.solver import CompiledSolver, Limit
from connectx.system.jobs import core_count

BOARDS = [(6, 7, 4), (7, 8, 4), (7, 9, 4), (9, 10, 4), (9, 10, 5)]  # rows, columns, inarow
EMPTY_CELLS, NODES_A_BOARD, NODES_A_POSITION = 36, 30_000_000, 3_000_000
HARD_PLIES, LEAST_HARD_SECONDS = (2, 3, 4, 5), 0.25


def seconds_a_node(shape: Shape, rng: random.Random) -> float:
    """Without the guide, which only 7x6 has. It makes nodes dearer, and far fewer."""
    solver, seconds = CompiledSolver(shape, cached_prove(shape)), 0.0
    while solver.nodes < NODES_A_BOARD:
        position = random_opening(shape, min(shape.cells - EMPTY_CELLS, shape.cells // 3), rng)[0]
        started = time.perf_counter()
        with contextlib.suppress(TimeoutError):
            solver.value(position, Limit(nodes=solver.nodes + NODES_A_POSITION))
        seconds += time.perf_counter() - started
    return seconds / solver.nodes


def print_node_costs(rng: random.Random) -> None:
    costs = {shape: seconds_a_node(shape, rng) for shape in (board_shape(*s) for s in BOARDS)}
    rows = [[s, s.bits, f"{1e9 * c:.0f} ns", f"{c / costs[LADDER]:.2f}x"] for s, c in costs.items()]
    print_table(["Board", "Bits", "A node", "Against 7x6"], rows)


def print_speed_up(count: int, threads: int, rng: random.Random) -> None:
    """Each solve starts with an empty table."""
    solver, pairs = compiled_solver(LADDER, book=False), []
    while len(pairs) < count:
        position, answers, seconds = random_opening(LADDER, rng.choice(HARD_PLIES), rng)[0], [], []
        for team in (with_threads(solver, each) for each in (1, threads)):
            solver.forget()
            started = time.perf_counter()
            answers.append(team.value(position))
            seconds.append(time.perf_counter() - started)
        if len(set(answers)) > 1:
            raise SystemExit("the team and the single thread disagree")
        pairs += [seconds] if seconds[0] >= LEAST_HARD_SECONDS else []
    alone, together = (sum(each) / count for each in zip(*pairs, strict=True))
    gains = sorted(one / many for one, many in pairs)
    print(
        f"{count} hard positions: {duration(alone)} alone, {duration(together)} on {threads}"
        f" threads, {alone / together:.2f}x. Each: from {gains[0]:.2f}x to {gains[-1]:.2f}x,"
        f" median {gains[count // 2]:.2f}x."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--positions", type=int, default=40, help="hard ones, for the speed-up")
    parser.add_argument("--threads", type=int, default=core_count())
    flags, rng = parser.parse_args(), random.Random()
    print_node_costs(rng)
    print_speed_up(flags.positions, flags.threads, rng)


if __name__ == "__main__":
    main()
