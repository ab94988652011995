"""Tables and words for reports. Names from files and from Kaggle are printed as plain text."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

VALUE_WORDS = {1: "win", 0: "draw", -1: "loss", None: "unknown"}


def print_json(content: Any) -> None:
    print(json.dumps(content), flush=True)


def plain(text: object) -> str:
    """Without control characters, which could drive the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in str(text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> None:
    """The first `labels` columns are aligned left, and the rest right."""
    lines = [[plain(cell).replace("\n", " ") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = [
            cell.ljust(width) if index < labels else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(line, widths, strict=True))
        ]
        print("  ".join(cells).rstrip())


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def duration(seconds: float) -> str:
    return (
        f"{seconds:.2f} s"
        if seconds >= 1
        else f"{1000 * seconds:.{2 if seconds < 0.01 else 0}f} ms"
    )


def results(row: dict[str, Any]) -> str:
    return f"{row['wins']}-{row['draws']}-{row['losses']}"


def value_word(score: int | None) -> str:
    return VALUE_WORDS[score and (1 if score > 0 else -1)]
