"""The calls that make and check an agent file."""

import contextlib
import sys
from dataclasses import replace
from typing import Any

from connectx.api.arguments import PathLike, path_of, public, text_of
from connectx.api.results import Packed, Validated
from connectx.matches.agents import name_of_model
from connectx.models.hints import ModelHints
from connectx.models.in_memory import is_model
from connectx.settings import settings_of
from connectx.submission.function_files import write_function
from connectx.submission.packing import pack_model
from connectx.submission.publishing import check_destination, publish
from connectx.submission.records import DEFAULT_FILE, note_on_board
from connectx.submission.validation import ValidationSettings, validate_file


@public
def pack(
    model: Any = None, *, style: str = "perfect", out: PathLike = DEFAULT_FILE, **hints: Any
) -> Packed:
    """Write a run, a model or an agent as one agent file."""
    check_destination(file := path_of(out, "out"))
    known = settings_of(ModelHints, hints, "pack")
    model = file_for(model)
    with contextlib.nullcontext() if model is None else name_of_model(model, known) as name:
        data, packing = pack_model(name, text_of(style, "style"), known)
    if is_model(model):  # its file is gone
        packing = replace(packing, model=f"a {type(model).__name__} model in memory")
    for note in filter(None, (packing.measurement, note_on_board(packing.board))):
        print(note, file=sys.stderr)
    return Packed(*publish(data, packing, file, None, ValidationSettings()))


@public
def validate(file: Any = DEFAULT_FILE, **settings: Any) -> Validated:
    """Try an agent as Kaggle would. This runs it, with your own rights."""
    path, chosen = (
        path_of(file_for(file), "file"),
        settings_of(ValidationSettings, settings, "validate"),
    )
    return Validated(**vars(validate_file(path, chosen)))


def file_for(agent: Any) -> Any:
    """Only a file can go to Kaggle, so a function is written out as one."""
    return write_function(agent) if callable(agent) and not is_model(agent) else agent
