"""Reading Kaggle's episodes, of any age, into a list of moves."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from connectx.analysis.saved_replays import REPLAY_SUFFIXES, NoReplay, replays_in
from connectx.errors import ConnectXError
from connectx.matches.kaggle_env import GIVEN_PLIES_KEY
from connectx.notation import positions_along, why_illegal
from connectx.runtime.rules.board import Shape
from connectx.runtime.rules.position import Position
from connectx.settings import BoardSettings
from connectx.system.files import read_bytes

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
    refused_move: int | None = None  # the column that a forfeit was for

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
    """Folders are searched. A file that is named twice counts once."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = [file for file in sorted(path.rglob("*")) if is_replay_file(file, path)]
        if path.is_dir() and not found:
            raise ConnectXError(f"{path} has no .json replays, nor pages or notebooks with any")
        files |= {file.resolve(): file for file in found or [path]}
    return list(files.values())


def is_replay_file(file: Path, folder: Path) -> bool:
    """Most pages and notebooks are about other things, and are passed over in silence."""
    suffix = file.suffix.lower()
    is_hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    if is_hidden or suffix not in REPLAY_SUFFIXES or file.name.endswith(OTHER_RECORDS):
        return False
    return suffix == ".json" or not isinstance(try_episodes(file).get(str(file)), NoReplay)


def read_episodes(path: Path) -> list[Episode]:
    """Every game in a replay, a saved page or a notebook."""
    episodes = []
    for found in try_episodes(path).values():
        if isinstance(found, ConnectXError):
            raise found
        episodes.append(found)
    return episodes


def try_episodes(path: Path) -> dict[str, Episode | ConnectXError]:
    try:
        return episodes_in(read_bytes(path, MAX_REPLAY_MEGABYTES), str(path))
    except ConnectXError as error:
        return {str(path): error}


def episodes_in(data: bytes, file: str) -> dict[str, Episode | ConnectXError]:
    """By name. A damaged game gives its error, so that it does not cost the others."""
    replays, episodes = replays_in(data, file), dict[str, Episode | ConnectXError]()
    for number, replay in enumerate(replays, start=1):
        name = f"{file}, game {number}" if len(replays) > 1 else file
        try:
            episodes[name] = parse_episode(replay)
        except ConnectXError as error:
            episodes[name] = ConnectXError(f"{name}: {error}")
    return episodes


def parse_episode(replay: Any) -> Episode:
    if not isinstance(replay, dict) or "steps" not in replay:
        raise ConnectXError('not a Kaggle replay: it has no "steps"')
    if replay.get("name", "connectx") != "connectx":
        raise ConnectXError(f"a replay of {str(replay['name'])[:40]!r}, not of connectx")
    try:
        shape = board_of(replay.get("configuration", {}))
        moves, ending = read_moves(replay["steps"]), replay["steps"][-1][:2]
        causes = {seat: failure_of(record, shape) for seat, record in enumerate(ending)}
        forfeits = {seat: cause for seat, cause in causes.items() if cause}
        refused_move = refused_column(ending[len(moves) % 2])
        info = replay.get("info") or {}
        names, given_plies = info.get("TeamNames") or [], max(int(info.get(GIVEN_PLIES_KEY, 0)), 0)
        teams = [str(names[s]) if s < len(names) else f"player {s + 1}" for s in (0, 1)]
        positions = positions_along(moves, shape)
        check_boards(replay["steps"], positions)
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise ConnectXError("damaged replay: its steps are not as Kaggle writes them") from error
    return Episode(
        shape, teams, moves, positions, forfeits, min(given_plies, len(moves)), refused_move
    )


def board_of(configuration: dict[str, Any]) -> Shape:
    sizes = {name: configuration[name] for name in vars(BoardSettings()) if name in configuration}
    try:
        return BoardSettings(**sizes).shape
    except ConnectXError as error:
        raise ConnectXError(str(error).removeprefix("--")) from error  # it is no flag here


def read_moves(steps: list[Any]) -> list[int]:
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
    return moves


def board_in(step: list[Any]) -> Any:
    return step[0]["observation"]["board"]


def refused_column(record: dict[str, Any]) -> int | None:
    is_invalid, action = record["status"].upper().startswith("INVALID"), record.get("action")
    return action if is_invalid and isinstance(action, int) else None


def failure_of(record: dict[str, Any], shape: Shape) -> str | None:
    if (column := refused_column(record)) is None:
        return FAILURES.get(record["status"])
    return f"it played column {column + 1} (from 1), which {why_illegal(column, shape.columns)}"


def check_boards(steps: list[Any], positions: list[Position]) -> None:
    if board_in(steps[-1]) != positions[-1].to_board():
        raise ConnectXError("the last board is not the one that the moves lead to")
