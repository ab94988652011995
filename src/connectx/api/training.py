"""The calls that make data, models and runs."""

import contextlib
import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from connectx.analysis.board_arrays import batch_of, encoded, shape_of, usual_input
from connectx.api.arguments import PathLike, listed, optional_text, path_of, public, text_of
from connectx.api.results import Reported, Trained
from connectx.errors import ConnectXError
from connectx.matches.agents import name_of_model
from connectx.models.hints import ModelHints
from connectx.models.in_memory import is_model
from connectx.models.layouts import checked_layout, fit_layout
from connectx.models.loading import load_network
from connectx.models.store import locate_model, run_folder
from connectx.reports.compare import compare_blocks
from connectx.settings import plain_values, settings_of
from connectx.system.files import BUILD, write_bytes
from connectx.system.jobs import jobs_on
from connectx.system.user_code import FunctionName
from connectx.training.data.dataset import LabelledBoards, LabelSettings, label_boards
from connectx.training.runs.comparison import DEFAULT_PICTURE, compare_runs, runs_in
from connectx.training.runs.loop import train_run
from connectx.training.runs.planning import plan_run

KEPT_MODELS = BUILD / "models"
IN_MEMORY_SETTINGS = {"model", "opponent", "reward"}


@public
def labels(
    count: int = LabelSettings.count, seed: int = 0, *, cluster: str | None = None, **board: int
) -> LabelledBoards:
    """Positions from realistic games, with the solver's value of each and of all its moves."""
    settings = settings_of(LabelSettings, {"count": count, "seed": seed, **board}, "labels")
    with jobs_on(optional_text(cluster, "cluster")):
        return label_boards(settings)


@public
def encode(boards: Any, layout: Any, input_shape: Any = None, **board: int) -> np.ndarray:
    """A batch of what a model with that layout is fed. A run or a model may stand for it."""
    if not isinstance(layout, str) or names_model(layout):
        hints = settings_of(ModelHints, board, "encode")
        with name_of_model(layout, hints) as name:
            network = load_network(locate_model(name), hints)
        shape, plan = network.shape, network.plan["input"]
    else:
        shape, layout = shape_of(boards, board, "encode"), checked_layout(layout, "layout")
        plan = usual_input(shape, layout)
    if input_shape is not None:
        plan = fit_layout(sizes_in(input_shape), shape, plan["layout"])
    return encoded(batch_of(boards, shape), plan)


def names_model(name: str) -> bool:
    """A layout's name wins over a run's."""
    with contextlib.suppress(ConnectXError):
        return not checked_layout(name)
    return name == "shipped" or Path(name).exists() or run_folder(name).exists()


def sizes_in(input_shape: Any) -> list[int]:
    """Less the batch's, which Keras gives as None."""
    sizes = [size for size in listed(input_shape) if size is not None]
    if not all(isinstance(size, int | np.integer) for size in sizes):
        raise ConnectXError(f"input_shape must be whole numbers, not {input_shape!r:.80}")
    return list(map(int, sizes))


@public
def train(
    learner: str | None = None,
    *,
    run: PathLike | None = None,
    cluster: str | None = None,
    **settings: Any,
) -> Trained:
    """Train or resume a run. The settings are the flags of `connectx train`, with underscores."""
    folder, address = optional_text(run, "run"), optional_text(cluster, "cluster")
    home = run_folder(folder) if folder else None
    for name in settings.keys() & IN_MEMORY_SETTINGS:
        if (recorded := as_recorded(settings.pop(name), name)) is not None:
            settings[name] = recorded
    planned = plan_run(home, optional_text(learner, "learner"), plain_values(settings))
    with jobs_on(address):
        return Trained(planned.folder, train_run(planned))


def as_recorded(given: Any, setting: str) -> Any:
    """A name that is the same each time that the same thing is given, so that its run resumes."""
    if is_model(given):
        return str(keep_model(given))
    return FunctionName.of(given) if callable(given) and setting != "model" else given


def keep_model(model: Any) -> Path:
    with name_of_model(model) as name:
        data, suffix = Path(name).read_bytes(), Path(name).suffix
    digest = hashlib.sha256(essence_of(model) if suffix == ".keras" else data).hexdigest()
    write_bytes(path := KEPT_MODELS / f"in-memory-{digest[:12]}{suffix}", data)
    return path


def essence_of(model: Any) -> bytes:
    """A Keras file also has its date, and names that are numbered anew each time a cell runs."""
    layers = [(type(layer).__name__, layer.get_config() | {"name": ""}) for layer in model.layers]
    return repr(layers).encode() + b"".join(array.tobytes() for array in model.get_weights())


@public
def compare(*runs: Any, out: PathLike = DEFAULT_PICTURE) -> Reported:
    """Plot runs side by side, and sum up their curves. Each may also be a folder of runs."""
    folders = [run_folder(text_of(run, "a run")) for run in listed(*runs)]
    report = compare_runs([run for each in folders for run in runs_in(each)], path_of(out, "out"))
    return Reported.shown_as(report, compare_blocks(report))
