"""The forward pass, grading, the arena and review, each beside its peer where it has one."""

import argparse
import functools
import random
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

from connectx import assets
from connectx.cli.printing import duration
from connectx.evaluation.exam import built_in_exam
from connectx.evaluation.grading import grade_player, load_exam
from connectx.evaluation.harness import kaggle_environments
from connectx.evaluation.players import load_player
from connectx.models.backend import keras
from connectx.models.export import Reading, export
from connectx.models.loading import ModelHints, load_and_export
from connectx.runtime.board import LADDER

RUN_GAMES, POLICY_GAMES, EVALUATE_GAMES, REVIEW_GAMES = 5_000, 100_000, 30, 1_000


def connectx(*arguments: object) -> float:
    """The seconds that a command takes, start-up included."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "connectx", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def typical_models() -> dict[str, list]:
    layers = keras.layers
    convolutions = [layers.Conv2D(64, 3, padding="same", activation="relu") for _ in range(3)]
    return {
        "42-128-128-7": [keras.Input((42,)), layers.Dense(128, "relu"), layers.Dense(128, "relu")],
        "3 convolutions of 64": [keras.Input((6, 7, 1)), *convolutions, layers.Flatten()],
    }


def time_forward_passes() -> None:
    pairs = {"shipped": load_and_export(assets.WEIGHTS, ModelHints())}
    for name, layers in typical_models().items():
        model = keras.Sequential([*layers, keras.layers.Dense(7)])
        pairs[name] = model, export(model, Reading(LADDER, "raw"))
    for name, (model, network) in pairs.items():
        inputs = network.encode(built_in_exam().positions[:1])
        ours, theirs = (
            min(timeit.repeat(lambda call=call, x=inputs: call(x), number=50, repeat=5)) / 50
            for call in (network.forward, model)
        )
        print(f"Forward pass, {name}: {duration(ours)}, {theirs / ours:.0f}x Keras")


def time_grading() -> None:
    player, exam = load_player("shipped"), load_exam(None, LADDER, 1000)
    seconds = timeit.timeit(lambda: grade_player(player, exam), number=1)
    print(f"Grading 1,000 positions, once loaded: {duration(seconds)}")


def time_arena(folder: Path, models: list[str], games: int, *hints: str) -> None:
    files = [str(folder / f"{index}.py") for index in range(2)]
    for model, file in zip(models, files, strict=True):
        connectx("pack", model, "--style", "network", "--out", file, *hints)
    evaluate = functools.partial(kaggle_environments().evaluate, num_episodes=EVALUATE_GAMES)
    theirs = EVALUATE_GAMES / timeit.timeit(lambda: evaluate("connectx", files), number=1)
    ours = games / connectx("arena", *models, "--games", games, *hints)
    name = Path(models[0]).name
    print(f"Arena, {name}: {ours:.0f} games a second, {ours / theirs:.0f}x evaluate's {theirs:.1f}")


def save_policies(folder: Path) -> list[str]:
    paths = [str(folder / f"policy-{index}.keras") for index in range(2)]
    for path in paths:
        keras.Sequential([*typical_models()["42-128-128-7"], keras.layers.Dense(7)]).save(path)
    return paths


def time_review(folder: Path, models: list[str]) -> None:
    """Between strong players, whose close games are the slowest to solve."""
    seed = random.getrandbits(31)
    connectx("arena", *models, "--games", REVIEW_GAMES, "--seed", seed, "--save", folder)
    print(f"Reviewing {REVIEW_GAMES:,} games: {duration(connectx('review', folder))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs=2, metavar="RUN", help="for the arena and the replays")
    runs = parser.parse_args().runs
    print(f"connectx --help: {duration(connectx('--help'))}")
    time_forward_passes()
    time_grading()
    with tempfile.TemporaryDirectory() as scratch:
        time_arena(Path(scratch), runs, RUN_GAMES)
        time_arena(Path(scratch), save_policies(Path(scratch)), POLICY_GAMES, "--input", "signed")
        time_review(Path(scratch) / "games", runs)


if __name__ == "__main__":
    main()
