"""Signature Kaggle's episodes, of any age, into a list of moves."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError
from connectx.matches.kaggle_env import GIVEN_PLIES_KEY
from connectx.notation import positions_along, why_illegal
from connectx.runtime.rules.board import Shape
from connectx.runtime.rules.position import Position
from connectx.settings import BoardSettings
from connectx.system.files import read_json

MAX_REPLAY_MEGABYTES = 50
# What `validate`, `pack` and `submit` leave beside replays.
OTHER_RECORDS = (".report.json", ".pack.json", "-logs.json", "upload.json")
FAILURES = {
    "TIMEOUT": "it ran out of time",
    "ERROR": "it raised an error",
    "INVALID": "its action was not a column",
}


@dataclass(frozen=True)
class Episode:
    shape: Shape
    teams: list[str]
    moves: list[int]
    positions: list[Position]  # the empty board, then after each move
    forfeits: dict[int, str]  # the cause, by seat from 0
    given_plies: int  # the first moves, which no player chose

    @property
    def points(self) -> list[float] | None:
        """By seat, from the board itself: the scale of Kaggle's rewards has changed over time."""
        last = self.positions[-1]
        if self.forfeits:
            return [float(seat not in self.forfeits) for seat in (0, 1)]
        if last.is_lost:
            return [float(last.ply % 2), float(1 - last.ply % 2)]
        return [0.5, 0.5] if last.is_over else None


def replay_files(paths: Iterable[Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in paths:
        found = [f for f in sorted(path.rglob("*.json")) if is_replay_name(f.name)]
        if path.is_dir() and not found:
            raise ConnectXError(f"{path} has no .json replays")
        files |= {file.resolve(): file for file in found or [path]}
    return list(files.values())


def is_replay_name(name: str) -> bool:
    return not name.startswith(".") and not name.endswith(OTHER_RECORDS)


def read_episode(path: Path) -> Episode:
    replay = read_json(path, MAX_REPLAY_MEGABYTES)
    try:
        return parse_episode(replay)
    except ConnectXError as error:
        raise ConnectXError(f"{path}: {error}") from error


def parse_episode(replay: Any) -> Episode:
    if not isinstance(replay, dict) or "steps" not in replay:
        raise ConnectXError('not a Kaggle replay: it has no "steps"')
    if replay.get("name", "connectx") != "connectx":
        raise ConnectXError(f"a replay of {str(replay['name'])[:40]!r}, not of connectx")
    try:
        shape = board_of(replay.get("configuration", {}))
        moves, forfeits = read_steps(replay["steps"], shape)
        info = replay.get("info") or {}
        names, given_plies = info.get("TeamNames") or [], max(int(info.get(GIVEN_PLIES_KEY, 0)), 0)
        teams = [str(names[s]) if s < len(names) else f"player {s + 1}" for s in (0, 1)]
        positions = positions_along(moves, shape)
        check_boards(replay["steps"], positions)
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise ConnectXError(f"damaged replay: {type(error).__name__}: {error}") from error
    return Episode(shape, teams, moves, positions, forfeits, given_plies)


def board_of(configuration: dict[str, Any]) -> Shape:
    sizes = {name: configuration[name] for name in vars(BoardSettings()) if name in configuration}
    try:
        return BoardSettings(**sizes).shape
    except ConnectXError as error:
        raise ConnectXError(str(error).removeprefix("--")) from error  # it is no flag here


def read_steps(steps: list[Any], shape: Shape) -> tuple[list[int], dict[int, str]]:
    """A step's move belongs to the seat that was ACTIVE in the step before."""
    moves: list[int] = []
    for before, step in itertools.pairwise(steps):
        statuses = [record["status"] for record in before]
        if "ACTIVE" not in statuses:
            break
        seat = statuses.index("ACTIVE")
        if board_in(step) == board_in(before):
            break
        if seat != len(moves) % 2 or not isinstance(step[seat]["action"], int):
            raise ConnectXError(f"step {len(moves) + 1} has no move by the side whose turn it is")
        moves.append(step[seat]["action"])
    causes = {seat: failure_of(record, shape) for seat, record in enumerate(steps[-1][:2])}
    return moves, {seat: cause for seat, cause in causes.items() if cause}


def board_in(step: list[Any]) -> Any:
    return step[0]["observation"]["board"]


def failure_of(record: dict[str, Any], shape: Shape) -> str | None:
    status, action = record["status"], record.get("action")
    if status.upper().startswith("INVALID") and isinstance(action, int):
        state = why_illegal(action, shape.columns)
        return f"it played column {action + 1} (from 1), which {state}"
    return FAILURES.get(status)


def check_boards(steps: list[Any], positions: list[Position]) -> None:
    if board_in(steps[-1]) != positions[-1].to_board():
        raise ConnectXError("the last board is not the one that the moves lead to")
