"""A grid of runs: one for each combination of the settings that are given as lists."""

import contextlib
import itertools
import math
import urllib.parse
from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError
from connectx.models.architectures import tune_tensorflow_for
from connectx.models.backend import keras
from connectx.models.store import RUN_FILE
from connectx.system.jobs import Workers
from connectx.system.progress import tracked
from connectx.system.scratch import scratch_folder
from connectx.training.learners import PLAIN_DEFAULT
from connectx.training.learners.base import FittingSettings
from connectx.training.runs.loop import train_run
from connectx.training.runs.planning import fresh_run, plan_run, resumed, with_full_names
from connectx.training.runs.run import Run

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
        runs[name] = plan_point(folder / name, settings.pop("learner", PLAIN_DEFAULT), settings)
    return list(runs.values())


def plan_point(folder: Path, learner: str, given: dict[str, Any]) -> Run:
    """The file says all there is to say: a setting that it leaves out has its default."""
    if not (folder / RUN_FILE).exists():
        return plan_run(folder, learner, given)
    saved, wanted = Run.open(folder), fresh_run(folder, learner, given)
    settings = {k: v for k, v in vars(wanted.settings).items() if k != "pretrained_minutes"}
    try:
        run = resumed(saved, wanted.learner, settings | with_full_names(given))
        if run != saved and run.progress(run.metrics()) > 1:
            raise ConnectXError(f"{folder} has already trained for longer than the file asks")
    except ConnectXError as error:
        raise ConnectXError(f"{error}; give --run a new folder for this sweep") from error
    return run


def train_sweep(runs: list[Run]) -> None:
    """Each run has one core, and those that have finished are left alone."""
    unfinished = [run for run in runs if not run.is_finished()]
    for run in unfinished:
        tune_tensorflow_for(run.settings)  # the workers inherit it
    with scratch_folder() as scratch, Workers() as workers:
        jobs = [workers.start(train_alone, run, scratch / "stop") for run in unfinished]
        try:
            for job in tracked(jobs, len(jobs), "training"):
                job.result()
        except BaseException:
            (scratch / "stop").touch()  # and let the runs under way save
            for job in jobs:
                with contextlib.suppress(Exception):
                    job.result()
            raise


def train_alone(run: Run, stop_sign: Path) -> None:
    """Once `stop_sign` exists, it saves and returns."""
    if stop_sign.exists():
        return
    if isinstance(run.settings, FittingSettings):
        keras.backend.clear_session()  # also loads Keras, on no run's time
    try:
        train_run(run, stop_sign.exists)
    except ConnectXError as error:
        raise ConnectXError(f"{run.folder.name}: {error}") from error
