"""What reports are made of: lines, tables and boards, for a terminal or a notebook.

Names from files and from Kaggle stay plain text in both.
"""

import base64
import html
import mimetypes
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from connectx.notation import draw_board
from connectx.runtime.rules.board import Shape

VALUE_WORDS = {1: "win", 0: "draw", -1: "loss", None: "unknown"}
BOARD_COLOUR, CELL_COLOURS = "#2c4a8c", ("#181c26", "#e5484d", "#f5c542")  # by mark
CELL_PIXELS = 28


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    labels: int = 1  # this many columns are aligned left, and the rest right

    def __str__(self) -> str:
        lines = [[plain(c).replace("\n", " ") for c in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        aligned = (
            "  ".join(
                cell.ljust(width) if index < self.labels else cell.rjust(width)
                for index, (cell, width) in enumerate(zip(line, widths, strict=True))
            )
            for line in lines
        )
        return "\n".join(map(str.rstrip, aligned))

    def html(self) -> str:
        def row(tag: str, cells: Sequence[object]) -> str:
            sides = ("left" if index < self.labels else "right" for index in range(len(cells)))
            tags = (
                f'<{tag} style="text-align:{side}">{escaped(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )
            return f"<tr>{''.join(tags)}</tr>"

        body = "".join(row("td", cells) for cells in self.rows)
        return f"<table><thead>{row('th', self.header)}</thead><tbody>{body}</tbody></table>"


@dataclass(frozen=True)
class Diagram:
    """A board. X moves first, and is red."""

    board: Sequence[int]
    shape: Shape
    first_column: int = 1
    indent: str = ""

    def __str__(self) -> str:
        return textwrap.indent(draw_board(self.board, self.shape, self.first_column), self.indent)

    def html(self) -> str:
        rows, columns = self.shape.rows, self.shape.columns

        def label(text: object, row: int, column: int, colour: str) -> str:
            return f'<text x="{column + 0.5}" y="{row + 0.66}" fill="{colour}">{text}</text>'

        parts = [f'<rect width="{columns}" height="{rows}" rx="0.2" fill="{BOARD_COLOUR}"/>']
        for cell, mark in enumerate(self.board):
            row, column = divmod(cell, columns)
            centre = f'cx="{column + 0.5}" cy="{row + 0.5}"'
            parts.append(f'<circle {centre} r="0.42" fill="{CELL_COLOURS[mark]}"/>')
            parts += [label(" XO"[mark], row, column, CELL_COLOURS[0])] if mark else []
        parts += (label(self.first_column + c, rows, c, "currentColor") for c in range(columns))
        size = f'width="{columns * CELL_PIXELS}" viewBox="0 0 {columns} {rows + 1}"'
        font = 'font-family="sans-serif" font-size="0.45" text-anchor="middle"'
        return f'<svg role="img" aria-label="{self}" {size} {font}>{"".join(parts)}</svg>'


@dataclass(frozen=True)
class Picture:
    path: Path

    def __str__(self) -> str:
        return f"Saved {self.path}."

    def html(self) -> str:
        data = base64.b64encode(self.path.read_bytes()).decode()
        return f'<img src="data:{mimetypes.guess_type(self.path)[0]};base64,{data}" alt="curves"/>'


Block = str | Table | Diagram | Picture  # an empty line only spaces out the text


def as_text(blocks: Iterable[Block]) -> str:
    return "\n".join(map(plain, blocks))


def as_html(blocks: Iterable[Block]) -> str:
    return "".join(
        f'<p style="white-space:pre-wrap">{escaped(block.strip())}</p>'
        if isinstance(block, str)
        else block.html()
        for block in blocks
        if block
    )


def plain(text: object) -> str:
    """Without control characters, which could drive the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in str(text))


def escaped(text: object) -> str:
    return html.escape(plain(text))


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
