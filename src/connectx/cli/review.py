import sys
from pathlib import Path

from connectx.analysis.review import review_files
from connectx.cli.flags import Parser
from connectx.cli.printing import print_blocks, print_json
from connectx.display import plain
from connectx.reports.review import review_blocks


def main(arguments: list[str]) -> bool:
    parser = Parser("review")
    parser.add_argument(
        "replays",
        nargs="+",
        type=Path,
        metavar="REPLAY",
        help="a replay, a saved page or notebook that shows games, or a folder of these",
    )
    parser.add_argument(
        "--team", help="whose side to sum up from (default: the team in the most games)"
    )
    flags = parser.parse_intermixed_args(arguments)

    report = review_files(flags.replays, flags.team)
    if flags.json:
        print_json(report)
    elif report["games"]:
        print_blocks(review_blocks(report))
    for damaged in report["damaged"]:
        print(plain(f"connectx: {damaged['error']}"), file=sys.stderr)
    return not report["damaged"]
