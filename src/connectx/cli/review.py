import sys
from pathlib import Path
from typing import Any

from connectx.analysis.endings import change_of
from connectx.analysis.review import Review, review_files
from connectx.cli.flags import Parser
from connectx.cli.printing import plain, print_json, print_table, results

VALUE_MARKS = {1: "+", 0: "=", -1: "-", None: "?"}
KEY = (
    "Columns count from 1. Values are the first player's:"
    " + wins, = draws, - loses, ? too large to solve."
)
SUMMARY_ROWS = 15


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
        print(KEY)
        for game in report["games"]:
            print(plain("\n".join(describe_game(game))))
        if len(report["games"]) > 1:
            print_summary(report["summary"])
    for damaged in report["damaged"]:
        print(plain(f"connectx: {damaged['error']}"), file=sys.stderr)
    return not report["damaged"]


def describe_game(game: Review) -> list[str]:
    teams = [" ".join(team.split()) for team in game["teams"]]
    lines = [
        f"\n{game['name']}: {teams[0]} v {teams[1]}, {game['result']}",
        f"  why     {game['explanation']}",
        f"  moves   {game['moves']}",
        f"  values {''.join(VALUE_MARKS[value] for value in game['values'])}",
    ]
    if plies := game["opening_plies"]:
        lines.append(f"  the opening was random up to move {plies}")
    for mistake in game["mistakes"]:
        lines.append(
            f"  move {mistake['move']}: {teams[mistake['seat'] - 1]} played {mistake['column']},"
            f" turning {change_of(mistake)}. {mistake['advice']}"
        )
    return lines + [f"  {teams[f['seat'] - 1]} forfeited: {f['cause']}." for f in game["forfeits"]]


def print_summary(summary: dict[str, Any]) -> None:
    print(plain(f"\nFrom the side of {summary['team']}:"))
    for title in ("seat", "opening", "opponent"):
        groups = list(summary[f"by_{title}"].items())
        print()
        print_table(
            [title.capitalize(), "Games", "Won-drawn-lost", "Forfeits", "Mistakes", "Opponent's"],
            (
                [
                    name,
                    row["games"],
                    results(row),
                    row["forfeits"],
                    row["mistakes"],
                    row["opponent_mistakes"],
                ]
                for name, row in groups[:SUMMARY_ROWS]
            ),
        )
        if len(groups) > SUMMARY_ROWS:
            print(f"and {len(groups) - SUMMARY_ROWS} more, which --json lists")
