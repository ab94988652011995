from collections.abc import Iterator
from typing import Any

from connectx.display import Block, Table, duration, results
from connectx.matches.gauntlet import LINE_PLIES

POINTS_HEADER = ("Won-drawn-lost", "Points", "95% interval")


def points_cells(row: dict[str, Any]) -> list[str]:
    points, interval = "{value:.2f}", "{low:.2f} to {high:.2f}"
    return [results(row), points.format(**row["points"]), interval.format(**row["points"])]


def gauntlet_blocks(report: dict[str, Any]) -> Iterator[Block]:
    yield Table(
        ["Rival", *POINTS_HEADER, "Distinct games", "Lines"],
        [
            [
                row.get("name", "All"),
                *points_cells(row),
                row["distinct_games"],
                row["distinct_lines"],
            ]
            for row in (*report["rivals"], report)
        ],
    )
    yield f"\nThose are from the second seat. A line is a game's first {LINE_PLIES} moves."
    first_seat = report["first_seat"]
    if games := sum(first_seat.values()):
        verdict = "" if first_seat["wins"] == games else " An exact agent wins them all."
        yield f"From the first seat it won {first_seat['wins']} of {games}.{verdict}"
    yield f"Its median move took {duration(report['median_seconds'])}."
    for by, cause in dict.fromkeys((f["by"], f["cause"]) for f in report["forfeits"]):
        yield f"Forfeit by {by}: {cause}."
