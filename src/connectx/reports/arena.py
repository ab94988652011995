from collections.abc import Iterator
from typing import Any

from connectx.display import Block, Table, duration, results


def arena_blocks(report: dict[str, Any]) -> Iterator[Block]:
    yield from (agents_table(report["agents"]), "", matches_table(report["matches"]), "")
    for match in report["matches"]:
        yield from verdict_on(match)
    for agent, cause in dict.fromkeys((f["agent"], f["cause"]) for f in report["forfeits"]):
        yield f"{agent} forfeited: {cause}."


def agents_table(agents: list[dict[str, Any]]) -> Table:
    return Table(
        ["Agent", "Elo", "95% interval", "Forfeits", "Median move", "Slowest move"],
        [
            [
                agent["name"],
                "{value:+.0f}".format(**agent["elo"]),
                "{low:+.0f} to {high:+.0f}".format(**agent["elo"]),
                agent["forfeits"],
                duration(agent["median_seconds"]),
                duration(agent["slowest_seconds"]),
            ]
            for agent in sorted(agents, key=lambda agent: -agent["elo"]["value"])
        ],
    )


def matches_table(matches: list[dict[str, Any]]) -> Table:
    return Table(
        ["Agent", "Opponent", "First: W-D-L", "Second: W-D-L", "Score", "95% interval"],
        [
            [
                match["agent"],
                match["opponent"],
                results(match["as_first"]),
                results(match["as_second"]),
                "{value:.1%}".format(**match["score"]),
                "{low:.1%} to {high:.1%}".format(**match["score"]),
            ]
            for match in matches
        ],
        labels=2,
    )


def verdict_on(match: dict[str, Any]) -> Iterator[str]:
    pair = (match["agent"], match["opponent"])
    if match["significant"]:
        better, worse = pair if match["score"]["value"] > 0.5 else pair[::-1]
        yield f"{better} is stronger than {worse}."
    else:
        yield f"The difference between {pair[0]} and {pair[1]} is not significant."
    if match["distinct_games"] < match["games"]:
        yield (
            "  Only {distinct_games} of their {games} games differ, and the intervals rest on"
            " those.".format(**match)
        )
