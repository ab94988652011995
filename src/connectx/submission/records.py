"""What is kept beside an agent file. Each record holds the file's hash, and lapses with an edit."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from connectx.files import read_record, write_json
from connectx.runtime.board import LADDER, board_shape
from connectx.runtime.styles import unused_network

SUBMISSIONS = Path("submissions")
DEFAULT_FILE = SUBMISSIONS / "submission.py"
RECORD_VERSION = 1


@dataclass(frozen=True)
class Packing:
    sha256: str
    model: str
    style: str
    board: list[int]  # rows, columns, inarow
    bytes: int
    keras_difference: float | None  # a table has no Keras form
    network_good_moves: float | None  # on the built-in exam, if it is for the ladder's board
    chance_good_moves: float | None = None  # on the same
    shipped_good_moves: float | None = None


def note_on_board(board: list[int]) -> str | None:
    """What the user must be told about a packed network of that board, if anything."""
    shape = board_shape(*board)
    return None if shape == LADDER else f"On the ladder, {unused_network(shape, LADDER)}."


def sha256_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def beside(file: Path, kind: str) -> Path:
    return file.with_name(f"{file.stem}.{kind}.json")


def write_beside(file: Path, kind: str, record: dict[str, Any]) -> None:
    write_json(beside(file, kind), {"version": RECORD_VERSION, **record})


def read_beside(file: Path, kind: str, data: bytes) -> dict[str, Any] | None:
    """The record of that kind, if it is about exactly these bytes."""
    if not beside(file, kind).exists():
        return None
    record = read_record(beside(file, kind), RECORD_VERSION)
    return record if record.get("sha256") == sha256_of(data) else None


def write_packing(file: Path, packing: Packing) -> None:
    write_beside(file, "pack", asdict(packing))
