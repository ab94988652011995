"""How many times as fast as each peer that is installed, on the same job in the same run."""

import functools
import importlib.util
import timeit
from collections.abc import Iterator
from pathlib import Path

from benchmarks import selfplay
from benchmarks.inputs import Inputs
from benchmarks.measuring import connectx, cost_of
from connectx import assets
from connectx.analysis.exam import built_in_exam
from connectx.cli.printing import print_table
from connectx.matches.kaggle_env import kaggle_environments
from connectx.models.hints import ModelHints
from connectx.models.loading import load_and_export

Ratios = Iterator[tuple[str, float]]

EVALUATE_GAMES = 30
PEER_SOLVING = """
import sys
sys.path.append({root!r})
from support.bitbully_peer import bitbully_core, peer_board, peer_value
engine = bitbully_core.BitBullyCore()
for line in open({file!r}):
    print(peer_value(engine, peer_board([int(column) - 1 for column in line.strip()])))
"""


def against_bitbully() -> Ratios:
    for count in (1, 2000):
        file = Inputs(count).positions()
        theirs = cost_of(
            ["-c", PEER_SOLVING.format(root=str(Path(__file__).parents[1]), file=file)]
        )
        yield f"solve, {count:,} positions", theirs.seconds / connectx("solve", "--positions", file)


def against_evaluate() -> Ratios:
    small = Inputs(22_000).model()
    for name, models, games, *hints in (
        ("the shipped network", ["shipped"] * 2, 5000),
        ("two different runs", ["shipped", Inputs(3).run()], 5000),
        ("a small policy", [small] * 2, 100_000, "--input", "signed"),
    ):
        files = ["first.py", "second.py"]
        for model, file in zip(models, files, strict=True):
            connectx("pack", model, "--style", "network", "--out", file, *hints)
        evaluate = kaggle_environments().evaluate
        seconds = timeit.timeit(
            functools.partial(evaluate, "connectx", files, num_episodes=EVALUATE_GAMES), number=1
        )
        ours = connectx("arena", *models, "--games", games, *hints) / games
        yield f"arena, {games:,} games of {name}", seconds / EVALUATE_GAMES / ours


def against_keras() -> Ratios:
    model, network = load_and_export(assets.WEIGHTS, ModelHints())
    for count in (1, 2000):
        inputs = network.encode(built_in_exam().positions[:count]).copy()
        ours, *theirs = (
            min(timeit.repeat(lambda call=call, x=inputs: call(x), number=10, repeat=5))
            for call in (network.forward, model, model.predict_on_batch)
        )
        yield f"forward pass, {count:,} positions", min(theirs) / ours


PEERS = {
    "bitbully": against_bitbully,
    "kaggle_environments": against_evaluate,
    "keras": against_keras,
    "pgx": selfplay.against_pgx,
    "mctx": selfplay.against_mctx,
}


def print_ratios() -> None:
    missing = [peer for peer in PEERS if not importlib.util.find_spec(peer)]
    rows = [
        [peer, job, f"{ratio:.2f}x"]
        for peer, ratios in PEERS.items()
        if peer not in missing
        for job, ratio in ratios()
    ]
    print()
    print_table(["Peer", "Job", "Our speed"], rows, labels=2)
    if missing:
        print(f"Not installed: {', '.join(missing)}.")
