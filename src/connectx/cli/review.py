import sys
from pathlib import Path
from typing import Any

from connectx.analysis.review import Review, review_files
from connectx.cli.flags import Parser
from connectx.cli.printing import plain, print_json, print_table, results, value_word

VALUE_MARKS = {1: "+", 0: "=", -1: "-", None: "?"}
ENDINGS = {
    (1, 0): "the first player won",
    (0, 1): "the second player won",
    (0.5, 0.5): "drawn",
    (0, 0): "both lost",
}
SUMMARY_ROWS = 15


def main(arguments: list[str]) -> bool:
    parser = Parser("review")
    parser.add_argument(
        "replays", nargs="+", type=Path, metavar="REPLAY", help="a replay, or a folder of them"
    )
    parser.add_argument(
        "--team", help="whose side to sum up from (default: the team in the most games)"
    )
    flags = parser.parse_intermixed_args(arguments)

    report = review_files(flags.replays, flags.team)
    if flags.json:
        print_json(report)
    elif report["games"]:
        print("Columns count from 1. Values are the first player's: + wins, = draws, - loses.")
        for game in report["games"]:
            print(plain("\n".join(describe_game(game))))
        if len(report["games"]) > 1:
            print_summary(report["summary"])
    for damaged in report["damaged"]:
        print(plain(f"connectx: {damaged['error']}"), file=sys.stderr)
    return not report["damaged"]


def describe_game(game: Review) -> list[str]:
    teams = [" ".join(team.split()) for team in game["teams"]]
    ending = ENDINGS.get(tuple(game["points"] or ()), "unfinished")
    lines = [
        f"\n{game['file']}: {teams[0]} v {teams[1]}, {ending}",
        f"  moves   {game['moves']}",
        f"  values {''.join(VALUE_MARKS[value] for value in game['values'])}",
    ]
    for mistake in game["mistakes"]:
        change = (
            f"a {value_word(mistake['value_before'])} into a {value_word(mistake['value_after'])}"
        )
        right = ", ".join(map(str, mistake["right_columns"])) or "unknown"
        lines.append(
            f"  move {mistake['move']}: {teams[mistake['seat'] - 1]} played {mistake['column']},"
            f" turning {change}. Right: {right}."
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
