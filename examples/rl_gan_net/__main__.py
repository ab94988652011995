"""Train RL-GAN-Net, measure it, and complete point clouds with it."""

import argparse
import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from . import shapes
from .clouds import POINTS, BadInput, read_clouds, resample
from .completion import METHODS, Model

FOLDER = Path("build/rl_gan_net")
DEFAULT_MODEL = FOLDER / "model.npz"
GENERATED_SHAPES = 2200
HELD_OUT_EVERY = 11


@contextlib.contextmanager
def replacing(path: Path, suffix: str) -> Iterator[BinaryIO]:
    """Opened before the work, and renamed only once it is whole."""
    if path.suffix != suffix or path.is_dir():
        raise BadInput(f"{path} must be the name of a {suffix} file")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.getpid()}-{path.name}")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def training_clouds(path: Path | None, rng: np.random.Generator) -> np.ndarray:
    if path is None:
        return shapes.generate(GENERATED_SHAPES, rng)
    given = read_clouds(path, "clouds", "points")
    clouds = np.array([resample(cloud, POINTS, rng) for cloud in given], float)
    if len(clouds) < 2 or not np.ptp(clouds, axis=1).any(axis=1).all():
        raise BadInput(f"{path} needs at least two clouds, each of more than one point")
    return clouds


def train(flags: argparse.Namespace) -> None:
    if not (0 < flags.length <= 1000 and 0 <= flags.seed < 2**32):
        raise BadInput("--length must be above 0 and at most 1000, and --seed from 0 to 4294967295")
    clouds = training_clouds(flags.clouds, np.random.default_rng(flags.seed))
    is_held_out = np.arange(len(clouds)) % HELD_OUT_EVERY == 0
    with replacing(flags.model, ".npz") as file:
        from . import training  # TensorFlow takes seconds to import

        model = training.train(clouds[~is_held_out], clouds[is_held_out], flags.length, flags.seed)
        np.savez(file, **model.arrays)
    print(f"Saved {flags.model}, with the {is_held_out.sum()} clouds that it has not trained on.")


def evaluate(flags: argparse.Namespace) -> None:
    from . import evaluation  # so do numba and matplotlib

    models = list(map(Model.load, flags.models))
    distances = np.array(list(map(evaluation.measure, models)))
    print("Chamfer distance to the complete shape, in thousandths:", end="\n\n")
    print(evaluation.table(distances), end="\n\n")
    for path, each in zip(flags.models, distances, strict=True):
        print(f"{path}: {evaluation.verdict(each)}")
    figures = {"distances": evaluation.plot(distances), "shapes": evaluation.picture(models[0])}
    for name, figure in figures.items():
        with replacing(path := flags.out / f"{name}.png", ".png") as file:
            figure.savefig(file)
        print(f"Saved {path}.")


def complete(flags: argparse.Namespace) -> None:
    partial, model = np.array(read_clouds(flags.cloud, "points")), Model.load(flags.model)
    out = flags.out or flags.cloud.with_suffix(".completed.npy")
    if out.exists() and out.samefile(flags.cloud):
        raise BadInput("--out must not be the partial cloud itself")
    started = time.perf_counter()
    cloud = model.complete(partial, flags.method)
    milliseconds = 1000 * (time.perf_counter() - started)
    with replacing(out, ".npy") as file:
        np.save(file, cloud)
    print(f"Completed it in {milliseconds:.1f} ms, and saved {out}.")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m examples.rl_gan_net", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("train", help="train the three stages")
    command.add_argument("--clouds", type=Path, help="your own, as a .npy of [clouds, points, 3]")
    command.add_argument("--length", type=float, default=1, help="multiplies the number of steps")
    command.add_argument("--seed", type=int, default=0)
    command.add_argument("--model", type=Path, default=DEFAULT_MODEL, help="the file to write")
    command.set_defaults(run=train)

    command = commands.add_parser("evaluate", help="measure models on their held-out clouds")
    command.add_argument("models", type=Path, nargs="*", default=[DEFAULT_MODEL])
    command.add_argument("--out", type=Path, default=FOLDER, help="the folder for the two figures")
    command.set_defaults(run=evaluate)

    command = commands.add_parser("complete", help="complete one cloud")
    command.add_argument("cloud", type=Path, help="a .npy of [points, 3]")
    command.add_argument("--model", type=Path, default=DEFAULT_MODEL)
    command.add_argument("--method", choices=METHODS, default="hybrid")
    command.add_argument("--out", type=Path, help="default NAME.completed.npy")
    command.set_defaults(run=complete)
    return parser


def main(arguments: list[str] | None = None) -> None:
    flags = make_parser().parse_args(arguments)
    try:
        flags.run(flags)
    except (BadInput, OSError) as error:
        sys.exit(f"rl_gan_net: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    main()
