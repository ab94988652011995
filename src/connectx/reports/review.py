from collections.abc import Iterator
from typing import Any

from connectx.analysis.endings import change_of
from connectx.analysis.review import Review
from connectx.display import Block, Table, results

VALUE_MARKS = {1: "+", 0: "=", -1: "-", None: "?"}
SUMMARY_ROWS = 15


def review_blocks(report: dict[str, Any]) -> Iterator[Block]:
    yield (
        "Columns count from 1. Values are the first player's:"
        " + wins, = draws, - loses, ? too large to solve."
    )
    for game in report["games"]:
        yield from ("", "\n".join(game_lines(game)))
    if len(report["games"]) > 1:
        yield from summary_blocks(report["summary"])


def game_lines(game: Review) -> Iterator[str]:
    teams = [" ".join(team.split()) for team in game["teams"]]
    yield f"{game['name']}: {teams[0]} v {teams[1]}, {game['result']}"
    yield f"  why     {game['explanation']}"
    yield f"  moves   {game['moves']}"
    yield f"  values {''.join(VALUE_MARKS[value] for value in game['values'])}"
    if plies := game["opening_plies"]:
        yield f"  the opening was random up to move {plies}"
    for mistake in game["mistakes"]:
        yield (
            f"  move {mistake['move']}: {teams[mistake['seat'] - 1]} played {mistake['column']},"
            f" turning {change_of(mistake)}. {mistake['advice']}"
        )
    for forfeit in game["forfeits"]:
        yield f"  {teams[forfeit['seat'] - 1]} forfeited: {forfeit['cause']}."


def summary_blocks(summary: dict[str, Any]) -> Iterator[Block]:
    yield from ("", f"From the side of {summary['team']}:")
    for title in ("seat", "opening", "opponent"):
        groups = list(summary[f"by_{title}"].items())
        yield from ("", totals_table(title, groups[:SUMMARY_ROWS]))
        if len(groups) > SUMMARY_ROWS:
            yield f"and {len(groups) - SUMMARY_ROWS} more, which --json lists"


def totals_table(title: str, groups: list[tuple[str, dict[str, int]]]) -> Table:
    counts = ("forfeits", "mistakes", "opponent_mistakes")
    return Table(
        [title.capitalize(), "Games", "Won-drawn-lost", "Forfeits", "Mistakes", "Opponent's"],
        [[name, row["games"], results(row), *map(row.get, counts)] for name, row in groups],
    )
