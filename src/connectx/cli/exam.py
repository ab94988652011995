from pathlib import Path

from connectx import assets
from connectx.analysis.exam import EXAM_SIZE, make_exam
from connectx.builders.hard_exam import make_hard_exam
from connectx.cli.flags import Parser, at_least
from connectx.runtime.rules.board import LADDER
from connectx.system.files import check_writable


def main(arguments: list[str]) -> None:
    parser = Parser("exam", reports=False)
    parser.add_argument("--hard", action="store_true", help="set the hard exam instead")
    parser.add_argument("--out", type=Path, help="default: the shipped set")
    parser.add_argument(
        "--size", type=at_least(1), default=EXAM_SIZE, metavar="N", help=f"default {EXAM_SIZE}"
    )
    flags = parser.parse_args(arguments)
    path = flags.out or (assets.HARD_GRADING_SET if flags.hard else assets.GRADING_SET)
    check_writable(path)
    exam = make_hard_exam(flags.size) if flags.hard else make_exam(LADDER, flags.size)
    exam.save(path)
    print(f"Wrote {len(exam.positions):,} positions to {path}.")
