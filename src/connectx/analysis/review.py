"""What decided a game: the solver's value after every move, and the moves that changed it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from connectx.analysis.episodes import Episode, read_episode, replay_files
from connectx.errors import ConnectXError
from connectx.notation import format_moves
from connectx.oracle import moves_keeping, value_within_reach
from connectx.system.jobs import Workers
from connectx.system.progress import tracked

OPENING_PLIES = 2

Review = dict[str, Any]


def review_episode(episode: Episode) -> Review:
    """Values are for the first player, and None where the board is too large to solve."""
    values: list[int | None] = [None] * len(episode.positions)
    for position in reversed(episode.positions):  # each solve warms the table for the one before
        if (value := value_within_reach(position)) is None:
            break
        values[position.ply] = -value if position.ply % 2 else value
    changes = [
        ply
        for ply in range(episode.given_plies, len(episode.moves))
        if values[ply] is not None and values[ply] != values[ply + 1]
    ]
    return {
        "teams": episode.teams,
        "board": episode.shape.sizes,
        "moves": format_moves(episode.moves, episode.shape),
        "opening": format_moves(episode.moves[:OPENING_PLIES], episode.shape),
        "points": episode.points,
        "values": values,
        "mistakes": [describe_mistake(episode, ply, values) for ply in changes],
        "forfeits": [{"seat": s + 1, "cause": cause} for s, cause in episode.forfeits.items()],
    }


def describe_mistake(episode: Episode, ply: int, values: list[Any]) -> dict[str, Any]:
    """Its values are for the side that moved. Columns count from 1."""
    sign, position = -1 if ply % 2 else 1, episode.positions[ply]
    before = sign * values[ply]
    return {
        "move": ply + 1,
        "seat": position.mark,
        "column": episode.moves[ply] + 1,
        "value_before": before,
        "value_after": sign * values[ply + 1],
        "right_columns": [move + 1 for move in moves_keeping(position, before)],
    }


def review_file(path: Path) -> Review:
    """A damaged file gives its name and an error, so that the others still run."""
    try:
        return {"file": str(path)} | review_episode(read_episode(path))
    except ConnectXError as error:
        return {"file": str(path), "error": str(error)}


def review_files(paths: Iterable[Path], team: str | None = None) -> dict[str, Any]:
    files = replay_files(paths)
    with Workers() as workers:
        reviews = list(tracked(workers.map(review_file, files), len(files), "reviewing"))
    games = [review for review in reviews if "error" not in review]
    return {
        "games": games,
        "damaged": [review for review in reviews if "error" in review],
        "summary": summarise(games, team) if games else None,
    }


def summarise(games: list[Review], team: str | None) -> dict[str, Any]:
    """From the side of `team`; by default, the one in the most games."""
    appearances = Counter(name for game in games for name in dict.fromkeys(game["teams"]))
    if team is None:
        team = appearances.most_common(1)[0][0]
    elif team not in appearances:
        raise ConnectXError(f"no game has a team named {team!r}")
    sides = [(game, seat) for game in games for seat in (0, 1) if game["teams"][seat] == team]
    groupings: dict[str, Callable[[Review, int], str]] = {
        "by_seat": lambda _, seat: ("first", "second")[seat],
        "by_opening": lambda game, _: game["opening"],
        "by_opponent": lambda game, seat: game["teams"][1 - seat],
    }
    summary: dict[str, Any] = {"team": team}
    for name, group_of in groupings.items():
        groups = defaultdict(list)
        for game, seat in sides:
            groups[group_of(game, seat)].append((game, seat))
        largest_first = sorted(groups.items(), key=lambda item: (-len(item[1]), item[0]))
        summary[name] = {group: totals(members) for group, members in largest_first}
    return summary


def totals(sides: list[tuple[Review, int]]) -> dict[str, int]:
    points = [game["points"][seat] for game, seat in sides if game["points"]]

    def count(kind: str, own: bool) -> int:
        return sum((x["seat"] == seat + 1) == own for game, seat in sides for x in game[kind])

    return {
        "games": len(sides),
        "wins": points.count(1),
        "draws": points.count(0.5),
        "losses": points.count(0),
        "forfeits": count("forfeits", own=True),
        "mistakes": count("mistakes", own=True),
        "opponent_mistakes": count("mistakes", own=False),
    }
