"""What is kept beside an agent file. Each record holds the file's hash, and lapses with an edit."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from connectx.matches.forfeits import Forfeit
from connectx.runtime.agent.styles import unused_network
from connectx.runtime.rules.board import LADDER, board_shape
from connectx.settings import BoardSettings
from connectx.system.formats import read_record, write_record

SUBMISSIONS = Path("submissions")
DEFAULT_FILE = SUBMISSIONS / "submission.py"
RECORD_VERSION = 1


@dataclass(frozen=True)
class Packing:
    KIND: ClassVar[str] = "pack"

    sha256: str
    model: str
    style: str
    board: list[int]  # rows, columns, inarow
    bytes: int
    keras_difference: float | None = None  # from the model's own outputs; a table has none
    network_good_moves: float | None = None  # on the built-in exam, if it is for the ladder's board
    chance_good_moves: float | None = None  # on the same
    shipped_good_moves: float | None = None
    defence: str | None = None  # whose, in the perfect style
    run: str | None = None  # its name, if the model is a run of the user's
    run_folder: str | None = None  # absolute
    checked_against: str | None = None  # Keras, or onnxruntime
    input: str | None = None  # the layout
    value_for: str | None = None
    measurement: str | None = None  # what was found by measuring, as a sentence
    agent: str | None = None  # the hash of the user's own agent, if it was packed from one

    def __post_init__(self) -> None:
        rows, columns, inarow = self.board
        BoardSettings(rows, columns, inarow)  # vets one that was read back


@dataclass
class Report:
    KIND: ClassVar[str] = "report"

    sha256: str
    settings: dict[str, Any]
    passed: bool = False
    problems: list[str] = field(default_factory=list)
    forfeit: dict[str, Any] | None = None
    entry: str = ""  # the callable that Kaggle will call
    matches: list[dict[str, Any]] = field(default_factory=list)
    bank_left_when_slow: float | None = None
    slow_game: str = ""  # "finished" or "forfeited", if one had to be played to tell
    solver: str | None = None  # what the file said that it used, if it is one of ours
    log_lines: list[str] = field(default_factory=list)
    network_good_moves: float | None = None  # if this project packed the file
    chance_good_moves: float | None = None
    shipped_good_moves: float | None = None
    lost_games: list[Any] = field(default_factory=list)  # replays; once saved, their paths

    @property
    def passed_for_ladder(self) -> bool:
        board = [self.settings.get(name) for name in vars(BoardSettings())]
        return self.passed and board == LADDER.sizes

    def fail_by(self, forfeit: Forfeit) -> None:
        self.forfeit = forfeit.to_json()
        self.problems.append(f"forfeit ({forfeit.kind}): {forfeit.cause}")


def note_on_board(board: list[int]) -> str | None:
    """What the user must be told about a packed network of that board, if anything."""
    shape = board_shape(*board)
    return None if shape == LADDER else f"On the ladder, {unused_network(shape, LADDER)}."


def sha256_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def beside(file: Path, kind: str) -> Path:
    return file.with_name(f"{file.stem}.{kind}.json")


def write_beside(file: Path, record: Packing | Report) -> None:
    write_record(beside(file, record.KIND), RECORD_VERSION, record)


def read_beside[Sidecar: (Packing, Report)](
    file: Path, kind: type[Sidecar], data: bytes | None
) -> Sidecar | None:
    """The record of that kind, if it is about exactly these bytes. None stands for any bytes."""
    if not (path := beside(file, kind.KIND)).exists():
        return None
    record = read_record(path, RECORD_VERSION, kind)
    return record if data is None or record.sha256 == sha256_of(data) else None
