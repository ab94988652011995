import os
import subprocess
import sys

import pytest

from connectx.matches.forfeits import Forfeit
from connectx.matches.ladder_python import check_ladder_python

# Each with the Python that first loads it, and the line that stops an older one.
NEWER = [
    ("x = 1\ntype Column = int", 12, 2),
    ("def first[T](items: list[T]): pass", 12, 1),
    ('d = {"a": 1}\nf"{d["a"]}"', 12, 2),
    ("f\"{'\\n'.join('ab')}\"", 12, 1),
    ('f"{1 +\n2}"', 12, 1),
    ('f"""{1  # one\n}"""', 12, 1),
    ('f"{f"{1}"}"', 12, 1),
    ("try: pass\nexcept KeyError, OSError: pass", 14, 2),
    ('t"{1}"', 14, 1),
    ("class Board:\n    def copy(self) -> Board: pass", 14, 2),
    ("def play(*, board: list[Cell]): pass\nCell = int", 14, 1),
    ("table: Table = {}", 14, 1),
]
OLD_ENOUGH = [
    'd = {"a": 1}\nf"{d[\'a\']:>{3}}\\n \\"#" f"""{d["a"] +\n1:#x}"""',
    "f\"{f'{1}'}\" rf'\\d{1}'",
    "f'{1:\\t>3}'\r\nx = 1\r\n",
    "from __future__ import annotations\nclass Board:\n    def copy(self) -> Board: pass",
    "class Board:\n    def copy(self) -> 'Board': pass\ndef play(board: Board): pass",
    "import os.path, typing as t\ndef play(a: os.PathLike, b: t.Any) -> int: pass",
    "from typing import *\ndef play(board: List[int]): pass",
    "def play():\n    board: Unknown = []",
    "match 1:\n    case int(): pass",
]


@pytest.mark.parametrize(("source", "minor", "line"), NEWER)
def test_what_needs_a_newer_python_is_named_by_its_line(source, minor, line):
    if sys.version_info < (3, minor):
        pytest.skip("it does not load here either")
    exec(source, {})
    with pytest.raises(Forfeit, match=f"line {line} would not load"):
        check_ladder_python(source)


@pytest.mark.parametrize("source", [*OLD_ENOUGH, "def broken(:", "\0"])
def test_the_rest_is_let_through(source):
    assert check_ladder_python(source) is None


@pytest.mark.skipif("LADDER_PYTHON" not in os.environ, reason="`make test-ladder` provides it")
def test_the_ladders_own_python_agrees():
    def loads(source):
        command = [os.environ["LADDER_PYTHON"], "-c", source]
        return subprocess.run(command, capture_output=True).returncode == 0

    assert [source for source, *_ in NEWER if loads(source)] == []
    assert [source for source in OLD_ENOUGH if not loads(source)] == []
