"""Files of positions: move strings, the UCI data set's rows, boards in JSON, or replays."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from connectx.analysis.move_lines import MoveLines
from connectx.analysis.saved_replays import REPLAY_SUFFIXES
from connectx.errors import ConnectXError
from connectx.notation import FULL_COLUMN, format_moves, position_from_board, position_from_moves
from connectx.runtime.rules.board import Shape
from connectx.runtime.rules.position import Position
from connectx.system.files import read_text, reading_json

MAX_MEGABYTES = 50
BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")  # so JSON Lines and one JSON list both read
REPLAY_KEY = re.compile(r'"(steps|observation)"\s*:')
UCI_ROW = re.compile(r"(?P<cells>[bxo](?:[,;\s]+[bxo])+)(?:[,;\s]+(?:win|loss|draw))?")
HEADER = re.compile(r"[^\W\d]\w*(?:[,;\s]+[^\W\d]\w*)*")


class Entry(NamedTuple):
    position: Position
    moves: str | None  # as written, if the file has them
    move_scores: list[int] | None = None
    from_game: bool = False


def read_positions(path: Path, shape: Shape) -> list[Entry]:
    if not (entries := list(entries_in(path, shape))):
        raise ConnectXError(f"{path} has no positions")
    return entries


def entries_in(path: Path, shape: Shape) -> Iterator[Entry]:
    if path.is_dir() or path.suffix.lower() in set(REPLAY_SUFFIXES) - {".json"}:
        return replay_entries(path, shape)
    text = read_text(path, MAX_MEGABYTES)
    if not text.lstrip().startswith(("{", "[")):
        return text_entries(path, text, shape)
    return (
        replay_entries(path, shape) if REPLAY_KEY.search(text) else json_entries(path, text, shape)
    )


def replay_entries(path: Path, shape: Shape) -> Iterator[Entry]:
    """Each unfinished position of the games, once."""
    from connectx.analysis.episodes import read_episodes, replay_files

    entries: dict[Position, Entry] = {}
    for file in replay_files([path]):
        for episode in read_episodes(file):
            if episode.shape != shape:
                advice = "give its --rows, --columns and --inarow"
                raise ConnectXError(f"{file} is a game on {episode.shape}, not {shape}; {advice}")
            for position in (each for each in episode.positions if not each.is_over):
                moves = format_moves(episode.moves[: position.ply], shape)
                entries.setdefault(position, Entry(position, moves, from_game=True))
    return iter(entries.values())


@contextlib.contextmanager
def at_line(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except ConnectXError as error:
        raise ConnectXError(f"{path}, line {number}: {error}") from error


def text_entries(path: Path, text: str, shape: Shape) -> Iterator[Entry]:
    lines = data_lines(text)
    first = next(iter(lines.values()), "")
    header = (
        lines.pop(min(lines)) if HEADER.fullmatch(first) and not UCI_ROW.fullmatch(first) else ""
    )
    reader = MoveLines(list(lines.values()), header, shape)
    for number, line in lines.items():
        with at_line(path, number):
            if uci := UCI_ROW.fullmatch(line):
                yield Entry(position_from_uci(uci["cells"], shape), None)
            else:
                yield Entry(position_from_moves(moves := reader.moves_in(line), shape), moves)


def data_lines(text: str) -> dict[int, str]:
    """By number, without comments, or a spreadsheet's quotes and empty cells."""
    unquoted = re.sub('"[,;]', " ", text).replace('"', "").split("\n")
    lines = (line.partition("#")[0].strip().strip(",; \t") for line in unquoted)
    return {number: line for number, line in enumerate(lines, start=1) if line}


def position_from_uci(cells: str, shape: Shape) -> Position:
    """Its cells run up each column in turn. x moved first, and b is blank."""
    marks = ["bxo".index(cell) for cell in cells if cell.isalpha()]
    if len(marks) == shape.cells:
        marks = np.rot90(np.reshape(marks, (shape.columns, shape.rows))).ravel().tolist()
    return position_from_board(marks, shape)


def json_entries(path: Path, text: str, shape: Shape) -> Iterator[Entry]:
    for number, record in json_records(path, text):
        with at_line(path, number):
            yield json_entry(record, shape)


def json_records(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while (gap := BETWEEN_RECORDS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        with reading_json(path):
            record, end = decoder.raw_decode(text, start)
        yield line, record


def json_entry(record: Any, shape: Shape) -> Entry:
    if not isinstance(record, dict) or "board" not in record:
        raise ConnectXError('expected an object with a "board"')
    position = position_from_board(record["board"], shape)
    if record.get("mark", position.mark) != position.mark:
        raise ConnectXError(
            f"by its stones, player {position.mark} is to move, not {record['mark']}"
        )
    if (scores := record.get("move score")) is None:
        return Entry(position, None)
    legal, columns = position.legal_moves(), range(shape.columns)
    if not (
        isinstance(scores, list)
        and len(scores) == shape.columns
        and all(scores[move] in range(-shape.cells, shape.cells + 1) for move in legal)
    ):
        raise ConnectXError(f'"move score" must list {shape.columns} scores, as whole numbers')
    return Entry(position, None, [int(scores[c]) if c in legal else FULL_COLUMN for c in columns])
