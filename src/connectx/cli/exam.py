from pathlib import Path

from connectx import assets
from connectx.analysis.exam import EXAM_SIZE, make_exam
from connectx.cli.flags import Parser, at_least
from connectx.runtime.rules.board import LADDER
from connectx.system.files import check_writable


def main(arguments: list[str]) -> None:
    parser = Parser("exam", reports=False)
    parser.add_argument(
        "--out", type=Path, default=assets.GRADING_SET, help="default: the shipped set"
    )
    parser.add_argument(
        "--size", type=at_least(1), default=EXAM_SIZE, metavar="N", help=f"default {EXAM_SIZE}"
    )
    flags = parser.parse_args(arguments)
    check_writable(flags.out)
    exam = make_exam(LADDER, flags.size)
    exam.save(flags.out)
    print(f"Wrote {len(exam.positions):,} positions to {flags.out}.")
