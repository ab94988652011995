"""Files of positions: a move string a line, or JSON with Kaggle's boards."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from connectx.errors import ConnectXError
from connectx.evaluation.notation import (
    FULL_COLUMN,
    LARGEST_DIGIT,
    position_from_board,
    position_from_moves,
)
from connectx.files import read_text, reading_json
from connectx.runtime.board import Shape
from connectx.runtime.position import Position

MAX_MEGABYTES = 50
BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")  # so JSON Lines and one JSON list both read
MOVES_AND_SCORE = re.compile(r"(\S+)(?:\s+[-+]?\d+)?")


class Entry(NamedTuple):
    position: Position
    moves: str | None  # as written, if the file has them
    move_scores: list[int] | None = None


def read_positions(path: Path, shape: Shape) -> list[Entry]:
    text = read_text(path, MAX_MEGABYTES)
    is_json = text.lstrip().startswith(("{", "["))
    records = json_records(path, text) if is_json else text_records(text)
    entries = []
    for line, record in records:
        try:
            entries.append((json_entry if is_json else text_entry)(record, shape))
        except ConnectXError as error:
            raise ConnectXError(f"{path}, line {line}: {error}") from error
    if not entries:
        raise ConnectXError(f"{path} has no positions")
    return entries


def text_records(text: str) -> Iterator[tuple[int, Any]]:
    lines = enumerate((line.partition("#")[0].strip() for line in text.split("\n")), start=1)
    return ((number, line) for number, line in lines if line)


def text_entry(line: str, shape: Shape) -> Entry:
    if not (match := MOVES_AND_SCORE.fullmatch(line)):
        raise ConnectXError(f"expected moves without spaces, then at most a score: {line[:80]!r}")
    moves = match[1]
    if "," in moves and shape.columns <= LARGEST_DIGIT and not re.fullmatch(r"\d(,\d)*", moves):
        raise ConnectXError(
            f"{moves[:80]!r} is ambiguous; put a space, not a comma, before a score"
        )
    return Entry(position_from_moves(moves, shape), moves)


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
