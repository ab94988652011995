"""The commands as Python calls, for notebooks. docs/python.md describes them."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from connectx.analysis.grading import grade_player, load_exam
from connectx.errors import ConnectXError
from connectx.matches.players import load_player
from connectx.models.loading import ModelHints
from connectx.models.store import MODEL_FILE, run_folder
from connectx.settings import AnySettings, BoardSettings, check_names
from connectx.submission.packing import pack_model
from connectx.submission.publishing import Published, check_destination, publish
from connectx.submission.records import DEFAULT_FILE, Report, note_on_board
from connectx.submission.validation import ValidationSettings, validate_file
from connectx.system.jobs import jobs_on
from connectx.system.scratch import scratch_folder
from connectx.training.runs.curves import Metrics
from connectx.training.runs.loop import train_run
from connectx.training.runs.planning import plan_run

PathLike = str | os.PathLike[str]


class Trained(NamedTuple):
    folder: Path
    metrics: Metrics

    def __fspath__(self) -> str:
        return str(self.folder.absolute())

    def __repr__(self) -> str:
        return f"Trained({str(self.folder)!r}, {self.metrics[-1]})"


def train(
    learner: str | None = None,
    *,
    run: PathLike | None = None,
    cluster: str | None = None,
    **settings: Any,
) -> Trained:
    """Train or resume a run. The settings are the flags of `connectx train`, with underscores."""
    with as_name(settings.pop("model", None)) as model:
        given = plain_values(settings) | ({"model": model} if model else {})
        planned = plan_run(run_folder(text_of(run, "run")) if run else None, learner, given)
        with jobs_on(cluster and text_of(cluster, "cluster")):
            return Trained(planned.folder, train_run(planned))


def pack(
    model: Any = None, *, style: str = "perfect", out: PathLike = DEFAULT_FILE, **hints: Any
) -> Published:
    """Write a run, a Keras file or a Keras model as one agent file."""
    check_destination(out := Path(text_of(out, "out")))
    with as_name(model) as name:
        data, packing = pack_model(name, style, settings_of(ModelHints, hints, "pack"))
    if note := note_on_board(packing.board):
        print(note, file=sys.stderr)
    return publish(data, packing, out, None, ValidationSettings())


def validate(file: PathLike = DEFAULT_FILE, **settings: Any) -> Report:
    """Try an agent file as Kaggle would. This runs the file, with your own rights."""
    path = Path(text_of(file, "file"))
    return validate_file(path, settings_of(ValidationSettings, settings, "validate"))


def grade(
    agent: Any,
    *,
    positions: PathLike | None = None,
    input: str = "",
    value_for: str = "mover",
    **board: int,
) -> dict[str, Any]:
    """Count an agent's mistakes against the solver."""
    shape = settings_of(BoardSettings, board, "grade").shape
    with as_name(agent) as name:
        player = load_player(
            text_of(name, "agent"), ModelHints(input, value_for, **plain_values(board))
        )
    path = None if positions is None else Path(text_of(positions, "positions"))
    return grade_player(player, load_exam(path, shape))


@contextlib.contextmanager
def as_name(model: Any) -> Iterator[str | None]:
    """A Keras model in memory goes through a file, and so through the same checks as any other."""
    if model is None or isinstance(model, str | os.PathLike):
        yield None if model is None else os.fspath(model)
    elif hasattr(model, "save_weights"):
        with scratch_folder() as scratch:
            model.save(path := os.path.join(scratch, MODEL_FILE))
            yield path
    else:
        raise ConnectXError(f"give a name, a path or a Keras model, not a {type(model).__name__}")


def text_of(value: Any, name: str) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ConnectXError(f"{name} must be text or a path, not {value!r:.80}")
    return os.fspath(value)


def settings_of(kind: type[AnySettings], values: dict[str, Any], call: str) -> AnySettings:
    check_names(kind, values, call)
    return kind(**plain_values(values))


def plain_values(values: dict[str, Any]) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        return value.item() if isinstance(value, np.generic) else value

    return {name: plain(value) for name, value in values.items()}
