"""Which run a command means when it is given none."""

import contextlib
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from connectx import assets
from connectx.errors import ConnectXError
from connectx.models.store import RUN_FILE, RUNS, board_of_run, game_of, is_agent, weights_file
from connectx.runtime.rules.board import LADDER
from connectx.settings import CONNECTX
from connectx.system.files import BUILD
from connectx.system.formats import read_record, write_record
from connectx.system.shell import command_line

NOTES = BUILD / "trained"  # one for each run trained from this folder, wherever that run is
NOTE_VERSION = 1


@dataclass(frozen=True)
class Note:
    run: str


def note_trained(folder: Path) -> None:
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
    with contextlib.suppress(ConnectXError):  # a run kept elsewhere needs no writable folder here
        write_record(NOTES / f"{name}.json", NOTE_VERSION, Note(str(folder)))


def noted_runs() -> list[tuple[int, Path]]:
    """With the time at which each one's training last ended."""
    notes = NOTES.glob("[!.]*.json")
    return [(n.stat().st_mtime_ns, Path(read_record(n, NOTE_VERSION, Note).run)) for n in notes]


def runs_newest_first() -> list[Path]:
    """Those that have a model, by when it was last saved or trained."""
    noted = noted_runs()
    folders = {record.parent for record in RUNS.glob(f"*/{RUN_FILE}")} | {f for _, f in noted}
    saved = {f: weights_file(f).stat().st_mtime_ns for f in folders if weights_file(f).exists()}
    events = [*noted, *((when, folder) for folder, when in saved.items())]
    return list(dict.fromkeys(f for _, f in sorted(events, reverse=True) if f in saved))


def newest_run(game: str = CONNECTX) -> Path | None:
    return next((folder for folder in runs_newest_first() if game_of(folder) == game), None)


def played_by(folder: Path) -> str:
    """Its game or, for ConnectX, its board."""
    return str(board_of_run(folder)) if is_agent(folder) else game_of(folder)


def is_for_ladder(folder: Path) -> bool:
    return played_by(folder) == str(LADDER)


def default_model() -> Path:
    """The newest run for the ladder's board, else the shipped weights."""
    return next(filter(is_for_ladder, runs_newest_first()), assets.WEIGHTS)


def last_trained() -> Path:
    """Never another run in its place: if it is not for the ladder, that is an error."""
    if not (noted := noted_runs()):
        raise ConnectXError("no run has been trained from this folder yet")
    _, folder = max(noted)
    if is_for_ladder(folder):
        return folder
    problem = f"nothing was packed: {folder} is a run of {played_by(folder)}, not of {LADDER}"
    if is_agent(folder):
        problem += f"; to pack it all the same: {command_line('connectx', 'pack', folder)}"
    raise ConnectXError(problem)
