"""Each command and Python call as a user runs it, start-up included, on fresh inputs.

The large input is about ten times the usual one, or for training, ten rounds. Kaggle is a stand-in
on loopback.
"""

import argparse
import contextlib
import shlex
import sys
import tempfile
from pathlib import Path

from benchmarks.inputs import Inputs
from benchmarks.measuring import Cost, cost_of
from benchmarks.ratios import print_ratios
from connectx.cli.printing import print_table
from connectx.display import duration
from support.fake_kaggle import FakeKaggle

SMALL_BOARD = "--rows 4 --columns 4 --inarow 3"
VISITOR = Path(__file__).with_name("visitor.py")

# Each has its sizes, their unit, and its text, in which {NAME} is a fresh input of that size.
COMMANDS = {
    "--help": ((1,), "", ""),
    "solve MOVES": ((1,), "position", "{mid_game}"),
    "solve": ((1, 10_000), "positions", "--positions {positions}"),
    "grade": ((1, 10_000), "positions", "shipped --positions {late_positions}"),
    "labels": ((1, 20_000), "positions", "{size} --seed {seed}"),
    "arena": ((2, 1000), "games", "shipped shipped --games {size} --seed {seed}"),
    "gauntlet": ((1, 10), "games", "shipped:perfect --games {size} --seed {seed}"),
    "review": ((1, 1000), "replays", "{replays}"),
    "pack": ((10_000, 4_000_000), "weights", "{model} --input signed --out a.py"),
    "pack RUN": ((1,), "", "{run} --out run.py"),
    "validate": ((2, 100), "games", "{agent} --games {size} --seed {seed}"),
    "submit": ((1, 13), "MB", "{validated}"),
    "status": ((1,), "", ""),
    "play": ((1, 200), "moves", "{size}"),
    "book": ((1, 2000), "samples", "--samples {size}"),
    "exam": ((1, 100), "positions", "--size {size} --out exam.npz"),
    "guide": ((1, 4), "jobs", "--rounds 1 --jobs {size} --steps {size}00 --out guide.npz"),
    "train distill": ((1, 10), "rounds", "distill --rounds {size} --seed {seed}"),
    "train defence": ((1, 10), "rounds", "defence --rounds {size} --seed {seed}"),
    "train alphazero": ((1, 10), "rounds", "alphazero --rounds {size} --seed {seed}"),
    "train dqn": ((1, 10), "rounds", "dqn --rounds {size} --seed {seed}"),
    "train reinforce": ((1, 10), "rounds", "reinforce --rounds {size} --seed {seed}"),
    "train tabular": ((1, 10), "rounds", f"tabular {SMALL_BOARD} --rounds {{size}}"),
    "sweep": ((1, 30), "runs", "{grid}"),
    "compare": ((1, 30), "runs", "{swept}"),
    "runs": ((1, 30), "runs", "{swept}"),
    "score": ((1, 300), "episodes", "{snake_run} --episodes {size}"),
    "solve()": (
        (1, 10_000),
        "positions",
        "for line in open({positions!r}): solve(line, each_column=False)",
    ),
    "grade()": ((1, 10_000), "positions", "grade('shipped', positions={late_positions!r})"),
    "pack()": ((10_000, 4_000_000), "weights", "pack({model!r}, input='signed', out='a.py')"),
    "validate()": ((2, 20), "games", "assert validate({agent!r}, games={size}).passed"),
    "train()": ((1, 10), "rounds", "train('dqn', rounds={size}, seed={seed})"),
}


def arguments_for(command: str, text: str) -> list[object]:
    if command.endswith("()"):
        return ["-c", f"from connectx import {command[:-2]}\n{text}"]
    if command == "play":
        return [VISITOR, text]
    return ["-m", "connectx", command.split()[0], *shlex.split(text)]


def measure(command: str, environment: dict[str, str]) -> list[str]:
    sizes, unit, text = COMMANDS[command]
    row = [command]
    for size in sizes:
        cost = cost_of(arguments_for(command, text.format_map(Inputs(size))), environment)
        row += [
            f"{size:,} {unit.removesuffix('s' * (size == 1))}" if unit else "",
            *cost_cells(cost),
        ]
    print(*row, sep="  ", file=sys.stderr)  # the whole takes minutes
    return row + [""] * 3 * (2 - len(sizes))


def cost_cells(cost: Cost) -> list[str]:
    return [duration(cost.seconds), f"{cost.megabytes:,.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="such as solve, or `peers` (default: all)")
    only = set(parser.parse_args().only)
    commands = [
        command for command in COMMANDS if not only or only & {*command.removesuffix("()").split()}
    ]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        cost_of(arguments_for("solve", "44536251"))  # the first use past the book compiles
        with FakeKaggle().serving() as kaggle:
            rows = [measure(command, kaggle.environment(scratch)) for command in commands]
        print_table(["Command", "Small", "Time", "Memory", "Large", "Time", "Memory"], rows)
        if not only or "peers" in only:
            print_ratios()


if __name__ == "__main__":
    main()
