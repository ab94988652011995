from pathlib import Path

from connectx import assets
from connectx.builders.book import build_book, check_book, write_book
from connectx.cli.flags import Parser, at_least
from connectx.cli.printing import print_json
from connectx.system.files import BUILD, check_writable, sole_use_of
from connectx.system.jobs import jobs_on

PROGRESS_FOLDER = BUILD / "book"


def main(arguments: list[str]) -> None:
    parser = Parser("book", clustered=True)
    parser.add_argument(
        "--rebuild", action="store_true", help=f"solve it anew, resuming from {PROGRESS_FOLDER}"
    )
    parser.add_argument("--file", type=Path, default=assets.BOOK, help="default: the shipped book")
    parser.add_argument(
        "--samples",
        type=at_least(0),
        default=200,
        metavar="N",
        help="positions to solve again (default 200)",
    )
    flags = parser.parse_args(arguments)

    if flags.rebuild:
        check_writable(flags.file)
        with sole_use_of(PROGRESS_FOLDER, "building"), jobs_on(flags.cluster):
            book = build_book(PROGRESS_FOLDER)
    else:
        book = assets.read_book(flags.file)
    report = check_book(book, flags.samples)
    if flags.rebuild:
        write_book(book, flags.file)
    if flags.json:
        print_json(report)
        return
    counts = ", ".join(f"{count:,} {name}" for name, count in report["unforced_8_ply"].items())
    print(f"The book has {report['positions']:,} positions, and each agrees with its moves.")
    print(f"Its unforced 8-ply positions match Tromp's table: {counts}.")
    print(f"{report['solved_again']:,} were solved again, with the same values.")
