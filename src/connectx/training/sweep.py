"""A grid of runs: one for each combination of the settings that are given as lists."""

import itertools
import math
import urllib.parse
from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError
from connectx.jobs import Workers
from connectx.models.architectures import tune_tensorflow_for
from connectx.models.backend import keras
from connectx.progress import tracked
from connectx.training.learner import NetworkSettings
from connectx.training.loop import train_run
from connectx.training.planning import plan_run
from connectx.training.run import Run

MAX_RUNS = 1000


def plan_sweep(folder: Path, grid: dict[str, Any]) -> list[Run]:
    axes = {name: values for name, values in grid.items() if isinstance(values, list)}
    count = math.prod(map(len, axes.values()))
    if not axes or not 0 < count <= MAX_RUNS:
        raise ConnectXError(f"a sweep needs lists, as in seed = [0, 1], for 1 to {MAX_RUNS} runs")
    runs = {}
    for values in itertools.product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        name = urllib.parse.urlencode(sorted(point.items())).replace("&", ",")
        settings = grid | point
        runs[name] = plan_run(folder / name, settings.pop("learner", None), settings)
    return list(runs.values())


def train_sweep(runs: list[Run]) -> None:
    """Each run has one core, and those that have finished are left alone."""
    unfinished = [run for run in runs if not run.is_finished()]
    for run in unfinished:
        tune_tensorflow_for(run.settings)  # the workers inherit it
    with Workers() as workers:
        list(tracked(workers.map(train_alone, unfinished), len(unfinished), "training"))


def train_alone(run: Run) -> None:
    if isinstance(run.settings, NetworkSettings):
        keras.backend.clear_session()  # also loads Keras, on no run's time
    train_run(run, in_sweep=True)
