"""Putting reports on the terminal."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from connectx.display import Block, Table, as_text


def print_json(content: Any) -> None:
    print(json.dumps(content), flush=True)


def print_blocks(blocks: Iterable[Block]) -> None:
    print(as_text(blocks))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> None:
    print(Table(header, list(rows), labels))
