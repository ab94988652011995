"""Lines of text that each hold a position: its moves, and perhaps a score to be ignored.

Spaces and commas may separate moves, and may also come before a score, so `4 4` can be read in two
ways. The other lines decide, or else the solver, which knows whether that number is the true score.
"""

import contextlib
import re

from connectx.errors import ConnectXError
from connectx.notation import LARGEST_DIGIT, position_from_moves
from connectx.oracle import shared_solver, work_of_a_second
from connectx.runtime.rules.board import Shape

WITH_NUMBER = re.compile(r"(?P<moves>\S+?)(?:\s*[,;]\s*|\s+)(?P<number>[-+]?\d{1,9})")
SPACED_MOVES = re.compile(r"[^,\s]\s+[^,\s]")
COMMA_LIST = re.compile(r"\d+(,\s*\d+)+")
SCORE_AFTER_COMMA = re.compile(r",\s*([-+]\d+|0)$")
SCORE_IN_HEADER = re.compile(r"\w+[,;\s]+(score|value|result)", re.IGNORECASE)


class MoveLines:
    def __init__(self, lines: list[str], header: str, shape: Shape) -> None:
        self.shape, names_scores = shape, bool(SCORE_IN_HEADER.fullmatch(header))
        self.is_csv = (names_scores and "," in header) or any(map(self.shows_csv, lines))
        self.has_scores = names_scores or self.find_scores(lines)

    def moves_in(self, line: str) -> str:
        match = self.split(line)
        if self.has_scores is False or not (match or SPACED_MOVES.search(line)):
            return line
        if self.has_scores and match and not self.is_only_moves(line):
            return match["moves"]
        raise ConnectXError(
            f"{line[:80]!r} is ambiguous, since its last number may be moves or a score;"
            " write the moves with no space between them, and a + before a positive score"
        )

    def shows_csv(self, line: str) -> bool:
        """Where a move is one digit, a list of moves has no two digits together."""
        is_unlike_list = self.shape.columns <= LARGEST_DIGIT and re.search(r"\d\d,\s*\d+$", line)
        return bool(is_unlike_list or SCORE_AFTER_COMMA.search(line))

    def split(self, line: str) -> re.Match[str] | None:
        is_list = not self.is_csv and COMMA_LIST.fullmatch(line)
        return None if is_list else WITH_NUMBER.fullmatch(line)

    def find_scores(self, lines: list[str]) -> bool | None:
        """None if nothing tells."""
        numbered = [match for match in map(self.split, lines) if match]
        if not all(self.is_position(match.string) for match in numbered):
            return True
        if not numbered or any(map(self.is_only_moves, lines)):
            return False
        solver, (moves, number) = shared_solver(self.shape), numbered[0].groups()
        with contextlib.suppress(TimeoutError):
            score = solver.score(position_from_moves(moves, self.shape), work_of_a_second(solver))
            return score == int(number) or None
        return None

    def is_only_moves(self, line: str) -> bool:
        if not (match := self.split(line)):
            return bool(SPACED_MOVES.search(line))
        return int(match["number"]) > (self.shape.cells + 1) // 2 and self.is_position(line)

    def is_position(self, moves: str) -> bool:
        with contextlib.suppress(ConnectXError):
            return bool(position_from_moves(moves, self.shape))
        return False
