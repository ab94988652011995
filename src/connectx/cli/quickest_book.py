from pathlib import Path

from connectx import assets
from connectx.builders.quickest_book import build_quickest_book
from connectx.cli.flags import Parser
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.system.files import check_writable


def main(arguments: list[str]) -> None:
    parser = Parser("quickest-book", reports=False)
    parser.add_argument(
        "--out", type=Path, default=assets.QUICKEST_BOOK, help="default: the shipped book"
    )
    flags = parser.parse_args(arguments)
    check_writable(flags.out)
    print(f"Wrote {build_quickest_book(flags.out, Position(LADDER)):,} moves to {flags.out}.")
