"""The solver beside BitBully in one run: one thread, no book, tables kept between positions."""

import argparse
import random
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from bitbully import bitbully_core

from connectx import assets
from connectx.analysis.position_files import read_positions
from connectx.cli.printing import print_table
from connectx.compiling import cached_prove
from connectx.display import duration
from connectx.matches.openings import random_opening
from connectx.notation import parse_moves, positions_along
from connectx.runtime.rules.board import LADDER
from connectx.runtime.solver.machine_code import check_machine, executable
from connectx.runtime.solver.solver import CompiledSolver
from connectx.shipped_code import shipped_machine_code
from support.bitbully_peer import peer_board, peer_value

GENERATED = {6: 20, 11: 100, 16: 500}  # positions, by ply


def position_sets(files: list[str]) -> dict[str, list[list[int]]]:
    sets = {}
    for name in files:
        path, _, count = name.partition(":")
        entries = read_positions(Path(path), LADDER)[: int(count) if count else None]
        sets[Path(path).name] = [parse_moves(entry.moves, LADDER) for entry in entries]
    rng = random.Random()
    return sets or {
        f"random, ply {ply}": [random_opening(LADDER, ply, rng)[1] for _ in range(count)]
        for ply, count in GENERATED.items()
    }


def timed(solve: Callable, positions: list) -> tuple[list[int], np.ndarray]:
    answers, seconds = [], []
    for position in positions:
        started = time.perf_counter()
        answers.append(solve(position))
        seconds.append(time.perf_counter() - started)
    return answers, np.array(seconds)


def compare(games: list[list[int]], exact: bool) -> list[str]:
    engine = bitbully_core.BitBullyCore()
    peer = (lambda board: engine.mtdf(board, 0)) if exact else lambda b: peer_value(engine, b)
    expected, peer_seconds = timed(peer, [peer_board(moves) for moves in games])
    row = [str(len(games)), duration(peer_seconds.mean())]
    guide, compiled = assets.shipped_guide(), cached_prove(LADDER)
    shipped = executable(shipped_machine_code().code)
    for native_prove, weights in ((compiled, guide), (shipped, guide), (compiled, None)):
        solver = CompiledSolver(LADDER, native_prove, guide=weights)
        positions = [positions_along(moves, LADDER)[-1] for moves in games]
        answers, seconds = timed(solver.score if exact else solver.value, positions)
        if answers != expected:
            raise SystemExit("the two solvers disagree")
        row += [duration(seconds.mean()), f"{peer_seconds.sum() / seconds.sum():.1f}x"]
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", metavar="FILE[:COUNT]", help="default: fresh positions")
    parser.add_argument("--exact", action="store_true", help="scores, against BitBully's mtdf")
    flags = parser.parse_args()
    check_machine(LADDER)
    rows = [
        [name, *compare(games, flags.exact)] for name, games in position_sets(flags.files).items()
    ]
    ours = ["numba", "Ratio", "Machine code", "Ratio", "Without guide", "Ratio"]
    print_table(["Set", "Positions", "BitBully", *ours], rows)


if __name__ == "__main__":
    main()
